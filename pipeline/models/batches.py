"""Records as padded tensors, grouped by length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from litsift.pipeline.text.tokens import Tokens
from litsift.pipeline.text.vocabulary import Vocabulary


@dataclass(slots=True)
class Encoded:
    """One record as integers, with a row for each token."""

    features: NDArray[np.int32]
    sentence: NDArray[np.int32]
    glued: NDArray[np.int32]
    """1 where no space comes before the token."""
    first: NDArray[np.int32]
    """The index at which the same token first appears in the record."""
    entities: NDArray[np.int32]
    """Entity tags; zero until a tagger fills them in."""
    pos: NDArray[np.int32]
    """Part-of-speech tags, likewise."""

    def __len__(self) -> int:
        return len(self.sentence)


def encode(tokens: Tokens, vocabulary: Vocabulary) -> Encoded:
    """A record's tokens as integers."""
    count = len(tokens.words)
    starts = np.array(tokens.starts, dtype=np.int32)
    sentence, glued, entities, pos = np.zeros((4, count), dtype=np.int32)
    sentence[tokens.sentence_starts[1:]] = 1
    glued[1:] = np.diff(starts) == np.fromiter(map(len, tokens.words), np.int32, count)[:-1]
    seen: dict[str, int] = {}
    first = np.fromiter(map(seen.setdefault, tokens.words, range(count)), np.int32, count)
    features = vocabulary.encode(tokens.words)
    return Encoded(features, sentence.cumsum(dtype=np.int32), glued, first, entities, pos)


class Batch:
    """Records padded on the right to the longest. No network lets the padding reach a result."""

    def __init__(self, records: Sequence[Encoded], device: torch.device) -> None:
        self.records = records
        self.device = device
        self.lengths = torch.tensor([len(record) for record in records], device=device)
        self.mask = length_mask(self.lengths)

    def column(self, name: str) -> Tensor:
        """One field of `Encoded`, for every record."""
        return self.pad([getattr(record, name) for record in self.records]).long()

    def pad(self, rows: Sequence[NDArray[np.generic]]) -> Tensor:
        """Stack one array for each record, with zeros after its end."""
        values = torch.from_numpy(np.concatenate(rows)).to(self.device)
        padded = values.new_zeros(*self.mask.shape, *values.shape[1:])
        padded[self.mask] = values
        return padded

    @cached_property
    def features(self) -> Tensor:
        """Records × tokens × features."""
        return self.column("features")

    @property
    def words(self) -> Tensor:
        """Records × tokens."""
        return self.features[..., 0]


def length_mask(lengths: Tensor) -> Tensor:
    """True at the real positions of sequences of these lengths. There is always one column."""
    return torch.arange(max(int(lengths.max()), 1), device=lengths.device) < lengths[:, None]


def group_by_length(
    lengths: Sequence[int], *, tokens: int, shuffle: np.random.Generator | None = None
) -> list[list[int]]:
    """Indices in groups of like length, each padding to at most `tokens` unless it is one record."""
    keys = np.array(lengths, dtype=float)
    if shuffle:  # Jitter gives a record other neighbours in each epoch.
        keys *= shuffle.uniform(0.9, 1.1, len(keys))
    groups: list[list[int]] = []
    longest = 0
    for index in np.argsort(-keys, kind="stable").tolist():
        longest = max(longest, lengths[index])
        if not groups or longest * (len(groups[-1]) + 1) > tokens:
            groups.append([])
            longest = max(lengths[index], 1)
        groups[-1].append(index)
    return [groups[i] for i in shuffle.permutation(len(groups))] if shuffle else groups
