"""The inputs of a co-occurrence table: typed sentences, and typed or default words."""

import re

import numpy as np

from w2v_core.analysis.cooccurrence import DEFAULT_TABLE_SIZE, MAX_TABLE_SIZE
from w2v_core.analysis.evidence.quotations import parse_word_ids
from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus, read_corpus
from w2v_core.corpus.readers.sources import InlineText
from w2v_core.embeddings.examples import resolve_watched_words, select_content_rows
from w2v_core.embeddings.vectors import Vectors

EXAMPLE_SENTENCES = Message(
    "the cat eats fish\nthe dog eats fish\nthe dog eats meat\nthe king eats meat\n"
    "the king rules spain\nthe queen rules france"
)
MAX_TYPED_CHARACTERS = 1_000
_CANDIDATE_WORD_COUNT = 500


def read_typed_sentences(text: str) -> Corpus:
    """Return the corpus of `text`, which has a sentence on each line."""
    _check_length(text)
    config = TextConfig(lines="split", min_count=1, as_is=True)
    return read_corpus([InlineText(Message("Text"), text)], config, keep_documents=True)


def parse_table_words(corpus: Corpus, text: str) -> tuple[list[int], list[str]]:
    """Return the distinct ids of the comma-separated words in `text`, and the unknown entries."""
    _check_length(text)
    ids, unknown_entries = dict[int, None](), []
    for entry in filter(None, map(str.strip, re.split("[,，、;；]", text))):
        try:
            ids |= dict.fromkeys(parse_word_ids(corpus, [entry]))
        except ExplorerError:
            unknown_entries.append(entry)
    if len(ids) > MAX_TABLE_SIZE:
        raise ExplorerError(
            "Give from 1 to {max_words} words to look for.", max_words=MAX_TABLE_SIZE
        )
    return list(ids), unknown_entries


def select_default_words(corpus: Corpus, vectors: Vectors | None) -> list[int]:
    """Return the default rows of a table: every word of a tiny corpus, in order of occurrence.

    Otherwise return the most frequent words or, given the corpus's `vectors`, three example words
    with their nearest frequent neighbours.
    """
    if len(corpus.vocabulary.all_words) <= MAX_TABLE_SIZE:
        return np.argsort(np.unique(corpus.ids, return_index=True)[1]).tolist()
    if vectors is None:
        return list(range(DEFAULT_TABLE_SIZE))
    candidates = np.array(select_content_rows(vectors.words, _CANDIDATE_WORD_COUNT))
    unit_vectors, rows = vectors.unit_matrix[candidates], []
    examples = resolve_watched_words(vectors, "", corpus.name).values()
    for row in (row for row in examples if row is not None):
        nearest = candidates[np.argsort(-unit_vectors @ vectors.unit_matrix[row])].tolist()
        group = [word for word in dict.fromkeys([row, *nearest]) if word not in rows]
        rows += group[: DEFAULT_TABLE_SIZE // len(examples)]
    return rows


def _check_length(text: str) -> None:
    if len(text) > MAX_TYPED_CHARACTERS:
        raise ExplorerError(
            "Type at most {max_length:,} characters.", max_length=MAX_TYPED_CHARACTERS
        )
