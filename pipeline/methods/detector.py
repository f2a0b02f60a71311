"""Wang's three classifiers, and the regression that weighs them against each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.methods.features import PAIR_VALUES, PAPER_BUCKETS, Codes, Evidence
from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.methods.paper import SECTIONS, Paper

Floats = NDArray[np.floating]
SIGNALS = 12
_DOING = np.isin(SECTIONS, ("caption", "methods", "results"))


@dataclass(frozen=True)
class Linear:
    """Linear models over the buckets that training kept, scaled by their rarity and to unit length."""

    buckets: NDArray[np.int32]
    rarity: Floats
    weights: Floats
    bias: Floats

    @cached_property
    def _rows(self) -> NDArray[np.uint16]:
        rows = np.full(PAPER_BUCKETS, len(self.buckets), dtype=np.uint16)
        rows[self.buckets] = np.arange(len(self.buckets))
        return rows

    def __call__(self, buckets: Codes) -> Floats:
        present = np.zeros(len(self.buckets) + 1, dtype=bool)
        present[self._rows[buckets]] = True
        rows = np.flatnonzero(present[:-1])
        values = self.rarity[rows]
        return values @ self.weights.take(rows, axis=0) / (np.sqrt(values @ values) or 1) + self.bias


def is_admitted(gate: Linear, paper: Paper) -> bool:
    """Whether a paper's title and abstract are about interactions at all."""
    codes = (paper.lead if paper.is_full_text else paper).codes
    return bool(len(codes) and gate(codes % PAPER_BUCKETS)[0] >= 0)


class Margins(NamedTuple):
    """What each classifier says of each method: minus infinity where it says nothing."""

    m_lr: Floats
    m_svm: Floats
    b_svm: Floats
    """That of the method's best pair."""
    pairs: Floats


@dataclass(frozen=True)
class Classifiers:
    """m-LR and m-SVM for the methods that have enough examples, and b-SVM for all."""

    methods: NDArray[np.int32]
    papers: Linear
    """m-LR's outputs, then m-SVM's."""
    pairs: Floats

    def __call__(self, evidence: Evidence, ontology: Ontology) -> Margins:
        margins = np.full((3, len(ontology)), -np.inf)
        margins[:2, self.methods] = self.papers(evidence.buckets).reshape(2, -1)
        pairs = self.pairs[evidence.pair_buckets] @ PAIR_VALUES
        np.maximum.at(margins[2], [pair.method for pair in evidence.pairs], pairs)
        return Margins(margins[0], margins[1], margins[2], pairs)


def signals(
    evidence: Evidence, margins: Margins, ontology: Ontology, lead: Floats | None
) -> tuple[NDArray[np.intp], Floats]:
    """The methods that some classifier speaks of, and a row of `SIGNALS` numbers for each.

    `lead` holds the scores that a full text's abstract gets alone.
    """
    modelled, paired = margins.m_lr > -np.inf, margins.b_svm > -np.inf
    methods = np.flatnonzero(modelled | paired)
    counts = np.zeros((2, len(ontology)))
    for pair in evidence.pairs:
        if pair.named:
            counts[0, pair.method] += 1
            counts[1, pair.method] += _DOING[evidence.paper.sections[pair.start]]
    named = np.flatnonzero(counts[0])
    rows = np.zeros((SIGNALS, len(ontology)))
    rows[0], rows[1], rows[2], rows[3] = 1, modelled, paired, counts[0] > 0
    rows[4:7] = margins[:3]
    rows[7:9] = counts
    rows[9] = counts[0, named] @ ontology.ancestors[named]
    rows[10] = ontology.parents[:, named] @ counts[0, named]
    rows[11] = 0 if lead is None else np.sqrt(lead) * 3
    rows = rows[:, methods]
    rows[rows == -np.inf] = 0
    rows[7:11] = np.log1p(rows[7:11])
    return methods, rows.T


@dataclass(frozen=True)
class Detector:
    """Scores the methods of abstracts, or those of full texts."""

    classifiers: Classifiers
    blend: Floats
    """For each method, the weights of its signals."""
    threshold: Floats

    def scores(self, evidence: Evidence, margins: Margins, ontology: Ontology, lead: Floats | None) -> Floats:
        """Each method's score, from 0 to 1."""
        return blended(self.blend, *signals(evidence, margins, ontology, lead))

    def alone(self, evidence: Evidence, ontology: Ontology) -> Floats:
        """The scores of an abstract."""
        return self.scores(evidence, self.classifiers(evidence, ontology), ontology, None)


def blended(blend: Floats, methods: NDArray[np.intp], rows: Floats) -> Floats:
    """Each method's score, given the signals of some."""
    scores = np.zeros(len(blend))
    scores[methods] = 0.5 + 0.5 * np.tanh((blend[methods] * rows).sum(axis=1) / 2)
    return scores
