"""Wang's features, hashed: of a whole paper for m-LR and m-SVM, and of each pair for b-SVM."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.methods.pairing import RARE, Pair, Pairing
from litsift.pipeline.methods.paper import Paper
from litsift.pipeline.methods.words import code, stems

Codes = NDArray[np.int64]
PAPER_BUCKETS = 2**20
PAIR_BUCKETS = 2**16
_NEAR, _LOCAL, _FAR, _ENTITIES, _KEYWORDS, _OWN = 10, 20, 50, 5, 10, 9
_CAP = 4


def _salts(name: str, count: int) -> Codes:
    return np.array([code(f"{name} {index}") for index in range(count)], dtype=np.int64)


_MARGIN = np.zeros(_FAR, dtype=np.int64)
# For each word around a pair: the field of the pair that it is counted from, and the step in padded codes.
_SIDES, _STEPS = np.repeat([1, 2], _FAR), np.arange(2 * _FAR)
# Each column of a pair's features has a salt, and a value that keeps wide groups from drowning the others.
_GROUPS = (
    (_salts("own", _OWN), 1.0),
    (_salts("near", 2 * _NEAR), 0.1),
    (np.full(2 * _FAR, code("far")), 0.1),
    (_salts("entity type", 2 * _ENTITIES), 0.1),
    (np.full(2 * _ENTITIES, code("entity text")), 0.1),
    (_salts("local keyword", _KEYWORDS), 0.3),
    (_salts("global keyword", _KEYWORDS), 0.3),
)
_PAIR_SALTS = np.concatenate([salts for salts, _ in _GROUPS])
PAIR_VALUES = np.concatenate([np.full(len(salts), value) for salts, value in _GROUPS])


@dataclass(frozen=True)
class Evidence:
    """All that the classifiers read of a paper."""

    paper: Paper
    buckets: Codes
    pairs: list[Pair]
    pair_buckets: Codes
    """A row for each pair, whose columns have the values `PAIR_VALUES`."""


class Features:
    """Gathers the evidence in papers."""

    def __init__(self, ontology: Ontology) -> None:
        self._terms, self._pairing = ontology.terms, Pairing(ontology)
        self._ids = np.array([code(term.id) for term in ontology.terms])
        self._keywords = np.full((len(ontology), _KEYWORDS), -1)
        for row, term in zip(self._keywords, ontology.terms, strict=True):
            words = stems(term.definition)
            ranked = sorted(
                dict.fromkeys(words), key=lambda w: -words.count(w) * ontology.rarity.get(w, RARE)
            )
            row[: len(ranked)] = list(map(code, ranked[:_KEYWORDS]))

    def __call__(self, paper: Paper) -> Evidence:
        pairs = self._pairing(paper)
        rows = self._of_pairs(paper, pairs) if pairs else np.empty((0, len(PAIR_VALUES)), np.int64)
        return Evidence(paper, self._of_paper(paper, pairs) % PAPER_BUCKETS, pairs, rows % PAIR_BUCKETS)

    def _of_paper(self, paper: Paper, pairs: list[Pair]) -> Codes:
        """Two of Wang's groups are left out, as they lowered cross-validated F1 and cost the most time:
        the words around entities, and the character n-grams shared with PSI-MI."""
        starts, types, texts = paper.entities
        groups = (
            paper.codes,
            paper.codes[:-1] * 31 + paper.codes[1:],
            texts + code("entity text"),
            types + np.append(paper.sections, 0)[starts],
            self._ids[[pair.method for pair in pairs if pair.named]],
        )
        return np.concatenate(groups)

    def _of_pairs(self, paper: Paper, pairs: list[Pair]) -> Codes:
        padded = np.concatenate([_MARGIN, paper.codes, _MARGIN])
        places: dict[int, list[int]] = {}
        for pair in pairs:
            if pair.named:
                places.setdefault(pair.method, []).append(pair.start)
        own = np.array([self._of_pair(paper, pair, places.get(pair.method, [])) for pair in pairs])
        table = np.array([pair[:3] for pair in pairs])
        far, keywords = padded[table[:, _SIDES] + _STEPS], self._keywords[table[:, 0]]
        entities = np.zeros((2, paper.entities.shape[1] + 2 * _ENTITIES), dtype=np.int64)
        entities[:, _ENTITIES:-_ENTITIES] = paper.entities[1:]
        nearest = np.searchsorted(paper.entities[0], table[:, 1:2]) + _STEPS[: 2 * _ENTITIES]
        local = (keywords[:, :, None] == far[:, None, _FAR - _LOCAL : _FAR + _LOCAL]).any(axis=2)
        ordered = np.sort(padded)
        anywhere = ordered.take(np.searchsorted(ordered, keywords), mode="clip") == keywords
        columns = [own, far[:, _FAR - _NEAR : _FAR + _NEAR], far, *entities[:, nearest], local, anywhere]
        return np.asarray(np.concatenate(columns, axis=1) + _PAIR_SALTS)

    def _of_pair(self, paper: Paper, pair: Pair, named_at: list[int]) -> tuple[int, ...]:
        term = self._terms[pair.method]
        method, named = code(term.id), int(pair.named)
        return (
            method,
            method + named,
            method + code(" ".join(paper.stems[pair.start : pair.end])),
            2 * int(10 * pair.similarity) + named,
            named,
            min(bisect_left(named_at, pair.end + _LOCAL) - bisect_left(named_at, pair.start - _LOCAL), _CAP),
            len(named_at).bit_length(),
            2 * int(paper.sections[pair.start]) + named,
            any(heading in paper.mesh for heading in term.mesh),
        )
