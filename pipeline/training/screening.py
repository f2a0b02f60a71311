"""Trains the screen to imitate the ensemble, and sets its cuts by what it would lose."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from litsift.pipeline.screen import bag_of_words
from litsift.pipeline.text.vocabulary import Vocabulary
from litsift.pipeline.training.stacking import SENSITIVE
from litsift.schemas.records import Record

_MOST_LOST = 0.002
"""Of what the ensemble flags at `sensitive`, in each population. The promise is 1%."""
_SAFETY = 0.3
"""In logits: the stream has only a few hundred finds to set a cut by, and the shipped members are not
quite those that the screen imitates."""
_FOLDS = 5


def train_screen(
    populations: Mapping[str, Sequence[Record]],
    scores: Mapping[str, NDArray[np.float64]],
    vocabulary: Vocabulary,
    path: Path,
) -> dict[str, float]:
    """`scores` has each topic's, for the populations end to end. Returns the share of each that passes."""
    records = [record for population in populations.values() for record in population]
    origin = np.repeat(list(populations), [len(population) for population in populations.values()])
    size = len(vocabulary.words)
    used_by = np.bincount(bag_of_words(records, vocabulary, np.ones(size, np.float32))[2], minlength=size)
    rarity = np.log((len(records) + 1) / (used_by + 1)).astype(np.float16) + np.float16(1)
    values, rows, columns = bag_of_words(records, vocabulary, rarity.astype(np.float32))
    matrix = csr_array(
        (values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(len(records), size)
    )

    weights, biases, passes = [], [], np.zeros(len(records), dtype=bool)
    for score in scores.values():
        # The ensemble's odds, moved so that even odds fall at the sensitive threshold.
        target = score * (1 - SENSITIVE) / (score * (1 - SENSITIVE) + (1 - score) * SENSITIVE)
        margins = np.empty(len(records))
        for fit, check in KFold(_FOLDS, shuffle=True, random_state=0).split(margins):
            margins[check] = _imitate(matrix[fit], target[fit]).decision_function(matrix[check])
        # What passes for an earlier topic is not lost to this one.
        at_risk = np.where(passes, np.inf, margins)
        finds = (at_risk[(origin == name) & (score >= SENSITIVE)] for name in populations)
        cut = (
            min([0.0, *(np.quantile(each, _MOST_LOST, method="lower") for each in finds if len(each))])
            - _SAFETY
        )
        model = _imitate(matrix, target)
        weights.append(model.coef_[0])
        biases.append(model.intercept_[0] - cut)
        passes |= margins >= cut
    save_file(
        {"rarity": rarity, "weights": np.array(weights, np.float16), "bias": np.array(biases, np.float32)},
        path,
    )
    return {name: float(passes[origin == name].mean()) for name in populations}


def _imitate(matrix: csr_array, target: NDArray[np.float64]) -> LogisticRegression:
    """Soft labels: each record counts once as a yes and once as a no, weighted by its target."""
    model = LogisticRegression(C=10, solver="liblinear")
    return model.fit(vstack([matrix, matrix]), np.repeat([1, 0], len(target)), np.append(target, 1 - target))
