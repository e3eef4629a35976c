"""Abbreviations such as AT&T and Ph.D., and fractions, are single tokens in text and queries."""

from dataclasses import replace

import pytest

from tests.helpers import build_corpus, tokenize_text
from w2v_core.analysis.evidence.quotations import Concordance, parse_word_ids
from w2v_core.common.config.text import TextConfig
from w2v_core.embeddings.expressions import parse_expression
from w2v_core.embeddings.lookup import WordLookup

TEXT = "She left AT&T for R&D. Her Ph.D. took 2½ years."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT, ["she left at&t for r&d", "her ph.d. took 2½ years"]),
        ("AT&amp;T's Q&As, M&Ms, S&P500 and Ｒ＆Ｂ", ["at&t's q&as m&ms s&p500 and r&b"]),
        ("bread&butter, you&I, A & B, &c, x=1&y=2", ["bread butter you i a b c x 1 y 2"]),
        ("An M.Sc. or LL.B. helps, as do Ph.D.s", ["an m.sc. or ll.b. helps as do ph.d.s"]),
        ("a Ph.D student, Ed.Dale, the pH.Done", ["a ph.d student ed dale the ph done"]),
        ("增加R&D投入", ["增加 r&d 投入"]),
        ("Add ¾ cup, 1⅓ eggs and 2 ½ figs", ["add ¾ cup 1⅓ eggs and 2 ½ figs"]),
    ],
)
def test_abbreviation_or_fraction_is_one_token(text, expected):
    assert tokenize_text(text) == expected


def test_fraction_counts_as_number():
    assert tokenize_text("Add 2½ or ¾ cups", numbers="merge") == ["add # or # cups"]


def get_highlighted_texts(corpus, query):
    (quotation,) = Concordance(corpus, parse_word_ids(corpus, [query])).iterate_quotations()
    return [quotation.text[start:end] for start, end, _ in quotation.highlights]


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize("query", ["AT&T", "R&D", "Ph.D.", "2½"])
def test_query_finds_and_highlights_abbreviation(query, keep_case):
    corpus = build_corpus("a.txt", TEXT, keep_case=keep_case)
    lookup = WordLookup(corpus.vocabulary.words, corpus.vocabulary, corpus.config)
    terms = parse_expression(f"{query} - {query}", lookup.is_corpus_word)
    actual = [lookup.words[lookup.require_row(term.word)] for term in terms]
    assert actual == [query if keep_case else query.lower()] * 2
    assert get_highlighted_texts(corpus, query) == [query]


def test_corpus_saved_with_split_abbreviations_is_highlighted():
    split_corpus = build_corpus("a.txt", "She left AT T with a Ph D  then")
    source = build_corpus("a.txt", "She left AT&T with a Ph.D. then")
    corpus = replace(split_corpus, documents=source.documents)
    assert [get_highlighted_texts(corpus, word) for word in ("at", "d")] == [["AT"], ["D"]]


def test_lookup_finds_abbreviation_that_word_list_joined_in_saved_model():
    lookup = WordLookup(["at_t", "ph_d"], None, TextConfig())
    assert [lookup.find_row(query) for query in ("AT&T", "Ph.D.")] == [0, 1]
