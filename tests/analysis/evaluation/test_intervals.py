import numpy as np
import pytest
from scipy.stats import binomtest, spearmanr

from w2v_core import Vectors
from w2v_core.analysis.evaluation.intervals import (
    compute_accuracy_interval,
    compute_spearman_interval,
)
from w2v_core.analysis.evaluation.scores import evaluate_vectors
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet


@pytest.mark.parametrize("correct", [0, 7, 40])
def test_accuracy_interval_matches_wilson_for_independent_questions(correct):
    expected = binomtest(correct, 40).proportion_ci(method="wilson")
    interval = compute_accuracy_interval(np.arange(40) < correct, np.arange(80).reshape(2, 40))
    assert interval == pytest.approx(tuple(expected), abs=1e-4)


def test_accuracy_interval_covers_truth_when_questions_share_pairs():
    """Each of 30 pairs is solved with probability 0.6, and a question needs both of its pairs."""
    rng, keys = np.random.default_rng(0), np.array(np.nonzero(~np.eye(30, dtype=bool)))
    is_solved = rng.random((400, 30)) < 0.6
    intervals = [compute_accuracy_interval(draw[keys].all(0), keys) for draw in is_solved]
    assert np.mean([low <= 0.36 <= high for low, high in intervals]) > 0.92


@pytest.mark.parametrize(("correlation", "count"), [(0, 10), (0.6, 12), (0.6, 100)])
def test_spearman_interval_covers_truth(correlation, count):
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(correlation / 2)
    samples = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (400, count))
    intervals = [compute_spearman_interval(spearmanr(sample)[0], count) for sample in samples]
    assert 0.92 < np.mean([low <= truth <= high for low, high in intervals]) < 0.99


def test_perfect_ranking_has_interval_below_one():
    assert compute_spearman_interval(1.0, 10) == pytest.approx((0.93, 1), abs=0.01)


def test_evaluation_below_min_questions_has_counts_but_no_score():
    vectors = Vectors([*"abcd"], [[1, 0], [1, 1], [2, 0], [2, 2.1]])
    analogies = EvaluationSet("", "analogies", [tuple("abcd")] * 2, ["all"] * 2, [])
    pairs = EvaluationSet("", "pairs", [("a", "b"), ("a", "c"), ("a", "d")], [], [1, 2, 3])
    total = evaluate_vectors(vectors, analogies).total
    assert (total.score, total.covered, total.correct) == (None, 2, 2)
    result = evaluate_vectors(vectors, pairs)
    assert (result.total.score, result.pearson, result.total.covered) == (None, None, 3)
