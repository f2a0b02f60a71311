"""Tables 4, 5, 9 and 10 and Figure 3 of Wang 2011, on BioCreative III's article classification task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from litsift.pipeline.evaluation.metrics import Predictions
from litsift.pipeline.models.wang import Features, Group
from litsift.pipeline.training.linear import Learner, classifier, presence_matrix
from litsift.pipeline.training.workshop import Workshop

_TEXT: dict[str, Group] = {"B": "words", "N": "entities", "C": "context"}
_SYSTEMS: dict[str, tuple[Learner, list[Group]]] = {
    "SVM, MeSH ids": ("svm", ["mesh"]),
    "SVM, MeSH tree": ("svm", ["mesh-tree"]),
    "LR, MeSH ids": ("lr", ["mesh"]),
    "SVM, MeSH ids and tree": ("svm", ["mesh", "mesh-tree"]),
}
_KNOCK_OUTS = {9: "SVM, MeSH tree", 10: "LR, MeSH ids"}
_FOLDS = 10


class WangTables:
    """Cross-validates on the training and development sets together, as the paper does."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._records = {"fit": workshop.corpora.act("train") + workshop.corpora.act("dev")}
        self._records["test"] = workshop.corpora.act("test")
        self._labels = {
            part: np.array([bool(r.label) for r in records]) for part, records in self._records.items()
        }
        self._matrices: dict[tuple[str, Group], csr_array] = {}

    def table(self, number: int) -> Iterator[tuple[str, Predictions]]:
        """Each row."""
        if number in _KNOCK_OUTS:
            learner, mesh = _SYSTEMS[_KNOCK_OUTS[number]]
            for letters in ("B", "N", "C", "M", "BC", "BCM", "BNCM"):
                yield (
                    letters,
                    self._cross_validated(learner, [_TEXT.get(letter, mesh[0]) for letter in letters]),
                )
            return
        for name, (learner, mesh) in list(_SYSTEMS.items())[: 3 if number == 4 else None]:
            measure = self._tested if number == 4 else self._cross_validated
            yield name, measure(learner, [*_TEXT.values(), *mesh])

    def learning_curves(self) -> dict[str, dict[float, float]]:
        """Cross-validated F1 on growing random shares of the records."""
        return {
            name: {
                share: self._cross_validated(learner, [*_TEXT.values(), *mesh], share).figures()["f1"]
                for share in (0.1, 0.2, 0.4, 0.7, 1.0)
            }
            for name in _KNOCK_OUTS.values()
            for learner, mesh in [_SYSTEMS[name]]
        }

    def _tested(self, learner: Learner, groups: Sequence[Group]) -> Predictions:
        model = classifier(learner, self._workshop.seed).fit(self._matrix("fit", groups), self._labels["fit"])
        margins = model.decision_function(self._matrix("test", groups))
        return Predictions.of(self._labels["test"], margins, margins > 0)

    def _cross_validated(self, learner: Learner, groups: Sequence[Group], share: float = 1) -> Predictions:
        seed, count = self._workshop.seed, len(self._labels["fit"])
        rows = np.random.default_rng(seed).permutation(count)[: round(share * count)]
        matrix, labels = self._matrix("fit", groups)[rows], self._labels["fit"][rows]
        margins = cross_val_predict(
            classifier(learner, seed), matrix, labels, cv=StratifiedKFold(_FOLDS), method="decision_function"
        )
        return Predictions.of(labels, margins, margins > 0)

    def _matrix(self, part: str, groups: Sequence[Group]) -> csr_array:
        for group in groups:
            if (part, group) not in self._matrices:
                features = Features(self._workshop.vocabulary, [group], self._trees)
                documents = self._workshop.annotate(self._records[part])
                self._matrices[part, group] = presence_matrix(list(map(features, documents)))
        first, *rest = (self._matrices[part, group] for group in groups)
        return sum(rest, first).sign()

    @cached_property
    def _trees(self) -> dict[str, list[str]]:
        trees = defaultdict(list)
        for line in self._workshop.corpora.lines("mesh/tree-numbers-2015.tsv.xz")[1:]:
            _, name, number = line.split("\t")
            trees[name].append(number)
        return trees
