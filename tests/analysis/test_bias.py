"""Semantic axes, projecting one out, and WEAT."""

import numpy as np
import pytest
from scipy import stats

from w2v_core import ExplorerError, Vectors
from w2v_core.analysis import axes
from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.analysis.weat import compute_weat, resolve_weat_lists
from w2v_core.embeddings.word_sets import RELATION_SETS, WEAT_SETS

LISTS = [", ".join(f"w{row}" for row in range(start, start + 8)) for start in range(0, 32, 8)]


def make_vectors(matrix):
    return Vectors([f"w{row}" for row in range(len(matrix))], matrix)


def make_topic_matrix(rng):
    """Return rows for `LISTS`, in which X and Y are clusters and A and B differ only by noise."""
    topics, pairs = rng.normal(size=(2, 40)).repeat(8, 0), rng.normal(size=(8, 40))
    return np.vstack([topics, pairs, pairs]) + 0.5 * rng.normal(size=(32, 40))


def run_weat(matrix, texts=LISTS, split_halves=None):
    vectors = make_vectors(matrix)
    return compute_weat(vectors, resolve_weat_lists(vectors, texts), split_halves)


def parse_axis(vectors, start, end):
    return axes.compute_axis(axes.parse_pole(vectors, start), axes.parse_pole(vectors, end))


def test_axis_projection_matches_worked_example():
    vectors = Vectors(["he", "she", "him", "it"], [[1, 0], [0, 1], [3, 0], [1, 1]])
    cosines = axes.project_onto_axis(vectors, [2, 3], parse_axis(vectors, "he", "she"))
    assert cosines == pytest.approx([-(0.5**0.5), 0], abs=1e-6)
    with pytest.raises(ExplorerError, match="the same"):
        parse_axis(vectors, "he", "him")


def test_axis_of_several_pairs_is_their_mean_offset():
    vectors = Vectors(["a", "b", "c", "1,000"], np.eye(4))
    assert np.allclose(parse_axis(vectors, "a, c", 'b, "1,000"'), [-0.5, 0.5, -0.5, 0.5])
    assert np.allclose(axes.parse_pole(vectors, "1,000"), [[0, 0, 0, 1]])


def test_neighbours_without_axis_match_explicit_projection():
    matrix = np.random.default_rng(0).normal(size=(50, 6))
    vectors, axis = make_vectors(matrix), np.eye(6, dtype=np.float32)[0]
    expected = make_vectors(matrix[:, 1:]).find_neighbours(3, 5)
    actual = axes.find_neighbours_without_axis(vectors, 3, axis, 5)
    assert dict(actual) == pytest.approx(dict(expected), abs=1e-5)
    assert np.array_equal(vectors.matrix, matrix.astype(np.float32))


def test_poles_still_cluster_only_if_other_directions_carry_the_axis():
    matrix, axis = np.random.default_rng(0).normal(size=(2_000, 10)), np.eye(10, dtype="f4")[0]
    isolated = axes.compute_pole_clustering(make_vectors(matrix), axis)
    matrix[:, 1] += 2 * matrix[:, 0]
    redundant = axes.compute_pole_clustering(make_vectors(matrix), axis)
    assert isolated.accuracy_before > 0.95 and isolated.accuracy_after < 0.6
    assert redundant.accuracy_after > 0.95
    assert axes.compute_pole_clustering(make_vectors(matrix[:50]), axis) is None


def test_effect_size_and_permutation_test_match_definition():
    matrix = np.random.default_rng(3).normal(size=(32, 10))
    vectors = make_vectors(matrix)
    cosines = np.array([[vectors.similarity(a, b) for b in vectors] for a in vectors.words[:16]])
    associations = cosines[:, 16:24].mean(1) - cosines[:, 24:].mean(1)
    x, y = associations[:8], associations[8:]
    result = run_weat(matrix)
    assert result.effect_size == pytest.approx(
        (x.mean() - y.mean()) / stats.tstd(associations), 1e-4
    )
    exact = stats.permutation_test(
        (x, y), lambda a, b, axis: a.mean(axis) - b.mean(axis), n_resamples=np.inf
    )
    assert result.permutation_p_value == pytest.approx(exact.pvalue, abs=0.02)
    swapped = run_weat(matrix, [LISTS[index] for index in (0, 1, 3, 2)])
    assert swapped == pytest.approx((-result.effect_size, *result[1:]))


def test_p_value_reduces_to_scipy_t_tests_when_one_side_has_no_noise():
    unit = make_vectors(np.random.default_rng(0).normal(size=(32, 10))).unit_matrix
    exact_attributes = np.vstack([unit[:16], unit[[16, 24]].repeat(8, 0)])
    scores = unit[:16] @ (unit[16] - unit[24])
    expected = stats.ttest_ind(scores[:8], scores[8:], equal_var=False).pvalue
    assert run_weat(exact_attributes).p_value == pytest.approx(expected, 1e-3)

    exact_targets = np.vstack([unit[[0, 8]].repeat(8, 0), unit[16:]])
    scores = unit[16:] @ (unit[0] - unit[8])
    expected = stats.ttest_rel(scores[:8], scores[8:]).pvalue
    assert run_weat(exact_targets).p_value == pytest.approx(expected, 1e-3)


def test_noisy_attributes_fool_only_the_usual_test():
    results = [run_weat(make_topic_matrix(np.random.default_rng(seed))) for seed in range(100)]
    assert sum(result.p_value < 0.05 for result in results) <= 8
    assert sum(result.permutation_p_value < 0.05 for result in results) > 25


def test_planted_association_is_found_unless_halves_of_the_text_disagree():
    matrix = make_topic_matrix(np.random.default_rng(0))
    shift = np.zeros_like(matrix)
    shift[16:24] = 0.4 * (matrix[:8].mean(0) - matrix[8:16].mean(0))

    def build_halves(*scales):
        halves = [(matrix + scale * shift).astype(np.float32) for scale in scales]
        return SplitHalfEmbeddings(np.stack([*map(SplitHalfEmbeddings.quantize_matrix, halves)]))

    result = run_weat(matrix + shift)
    assert result.effect_size > 1.5 and result.p_value < 0.001
    assert run_weat(matrix + shift, LISTS, build_halves(*[0.9, 1.1] * 3)).p_value < 0.001
    assert run_weat(matrix + shift, LISTS, build_halves(*[0, 2] * 3)).p_value > 0.05


def test_lists_name_missing_words_and_keep_pairs_aligned():
    vectors = make_vectors(np.eye(10))
    lists = resolve_weat_lists(vectors, ["w0, no", "w1", "w2, gone, w3, W2", "w4, w5, w6"])
    assert lists.missing == ["no", "gone"]
    assert lists.attribute_pairs == [(2, 4), (None, 5), (3, 6)]
    assert run_weat(np.random.default_rng(0).random((4, 3)), vectors.words[:4]).p_value is None
    assert compute_weat(vectors, lists) == (0, 1, 1)  # every association is 0
    for texts, message in [("w0 w1 w2 no", "list B"), ("w0 w1 w2 w0", "in two lists")]:
        with pytest.raises(ExplorerError, match=message):
            resolve_weat_lists(vectors, texts.split())


def test_ready_sets_have_aligned_lists_of_distinct_words():
    for _, lists in (*RELATION_SETS, *WEAT_SETS):
        word_lists = [text.split(", ") for text in lists]
        assert len({*map(len, word_lists)}) == 1
        assert len(set().union(*word_lists)) == sum(map(len, word_lists))
