"""Fits the regressions that turn members' logits into calibrated scores, on held-out records."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from litsift.pipeline.bundle import Regression, Topic
from litsift.pipeline.evaluation.metrics import Predictions
from litsift.pipeline.models.ensemble import Logits, combine
from litsift.pipeline.training.luo import PPI_MODULE

SENSITIVE, PRECISE = 0.15, 0.7
_FOLDS = 5
_RANKER_C = 0.03
"""Strong enough to keep the weights of correlated members near each other on a few hundred records."""


@dataclass(frozen=True)
class Judged:
    """Members' logits for held-out records, with the truth."""

    logits: Logits
    labels: NDArray[np.bool_]

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Judged":
        """Some of the records."""
        return Judged({name: column[rows] for name, column in self.logits.items()}, self.labels[rows])

    def __add__(self, other: "Judged") -> "Judged":
        logits = {name: np.append(column, other.logits[name]) for name, column in self.logits.items()}
        return Judged(logits, np.append(self.labels, other.labels))


def stack(held_out: Mapping[str, Judged]) -> tuple[dict[str, Topic], dict[str, dict[str, float]]]:
    """Each topic, and its cross-validated figures. `held_out` has `ppi`, `ppim` and `stream`."""
    background = held_out["stream"] + held_out["ppi"].take(~held_out["ppi"].labels)
    topics, figures = {}, {}
    for name in ("ppi", "ppim"):
        judged = held_out[name]
        scores = np.empty(len(judged.labels))
        for fit, check in StratifiedKFold(_FOLDS).split(scores, judged.labels):
            scores[check] = combine(
                Topic(_regressions(name, judged.take(fit), background), {}), judged.take(check).logits
            )
        balanced = balanced_threshold(judged.labels, scores)
        thresholds = Topic([], {"sensitive": SENSITIVE, "balanced": balanced, "precise": PRECISE}).thresholds
        topics[name] = Topic(_regressions(name, judged, background), thresholds)
        figures[name] = Predictions.of(judged.labels, scores, scores >= balanced).figures()
        figures[name]["stream_flagged"] = float(
            (combine(topics[name], held_out["stream"].logits) >= balanced).mean()
        )
    return topics, figures


def balanced_threshold(labels: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
    """Half the best F1, which is where calibrated scores reach it, and steadier than the peak itself."""
    recall, precision = Predictions.of(labels, scores, labels).curve()
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max()
    return round(max(float(best) / 2, SENSITIVE), 2)


def _regressions(topic: str, judged: Judged, background: Judged) -> list[Regression]:
    """BC6PM holds only hard candidates, so `ppim` also needs a gate that has seen the stream."""
    about_ppi = [
        name for name in judged.logits if name.endswith("/ppi") or name.startswith(f"{PPI_MODULE.name}/")
    ]
    if topic == "ppi":
        return [_regress(judged, about_ppi, _RANKER_C)]
    gates = [name for name in judged.logits if name.endswith("/gate")]
    return [
        _regress(judged, [name for name in judged.logits if name not in about_ppi + gates], _RANKER_C),
        _regress(judged.take(judged.labels) + background, gates + about_ppi, 1.0),
    ]


def _regress(judged: Judged, names: list[str], strength: float) -> Regression:
    """A regularised fit chooses the mix of members; a free one then restores its calibration."""
    logits, scale = np.column_stack([judged.logits[name] for name in names]), StandardScaler()
    mix = (
        LogisticRegression(C=strength).fit(scale.fit_transform(logits), judged.labels).coef_[0] / scale.scale_
    )
    calibration = LogisticRegression(C=100, class_weight=None).fit((logits @ mix)[:, None], judged.labels)
    weights = (mix * calibration.coef_[0, 0]).round(5).tolist()
    return Regression(round(float(calibration.intercept_[0]), 5), dict(zip(names, weights, strict=True)))
