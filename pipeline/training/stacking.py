"""Fits the regressions that turn members' logits into calibrated scores, on held-out records."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from litsift.pipeline.bundle import OperatingPoint, Regression, Topic
from litsift.pipeline.evaluation.metrics import Predictions
from litsift.pipeline.models.ensemble import Logits, combine

SENSITIVE, PRECISE = 0.15, 0.7
_FOLDS = 5
_MIX_C = 0.03
"""Strong enough to keep the weights of correlated members near each other on a few hundred records."""
_GATE_LENIENCY = 3.0
"""Added to the gate's logit, so that it shuts out only other kinds of paper, not weak candidates."""
_STREAM_BUDGETS = {"ppi": 0.0135, "ppim": 0.003}
"""The share of the stream that `balanced` may flag."""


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


@dataclass(frozen=True)
class Stacked:
    """A topic's regressions, and how they did in cross-validation."""

    topic: Topic
    best_threshold: float
    figures: dict[str, float]


def stack(held_out: Mapping[str, Judged]) -> dict[str, Stacked]:
    """Each topic. `held_out` has `ppi`, `ppim` and `stream`."""
    background = held_out["stream"] + held_out["ppi"].take(~held_out["ppi"].labels)
    stacked = {}
    for name in _STREAM_BUDGETS:
        judged = held_out[name]
        scores = np.empty(len(judged.labels))
        for fit, check in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(scores, judged.labels):
            fold = Topic(_regressions(name, judged.take(fit), background), {})
            scores[check] = combine(fold, judged.take(check).logits)
        # Calibrated scores reach their best F1 at half that F1, which is steadier than the peak's place.
        recall, precision = Predictions.of(judged.labels, scores, judged.labels).curve()
        best = float((precision * recall / np.maximum(precision + recall, 1e-9)).max())
        topic = Topic(_regressions(name, judged, background), {})
        balanced = thresholds(name, best, combine(topic, held_out["stream"].logits))["balanced"]
        stacked[name] = Stacked(
            topic, best, Predictions.of(judged.labels, scores, scores >= balanced).figures()
        )
    return stacked


def thresholds(topic: str, best: float, stream: NDArray[np.float64]) -> dict[OperatingPoint, float]:
    """`balanced` is the threshold of the best F1, raised if that would flag too much of the stream."""
    balanced = round(max(best, SENSITIVE, float(np.quantile(stream, 1 - _STREAM_BUDGETS[topic]))), 2)
    return {"sensitive": SENSITIVE, "balanced": balanced, "precise": max(balanced, PRECISE)}


def _regressions(topic: str, judged: Judged, background: Judged) -> list[Regression]:
    """BC6PM holds only hard candidates, so `ppim` also needs a gate that has seen the stream."""
    about_ppi = [name for name in judged.logits if name.endswith(("/ppi", "+ppi/logit"))]
    if topic == "ppi":
        return [_regress(judged, about_ppi)]
    gates = [name for name in judged.logits if name.endswith("/gate")]
    gate = _regress(judged.take(judged.labels) + background, gates + about_ppi)
    return [
        _regress(judged, [name for name in judged.logits if name not in about_ppi + gates]),
        Regression(round(gate.bias + _GATE_LENIENCY, 5), gate.weights),
    ]


def _regress(judged: Judged, names: list[str]) -> Regression:
    """A regularised fit chooses the mix of members; a free one then restores its calibration."""
    logits, scale = np.column_stack([judged.logits[name] for name in names]), StandardScaler()
    mix = LogisticRegression(C=_MIX_C).fit(scale.fit_transform(logits), judged.labels).coef_[0] / scale.scale_
    calibration = LogisticRegression(C=100).fit((logits @ mix)[:, None], judged.labels)
    weights = (mix * calibration.coef_[0, 0]).round(5).tolist()
    return Regression(round(float(calibration.intercept_[0]), 5), dict(zip(names, weights, strict=True)))
