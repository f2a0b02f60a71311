"""Fits Wang's classifiers, and on their held-out margins a blend and its threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from litsift.pipeline.methods.detector import (
    SIGNALS,
    Classifiers,
    Detector,
    Floats,
    Linear,
    Margins,
    blended,
    signals,
)
from litsift.pipeline.methods.features import PAIR_BUCKETS, PAIR_VALUES, PAPER_BUCKETS, Codes
from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.training.methods_corpus import Example, Labels, labels_of

FOLDS = 5
_BUCKETS, _MOST_METHODS = 8000, 40
_LR_COST, _SVM_COST, _PAIR_COST = 3, 0.5, 0.05
# A database leaves out methods that a paper used, and names others coarsely.
_ANNOTATED_WEIGHT = 3
Signals = tuple[NDArray[np.intp], Floats]


@dataclass(frozen=True)
class Recipe:
    """The settings in which cross-validation parted abstracts from full texts."""

    least_examples: int
    """Of a method, for it to have an m-LR and an m-SVM."""
    own_weights: float
    """How freely a method's weights in the blend part from those that all share."""


ABSTRACTS, ARTICLES = Recipe(least_examples=15, own_weights=1), Recipe(least_examples=4, own_weights=0.5)


@dataclass(frozen=True)
class Fitted:
    """A detector, and what its parts said of each example while they had not seen it."""

    detector: Detector
    margins: list[Margins]
    scores: Floats


def folds(count: int, seed: int) -> Iterator[tuple[list[int], list[int]]]:
    """The indices to train on and to hold out, in turn."""
    fold = np.random.default_rng(seed).permutation(count) % FOLDS
    for held in range(min(FOLDS, count)):
        yield np.flatnonzero(fold != held).tolist(), np.flatnonzero(fold == held).tolist()


def fit_detector(
    examples: Sequence[Example], leads: Sequence[Floats | None], ontology: Ontology, recipe: Recipe, seed: int
) -> Fitted:
    """`leads` has the scores of each full text's abstract."""
    held_out: dict[int, Margins] = {}
    for train, held in folds(len(examples), seed):
        classifiers = fit_classifiers([examples[at] for at in train], recipe, seed)
        held_out |= {at: classifiers(examples[at].evidence, ontology) for at in held}
    margins = [held_out[at] for at in range(len(examples))]
    rows = [
        signals(example.evidence, said, ontology, lead)
        for example, said, lead in zip(examples, margins, leads, strict=True)
    ]
    scores = np.zeros((len(examples), len(ontology)))
    for train, held in folds(len(examples), seed):
        blend = fit_blend([examples[at] for at in train], [rows[at] for at in train], recipe)
        scores[held] = [blended(blend, *rows[at]) for at in held]
    threshold = np.array([max(best_threshold(scores, labels_of(examples)), 0.05)])
    detector = Detector(fit_classifiers(examples, recipe, seed), fit_blend(examples, rows, recipe), threshold)
    return Fitted(detector, margins, scores)


def best_threshold(scores: Floats, labels: Labels) -> float:
    """The least score to accept, for the best micro-averaged F1."""
    order = np.argsort(-scores, axis=None, kind="stable")
    ranked = scores.ravel()[order]
    f1 = labels.ravel()[order].cumsum() / (np.arange(1, len(order) + 1) + labels.sum())
    f1[np.append(ranked[1:] == ranked[:-1], False) | (ranked == -np.inf)] = 0
    return float(ranked[f1.argmax()]) if f1.any() else np.inf


def fit_classifiers(examples: Sequence[Example], recipe: Recipe, seed: int) -> Classifiers:
    """m-LR and m-SVM, one method against the rest, and b-SVM."""
    labels = labels_of(examples)
    counts = labels.sum(axis=0)
    common = np.argsort(-counts, kind="stable")[:_MOST_METHODS]
    methods = common[(counts[common] >= recipe.least_examples) & (counts[common] < len(examples))]
    learners = [logistic(_LR_COST, seed), _svm(_SVM_COST, seed)]
    rows = [example.evidence.buckets for example in examples]
    papers = fit_linear(rows, labels[:, methods], learners, _BUCKETS)
    return Classifiers(methods.astype(np.int32), papers, _fit_pairs(examples, seed))


