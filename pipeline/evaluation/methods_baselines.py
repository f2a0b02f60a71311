"""The two baselines for methods, each at its best on the training papers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.evaluation.methods_scores import micro_f1
from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.methods.paper import Paper
from litsift.pipeline.training.methods_corpus import Example, Labels, labels_of

_WORD = re.compile(r"[^\W_]+")


def commonest(train: Sequence[Example], test: Sequence[Example]) -> Labels:
    """The same methods for every paper: as many of the commonest as did best."""
    labels = labels_of(train)
    rank = np.argsort(np.argsort(-labels.sum(axis=0), kind="stable"))
    count = max(range(1, 11), key=lambda count: micro_f1(np.broadcast_to(rank < count, labels.shape), labels))
    return np.tile(rank < count, (len(test), 1))


class Dictionary:
    """PSI-MI's names and synonyms as whole words, longest first, whatever the case, hyphens and plural."""

    def __init__(self, ontology: Ontology) -> None:
        self._size = len(ontology)
        self._methods: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for method, term in enumerate(ontology.terms):
            for name in (term.name, *term.synonyms):
                self._methods[_words(name)].add(method)
        self._firsts = {name[0] for name in self._methods}
        self._longest = max(map(len, self._methods))
        self.mentions = cache(self._count_mentions)

    def __call__(self, train: Sequence[Example], test: Sequence[Example]) -> Labels:
        """With the least number of mentions, and of training papers for a method, that did best."""
        labels = labels_of(train)
        seen, unseen = (
            np.array([self.mentions(each.evidence.paper) for each in part]) for part in (train, test)
        )
        rules = [
            (least, labels.sum(axis=0) >= papers) for least in (1, 2, 3, 5) for papers in (0, 1, 3, 10, 30)
        ]
        least, allowed = max(rules, key=lambda rule: micro_f1((seen >= rule[0]) & rule[1], labels))
        return np.asarray((unseen >= least) & allowed)

    def _count_mentions(self, paper: Paper) -> NDArray[np.intp]:
        counts = np.zeros(self._size, dtype=np.intp)
        for part in paper.parts:
            words, end = _words(part.document.tokens.text), 0
            for at, word in enumerate(words):
                if at >= end and word in self._firsts:
                    names = (words[at : at + size] for size in range(self._longest, 0, -1))
                    if name := next((name for name in names if name in self._methods), None):
                        counts[list(self._methods[name])] += 1
                        end = at + len(name)
        return counts


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") if len(word) > 4 else word for word in _WORD.findall(text.lower()))
