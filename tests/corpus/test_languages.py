import unicodedata

import numpy as np
import pytest

from tests.helpers import get_sentences, tokenize_text
from w2v_core import Corpus
from w2v_core.analysis.evidence.quotations import Concordance, parse_word_ids
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import InlineText
from w2v_core.corpus.retokenization import retokenize_corpus
from w2v_core.embeddings.expressions import parse_expression
from w2v_core.embeddings.lookup import WordLookup

FRENCH = "L’hiver, quelqu’un dit qu’il n’a pas vu d’Artagnan avec la main-d’œuvre aujourd’hui."


def build_corpus_with_source_text(text):
    return read_corpus([InlineText("a", text)], TextConfig(), keep_documents=True)


def build_lookup(text):
    corpus = Corpus.from_text(text)
    return WordLookup(corpus.vocabulary.words, corpus.vocabulary, corpus.config)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FRENCH, "l' hiver quelqu'un dit qu' il n' a pas vu d' artagnan avec la main-d'œuvre "
         "aujourd'hui"),
        ("J'aime l'été", "j' aime l' été"),
        ("l' hiver est un 'mot' et le 's' aussi", "l' hiver est un mot et le s aussi"),
        ("Dov'è la chiave dell'auto che ho", "dov' è la chiave dell' auto che ho"),
        ("La col·lecció de l'avi és molt gran", "la col·lecció de l' avi és molt gran"),
        ("The chargé d'affaires met O'Hara, ma'am", "the chargé d'affaires met o'hara ma'am"),
        ("D'Artagnan smiled", "d'artagnan smiled"),
        ("C, C++/C#, (F♯), g++ and C++17", "c c++ c# f# g++ and c++17"),
        ("a+b, a++b, item#3, page# c#4 1++", "a b a b item 3 page c 4 1"),
        ("学习C++和C#", "学习 c++ 和 c#"),
        ('צה"ל צה״ל צה”ל ח"כים וכו׳', 'צה"ל צה"ל צה"ל ח"כים וכו\''),
        ("ה\"מלחמה\" 'ספר'", "ה מלחמה ספר"),
        ("เขากำลังทำอาหาร", "เขา กำลัง ทำ อาหาร"),
        ("น\u0e4d\u0e49\u0e32", "น้ำ"),
        ("⻝堂的⻥和⽜⾁", "食堂 的 鱼 和 牛肉"),
        ("这个⽤⼾", "这个 用户"),
        ("좋아ㅋㅋㅠㅠ nº №5", "좋아ㅋㅋㅠㅠ nº no 5"),
    ],
)  # fmt: skip
def test_tokenizer_applies_language_specific_rules(text, expected):
    assert tokenize_text(text) == [expected]


@pytest.mark.parametrize(
    "source_sentences",
    [
        ["Sie kam am 1. Mai und blieb bis zum 3. Tag.", "Er wurde 40.", "Dann ging er."],
        ["Wir feiern 25. Geburtstag, d. h. Kuchen bzw. Torte gibt es in Nr. 7 auch.", "Gut."],
        ["Das war 1990.", "Bonn ist z.\u00a0B. seit dem 2.\u00a0Juni gut.", "Kinder spielen."],
        [
            "Это писал Л. Н. Толстой в 1869 г. в г. Москва на ул. Мира, т. е. дома.",
            "Так думаю я.",
            "Всё.",
        ],
        ["Il en a 3.", "Pierre lit la p. 12 avec É. Zola, etc. et il dort.", "Oui."],
        ["La Sra. Ruiz vive en el núm. cinco de la calle.", "Es suya."],
        ["Přijel 5. ledna a byl tu až do večera.", "Pak šel."],
        ["das ist gut.", "und das ist es auch."],
        ["He was 3.", "October came, with the rain etc.", "and the wind."],
        ["ሰላም ነው።", "ደህና ነኝ።"],
    ],
)
def test_sentence_splitter_handles_abbreviations_and_ordinals(source_sentences):
    corpus = build_corpus_with_source_text(" ".join(source_sentences))
    quotations = [
        corpus.documents.get_sentence_text(sentence) for sentence in range(corpus.sentence_count)
    ]
    assert quotations == [" ".join(sentence.split()) for sentence in source_sentences]
    assert np.array_equal(retokenize_corpus(corpus, corpus.config).bounds, corpus.bounds)


@pytest.mark.parametrize(
    ("text", "query", "word"),
    [
        (FRENCH, "L’hiver", "hiver"),
        (FRENCH, "qu’", "qu'"),
        (FRENCH, "Aujourd’hui", "aujourd'hui"),
        ("The chargé d'affaires and affaires", "D’affaires", "d'affaires"),
        ("C and C++ and C#", "C++", "c++"),
        ("C and C++ and C#", "C#", "c#"),
        ('צה"ל כאן', "צה״ל", 'צה"ל'),
        ("เขากำลังทำอาหาร", "ก\u0e4d\u0e32ลัง", "กำลัง"),
        ("校长来了", "校⻓", "校长"),
    ],
)
def test_lookup_normalizes_query_like_corpus(text, query, word):
    lookup = build_lookup(text)
    assert lookup.words[lookup.require_row(query)] == word
    terms = parse_expression(f"{query} + {query}", lookup.is_corpus_word)
    assert [lookup.words[lookup.require_row(term.word)] for term in terms] == [word, word]


def test_lookup_does_not_strip_elision_in_english():
    assert build_lookup("I am here").find_row("ma'am") is None


def test_lookup_finds_legacy_nfkc_thai_spelling():
    words = [unicodedata.normalize("NFKC", "กำลัง")]
    assert WordLookup(words, None, TextConfig()).find_row("กำลัง") == 0


def test_word_list_and_stop_words_handle_elisions():
    (sentence,) = tokenize_text(FRENCH, words=("d'Artagnan",), stop_words=("l'", "qu", "N’"))
    assert sentence.startswith("hiver quelqu'un dit il a pas vu d'artagnan avec")


def test_concordance_highlights_elided_word():
    corpus = build_corpus_with_source_text(FRENCH)
    (quotation,) = Concordance(corpus, parse_word_ids(corpus, ["l'hiver"])).iterate_quotations()
    assert [
        quotation.text[highlight.start : highlight.end] for highlight in quotation.highlights
    ] == ["L’", "hiver"]


def test_language_is_detected_per_file():
    texts = [InlineText("a", "Il est l'un d'eux"), InlineText("b", "It is the maître d'hôtel")]
    actual = get_sentences(read_corpus(texts, TextConfig()))
    assert actual == ["il est l' un d' eux", "it is the maître d'hôtel"]
