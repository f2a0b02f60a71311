"""Wang's classifiers, for the paper's tables and as a member."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from litsift.pipeline.models.wang import BUCKETS, Features, Group, LinearNetwork
from litsift.pipeline.models.weights import save_network
from litsift.pipeline.training.splits import Split
from litsift.pipeline.training.targets import OUTPUTS, Targets
from litsift.pipeline.training.workshop import Workshop

Learner = Literal["svm", "lr"]
# No MeSH: new records have none, and a score must follow from the text alone, whose hash decides rescoring.
_MEMBER_GROUPS: list[Group] = ["words", "entities", "context", "pairs", "title"]


def presence_matrix(rows: Sequence[NDArray[np.int64]]) -> csr_array:
    """Ones in each row's buckets."""
    columns, ends = np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, ends), shape=(len(rows), BUCKETS))


def classifier(learner: Learner, seed: int) -> Pipeline:
    """Features scaled by their rarity, then a linear SVM or an L2-regularised logistic regression."""
    options = {"dual": True, "random_state": seed, "max_iter": 5000}
    model = (
        LinearSVC(C=1, **options)
        if learner == "svm"
        else LogisticRegression(C=30, solver="liblinear", **options)
    )
    return Pipeline([("scale", TfidfTransformer()), ("model", model)])


def train_linear(workshop: Workshop, name: str, split: Split) -> None:
    """A logistic regression for each output."""
    targets = Targets.of(split).with_titles()
    features = Features(workshop.vocabulary, _MEMBER_GROUPS)
    scale, model = classifier("lr", workshop.seed)
    matrix = scale.fit_transform(presence_matrix(list(map(features, workshop.annotate(targets.records)))))
    path, network = workshop.begin(name), LinearNetwork(groups=_MEMBER_GROUPS, outputs=OUTPUTS)
    network.rarity.copy_(torch.from_numpy(scale.idf_))
    for output, (labels, weights) in enumerate(zip(targets.labels.T, targets.weights.T, strict=True)):
        model.fit(matrix[weights > 0], labels[weights > 0], weights[weights > 0])
        network.weights[:, output], network.bias[output] = (
            torch.from_numpy(model.coef_[0]),
            model.intercept_[0],
        )
    save_network(network, path, groups=_MEMBER_GROUPS, outputs=OUTPUTS)
