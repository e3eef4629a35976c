import numpy as np
import pytest

from w2v_core import Vectors
from w2v_core.analysis.evaluation.comparing import compare_outcomes
from w2v_core.analysis.evaluation.scores import evaluate_vectors
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet, read_evaluation_set


def build_analogy_set(count):
    return EvaluationSet("", "analogies", [()] * count, [], [])


def compare_scores(questions, outcomes):
    totals, common_count, best_indices = compare_outcomes(questions, outcomes)
    return [total.score for total in totals], common_count, best_indices


def parse_evaluation_set(text):
    return read_evaluation_set(Upload("set.txt", text.encode()))


def test_comparison_scores_only_common_questions():
    small = np.array([1] * 10 + [0] * 10 + [np.nan] * 80)  # 50% of the questions that it covers
    large = np.array([1] * 20 + [0] * 80)  # 20% of the questions that it covers
    assert compare_scores(build_analogy_set(100), [small, large]) == ([0.5, 1.0], 20, [1])


def test_comparison_requires_min_common_questions():
    small = np.array([1, 1] + [np.nan] * 98)
    assert compare_scores(build_analogy_set(100), [small, np.ones(100)]) == ([None, None], 2, [])


@pytest.mark.parametrize(("lead", "best_indices"), [(0, [0, 1]), (5, [0, 1]), (6, [1])])
def test_insignificant_lead_is_tie(lead, best_indices):
    """The two-sided sign test gives p = 1/16 for a `lead` of 5, and p = 1/32 for 6."""
    better = np.array([1.0] * lead + [0] * (50 - lead))
    assert (
        compare_outcomes(build_analogy_set(50), [np.zeros(50), better]).best_indices == best_indices
    )


def test_pair_comparison_uses_common_pairs():
    pairs, increasing = EvaluationSet("", "pairs", [()] * 11, [], list(range(11))), np.arange(10.0)
    result = compare_scores(pairs, [np.append(increasing, -1), np.append(-increasing, np.nan)])
    assert result == (pytest.approx([1, -1]), 10, [0])


def test_pair_comparison_treats_noise_as_tie():
    rng = np.random.default_rng(0)
    pairs = EvaluationSet("", "pairs", [()] * 60, [], (ratings := rng.random(60)).tolist())
    best_indices = [
        compare_outcomes(pairs, ratings + rng.normal(0, 0.4, (2, 60))).best_indices
        for _ in range(20)
    ]
    assert best_indices.count([0, 1]) >= 18
    assert compare_outcomes(pairs, ratings + rng.normal(0, [[0.1], [1]], (2, 60))).best_indices == [
        0
    ]


def test_read_set_keeps_unsectioned_questions_and_warns_about_title():
    assert len(parse_evaluation_set("x y z w\ne f g x\n: one\nx y e f").words) == 3
    titled = parse_evaluation_set("My own four words\n: one\na b e f")
    assert (len(titled.words), "line 1 was taken for a title" in titled.import_warnings[0]) == (
        1,
        True,
    )


def test_evaluation_normalizes_apostrophes_and_reports_equal_ratings():
    vectors = Vectors(["nation's", "it’s", "war"], [[1, 0], [1, 1], [0, 1]])
    result = evaluate_vectors(
        vectors, parse_evaluation_set("nation’s war 5\nit's nation’s 5\nwar war 5\n" * 4)
    )
    assert (result.total.covered, result.total.score) == (12, None)
    assert "same rating" in result.no_score_reason
