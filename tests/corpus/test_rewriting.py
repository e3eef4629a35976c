import pytest

from tests import gensim_reference
from tests.gensim_reference import compute_digest
from tests.helpers import get_sentences, tokenize_text
from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.common.config import TextConfig
from w2v_core.corpus import format_stop_entry
from w2v_core.corpus.report import build_word_list_report
from w2v_core.corpus.tokenization import rewriting
from w2v_core.corpus.tokenization.word_list import remove_aliases

NOVEL = "孔明曰：“吾有一计。”孔明笑曰：“不可。”玄德问孔明。众将皆曰：“善。”众人笑。"


def test_word_list_joins_phrases_and_merges_aliases():
    words = ["Mrs Bennet", "Elizabeth = Lizzy, Miss Eliza", "Liz -> Lizzy", "# a remark"]
    text = "Mrs. Bennet's tea. Lizzy met Mrs. Bennet and Miss Eliza. Liz saw Mrs Long. Mrs! Bennet"
    assert tokenize_text(text, words=words) == [
        "mrs_bennet's tea",
        "elizabeth met mrs_bennet and elizabeth",
        "elizabeth saw mrs long",
        "mrs",
        "bennet",
    ]


def test_word_list_prefers_longest_phrase():
    words = ["Kitty = Catherine", "Lady Catherine"]
    assert tokenize_text("Lady Catherine and Catherine", words=words) == [
        "lady_catherine and kitty"
    ]


def test_word_list_rejects_ambiguous_alias():
    with pytest.raises(ExplorerError, match="alias of both"):
        tokenize_text("a b", words=["Jane = Miss Bennet", "Elizabeth = Miss Bennet"])


@pytest.mark.parametrize(
    "words",
    [
        ["孔明", "玄德"],
        ["孔明，玄德"],
        ["孔明 玄德"],
        ["孔明 99 nr", "玄德 nr"],
        ["孔明／玄德"],
        ["1. 孔明", "2、玄德"],
    ],
)
def test_word_list_protects_chinese_names_from_segmentation(words):
    vocabulary = Corpus.from_text(NOVEL, words=words).vocabulary
    assert [vocabulary.get_count(word) for word in ("孔明", "玄德", "孔明曰")] == [3, 1, 0]


def test_bracketed_aliases_are_merged_and_reported():
    corpus = Corpus.from_text(NOVEL, words=["（1）诸葛亮（孔明、卧龙）。", "关羽"])
    assert corpus.vocabulary.get_count("诸葛亮") == 3
    assert build_word_list_report(corpus) == ({"诸葛亮": {"孔明": 3, "卧龙": 0}}, {"关羽": 0})


def test_numbers_stop_words_and_max_words_filter_tokens():
    text = "In 1984 the 3rd man paid 3.50. He said so"
    assert tokenize_text(text, numbers="merge")[0] == "in # the 3rd man paid #"
    options = {"numbers": "drop", "drop_function_words": True, "stop_words": ["Said, MAN"]}
    assert tokenize_text(text, **options) == ["3rd paid"]
    assert Corpus.from_text("a a a b b c", max_words=2).vocabulary.words == ["a", "b"]


def test_queries_apply_text_options():
    options = {
        "words": ["Elizabeth = Lizzy", "Mrs Bennet"],
        "numbers": "merge",
        "stop_words": ["of"],
    }
    corpus = Corpus.from_text("Lizzy of Mrs Bennet 12 Lizzy 7 Mrs Bennet x", max_words=3, **options)
    vectors = train(corpus, TrainConfig(epochs=1)).vectors
    terms = vectors.parse_terms("Lizzy - Mrs. Bennet + 1813")
    assert [term.word for term in terms] == ["elizabeth", "mrs_bennet", "#"]
    for word, reason in {"of": "stop list", "x": "capped at 3 words"}.items():
        with pytest.raises(ExplorerError, match=reason):
            vectors.most_similar(word)


def test_phrases_match_gensim_with_word2phrase_score(world, monkeypatch):
    monkeypatch.setattr(rewriting, "_PAIRS_PER_CHUNK", 1_000)
    tokens = [sentence.split() for sentence in get_sentences(world)]
    actual = get_sentences(
        Corpus.from_files(["sample:world"], phrases=True, phrase_threshold=25, min_count=5)
    )
    assert compute_digest(actual) == gensim_reference.join_phrases(tokens, 5, 25)
    assert any("_" in sentence for sentence in actual)


@pytest.mark.parametrize(
    ("text", "options", "word", "expected"),
    [
        ("in 1813 it rained", {"numbers": "merge"}, "#", "in it rained"),
        ("user:1 user:2 1 user:3 user:2 user:4", {}, "user:1", "user:2 1 user:3 user:2 user:4"),
        ("Said the King", {"keep_case": True}, "King", "Said the"),
    ],
)
def test_stop_entry_removes_any_vocabulary_word(text, options, word, expected):
    entry = format_stop_entry(word, TextConfig(**options))
    assert tokenize_text(text, stop_words=["# a comment", entry], **options) == [expected]


def test_remove_aliases_affects_only_given_names():
    config = TextConfig(words=("Elizabeth = Lizzy, Miss Eliza", "Liz -> Elizabeth", "Jane = Janey"))
    words = remove_aliases(config, ["Elizabeth", "Lizzy", "Liz"])
    assert tokenize_text("Lizzy, Liz, Miss Eliza, Janey", words=words) == [
        "lizzy liz elizabeth jane"
    ]
