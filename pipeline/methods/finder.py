"""Names the methods of abstracts and of full texts, and where the text supports them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from litsift.pipeline.entities.document import Document
from litsift.pipeline.methods.detector import Floats, is_admitted
from litsift.pipeline.methods.features import Evidence, Features
from litsift.pipeline.methods.model import Model
from litsift.pipeline.methods.paper import Paper
from litsift.schemas.annotations import Method, Span
from litsift.schemas.articles import Article


class MethodFinder:
    """A model of methods, ready to read tagged text."""

    def __init__(self, model: Model) -> None:
        self.model, self._features = model, Features(model.ontology)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From a bundle or a work folder."""
        return cls(Model.load(folder))

    def in_abstracts(self, documents: Sequence[Document]) -> list[tuple[Method, ...]]:
        """Each record's methods, best first."""
        return [self.in_paper(Paper.of_abstract(document)) for document in documents]

    def in_article(self, article: Article, documents: Sequence[Document]) -> tuple[Method, ...]:
        """`documents` has each passage but the references, as the abstract of a record without a title."""
        return self.in_paper(Paper.of_article(article, documents))

    def in_paper(self, paper: Paper) -> tuple[Method, ...]:
        """Nothing, unless the paper is about interactions."""
        model, ontology, is_full_text = self.model, self.model.ontology, paper.is_full_text
        if not is_admitted(model.gate, paper):
            return ()
        detector, lead = model.abstracts, None
        if is_full_text:
            detector, lead = model.articles, model.abstracts.alone(self._features(paper.lead), ontology)
        evidence = self._features(paper)
        margins = detector.classifiers(evidence, ontology)
        scores = detector.scores(evidence, margins, ontology, lead)
        chosen = sorted(np.flatnonzero(scores >= detector.threshold).tolist(), key=lambda at: -scores[at])
        terms = ontology.terms
        return tuple(
            Method(
                terms[at].id,
                terms[at].name,
                round(float(scores[at]), 4),
                self._span(at, evidence, margins.pairs),
            )
            for at in chosen
        )

    def _span(self, method: int, evidence: Evidence, margins: Floats) -> Span | None:
        """b-SVM's best phrase that names the method; failing that, a kind of it; failing that, its parent."""
        ontology, found = self.model.ontology, []
        for pair, margin in zip(evidence.pairs, margins.tolist(), strict=True):
            if pair.named and (closeness := ontology.support[pair.method, method]):
                found.append((closeness, margin, -pair.start, pair.end))
        if not found:
            return None
        *_, start, end = max(found)
        return evidence.paper.span(-start, end)
