"""Pre-trains the lexicon and the encoder to guess the next and the previous word."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from litsift.pipeline.models.batches import Batch, Encoded
from litsift.pipeline.models.encoder import COMMON_WORDS, WIDTH, Encoder, Lexicon
from litsift.pipeline.training.loop import Schedule, fit

_NEGATIVES = 256


class LanguageModel(nn.Module):
    """The encoder with a sampled softmax, whose output vectors are tied to the lexicon's."""

    prior: Tensor
    proposal: Tensor

    def __init__(self, lexicon: Lexicon, counts: Tensor) -> None:
        super().__init__()
        self.lexicon = lexicon
        self.encoder = Encoder()
        self.ahead = nn.Linear(WIDTH, WIDTH)
        self.back = nn.Linear(WIDTH, WIDTH)
        self.bias = nn.Embedding(COMMON_WORDS, 1)
        nn.init.zeros_(self.bias.weight)
        self.register_buffer("prior", (counts / counts.sum()).log())
        self.register_buffer("proposal", counts**0.75 / (counts**0.75).sum())

    def forward(self, batch: Batch) -> Tensor:
        states = self.encoder(self.lexicon(batch.features), batch.lengths)
        paired = batch.mask[:, 1:]
        ahead = self.ahead(states[:, :-1, :WIDTH][paired])
        back = self.back(states[:, 1:, WIDTH:][paired])
        targets = torch.cat([batch.words[:, 1:][paired], batch.words[:, :-1][paired]])
        return self._sampled_loss(torch.cat([ahead, back]) / WIDTH**0.5, targets)

    def _sampled_loss(self, guesses: Tensor, targets: Tensor) -> Tensor:
        drawn = torch.multinomial(self.proposal, _NEGATIVES, replacement=True)
        words, where = torch.unique(torch.cat([targets, drawn]), return_inverse=True)
        vectors = self.lexicon.meaning(words)
        bias = (
            self.bias(words * (words < COMMON_WORDS))[:, 0] + self.prior[words] - self.proposal[words].log()
        )
        right, wrong = where[:-_NEGATIVES], where[-_NEGATIVES:]
        true = (guesses * vectors.index_select(0, right)).sum(dim=1) + bias.index_select(0, right)
        false = torch.addmm(bias[wrong], guesses, vectors[wrong].T)
        return -torch.cat([true[:, None], false], dim=1).log_softmax(dim=1)[:, 0].mean()


def pretrain(lexicon: Lexicon, texts: Sequence[Encoded], schedule: Schedule) -> Encoder:
    """Train `lexicon` in place, and return the encoder trained with it."""
    counts = np.bincount(np.concatenate([t.features[:, 0] for t in texts]), minlength=len(lexicon.vectors))
    model = LanguageModel(lexicon, torch.from_numpy(counts + 1).float())
    fit(model, texts, lambda batch, _: model(batch), schedule)
    return model.encoder
