"""The figures of both BioCreative tasks, as fractions, with their uncertainty."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest

_RESAMPLES = 1000


@dataclass(frozen=True)
class Predictions:
    """For each record: the truth, a score to rank by, and the verdict."""

    labels: NDArray[np.bool_]
    scores: NDArray[np.float64]
    flagged: NDArray[np.bool_]

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike, flagged: ArrayLike) -> Self:
        """From any sequences."""
        return cls(
            np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float), np.asarray(flagged, dtype=bool)
        )

    def curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Recall and precision at each distinct score, from the highest. Ties count together."""
        order = np.argsort(-self.scores)
        ends = np.append(np.flatnonzero(np.diff(self.scores[order])), len(order) - 1)
        found = self.labels[order].cumsum()[ends]
        return found / max(found[-1], 1), found / (ends + 1)

    def figures(self) -> dict[str, float]:
        """A ratio with nothing under it is zero."""
        tn, fp, fn, tp = np.bincount(2 * self.labels + self.flagged, minlength=4).tolist()
        recall, precision = self.curve()
        gained = np.diff(recall, prepend=0)
        return {
            "precision": tp / max(tp + fp, 1),
            "recall": tp / max(tp + fn, 1),
            "f1": 2 * tp / max(2 * tp + fp + fn, 1),
            "average_precision": float(gained @ precision),
            "mcc": (tp * tn - fp * fn) / max((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn), 1) ** 0.5,
            "specificity": tn / max(tn + fp, 1),
            "accuracy": (tp + tn) / len(self.labels),
            "auc_ipr": float(gained @ np.maximum.accumulate(precision[::-1])[::-1]),
        }

    def intervals(self, *, seed: int = 0) -> dict[str, tuple[float, float]]:
        """Each figure's 95% percentile bootstrap interval."""
        random, count = np.random.default_rng(seed), len(self.labels)
        draws = (random.integers(count, size=count) for _ in range(_RESAMPLES))
        samples = [Predictions(self.labels[i], self.scores[i], self.flagged[i]).figures() for i in draws]
        bounds = np.percentile([list(sample.values()) for sample in samples], [2.5, 97.5], axis=0)
        return dict(zip(samples[0], map(tuple, bounds.T.tolist()), strict=True))

    def mcnemar(self, other: Self) -> dict[str, float]:
        """The exact test of whether two models err equally often on the same records."""
        right, other_right = self.flagged == self.labels, other.flagged == other.labels
        wins, losses = int((right & ~other_right).sum()), int((~right & other_right).sum())
        return {
            "wins": wins,
            "losses": losses,
            "p": binomtest(wins, wins + losses).pvalue if wins + losses else 1.0,
        }
