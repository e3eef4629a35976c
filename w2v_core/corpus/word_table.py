"""A searchable table of all corpus words, with their counts and document frequencies."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.tokens import normalize_unicode, to_lowercase

_DEFAULT_PART_COUNT = 20  # equal parts that replace documents in a corpus with fewer than 2
_TOKENS_PER_CHUNK = 2_000_000


class WordRow(NamedTuple):
    word: str
    occurrences: int
    document_frequency: int  # the number of parts that contain the word
    is_pruned: bool


class WordTable:
    def __init__(self, corpus: Corpus) -> None:
        self._vocabulary = vocabulary = corpus.vocabulary
        self.has_documents = corpus.documents is not None and len(corpus.documents) > 1
        bounds = np.linspace(0, corpus.tokens, _DEFAULT_PART_COUNT + 1).astype(np.int64)
        if corpus.documents and self.has_documents:
            bounds = corpus.bounds[corpus.documents.bounds]
        self.part_count = len(bounds) - 1
        self._document_frequencies = _compute_document_frequencies(
            corpus.ids, bounds, len(vocabulary.all_words)
        )

    def find_rows(self, search: str, order: str, max_rows: int | None) -> tuple[list[WordRow], int]:
        """Return the first `max_rows` words that contain `search`, and the number of matches."""
        words, counts = self._vocabulary.all_words, self._vocabulary.all_counts
        substring = "_".join(to_lowercase(normalize_unicode(search)).split())
        word_ids = [
            word_id
            for word_id, word in enumerate(words)
            if not substring or substring in word.lower()
        ]
        if order == "rarest":
            word_ids.reverse()
        elif order == "narrowest":  # a high count in few parts
            word_ids.sort(key=(self._document_frequencies / counts).tolist().__getitem__)
        elif order == "alphabetical":
            word_ids.sort(key=words.__getitem__)
        vocabulary_size = len(self._vocabulary)
        rows = [
            WordRow(
                words[word_id],
                int(counts[word_id]),
                int(self._document_frequencies[word_id]),
                word_id >= vocabulary_size,
            )
            for word_id in word_ids[:max_rows]
        ]
        return rows, len(word_ids)


def _compute_document_frequencies(
    ids: NDArray[np.int32], bounds: NDArray[np.int64], vocabulary_size: int
) -> NDArray[np.int64]:
    frequencies, last_part = np.zeros(vocabulary_size, np.int64), np.full(vocabulary_size, -1)
    for start, end in pairwise([*range(0, len(ids), _TOKENS_PER_CHUNK), len(ids)]):
        parts = np.searchsorted(bounds, np.arange(start, end), side="right") - 1
        pairs = np.sort(parts * vocabulary_size + ids[start:end])
        parts, words = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], vocabulary_size)
        frequencies += np.bincount(words[parts != last_part[words]], minlength=vocabulary_size)
        np.maximum.at(last_part, words, parts)
    return frequencies
