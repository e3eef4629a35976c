"""Co-occurrence counts, PMI and their SVD, against worked examples, plain loops and SciPy."""

from math import log2

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats.contingency import expected_freq

from w2v_core import Corpus, ExplorerError
from w2v_core.analysis import cooccurrence
from w2v_core.analysis.cooccurrence import (
    compute_cooccurrence_table,
    compute_word_svd,
    quote_cooccurrences,
    rank_contexts,
)
from w2v_core.analysis.cooccurrence_inputs import (
    parse_table_words,
    read_typed_sentences,
    select_default_words,
)

TEXT = "the cat sat\nthe dog sat\nthe cat ran"


def build_full_table(corpus, window):
    ids = list(range(len(corpus.vocabulary.all_words)))
    return compute_cooccurrence_table(corpus, ids, ids, window)


def test_table_matches_worked_example():
    corpus = read_typed_sentences(TEXT)
    table = compute_cooccurrence_table(corpus, select_default_words(corpus, None), [], 1)
    names = [corpus.vocabulary.words[word] for word in table.words]
    assert (names, table.contexts) == (["the", "cat", "sat", "dog", "ran"], table.words)
    assert table.counts.tolist() == [
        [0, 2, 0, 1, 0],
        [2, 0, 1, 0, 1],
        [0, 1, 0, 1, 0],
        [1, 0, 1, 0, 0],
        [0, 1, 0, 0, 0],
    ]
    assert (table.word_totals, table.total) == ([3, 4, 2, 2, 1], 12)
    assert table.pmi[1].tolist() == pytest.approx([1, -np.inf, log2(1.5), -np.inf, log2(3)])
    assert table.ppmi[1].tolist() == pytest.approx([1, 0, log2(1.5), 0, log2(3)])


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=9), min_size=1, max_size=6),
    st.integers(1, 10),
    st.integers(1, 3),
)
def test_table_matches_plain_loops_and_scipy(sentences, window, min_count):
    corpus = Corpus.from_text([["a", "b"], *sentences], min_count=min_count)
    size = len(corpus.vocabulary.all_words)
    counts = np.zeros((size, size), int)
    for sentence in np.split(corpus.ids, corpus.bounds[1:-1]):
        for i, word in enumerate(sentence):
            for j, context in enumerate(sentence):
                counts[word, context] += 0 < abs(i - j) <= window
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(cooccurrence, "_CHUNK_TOKENS", 13)  # so that chunks split sentences
        table = build_full_table(corpus, window)
    assert table.counts.tolist() == counts.tolist()
    is_seen = counts > 0
    expected = np.log2(counts[is_seen] / expected_freq(counts)[is_seen])
    np.testing.assert_allclose(table.pmi[is_seen], expected, atol=1e-12)
    assert (table.pmi[~is_seen] == -np.inf).all()


def test_pmi_of_independent_words_is_near_zero():
    tokens = np.random.default_rng(0).choice([*"abcd"], (4_000, 20), p=[0.4, 0.3, 0.2, 0.1])
    assert abs(build_full_table(Corpus.from_text(tokens.tolist()), 3).pmi).max() < 0.06


def test_partial_table_uses_totals_of_whole_matrix(world):
    words = [world.vocabulary.get_id(word) for word in ("king", "paris")]
    table = compute_cooccurrence_table(world, words, [], 2)
    assert len(set(table.contexts)) == cooccurrence.DEFAULT_TABLE_SIZE
    assert (table.ppmi > 1).any(1).all()
    block = np.ix_(words, table.contexts)
    np.testing.assert_allclose(table.pmi, build_full_table(world, 2).pmi[block])


def test_word_svd_matches_scipy():
    matrix = np.random.default_rng(0).random((7, 5))
    left_vectors, singular_values, _ = scipy.linalg.svd(matrix, False, lapack_driver="gesvd")
    vectors = compute_word_svd(matrix).word_vectors
    np.testing.assert_allclose(abs(vectors), abs(left_vectors * singular_values))
    np.testing.assert_allclose(vectors @ vectors.T, matrix @ matrix.T)


def test_quotations_are_only_those_within_window():
    corpus = read_typed_sentences("Tea with milk.\nTea is better without milk.\nMilk, tea, milk.")
    tea, milk = map(corpus.vocabulary.get_id, ("tea", "milk"))
    result = quote_cooccurrences(corpus, tea, milk, 2, 5)
    assert [(quotation.text, len(quotation.highlights)) for quotation in result.quotations] == [
        ("Tea with milk.", 2),
        ("Milk, tea, milk.", 3),
    ]
    assert (result.pair_count, result.is_complete) == (3, True)
    assert (milk, 3) in [context[:2] for context in rank_contexts(corpus, tea, 2)]
    assert not quote_cooccurrences(corpus, tea, milk, 2, 1).is_complete
    assert quote_cooccurrences(corpus, tea, tea, 2, 5) == (0, [], True)


def test_word_list_is_normalized_and_limited(world):
    ids, unknown = parse_table_words(world, "King， paris queen, zzz, king,")
    assert [world.vocabulary.words[word] for word in ids] == ["king", "paris", "queen"]
    assert unknown == ["zzz"]
    with pytest.raises(ExplorerError, match="20 words"):
        parse_table_words(world, ",".join(world.vocabulary.words[:21]))
    with pytest.raises(ExplorerError, match="1,000 characters"):
        read_typed_sentences("word " * 201)


@given(st.text("ab, ，;\n\"'<猫", max_size=12))
def test_word_list_parser_returns_distinct_valid_ids(text):
    ids, _ = parse_table_words(Corpus.from_text("a b ab"), text)
    assert len(set(ids)) == len(ids) and set(ids) <= {0, 1, 2}


def test_pmi_command_prints_worked_example(run, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT.replace("\n", ".\n\n"))
    arguments = "pmi", "a.txt", "--word", "Cat", "--window", "1"
    assert run(*arguments)[:2] == (0, "ran\t1\t1.584963\nthe\t2\t1.000000\nsat\t1\t0.584963\n")
    _, output, errors = run(*arguments, "--min-count", "2")
    assert output == "the\t2\t1.000000\nsat\t1\t0.584963\n"
    assert "not listed (1)" in errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--word", "zebra"], "not among the words"),
        (["--word", "cat dog"], "takes one word"),
        (["--word", "cat", "--window", "0"], "from 1 to 50"),
    ],
)
def test_pmi_command_rejects_bad_options(run, tmp_path, options, message):
    (tmp_path / "a.txt").write_text(TEXT)
    status, output, errors = run("pmi", "a.txt", *options)
    assert (status, output, message in errors) == (1, "", True)
