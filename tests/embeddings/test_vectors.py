import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import gensim_reference
from tests.gensim_reference import compute_digest
from w2v_core import Corpus, DivergedError, ExplorerError, TrainConfig, Vectors, train

SYMBOLS = [
    "king",
    "man",
    "woman",
    "well-known",
    "well",
    "known",
    "c++",
    "-",
    "new_york",
    "国王",
    "男人",
]
VECTORS = Vectors(SYMBOLS, np.random.default_rng(0).normal(size=(len(SYMBOLS), 4)))


@pytest.mark.parametrize("format", ["text", "binary"])
def test_gensim_loads_export_and_returns_same_answers(seeded_vectors, tmp_path, format):
    vectors = seeded_vectors
    vectors.export(path := tmp_path / "out", format)
    reference = gensim_reference.load_and_query(path.read_bytes(), format == "binary")

    assert reference["digest"] == compute_digest([vectors.words, vectors.matrix])
    assert vectors.similarity("king", "paris") == pytest.approx(
        reference["similarity of king and paris"], abs=1e-6
    )
    for query in ("king", "king - man + woman"):
        expected = dict(reference[query])
        assert [word for word, _ in vectors.most_similar(query)] == list(expected)
        assert dict(vectors.most_similar(query)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("king - man + woman", "+king -man +woman"),
        ("king-man+woman", "+king -man +woman"),
        ("King −man ＋WOMAN", "+king -man +woman"),
        ("-man + king", "-man +king"),
        ("well-known - well", "+well-known -well"),
        ("c++ + king", "+c++ +king"),
        ('"-" - man', "+- -man"),
        ("New York - man", "+new_york -man"),
        ("国王-男人", "+国王 -男人"),
    ],
)
def test_expression_parser_accepts_varied_syntax(query, expected):
    terms = VECTORS.parse_terms(query)
    assert " ".join(f"{'+' if sign > 0 else '-'}{word}" for sign, word in terms) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [("", "empty"), ("king +", "ends in a sign"), ("king man", "put . or - between")],
)
def test_malformed_expression_error_states_cause(query, message):
    with pytest.raises(ExplorerError, match=message):
        VECTORS.most_similar(query)


@given(st.lists(st.sampled_from([*SYMBOLS, " ", "+", '"', "−", "x"]) | st.text(max_size=2)))
def test_arbitrary_query_yields_answers_or_error(parts):
    try:
        assert all(abs(cosine) < 1.0001 for _, cosine in VECTORS.most_similar("".join(parts)))
    except ExplorerError as error:
        assert str(error).endswith((".", "?"))


def test_query_is_normalized_and_missing_word_error_states_cause():
    text = "The café isn't open. " * 5 + "rare " * 3
    vectors = train(Corpus.from_text(text, min_count=5), TrainConfig(epochs=1)).vectors
    assert vectors.similarity("CAFE\u0301", "café") == pytest.approx(1)
    assert "Isn’t" in vectors
    with pytest.raises(ExplorerError, match="seen 3 times and pruned by min count 5"):
        vectors.most_similar("Rare")
    with pytest.raises(KeyError, match=r"never seen in the text\. Did you mean open\?"):
        vectors["opem"]


def test_zero_vector_yields_no_nan():
    vectors = Vectors(["zero", "a", "b"], [[0, 0], [1, 0], [1, 1]])
    assert vectors.most_similar("zero") == [("a", 0), ("b", 0)]


def test_in_place_arithmetic_does_not_mutate_matrix():
    vectors = Vectors(["a", "b", "a"], [[1, 0], [0, 1], [5, 5]])
    query = vectors["a"]
    query -= vectors["b"]
    assert vectors["a"].tolist() == [1, 0]


def test_nan_matrix_and_zero_query_are_rejected(model):
    with pytest.raises(ExplorerError, match="NaN"):
        Vectors(["a"], [[np.nan]])
    with pytest.raises(ExplorerError, match="cancel out"):
        model.vectors.most_similar("king - king")


def test_errors_survive_deep_copy(model):
    with pytest.raises(KeyError) as caught:
        model.vectors["kingg"]
    assert str(copy.deepcopy(caught.value)) == str(caught.value)
    assert copy.deepcopy(DivergedError("It diverged.", model)).model.history == model.history


def test_multi_token_name_error_suggests_word_list(model):
    with pytest.raises(KeyError, match=r"not one word here.*word list"):
        model.vectors["king queen"]
