"""What the members that learn both topics at once are taught about each record."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from litsift.pipeline.training.splits import Split
from litsift.schemas.records import Record

OUTPUTS = ("ppi", "ppim", "gate")
"""`ppim` ranks hard candidates. `gate` tells its positives from everything else in the stream."""


@dataclass(frozen=True)
class Targets:
    """Records × outputs of labels, and how much each counts: zero where it is not known."""

    records: list[Record]
    labels: NDArray[np.float32]
    weights: NDArray[np.float32]

    @classmethod
    def of(
        cls, split: Split, *, curated: int | None = None, stream: int | None = None, seed: int = 0
    ) -> Self:
        """Every labelled record, and a sample of the weakly labelled ones (by default, all of them)."""
        known: dict[str, tuple[Record, dict[str, tuple[bool, float]]]] = {}

        def teach(record: Record, **lessons: tuple[bool, float]) -> None:
            # A later lesson, from a better source, replaces an earlier one.
            known.setdefault(record.pmid, (record, {}))[1].update(lessons)

        def sample(records: list[Record], count: int | None) -> list[Record]:
            return [records[i] for i in np.random.default_rng(seed).permutation(len(records))[:count]]

        for record in sample(split.train.stream, stream):
            teach(record, ppi=(False, 0.6), gate=(False, 1))
        for record in sample(split.curated, curated):
            teach(record, ppi=(True, 0.5))
        for record in split.train.ppim:
            teach(record, ppim=(bool(record.label), 1.5), gate=(bool(record.label), 0.5))
            if record.label:  # An interaction affected by a mutation is an interaction.
                teach(record, ppi=(True, 0.3))
        for record in split.train.ppi:
            teach(record, ppi=(bool(record.label), 1))
            if not record.label:
                teach(record, gate=(False, 0.5))
        table = np.array(
            [[lessons.get(o, (False, 0)) for o in OUTPUTS] for _, lessons in known.values()], "f"
        )
        return cls([record for record, _ in known.values()], table[..., 0], table[..., 1])

    def __add__(self, other: Self) -> Self:
        labels, weights = np.vstack([self.labels, other.labels]), np.vstack([self.weights, other.weights])
        return type(self)(self.records + other.records, labels, weights)

    def with_titles(self) -> Self:
        """Each record also as its title alone, which is all that a tenth of the stream has."""
        titled = [index for index, record in enumerate(self.records) if record.title.strip()]
        titles = [replace(self.records[index], abstract="") for index in titled]
        return self + type(self)(titles, self.labels[titled], self.weights[titled] * np.float32(0.3))

    def loss(self, logits: Tensor, rows: list[int]) -> Tensor:
        """Weighted cross-entropy, per record."""
        labels, weights = (
            torch.from_numpy(part[rows]).to(logits.device) for part in (self.labels, self.weights)
        )
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, weights) * len(OUTPUTS)
