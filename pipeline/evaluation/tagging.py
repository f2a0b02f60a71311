"""Measures the two taggers."""

from collections.abc import Sequence

import numpy as np

from litsift.pipeline.entities.annotator import Annotator
from litsift.pipeline.entities.tags import ENTITY_TYPES
from litsift.pipeline.models.predict import predict
from litsift.pipeline.training.corpora import Annotated, Corpora
from litsift.pipeline.training.taggers import BIORED, genia


def entity_figures(annotator: Annotator, corpus: Sequence[Annotated]) -> dict[str, dict[str, float]]:
    """Precision, recall and F1 by exact span and type against BioRED's annotations, overall and by type."""
    truth = {(BIORED[m.kind], each.record.pmid, m.start, m.end) for each in corpus for m in each.mentions}
    documents = annotator.annotate([each.record for each in corpus])
    found = {
        (e.type, document.record.pmid, e.start, e.end) for document in documents for e in document.entities()
    }
    figures = {}
    for name in ("all", *ENTITY_TYPES):
        right, given, due = (
            sum(name in ("all", kind) for kind, *_ in part) for part in (truth & found, found, truth)
        )
        figures[name] = {"precision": right / max(given, 1), "recall": right / max(due, 1)}
        figures[name]["f1"] = 2 * right / max(given + due, 1)
    return figures


def pos_accuracy(annotator: Annotator, corpora: Corpora) -> float:
    """The share of tokens tagged as GENIA's test set has them."""
    sentences = list(genia(corpora, "test", annotator.vocabulary))
    logits = predict(
        lambda batch: annotator.pos(annotator.lexicon(batch.features), batch), sentences, annotator.device
    )
    right = [
        rows[: len(each)].argmax(axis=1) == each.pos for each, rows in zip(sentences, logits, strict=True)
    ]
    return float(np.concatenate(right).mean())
