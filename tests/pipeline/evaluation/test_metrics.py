import json

import numpy as np
import pytest
from sklearn import metrics

from litsift.pipeline.evaluation.bundles import write_bioc
from litsift.pipeline.evaluation.luo_tables import logistic_regression, majority_vote, weighted_vote
from litsift.pipeline.evaluation.metrics import Predictions
from litsift.schemas.records import Record

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.random(400) < 0.3
SCORES = (LABELS + RANDOM.normal(size=400)).round(1)  # With ties.


def test_figures_agree_with_scikit_learn():
    flagged = SCORES > 0.5
    figures = Predictions.of(LABELS, SCORES, flagged).figures()
    del figures["auc_ipr"]
    assert figures == pytest.approx(
        {
            "precision": metrics.precision_score(LABELS, flagged),
            "recall": metrics.recall_score(LABELS, flagged),
            "f1": metrics.f1_score(LABELS, flagged),
            "average_precision": metrics.average_precision_score(LABELS, SCORES),
            "mcc": metrics.matthews_corrcoef(LABELS, flagged),
            "specificity": metrics.recall_score(~LABELS, ~flagged),
            "accuracy": metrics.accuracy_score(LABELS, flagged),
        }
    )


def test_auc_ipr_takes_the_best_precision_at_or_past_each_recall():
    figures = Predictions.of([1, 0, 0, 1, 1], [5, 4, 3, 2, 1], [0] * 5).figures()
    assert (figures["auc_ipr"], figures["precision"], figures["mcc"]) == pytest.approx(
        ((1 + 0.6 + 0.6) / 3, 0, 0)
    )


def test_interval_is_as_wide_as_theory_says():
    predictions = Predictions.of(LABELS, SCORES, SCORES > 0.5)
    accuracy, (low, high) = predictions.figures()["accuracy"], predictions.intervals()["accuracy"]
    assert low < accuracy < high
    assert high - low == pytest.approx(2 * 1.96 * (accuracy * (1 - accuracy) / 400) ** 0.5, rel=0.15)


def test_mcnemar_counts_only_the_disagreements():
    right, wrong = (Predictions.of([1] * 9, [0] * 9, flagged) for flagged in ([1] * 9, [0] * 6 + [1] * 3))
    assert right.mcnemar(wrong) == {"wins": 6, "losses": 0, "p": pytest.approx(2 / 2**6)}
    assert right.mcnemar(right)["p"] == 1


def test_bioc_ranks_as_the_scores_do_once_the_scorer_negates_each_no(tmp_path):
    scores = np.array([0.1, 0.9, 0.3, 0.45])
    records = [Record(pmid=str(index), title="") for index in range(4)]
    write_bioc(records, Predictions.of([0] * 4, scores, scores > 0.4), tmp_path / "out.json")
    infons = [document["infons"] for document in json.loads((tmp_path / "out.json").read_text())["documents"]]
    assert [float(each["confidence"]) * (1 if each["relevant"] == "yes" else -1) for each in infons] == [
        -0.9,
        0.9,
        -0.7,
        0.45,
    ]


def test_tied_vote_is_a_no():
    assert (
        majority_vote(None, None, np.array([[0.9, 0.9, 0.1, 0.1], [0.6, 0.6, 0.6, 0]])) > 0.5
    ).tolist() == [False, True]


@pytest.mark.parametrize("combine", [weighted_vote, logistic_regression])
def test_learned_combination_trusts_the_one_good_network(combine):
    chances = np.column_stack([*np.random.default_rng(1).random((4, 400)), LABELS * 0.8 + 0.1])
    assert ((combine(chances[:200], LABELS[:200], chances[200:]) > 0.5) == LABELS[200:]).all()
