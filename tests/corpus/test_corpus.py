from dataclasses import replace

import pytest

from tests import gensim_reference
from tests.helpers import get_sentences
from w2v_core import Corpus, ExplorerError
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus import reader
from w2v_core.corpus.corpus import read_corpus


def test_vocabulary_sorts_by_count_and_retains_pruned_counts():
    vocabulary = Corpus.from_text("b a c a b a d", min_count=2).vocabulary
    assert vocabulary.words == ["a", "b"]
    assert [vocabulary.get_count(word) for word in "abcdz"] == [3, 2, 1, 1, 0]


def test_counts_and_subsampling_match_gensim(world):
    tokens = [sentence.split() for sentence in get_sentences(world)]
    expected = gensim_reference.build_vocabulary(tokens, 100, 1e-3)
    vocabulary = world.reprune_vocabulary(replace(world.config, min_count=100)).vocabulary
    keep_probabilities = vocabulary.compute_keep_probabilities(1e-3)

    assert set(vocabulary.words) == set(expected)
    for row, word in enumerate(vocabulary.words):
        assert vocabulary.counts[row] == expected[word][0]
        assert keep_probabilities[row] == pytest.approx(expected[word][1], abs=1e-6)
    assert not keep_probabilities[len(vocabulary) :].any()


def test_sentences_do_not_span_files(tmp_path):
    for name, text in {"a.txt": "one two", "b.txt": "three four"}.items():
        (tmp_path / name).write_text(text)
    corpus = Corpus.from_files([tmp_path / "a.txt", str(tmp_path / "b.txt")])
    assert get_sentences(corpus) == ["one two", "three four"]
    assert corpus.name == "a.txt and 1 more"


@pytest.mark.parametrize("text", ["", "  \n\n", "... !!! ---"])
def test_corpus_rejects_text_without_words(text):
    with pytest.raises(ExplorerError, match="no words"):
        Corpus.from_text(text)


def test_unknown_sample_error_lists_available_samples():
    with pytest.raises(ExplorerError, match="sample:sotu"):
        Corpus.from_files(["sample:nope"])


def describe_sentences(corpus):
    """Return each sentence's tokens, source text, file name, row number and document title."""
    documents = corpus.documents
    return [
        (
            corpus.get_sentence(index),
            documents.get_sentence_text(index),
            corpus.origins[documents.origins[document]].name.rpartition("/")[2],
            documents.rows[document],
            documents.titles.get_value(document),
        )
        for index in range(corpus.sentence_count)
        for document in [documents.find_document(index)]
    ]


@pytest.mark.parametrize("block_bytes", [1, 60, 10**6])
def test_merged_small_files_match_files_read_alone(tmp_path, monkeypatch, block_bytes):
    texts = {
        "1.txt": "It ends with a title, Mr.",
        "2.txt": "Bennet came home. No full stop follows",
        "3.txt": "",
        "4.csv": "id,text\n1,the first row is here\n2,and the second row is here\n",
        "5.txt": "Chapter 1\nThe cat sat.\n\nChapter 2\nThe dog ran.\n\n",
        "6.txt": "Er ist nicht mit uns in der Stadt, und wir sind es am 3. ",
        "7.txt": "Mai ist es nicht mehr so kalt, und wir sind in der Stadt.",
        "8.txt": "我们今天去公园散步。天气很好",
        "9.txt": "a1,b2,c3,d4\ne5,f6,g7,h8",
        "10.txt": "  an indented last file ",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    expected = [
        sentence
        for name in filter(texts.get, texts)
        for sentence in describe_sentences(
            read_corpus([tmp_path / name], TextConfig(), keep_documents=True)
        )
    ]
    monkeypatch.setattr(reader, "_MERGED_BLOCK_BYTES", block_bytes)
    corpus = read_corpus([tmp_path], TextConfig(), keep_documents=True)
    assert describe_sentences(corpus) == expected
    assert [origin.name for origin in corpus.origins] == [f"{tmp_path.name}/{n}" for n in texts]
