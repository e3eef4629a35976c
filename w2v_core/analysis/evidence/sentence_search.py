"""Semantic search for the sentences nearest to a phrase.

A sentence's embedding is the mean of its word vectors, weighted by smooth inverse frequency, with
the first principal component removed (SIF; Arora, Liang and Ma 2017).
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evidence.quotations import Quotation, Quoter
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.duplicates import MAX_SENTENCE_LENGTH
from w2v_core.corpus.tokenization.segmentation import create_segmenter
from w2v_core.corpus.tokenization.stop_words import FUNCTION_WORDS
from w2v_core.corpus.tokenization.tokens import is_unspaced, tokenize_query
from w2v_core.corpus.tokenization.word_list import parse_word_list
from w2v_core.embeddings.vectors import Vectors

_SMOOTHING = 1e-3
_MIN_SENTENCE_LENGTH = 5  # one matching word would dominate a shorter sentence
_SENTENCES_PER_BATCH = 20_000


def compute_sif_vectors(corpus: Corpus, vectors: Vectors) -> NDArray[np.float32]:
    """Return each word's centred unit vector times a / (a + frequency), and then a zero row.

    The zero row represents every pruned word.
    """
    counts = corpus.vocabulary.counts
    unit = vectors.unit_matrix[: len(counts)]
    weights = _SMOOTHING / (_SMOOTHING + counts / counts.sum())
    return np.pad((unit - unit.mean(0)) * weights[:, None].astype(np.float32), ((0, 1), (0, 0)))


def sum_span_vectors(
    ids: NDArray[np.int32], bounds: NDArray[np.integer], rows: NDArray[np.float32]
) -> Any:
    """Return the sum of the `rows` of each span `ids[bounds[i] : bounds[i + 1]]`."""
    from scipy.sparse import csr_array  # scipy is slow to import

    words = np.minimum(ids[bounds[0] : bounds[-1]], len(rows) - 1)
    counts = (np.ones(len(words), np.float32), words, bounds - bounds[0])
    return csr_array(counts, shape=(len(bounds) - 1, len(rows))) @ rows


class SentenceMatches(NamedTuple):
    sentences: list[tuple[Quotation, float]]  # with their cosines
    unknown_words: list[str]  # the words of the phrase that have no vector


class SentenceSearch:
    def __init__(self, corpus: Corpus, vectors: Vectors) -> None:
        self._corpus, self._lookup = corpus, vectors.lookup
        rows = compute_sif_vectors(corpus, vectors)
        lengths = np.diff(corpus.bounds)
        self._is_usable = (lengths >= min(_MIN_SENTENCE_LENGTH, np.median(lengths))) & (
            lengths <= MAX_SENTENCE_LENGTH
        )
        if not self._is_usable.any():
            raise ExplorerError(
                "{name} is not divided into sentences that could be found.", name=corpus.name
            )
        sample_bounds = corpus.bounds[: _SENTENCES_PER_BATCH + 1]
        means = sum_span_vectors(corpus.ids, sample_bounds, rows) / np.diff(sample_bounds)[:, None]
        first_component = np.linalg.eigh(means.T @ means)[1][:, -1].astype(np.float32)
        self._word_vectors = rows - np.outer(rows @ first_component, first_component)
        self._norms = np.concatenate(
            [np.linalg.norm(s, axis=1) for s in self._iterate_sentence_sums(self._word_vectors)]
        )

    def find_nearest_sentences(self, phrase: str, top: int = 8) -> SentenceMatches:
        words = self._tokenize_phrase(phrase)
        row_by_word = {word: self._lookup.find_row(word) for word in words}
        rows = [
            row
            for word in words
            if (row := row_by_word[word]) is not None and row < len(self._word_vectors) - 1
        ]
        query = self._word_vectors[rows].sum(0)
        if not query.any():
            raise ExplorerError("No word of that phrase is in this run's vocabulary.")
        projections = (self._word_vectors @ query / np.linalg.norm(query))[:, None]
        cosines = np.concatenate(list(self._iterate_sentence_sums(projections)))[:, 0] / np.maximum(
            self._norms, 1e-9
        )
        best = np.argsort(np.where(self._is_usable, -cosines, np.inf), kind="stable")[: 3 * top]
        quote, highlighted_words = (
            Quoter(self._corpus).quote_sentence,
            [w for row in rows if (w := self._corpus.vocabulary.words[row]) not in FUNCTION_WORDS],
        )
        distinct: dict[str, tuple[Quotation, float]] = {}
        for sentence in best[self._is_usable[best]].tolist():
            quotation = quote(int(self._corpus.bounds[sentence]), highlighted_words)
            distinct.setdefault(quotation.text, (quotation, float(cosines[sentence])))
        return SentenceMatches(
            list(distinct.values())[:top],
            [word for word in row_by_word if row_by_word[word] is None],
        )

    def _tokenize_phrase(self, phrase: str) -> list[str]:
        """Tokenize `phrase` like the corpus, joining sequences that are one vocabulary entry."""
        config = self._corpus.config
        segment = create_segmenter(
            self._corpus.origins[0].segmentation.replace("spaces", "segment"),
            parse_word_list(config).protected_words,
        )
        words = [
            w
            for run in tokenize_query(phrase, config)
            for w in (segment(run) if is_unspaced(run) else [run])
        ]
        joined = []
        while words:
            sizes = (n for n in (3, 2) if self._lookup.find_row(" ".join(words[:n])) is not None)
            size = next(sizes, 1)
            joined.append(" ".join(words[:size]))
            del words[:size]
        return joined

    def _iterate_sentence_sums(self, rows: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
        corpus, count = self._corpus, self._corpus.sentence_count
        for first, last in pairwise([*range(0, count, _SENTENCES_PER_BATCH), count]):
            yield sum_span_vectors(corpus.ids, corpus.bounds[first : last + 1], rows)
