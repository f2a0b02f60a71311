"""Pairs a paper's phrases with the names of methods, by SoftTFIDF over Jaro-Winkler."""

import math
from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import extract

from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.methods.paper import Paper
from litsift.pipeline.methods.words import stems

RARE = 7.0
"""The inverse document frequency of a stem that the ontology's table lacks."""
_ALIKE = 0.95  # At Wang's 0.85 or at 0.9, stems such as "conform" and "confoc" are alike.
_SIMILAR = 0.5
_PREFIX = 3  # Few stems are that alike and start differently, so only the others are compared.
_SHORT = 5  # One letter makes another word of a shorter stem: "fax" and "fac".


class Pair(NamedTuple):
    """The stretch of a phrase that resembles one of a method's names."""

    method: int
    start: int
    end: int
    similarity: float
    """SoftTFIDF of the whole phrase and the name."""
    named: bool
    """The phrase holds the whole name, and no longer name of another method around it."""


class Pairing:
    """An index of the methods' names."""

    def __init__(self, ontology: Ontology) -> None:
        self._rarity = ontology.rarity
        self._names = [
            (method, self._weights(name))
            for method, term in enumerate(ontology.terms)
            for name in dict.fromkeys(map(stems, (term.name, *term.synonyms, *term.wordings)))
            if name
        ]
        self._words: dict[str, list[str]] = defaultdict(list)
        for word in sorted({word for _, name in self._names for word in name if len(word) >= _SHORT}):
            self._words[word[:_PREFIX]].append(word)
        # Only a phrase with one of a name's weightiest words is worth comparing with it.
        self._keyed: dict[str, list[int]] = defaultdict(list)
        for index, (_, name) in enumerate(self._names):
            least = min(_SIMILAR, max(name.values()))
            for word in (word for word, weight in name.items() if weight >= least):
                self._keyed[word].append(index)
        self._alike = lru_cache(maxsize=200_000)(self._find_alike)
        self._cued = lru_cache(maxsize=200_000)(self._find_cued)
        self._compare = lru_cache(maxsize=50_000)(self._compare_phrase)

    def __call__(self, paper: Paper) -> list[Pair]:
        cues = [at for at, names in enumerate(map(self._cued, paper.stems)) if names]
        cues.append(len(paper.stems))
        return [
            Pair(method, start + first, start + last, similarity, named)
            for start, end in paper.phrases()
            if cues[bisect_left(cues, start)] < end
            for method, first, last, similarity, named in self._compare(tuple(paper.stems[start:end]))
        ]

    def _weights(self, words: tuple[str, ...]) -> dict[str, float]:
        weights = {word: self._rarity.get(word, RARE) for word in words}
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}

    def _find_alike(self, word: str) -> tuple[tuple[str, float], ...]:
        if len(word) < _SHORT or not (others := self._words.get(word[:_PREFIX])):
            return ((word, 1.0),)
        found = extract(word, others, scorer=JaroWinkler.similarity, score_cutoff=_ALIKE, limit=None)
        return tuple((other, score) for other, score, _ in found)

    def _find_cued(self, word: str) -> tuple[int, ...]:
        return tuple(index for other, _ in self._alike(word) for index in self._keyed.get(other, ()))

    def _compare_phrase(self, phrase: tuple[str, ...]) -> list[Pair]:
        """The best pair for each method that has one, with positions counted in the phrase."""
        weights = self._weights(phrase)
        closest: dict[str, tuple[float, int]] = {}
        for at, word in enumerate(phrase):
            for other, score in self._alike(word):
                if score > closest.get(other, (0,))[0]:
                    closest[other] = score, at
        pairs = []
        for index in sorted({index for word in phrase for index in self._cued(word)}):
            method, name = self._names[index]
            similarity = 0.0
            places = []
            for word, weight in name.items():
                if word in closest:
                    score, at = closest[word]
                    similarity += score * weight * weights[phrase[at]]
                    places.append(at)
            named = name.keys() <= weights.keys() and len(name) >= max(places) - min(places)
            if named or similarity > _SIMILAR:
                pairs.append(Pair(method, min(places), max(places) + 1, min(similarity, 1), named))
        whole = [pair for pair in pairs if pair.named]
        pairs = [
            pair._replace(named=False) if pair.named and _inside(pair, whole) else pair for pair in pairs
        ]
        pairs.sort(key=lambda pair: (pair.named, pair.similarity))
        return list({pair.method: pair for pair in pairs}.values())


def _inside(pair: Pair, others: list[Pair]) -> bool:
    return any(
        other.start <= pair.start
        and pair.end <= other.end
        and other.end - other.start > pair.end - pair.start
        for other in others
    )
