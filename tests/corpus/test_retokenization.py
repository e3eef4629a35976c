"""Retokenizing a corpus from its stored source text matches reading the source files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences
from w2v_core import ExplorerError
from w2v_core.common.config import TextConfig
from w2v_core.corpus import retokenization
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.retokenization import retokenize_corpus

LINES = [
    "Lizzy met Mr. Darcy in 1813.",
    'He said, "Go!" and went',
    "孔明曰：“善。”玄德大喜。",
    "12",
]
TEXTS = st.lists(st.sampled_from([*LINES, "", "Chapter 2", "...", "Said"]), max_size=6)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "keep_case": st.booleans(),
        "numbers": st.sampled_from(["merge", "drop"]),
        "words": st.just(("Elizabeth = Lizzy", "Mr Darcy", "孔明")),
        "stop_words": st.just(("said", "and")),
    },
)


@given(st.lists(TEXTS, min_size=1, max_size=3), OPTIONS, OPTIONS, st.sampled_from([9, 2**20]))
def test_retokenization_matches_reading_source_files(texts, before, after, block):
    files = [Upload(f"{n}.txt", "\n".join(text).encode()) for n, text in enumerate(texts)]
    files.append(Upload("z.csv", b"year,text\n1813,Lizzy was here\n1814,Jane was there too"))
    saved, expected = (
        read_corpus(files, TextConfig(**options), keep_documents=True)
        for options in (before, after)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retokenization, "_BLOCK_BYTES", block)
        actual = retokenize_corpus(saved, expected.config)  # includes any detected names
    assert get_sentences(actual) == get_sentences(expected)
    assert actual.vocabulary.all_words == expected.vocabulary.all_words
    np.testing.assert_array_equal(actual.documents.bounds, expected.documents.bounds)
    for sentence in range(actual.sentence_count):
        assert actual.documents.get_sentence_text(sentence) == expected.documents.get_sentence_text(
            sentence
        )
    assert actual.documents.labels["year"].get_value(len(actual.documents) - 1) == "1814"


def test_retokenization_rejects_file_options():
    with pytest.raises(ExplorerError, match="upload them again"):
        retokenize_corpus(build_corpus("a.txt", "some <b>words</b>"), TextConfig(as_is=True))
