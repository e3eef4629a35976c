"""Word vectors without a network: the truncated SVD of a smoothed PPMI co-occurrence matrix.

Levy and Goldberg 2014 ("Neural Word Embedding as Implicit Matrix Factorization") showed that
skip-gram approximately factorizes the same matrix. On one book, PPMI-SVD is the faster way.

Shapes: V words, D dimensions, C contexts. With word order, a context is a word in a certain slot.
"""

import zlib
from collections.abc import Iterator, MutableMapping

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress, scale_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.pmi import POSITION_DECAY, compute_smoothed_ppmi
from w2v_core.training.initialization.svd import compute_principal_components
from w2v_core.word2vec.spans import TokenSpans

# values are (vectors, seconds)
PpmiSvdCache = MutableMapping[object, tuple[NDArray[np.float32], float]]

_CHUNK_WORDS = 2_000_000
_APPROXIMATE_MAX_WORDS, _APPROXIMATE_WINDOW, _APPROXIMATE_MAX_CONTEXTS = 2_000_000, 2, 1_000


def compute_ppmi_svd(
    corpus: Corpus,
    spans: TokenSpans,
    config: TrainConfig,
    on_progress: OnProgress = ignore_progress,
) -> NDArray[np.float32]:
    """Return the [V, D] PPMI-SVD vectors of `spans`. The result is deterministic."""
    window, has_word_order, context_count = _get_matrix_layout(corpus, config)
    if approximate := is_approximate(config):
        spans = spans[:: -(-spans.word_count // _APPROXIMATE_MAX_WORDS)]
    pair_counts = count_pairs_by_distance(
        corpus, spans, window, scale_progress(on_progress, 0, 0.2)
    )
    matrix: sparse.sparray
    if has_word_order:
        matrix = sparse.hstack(
            [side[:, :context_count] for pairs in pair_counts for side in (pairs.T, pairs)]
        )
    else:  # weight each distance by the probability that word2vec's random radius reaches it
        matrix = sum(pairs * (1 - gap / window) for gap, pairs in enumerate(pair_counts))
        matrix += matrix.T
    on_progress(0.2)
    matrix = build_ppmi_matrix(matrix)
    on_progress(0.25)
    if has_word_order:
        matrix.data *= (POSITION_DECAY ** np.arange(window))[matrix.col // (2 * context_count)]
        on_progress(0.25)
    matrix = matrix.tocsr()
    return compute_principal_components(
        matrix, config.dim, scale_progress(on_progress, 0.3, 1), approximate
    )


def is_approximate(config: TrainConfig) -> bool:
    """Return whether `config` is initialized by the approximate PPMI-SVD.

    Similarity depends on the frequent words immediately before and after a word. So a network
    without word order starts from position-aware counts of only those, which is fast for any corpus
    size.
    """
    return config.aim == "kind" and config.architecture_info.is_network and not config.word_order


def _get_matrix_layout(corpus: Corpus, config: TrainConfig) -> tuple[int, bool, int]:
    """Return the window, whether each slot has its own columns, and the number of context words."""
    if is_approximate(config):
        return _APPROXIMATE_WINDOW, True, min(_APPROXIMATE_MAX_CONTEXTS, len(corpus.vocabulary))
    return config.window, config.word_order, len(corpus.vocabulary)


def compute_cache_key(corpus: Corpus, config: TrainConfig) -> object:
    """Return a key of all that `compute_ppmi_svd` depends on, with no reference to `corpus`."""
    corpus_key = zlib.crc32(corpus.ids.data), zlib.crc32(corpus.bounds.data), len(corpus.vocabulary)
    return (
        corpus_key,
        is_approximate(config),
        _get_matrix_layout(corpus, config),
        config.dim,
        config.holdout,
    )


def estimate_max_pairs(corpus: Corpus, config: TrainConfig) -> int:
    """Return an upper bound on the nonzero entries of the co-occurrence matrix.

    A word has no more entries than it has context positions in the corpus.
    """
    if is_approximate(config):
        return 2 * _APPROXIMATE_WINDOW * min(corpus.tokens, _APPROXIMATE_MAX_WORDS)
    counts, slots = corpus.vocabulary.counts, 2 * config.window
    max_per_block = np.minimum(counts * (slots // config.position_count), len(counts)).sum()
    lengths = np.diff(corpus.bounds)
    max_distances = np.minimum(lengths - 1, config.window)
    max_in_sentences = (max_distances * (2 * lengths - max_distances - 1)).sum()
    return int(min(config.position_count * max_per_block, max_in_sentences))


def count_pairs_by_distance(
    corpus: Corpus, spans: TokenSpans, window: int, on_progress: OnProgress = ignore_progress
) -> Iterator[sparse.csr_array]:
    """Yield the [V, V] counts of ordered word pairs at each distance from 1 to `window`.

    A pruned word still occupies its position, unlike in a network's windows.
    """
    vocabulary_size = len(corpus.vocabulary)
    parts = [
        (
            corpus.ids[part.get_positions()],
            np.arange(len(part), dtype=np.int32).repeat(part.lengths),
        )
        for part in spans.split_by_words(_CHUNK_WORDS)
    ]
    for distance in range(1, window + 1):
        pair_counts = sparse.csr_array((vocabulary_size, vocabulary_size), dtype=np.float32)
        on_stage_progress = scale_progress(on_progress, (distance - 1) / window, distance / window)
        for ids, span_ids in iter_with_progress(parts, on_stage_progress):
            first, second = ids[:-distance], ids[distance:]
            is_pair = (
                (span_ids[:-distance] == span_ids[distance:])
                & (first < vocabulary_size)
                & (second < vocabulary_size)
            )
            ones = np.ones(np.count_nonzero(is_pair), np.float32)
            pair_counts += sparse.csr_array(
                (ones, (first[is_pair], second[is_pair])), (vocabulary_size, vocabulary_size)
            )
        yield pair_counts


def build_ppmi_matrix(counts: sparse.sparray) -> sparse.coo_array:
    """Return the [V, C] smoothed PPMI of `counts`, as `corpus.pmi` defines it."""
    matrix = sparse.coo_array(counts)
    word_totals, context_totals = matrix.sum(1), matrix.sum(0)
    expected = word_totals[matrix.row] * context_totals[matrix.col] / word_totals.sum()
    matrix.data = compute_smoothed_ppmi(matrix.data, expected).astype(np.float32)
    return matrix
