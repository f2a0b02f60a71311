"""Measures the two taggers."""

import re
from collections.abc import Sequence

import numpy as np

from litsift.pipeline.entities.annotator import Annotator
from litsift.pipeline.entities.tags import ENTITY_TYPES
from litsift.pipeline.models.predict import predict
from litsift.pipeline.tagger import Tagger
from litsift.pipeline.training.corpora import Annotated, Corpora
from litsift.pipeline.training.taggers import BIORED, genia


def entity_figures(tagger: Tagger, corpus: Sequence[Annotated]) -> dict[str, dict[str, float]]:
    """Against BioRED's annotations, by exact span and type: overall, by type, and with the gene's id."""
    truth = {(BIORED[m.kind], each.record.pmid, m.start, m.end): m for each in corpus for m in each.mentions}
    found = {
        (entity.type, each.record.pmid, entity.start, entity.end): entity
        for each, findings in zip(corpus, tagger.tag([each.record for each in corpus]), strict=True)
        for entity in findings.entities
    }
    counts = {
        name: [
            sum(name in ("all", kind) for kind, *_ in keys) for keys in (truth.keys() & found, found, truth)
        ]
        for name in ("all", *ENTITY_TYPES)
    }
    ids = {key: entity.id for key, entity in found.items() if entity.id}
    right = sum(key in truth and gene in re.split("[,;]", truth[key].identifier) for key, gene in ids.items())
    counts["gene ids"] = [right, len(ids), counts["gene"][2]]
    return {
        name: {
            "precision": right / max(given, 1),
            "recall": right / max(due, 1),
            "f1": 2 * right / max(given + due, 1),
        }
        for name, (right, given, due) in counts.items()
    }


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
