"""Co-occurrence counts, PMI, PPMI and their SVD, by the textbook's formulas with no smoothing.

n(w, c) counts the occurrences of c within `window` tokens of w, on either side and in the same
sentence. n(w) and n(c) are row and column totals, and N is the total of the matrix. Every word is
counted, even if min count pruned it. Only the requested rows are built, as a sparse matrix.

    PMI(w, c) = log2(n(w, c) N / (n(w) n(c)))        PPMI(w, c) = max(0, PMI(w, c))

Shapes: R requested words, C displayed contexts, V distinct words in the corpus.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from w2v_core.analysis.evidence.quotations import Quotation, Quoter
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.corpus.corpus import Corpus

Integers = NDArray[np.int64]
Floats = NDArray[np.floating]

MAX_TABLE_SIZE, DEFAULT_TABLE_SIZE = 20, 12  # rows or columns
_CHUNK_TOKENS = 500_000


class Cooccurrences(NamedTuple):
    """Some rows of the co-occurrence matrix, with the totals of the whole matrix."""

    words: list[int]
    counts: sparse.csr_array  # [R, V]
    totals: Integers  # [V] of both rows and columns, since the matrix is symmetric

    def compute_pmi(self) -> sparse.csr_array:
        """Return the PMI in bits of each stored count. A missing entry has a PMI of -inf."""
        rows, contexts = self.counts.nonzero()
        totals, pmi = self.totals.astype(float), self.counts.astype(float)
        pmi.data = np.log2(pmi.data * totals.sum() / (totals[self.words][rows] * totals[contexts]))
        return pmi


@dataclass(frozen=True, eq=False)
class CooccurrenceTable:
    """A displayable block of the matrix, with the totals of the whole matrix."""

    words: list[int]
    contexts: list[int]
    word_totals: list[int]
    context_totals: list[int]
    total: int
    counts: Integers  # [R, C]
    pmi: Floats  # [R, C] in bits, and -inf for a count of 0

    @property
    def ppmi(self) -> Floats:
        return self.pmi.clip(0)

    @cached_property
    def count_svd(self) -> "WordSvd":
        return compute_word_svd(self.counts)

    @cached_property
    def ppmi_svd(self) -> "WordSvd":
        return compute_word_svd(self.ppmi)


class WordSvd(NamedTuple):
    """The factors U and S of a matrix U S Vᵀ, whose rows are words."""

    left_vectors: Floats  # [R, min(R, C)]
    singular_values: Floats  # descending

    @property
    def word_vectors(self) -> Floats:
        return self.left_vectors * self.singular_values


def compute_word_svd(matrix: Floats | Integers) -> WordSvd:
    """Return the SVD of `matrix`. Its signs are arbitrary, so U's extremes are made positive."""
    left_vectors, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    extremes = left_vectors[abs(left_vectors).argmax(0), np.arange(len(singular_values))]
    return WordSvd(left_vectors * np.sign(extremes), singular_values)


def iterate_window_positions(
    bounds: Integers, centers: Integers, window: int
) -> Iterator[tuple[int, Integers, Integers]]:
    """Yield (distance, center positions, context positions) for each offset in the `window`.

    A window does not cross the sentence `bounds`.
    """
    sentences = bounds.searchsorted(centers, "right") - 1
    for side, available_tokens in (
        (-1, centers - bounds[sentences]),
        (1, bounds[sentences + 1] - centers - 1),
    ):
        for distance in range(1, window + 1):
            positions = centers[available_tokens >= distance]
            yield distance, positions, positions + side * distance


def count_cooccurrences(
    corpus: Corpus, words: Sequence[int], window: int, on_progress: OnProgress = ignore_progress
) -> Cooccurrences:
    """Count the contexts of the distinct ids `words`, and the totals of all words."""
    ids, bounds, size = corpus.ids, corpus.bounds, len(corpus.vocabulary.all_words)
    row_by_id = np.full(size, -1, np.int32)
    row_by_id[list(words)] = range(len(words))
    counts, totals = sparse.csr_array((len(words), size), dtype=np.int64), np.zeros(size, np.int64)
    chunks = [*pairwise([*range(0, corpus.tokens, _CHUNK_TOKENS), corpus.tokens])]
    for start, end in iter_with_progress(chunks, on_progress):
        positions, chunk = np.arange(start, end), ids[start:end]
        sentences = corpus.find_sentences(positions)
        left_counts = np.minimum(positions - bounds[sentences], window)
        right_counts = np.minimum(bounds[sentences + 1] - positions - 1, window)
        np.add.at(totals, chunk, left_counts + right_counts)
        word_positions = positions[row_by_id[chunk] >= 0]
        for _, centers, contexts in iterate_window_positions(bounds, word_positions, window):
            entries = np.ones(len(centers), np.int64), (row_by_id[ids[centers]], ids[contexts])
            counts += sparse.csr_array(entries, counts.shape)
    return Cooccurrences(list(words), counts, totals)


