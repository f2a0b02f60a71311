"""Wang's systems for methods, ours and the baselines, trained afresh and measured on unseen papers."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from litsift.pipeline.evaluation.methods_baselines import Dictionary, commonest
from litsift.pipeline.evaluation.methods_scores import figures
from litsift.pipeline.methods.detector import Floats, Margins, is_admitted
from litsift.pipeline.training.methods import MethodTraining
from litsift.pipeline.training.methods_corpus import Example, Labels, labels_of
from litsift.pipeline.training.methods_fitting import Fitted, best_threshold, folds

Systems = dict[str, Labels]
Report = dict[str, Any]
_CLASSIFIERS = ("m-LR", "m-SVM", "b-SVM")


class MethodTrial:
    """Every threshold is set on the training papers' held-out margins."""

    def __init__(self, training: MethodTraining) -> None:
        self._training, self._ontology = training, training.ontology
        self._dictionary = Dictionary(training.ontology)

    def training_abstracts(self) -> Iterator[Report]:
        """The cross-validation that chose the shipped system. Thresholds are set on these same margins."""
        fitted, train = self._training.on_abstracts, self._training.abstracts
        systems = self._systems(fitted, train, train, fitted.margins, fitted.scores)
        return self._reports("training abstracts", systems, labels_of(train))

    def test_abstracts(self) -> Iterator[Report]:
        """By the detector for abstracts, which has seen none of them."""
        training, test = self._training, self._training.corpus.abstracts("test")
        systems = self._apply(training.on_abstracts, training.abstracts, test, [None] * len(test))
        return self._reports("test abstracts", systems, labels_of(test))

    def full_texts(self) -> Iterator[Report]:
        """Nested: each fold is scored by classifiers, a blend and thresholds that come from the others."""
        articles, leads = self._training.articles, self._training.leads
        tested, parts = [], []
        for indices in folds(len(articles), self._training.seed):
            train, test = ([articles[at] for at in each] for each in indices)
            parts.append(
                self._apply(self._training.fit_articles(train), train, test, [leads[e.pmid] for e in test])
            )
            tested += test
        systems = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        yield from self._reports("full texts", systems, labels_of(tested))
        if any(annotated := [each.annotated for each in tested]):
            systems = {name: found[annotated] for name, found in systems.items()}
            yield from self._reports("annotated full texts", systems, labels_of(tested)[annotated])

    def _apply(
        self,
        fitted: Fitted,
        train: Sequence[Example],
        test: Sequence[Example],
        leads: Sequence[Floats | None],
    ) -> Systems:
        detector, ontology = fitted.detector, self._ontology
        margins = [detector.classifiers(each.evidence, ontology) for each in test]
        rows = zip(test, margins, leads, strict=True)
        scores = np.array([detector.scores(each.evidence, said, ontology, lead) for each, said, lead in rows])
        return self._systems(fitted, train, test, margins, scores)

    def _systems(
        self,
        fitted: Fitted,
        train: Sequence[Example],
        test: Sequence[Example],
        margins: Sequence[Margins],
        scores: Floats,
    ) -> Systems:
        systems = {"dictionary": self._dictionary(train, test), "commonest methods": commonest(train, test)}
        labels = labels_of(train)
        for index, name in enumerate(_CLASSIFIERS):
            seen, unseen = (np.array([said[index] for said in part]) for part in (fitted.margins, margins))
            systems[name] = unseen >= best_threshold(seen, labels)
            if name != "b-SVM":
                thresholds = list(map(best_threshold, seen.T, labels.T))
                systems[f"{name}, per-method thresholds"] = unseen >= np.array(thresholds)
        for names in (*combinations(_CLASSIFIERS, 2), _CLASSIFIERS):
            systems[f"union({', '.join(names)})"] = np.any([systems[name] for name in names], axis=0)
            systems[f"intersect({', '.join(names)})"] = np.all([systems[name] for name in names], axis=0)
        admitted = np.array([is_admitted(self._training.gate, each.evidence.paper) for each in test])
        return systems | {"blend (shipped)": (scores >= fitted.detector.threshold) & admitted[:, None]}

    def _reports(self, papers: str, systems: Systems, labels: Labels) -> Iterator[Report]:
        for name, found in systems.items():
            yield {"papers": papers, "count": len(labels), "system": name} | figures(
                found, labels, self._ontology
            )
