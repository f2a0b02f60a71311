"""Tables 2 to 5 of Luo 2018, on BC6PM's test set. As there, a network says yes above one half."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from litsift.pipeline.evaluation.metrics import Predictions
from litsift.pipeline.training.luo import FIVE, PPI_MODULE, Variant, logits
from litsift.pipeline.training.workshop import Workshop

Chances = NDArray[np.float64]
"""Records × networks of probabilities."""
Combiner = Callable[[Chances, NDArray[np.bool_], Chances], Chances]
"""From development chances and labels, and the test chances: a score for each test record."""

_TUNED = [Variant(body, "tuned") for body in FIVE]
_WITH_TAGS = [Variant(body, "tuned", tags=("pos", "entities")) for body in FIVE]
_ENSEMBLES = {"tuned": _TUNED, "tuned with tags": _WITH_TAGS, "all ten": _TUNED + _WITH_TAGS}
_STEPS = 10
NETWORKS = {
    2: [Variant(body, module) for body in FIVE for module in ("absent", "static", "tuned")],
    3: [
        *(Variant("lstm", module) for module in ("absent", "static", "tuned")),
        Variant("lstm", data="combined"),
        Variant("lstm", data="pretrained"),
        PPI_MODULE,
    ],
    4: [
        Variant(body, module, tags=tags)
        for body in FIVE
        for module in ("absent", "tuned")
        for tags in ((), ("pos",), ("entities",), ("pos", "entities"))
    ],
}


def majority_vote(_: Chances, __: NDArray[np.bool_], test: Chances) -> Chances:
    """The share of networks that say yes. A tie is one half, which is a no."""
    return np.asarray((test > 0.5).mean(axis=1))


def weighted_vote(development: Chances, labels: NDArray[np.bool_], test: Chances) -> Chances:
    """Tries every way to share out ten tenths, and keeps the best by development F1."""
    count = development.shape[1]
    bars = np.array(list(combinations(range(_STEPS + count - 1), count - 1)))
    tenths = (np.diff(bars, prepend=-1, append=_STEPS + count - 1) - 1).astype(np.float32)
    flagged = tenths @ (development > 0.5).T > _STEPS / 2
    f1 = 2 * flagged[:, labels].sum(axis=1) / (flagged.sum(axis=1) + labels.sum())
    return np.asarray((test > 0.5) @ tenths[f1.argmax()] / _STEPS, dtype=float)


def logistic_regression(development: Chances, labels: NDArray[np.bool_], test: Chances) -> Chances:
    """Over each network's probabilities of no and of yes."""
    model = LogisticRegression().fit(np.hstack([1 - development, development]), labels)
    return np.asarray(model.predict_proba(np.hstack([1 - test, test]))[:, 1])


def table(workshop: Workshop, number: int, *, train: bool) -> Iterator[tuple[str, Predictions | None]]:
    """Each row. Without `train`, one whose networks are not in the work folder is None."""
    parts = {"development": workshop.split.held_out.ppim, "test": workshop.corpora.bc6pm("test")}
    labels = {name: np.array([bool(record.label) for record in records]) for name, records in parts.items()}

    @cache
    def column(variant: Variant, part: str) -> Chances:
        return np.asarray(expit(logits(workshop, variant, parts[part])))

    def row(variants: list[Variant], combine: Combiner | None) -> Predictions | None:
        if not train and not all(workshop.path(variant.name).exists() for variant in variants):
            return None
        scores = np.column_stack([column(variant, "test") for variant in variants])
        if combine:
            development = np.column_stack([column(variant, "development") for variant in variants])
            scores = combine(development, labels["development"], scores)
        return Predictions.of(labels["test"], scores.ravel(), scores.ravel() > 0.5)

    if number in NETWORKS:
        yield from ((variant.name, row([variant], None)) for variant in NETWORKS[number])
        return
    for name, variants in _ENSEMBLES.items():
        for combine in (majority_vote, weighted_vote, logistic_regression):
            yield f"{name}: {combine.__name__.replace('_', ' ')}", row(variants, combine)