class ContextPmi(NamedTuple):
    word: int
    pair_count: int
    pmi: float  # in bits


def rank_contexts(
    corpus: Corpus, word: int, window: int, on_progress: OnProgress = ignore_progress
) -> list[ContextPmi]:
    """Return the contexts of `word` by descending PMI, and then by descending frequency."""
    cooccurrences = count_cooccurrences(corpus, [word], window, on_progress)
    counts, pmi = cooccurrences.counts, cooccurrences.compute_pmi()
    return [
        ContextPmi(int(counts.indices[index]), int(counts.data[index]), float(pmi.data[index]))
        for index in np.lexsort((counts.indices, -pmi.data))
    ]


def compute_cooccurrence_table(
    corpus: Corpus,
    words: Sequence[int],
    contexts: Sequence[int],
    window: int,
    on_progress: OnProgress = ignore_progress,
) -> CooccurrenceTable:
    """Return the table of `words` against `contexts`, which are selected if that is empty."""
    cooccurrences = count_cooccurrences(corpus, words, window, on_progress)
    _, counts, totals = cooccurrences
    pmi = cooccurrences.compute_pmi()
    columns = list(contexts) or _select_contexts(words, counts, pmi.maximum(0))
    block = counts[:, columns].toarray()
    return CooccurrenceTable(
        list(words),
        columns,
        totals[list(words)].tolist(),
        totals[columns].tolist(),
        int(totals.sum()),
        block,
        np.where(block > 0, pmi[:, columns].toarray(), -np.inf),
    )


def _select_contexts(
    words: Sequence[int], counts: sparse.csr_array, ppmi: sparse.csr_array
) -> list[int]:
    """Return every word of a tiny corpus, or else the most informative contexts of `words`.

    Those are the two most frequent words, which show why counts mislead, and then each word's
    contexts by count x PPMI, in rotation.
    """
    size = counts.shape[1]
    if size <= MAX_TABLE_SIZE:
        return list(dict.fromkeys([*words, *range(size)]))
    weights = sparse.csr_array(counts * ppmi)
    rankings = [
        weights.indices[start:end][np.argsort(-weights.data[start:end], kind="stable")].tolist()
        for start, end in pairwise(weights.indptr)
    ]
    row_by_context = {0: -1, 1: -1}
    for row in [*range(len(words))] * DEFAULT_TABLE_SIZE:
        context = next((context for context in rankings[row] if context not in row_by_context), 0)
        if len(row_by_context) < DEFAULT_TABLE_SIZE:
            row_by_context.setdefault(context, row)
    return sorted(row_by_context, key=row_by_context.__getitem__)


class PairQuotations(NamedTuple):
    pair_count: int  # n(w, c)
    quotations: list[Quotation]  # one for each of the first occurrences of w that have c nearby
    is_complete: bool


def quote_cooccurrences(
    corpus: Corpus, word: int, context: int, window: int, max_count: int
) -> PairQuotations:
    """Quote up to `max_count` occurrences of `word` that have `context` within their `window`."""
    word_positions = np.flatnonzero(corpus.ids == word)
    centers, contexts = np.hstack(
        [
            np.stack(positions)[:, corpus.ids[positions[1]] == context]
            for _, *positions in iterate_window_positions(corpus.bounds, word_positions, window)
        ]
    )
    occurrences, quote = np.unique(centers), Quoter(corpus).quote_with_context
    quotations = [
        quote([center], contexts[centers == center].tolist())
        for center in occurrences[:max_count].tolist()
    ]
    return PairQuotations(len(centers), quotations, len(occurrences) <= max_count)
