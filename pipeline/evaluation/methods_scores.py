"""Scores sets of methods against their labels."""

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.training.methods_corpus import Labels


def figures(found: Labels, labels: Labels, ontology: Ontology) -> dict[str, dict[str, float]]:
    """Exactly, and with both sets extended by their ancestors, so that a near miss earns part credit.

    The root, which every method has, is no ancestor here. Macro figures are means over papers;
    those by method are means over the methods that some paper has.
    """
    ancestors = ontology.ancestors.astype(np.float32)
    credit = {"exact": (found, labels), "ontology": tuple(x | (x @ ancestors > 0) for x in (found, labels))}
    report = {}
    for name, (given, due) in credit.items():
        marks = np.stack([given & due, given, due])
        counts = marks.sum(axis=2)
        report[f"{name}_micro"] = _mean_figures(counts.sum(axis=1, keepdims=True))
        report[f"{name}_macro"] = _mean_figures(counts)
        report[f"{name}_by_method"] = _mean_figures(marks.sum(axis=1)[:, due.any(axis=0)])
    return report


def micro_f1(found: Labels, labels: Labels) -> float:
    """Exact."""
    return float(2 * (found & labels).sum() / max(found.sum() + labels.sum(), 1))


def _mean_figures(counts: NDArray[np.intp]) -> dict[str, float]:
    right, given, due = counts
    parts = {"precision": (right, given), "recall": (right, due), "f1": (2 * right, given + due)}
    return {name: float((above / below.clip(1)).mean()) for name, (above, below) in parts.items()}
