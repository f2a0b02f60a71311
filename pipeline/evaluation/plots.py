"""Plots, as PNG files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve

from litsift.pipeline.evaluation.metrics import Predictions


def precision_recall(models: Mapping[str, Predictions], path: Path) -> None:
    """Each model's curve, with a dot where its threshold falls."""
    with _plot(path, "Recall", "Precision") as axes:
        for name, predictions in models.items():
            figures = predictions.figures()
            (line,) = axes.plot(*predictions.curve(), label=f"{name} (AP {figures['average_precision']:.3f})")
            axes.plot(figures["recall"], figures["precision"], "o", color=line.get_color())


def calibration(models: Mapping[str, Predictions], path: Path) -> None:
    """How often the records in each tenth of the scale are relevant."""
    with _plot(path, "Mean score", "Share relevant") as axes:
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for name, predictions in models.items():
            share, score = calibration_curve(predictions.labels, predictions.scores, n_bins=10)
            axes.plot(score, share, "o-", label=name)


def learning_curve(curves: Mapping[str, Mapping[float, float]], path: Path) -> None:
    """F1 against the share of the training data used."""
    with _plot(path, "Share of the training records", "F1") as axes:
        for name, curve in curves.items():
            axes.plot(list(curve), list(curve.values()), "o-", label=name)


@contextmanager
def _plot(path: Path, across: str, up: str) -> Iterator[Axes]:
    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up, xlim=(0, 1.02), ylim=(0, 1.02))
    yield axes
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
