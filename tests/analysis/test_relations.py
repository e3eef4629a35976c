from contextlib import suppress
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from w2v_core import ExplorerError, Vectors
from w2v_core.analysis import relations
from w2v_core.embeddings import select_relation_sets
from w2v_core.embeddings.expressions import parse_pairs
from w2v_core.embeddings.formats.evaluation_sets import load_named_set


def make_vectors(starts, ends):
    """Return vectors of `starts`, `ends` and 200 random words, and the pairs of their rows."""
    matrix = np.vstack([starts, ends, np.random.default_rng(9).normal(size=(200, len(ends[0])))])
    pairs = [(row, row + len(starts)) for row in range(len(starts))]
    return Vectors([f"w{row}" for row in range(len(matrix))], matrix), pairs


def compute_mean_cosine(offsets):
    return np.mean([1 - cosine(*pair) for pair in combinations(offsets, 2)])


def test_consistency_and_shuffles_match_brute_force():
    rng = np.random.default_rng(0)
    starts = rng.normal(size=(5, 30))
    vectors, pairs = make_vectors(starts, starts + 1 + 0.5 * rng.normal(size=(5, 30)))
    unit = vectors.unit_matrix
    scores = {
        order: compute_mean_cosine(unit[5:10][list(order)] - unit[:5])
        for order in permutations(range(5))
    }
    deranged = [score for order, score in scores.items() if all(np.not_equal(order, range(5)))]
    result = relations.compute_consistency(vectors, pairs)
    assert result.consistency == pytest.approx(scores[0, 1, 2, 3, 4], abs=1e-5)
    assert result.shuffled_consistency == pytest.approx(np.mean(deranged), abs=1e-5)
    assert result.random_consistency == pytest.approx(0, abs=0.02)
    assert result.p_value == pytest.approx(1 / 120)


@pytest.mark.parametrize("kind", ["random words", "synonyms", "two unpaired classes"])
def test_pairs_without_a_relation_are_rarely_significant(kind):
    p_values = []
    for seed in range(20):
        starts, noise = np.random.default_rng(seed).normal(size=(2, 8, 20))
        ends = {"random words": noise, "synonyms": starts + 0.3 * noise}.get(kind, noise + 2)
        p_values.append(relations.compute_consistency(*make_vectors(starts, ends)).p_value)
    assert np.less(p_values, 0.05).sum() <= 2


def test_chained_pairs_give_finite_results():
    vectors = Vectors(["good", "better", "best"], np.eye(3))
    result = relations.compute_consistency(vectors, [(0, 1), (1, 2)])
    assert result.consistency == pytest.approx(-0.5) and np.isfinite(result).all()


def test_trained_relation_is_significant_and_applies_to_a_new_word(model):
    vectors = model.vectors
    text = list(relations.list_section_pairs(load_named_set("world")).values())[1]
    pairs, _ = relations.resolve_pairs(vectors, text.replace("japan:tokyo", ""))
    assert len(pairs) == 11 and relations.compute_consistency(vectors, pairs).p_value < 0.01
    answers = relations.apply_relation(vectors, pairs, vectors.lookup.require_row("japan"))
    assert answers.ranking[0][0] == "tokyo"
    assert [title for title, _ in select_relation_sets(vectors)][:1] == ["Capitals"]


def test_projection_preserves_a_planar_parallelogram():
    corners = np.array([[-1, 2, 5], [1, 2, 5], [-1, -2, 5], [1, -2, 5]])
    vectors = Vectors(list("abcd"), corners)
    positions = relations.project_relation(vectors, [(0, 1), (2, 3)], range(4))
    assert np.allclose(positions * 30**0.5, corners[:, :2], atol=1e-4)


def test_missing_and_repeated_pairs_are_left_out():
    vectors = Vectors(["a", "b", "c"], np.eye(3))
    assert relations.resolve_pairs(vectors, "a:b, A:B, c:zebra") == ([(0, 1)], ["zebra"])
    with pytest.raises(ExplorerError, match="no offset"):
        relations.resolve_pairs(vectors, "a:A")
    with pytest.raises(ExplorerError, match="two or more pairs"):
        relations.compute_consistency(vectors, [(0, 1)])


@pytest.mark.parametrize(
    "text", ["a:b, c:d", "a:b c:d", "a b\nc\td", "a → b；c -> d", "a：b、c : d,", '"a":"b" c:d']
)
def test_pair_separators(text):
    assert parse_pairs(text) == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("text", ["a", "a:", "a:b:c", "a b c", "a:b," * 501])
def test_invalid_pairs_are_rejected(text):
    with pytest.raises(ExplorerError, match="pair"):
        parse_pairs(text)


_WORDS = st.text("ab:,;-> →、", min_size=1, max_size=4)


@given(st.lists(st.tuples(_WORDS, _WORDS), max_size=4), st.text('ab:, "\n\t'))
def test_quoted_pairs_round_trip_and_other_text_fails_cleanly(pairs, text):
    assert parse_pairs(", ".join(f'"{a}":"{b}"' for a, b in pairs)) == pairs
    with suppress(ExplorerError):
        assert all(map(all, parse_pairs(text)))
