"""Which records train the members, and which are held out for everything that judges them."""

import zlib
from dataclasses import dataclass, replace
from typing import Self

from litsift.pipeline.training.corpora import Corpora, distinct
from litsift.schemas.records import Record


@dataclass(frozen=True)
class Part:
    """The labelled records on one side of the split."""

    ppim: list[Record]
    ppi: list[Record]
    stream: list[Record]
    """Unfiltered recent abstracts. Nearly all are irrelevant."""


@dataclass(frozen=True)
class Split:
    """Early stopping, stacking and thresholds use `held_out`, which no member trains on."""

    train: Part
    held_out: Part
    curated: list[Record]
    """Weak `ppi` positives, for training only."""

    @classmethod
    def of(cls, corpora: Corpora) -> Self:
        """Hold out by a hash of the PMID, and out of every corpus, since they overlap."""
        ppim, stream = corpora.bc6pm("train"), corpora.background("stream-2021-even")
        # ACT's development set, unlike its training set, is drawn as its test set is.
        dev = corpora.act("dev")
        held_out = Part(_share(ppim, 0.15), _share(dev, 0.3), _share(stream, 0.3))
        held = {record.pmid for record in held_out.ppim + held_out.ppi + held_out.stream}

        def rest(records: list[Record]) -> list[Record]:
            return distinct(record for record in records if record.pmid not in held)

        ppi = rest(dev + corpora.act("train") + corpora.ias_negatives())
        curated = [replace(record, label=True) for record in rest(corpora.curated())]
        return cls(Part(rest(ppim), ppi, rest(stream)), held_out, curated)

    def with_every_label(self) -> Self:
        """For training once the stacker is fitted. The stream stays held out, for the thresholds."""
        train, held_out = self.train, self.held_out
        return replace(self, train=Part(train.ppim + held_out.ppim, train.ppi + held_out.ppi, train.stream))


def _share(records: list[Record], share: float) -> list[Record]:
    return [record for record in records if zlib.crc32(record.pmid.encode()) < share * 2**32]
