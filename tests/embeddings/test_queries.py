import numpy as np
import pytest

from tests import gensim_reference
from w2v_core import Vectors
from w2v_core.analysis.evaluation.undertraining import detect_undertraining
from w2v_core.embeddings import build_vector_heatmap, queries
from w2v_core.embeddings.queries import compute_cosine_baseline


def make_random_vectors(word_count, dim, shift=0):
    matrix = np.random.default_rng(0).normal(shift, 1, (word_count, dim))
    return Vectors([f"w{row}" for row in range(word_count)], matrix)


@pytest.mark.parametrize(
    ("added", "subtracted"),
    [(["king", "woman"], ["man"]), (["paris", "rome", "japan"], ["france", "italy"])],
)
def test_cosadd_and_cosmul_match_gensim(seeded_vectors, added, subtracted):
    vectors = seeded_vectors
    terms = vectors.parse_terms(" - ".join([" + ".join(added), *subtracted]))
    additive, multiplicative = gensim_reference.rank_analogy_answers(
        vectors.words, vectors.matrix, added, subtracted
    )
    assert dict(queries.answer_query(vectors, terms).ranking) == pytest.approx(
        dict(additive), abs=1e-5
    )
    assert dict(queries.answer_query(vectors, terms, is_additive=False).ranking) == pytest.approx(
        dict(multiplicative), abs=1e-5
    )
    assert vectors.find_nearest_to_terms(terms) == queries.answer_query(vectors, terms).ranking
    assert queries.is_analogy(vectors, terms) == (len(terms) == 3)


def test_analogy_heatmap_rows_match_query_vectors():
    vectors = Vectors(["king", "man", "woman", "queen"], [[3, 4], [0, 2], [0, -5], [5, -12]])
    terms = vectors.parse_terms("king - man + woman")
    answers = vectors.find_nearest_to_terms(terms)
    rows, _, sorted_dimensions = build_vector_heatmap(vectors, terms, answers, is_additive=True)
    assert [row.role for row in rows] == ["added", "subtracted", "added", "sum", "answer"]
    total = np.array([0.6, 0.8 - 1 - 1]) / 1.8**0.5
    expected = [[0.6, 0.8], [0, 1], [0, -1], total, [5 / 13, -12 / 13]]
    assert np.allclose([row.values for row in rows], expected)
    assert answers == [("queen", pytest.approx(np.dot(rows[3].values, rows[4].values)))]
    assert sorted_dimensions == [0, 1]
    assert "sum" not in [
        row.role for row in build_vector_heatmap(vectors, terms, answers, is_additive=False).rows
    ]


def test_single_word_heatmap_shows_nearest_and_unrelated_words():
    vectors = Vectors(list("abcde"), [[1, 0], [9, 1], [0, 1], [-1, 1], [-1, 0]])
    terms = vectors.parse_terms("a")
    rows = build_vector_heatmap(
        vectors, terms, vectors.find_nearest_to_terms(terms, 1), is_additive=True
    ).rows
    assert [row[:2] for row in rows] == [("added", "a"), ("answer", "b"), ("unrelated", "c")]
    rows = build_vector_heatmap(
        vectors, terms, vectors.find_nearest_to_terms(terms), is_additive=True
    ).rows
    assert [row.word for row in rows] == ["a", "b"]  # a listed neighbour is not called unrelated


def test_outlier_matches_gensim():
    vectors = make_random_vectors(30, 5)
    groups = np.arange(30).reshape(-1, 5).tolist()
    word_groups = [[vectors.words[row] for row in rows] for rows in groups]
    expected = gensim_reference.find_outliers(vectors.words, vectors.matrix, word_groups)
    assert [queries.rank_by_centroid_similarity(vectors, rows)[0][0] for rows in groups] == expected


def test_word_list_restricts_answers(model):
    candidates = queries.resolve_word_list(model.vectors, "Paris; queen\nking, nonsense")
    assert candidates.missing == ["nonsense"]
    terms = model.vectors.parse_terms("king - man + woman")
    for is_additive in (True, False):
        answers, _ = queries.answer_query(model.vectors, terms, 10, candidates.rows, is_additive)
        assert [word for word, _ in answers] == ["queen", "paris"]


def test_word_list_accepts_phrases_and_space_separated_words():
    vectors = Vectors(["new_york", "a", "b", "孔明", "玄德"], np.eye(5))
    assert queries.resolve_word_list(vectors, "New York, a b、孔明 玄德") == ([0, 3, 4], ["a b"])
    assert queries.resolve_word_list(vectors, "a b 孔明") == ([1, 2, 3], [])


def test_analogy_arrows_use_explicit_answer(model):
    names = model.vectors.words
    for query, answer in [("king - man + woman", "queen"), ("king - man + woman = Paris", "paris")]:
        arrows = queries.get_analogy_arrows(model.vectors, query)
        assert [(names[a], names[b]) for a, b in arrows] == [("man", "king"), ("woman", answer)]


def test_word_list_accepts_alias_syntax_and_preserves_symbols():
    vectors = Vectors(["行者", "八戒", "沙僧", "and/or", ":)", "1"], np.eye(6))
    text = "1. 孙悟空（行者、悟空）。\n2、八戒：沙僧\nand/or, :)"
    assert queries.resolve_word_list(vectors, text) == ([0, 1, 2, 3, 4], ["孙悟空", "悟空"])


def test_answers_report_the_input_that_outranks_them():
    matrix = [[4, 0, 1], [0, 4, 1], [0, 4, -1], [4, 0, -9]]
    vectors = Vectors(["king", "man", "woman", "queen"], matrix)
    answers = queries.answer_query(vectors, vectors.parse_terms("king - man + woman"))
    assert answers.nearest_input == ("king", pytest.approx(15 / 17))
    assert [word for word, _ in answers.get_ranking(True)] == ["king", "queen", "woman", "man"]
    assert answers.get_ranking(False) == vectors.most_similar("king - man + woman")

    vectors = Vectors(vectors.words, [*matrix[:3], [4, 0, -1]])
    answers = queries.answer_query(vectors, vectors.parse_terms("king - man + woman"))
    assert answers.nearest_input is None


def test_analogy_has_two_relations(seeded_vectors):
    terms = seeded_vectors.parse_terms("king + woman - man")
    assert queries.list_analogy_relations(terms) == [
        ("man", "king", "woman"),
        ("man", "woman", "king"),
    ]


def test_analogy_arrows_point_from_subtracted_to_added_word(model):
    arrows = queries.get_analogy_arrows(model.vectors, "king - man + woman")
    word_pairs = [[model.vectors.words[row] for row in arrow] for arrow in arrows]
    assert word_pairs == [["man", "king"], ["woman", "queen"]]


def test_cosine_baseline_is_normal_and_centring_removes_common_offset():
    baseline = compute_cosine_baseline(make_random_vectors(2_000, 100))
    assert baseline == pytest.approx((0, 1.645 / 100**0.5), abs=0.01)
    shifted = make_random_vectors(2_000, 100, shift=5)
    assert detect_undertraining(shifted, None).symptom == "all_alike"
    assert detect_undertraining(shifted.centered(), None) is None