def logistic(cost: float, seed: int) -> LogisticRegression:
    """L2-regularised."""
    return LogisticRegression(
        C=cost, solver="liblinear", dual=True, tol=0.1, max_iter=5000, random_state=seed
    )


def fit_linear(rows: Sequence[Codes], labels: Labels, learners: Sequence[LinearSVC], size: int) -> Linear:
    """Each learner for each column of labels, on the `size` commonest buckets."""
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = csr_array(
        (np.ones(ends[-1]), np.concatenate(rows).astype(np.int32), ends), (len(rows), PAPER_BUCKETS)
    )
    matrix.sum_duplicates()
    matrix.data[:] = 1
    seen, counts = np.unique(matrix.indices, return_counts=True)
    buckets = np.sort(seen[np.argsort(-counts, kind="stable")[:size]])
    matrix = (scale := TfidfTransformer()).fit_transform(matrix[:, buckets])
    weights = np.zeros((len(learners) * labels.shape[1], len(buckets) + 1))
    for row, (learner, column) in zip(weights, product(learners, labels.T), strict=True):
        learner.fit(matrix, column)
        row[:] = np.append(learner.coef_, learner.intercept_)
    return Linear(buckets, scale.idf_, np.ascontiguousarray(weights[:, :-1].T), weights[:, -1])


def _svm(cost: float, seed: int) -> LinearSVC:
    return LinearSVC(C=cost, dual=True, tol=0.1, max_iter=5000, random_state=seed)


def _fit_pairs(examples: Sequence[Example], seed: int) -> Floats:
    """A pair is positive if the paper has its method. The more pairs a method has, the less each weighs."""
    labels: list[bool] = []
    shares: list[float] = []
    for example in examples:
        methods = [pair.method for pair in example.evidence.pairs]
        labels += example.labels[methods].tolist()
        shares += (1 / np.sqrt(np.bincount(methods)[methods])).tolist() if methods else []
    if len(set(labels)) < 2:
        return np.zeros(PAIR_BUCKETS)
    buckets = np.concatenate([example.evidence.pair_buckets for example in examples], dtype=np.int32)
    ends = np.arange(len(buckets) + 1, dtype=np.int32) * len(PAIR_VALUES)
    matrix = csr_array(
        (np.tile(PAIR_VALUES, len(buckets)), buckets.ravel(), ends), (len(buckets), PAIR_BUCKETS)
    )
    svm = _svm(_PAIR_COST, seed).set_params(fit_intercept=False).fit(matrix, labels, np.array(shares))
    return np.asarray(svm.coef_[0])


def fit_blend(examples: Sequence[Example], rows: Sequence[Signals], recipe: Recipe) -> Floats:
    """One logistic regression, in which a method's weights are shared ones plus a little of its own."""
    methods, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    labels = np.concatenate([example.labels[at] for example, (at, _) in zip(examples, rows, strict=True)])
    weights = np.repeat(
        [_ANNOTATED_WEIGHT if e.annotated else 1 for e in examples], [len(at) for at, _ in rows]
    )
    count = len(examples[0].labels)
    if len(set(labels)) < 2:
        return np.zeros((count, SIGNALS))
    columns = (methods[:, None] * SIGNALS + np.arange(SIGNALS)).astype(np.int32).ravel()
    ends = np.arange(len(values) + 1, dtype=np.int32) * SIGNALS
    own = csr_array((recipe.own_weights * values.ravel(), columns, ends), (len(values), count * SIGNALS))
    matrix = hstack([csr_array(values), own], format="csr")
    matrix.eliminate_zeros()
    model = LogisticRegression(solver="liblinear", fit_intercept=False, tol=1e-3)
    fitted = model.fit(matrix, labels, weights).coef_[0].reshape(-1, SIGNALS)
    return np.asarray(fitted[0] + recipe.own_weights * fitted[1:])
