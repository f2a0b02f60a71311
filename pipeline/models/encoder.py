"""The encoder that is pre-trained as a language model, then tuned for tagging and for triage."""

import torch
from torch import Tensor, nn

from litsift.pipeline.models.layers import SequenceDropout, reverse
from litsift.pipeline.text.vocabulary import SPELLING_BUCKETS

WIDTH = 128
COMMON_WORDS = 8000


class Lexicon(nn.Module):
    """A vector for each token. Fixed after pre-training, so every network shares one copy."""

    vectors: Tensor

    def __init__(self, words: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(words, dimensions))
        self.project = nn.Linear(dimensions, WIDTH)
        self.common = nn.Embedding(COMMON_WORDS, WIDTH, padding_idx=0)
        self.spelling = nn.EmbeddingBag(SPELLING_BUCKETS, WIDTH, mode="sum")
        nn.init.zeros_(self.common.weight)
        nn.init.zeros_(self.spelling.weight)

    def fasttext(self, words: Tensor) -> Tensor:
        """The plain fastText vectors."""
        return nn.functional.embedding(words, self.vectors)

    def meaning(self, words: Tensor) -> Tensor:
        """The fastText vector, corrected for the words common enough to learn a correction."""
        meaning: Tensor = self.project(self.fasttext(words)) + self.common(words * (words < COMMON_WORDS))
        return meaning

    def forward(self, features: Tensor) -> Tensor:
        spelling = self.spelling(features[..., 1:].flatten(0, 1)).unflatten(0, features.shape[:2])
        return nn.functional.layer_norm(self.meaning(features[..., 0]) + spelling, (WIDTH,))


class Stack(nn.Module):
    """Two LSTM layers that read one way."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.lower = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.upper = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.dropout = SequenceDropout(dropout)
        for layer in (self.lower, self.upper):
            nn.init.ones_(layer.get_parameter("bias_hh_l0")[WIDTH : 2 * WIDTH])  # Start by remembering.

    def forward(self, values: Tensor) -> Tensor:
        lower: Tensor = self.lower(self.dropout(values))[0]
        upper: Tensor = self.upper(self.dropout(nn.functional.layer_norm(lower, (WIDTH,))))[0]
        return nn.functional.layer_norm(lower + upper, (WIDTH,))


class Encoder(nn.Module):
    """A stack for each direction. They never meet, so each can be trained to guess its next word."""

    def __init__(self, dropout: float = 0.0) -> None:
        super().__init__()
        self.ahead = Stack(dropout)
        self.back = Stack(dropout)

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        back = reverse(self.back(reverse(values, lengths)), lengths)
        return torch.cat([self.ahead(values), back], dim=-1)
