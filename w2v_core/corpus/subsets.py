"""Corpus subsets for retraining: random halves, or the corpus without some sentences."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2v_core.corpus.corpus import Corpus

TokenPositions = NDArray[np.int64]

_MAX_CHUNKS, _MIN_CHUNK_TOKENS = 40, 50


def select_spans(
    corpus: Corpus, span_bounds: TokenPositions, is_selected: NDArray[np.bool_]
) -> Corpus:
    """Return the spans of `corpus` where `is_selected` is true, with the vocabulary unchanged.

    Span i runs from `span_bounds[i]` to `span_bounds[i + 1]`.
    """
    bounds = np.union1d(corpus.bounds, span_bounds)
    lengths, is_retained = (
        np.diff(bounds),
        is_selected[np.searchsorted(span_bounds, bounds[:-1], "right") - 1],
    )
    ids, bounds = corpus.ids[is_retained.repeat(lengths)], np.r_[0, np.cumsum(lengths[is_retained])]
    return replace(corpus, ids=ids, bounds=bounds, documents=None)


def split_in_half(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Split `corpus` at random, with every copy of a sentence in the half of its first occurrence.

    Long chunks are assigned rather than sentences, since adjacent sentences are correlated.
    """
    segments, chunk_bounds = corpus.segments, _compute_chunk_bounds(corpus)
    is_first = np.random.default_rng(seed).permutation(len(chunk_bounds) - 1) % 2 == 0
    span_bounds = np.union1d(chunk_bounds, segments.bounds)
    indices = segments.find_segments(span_bounds[:-1])
    positions = np.where(
        segments.is_original[indices],
        span_bounds[:-1],
        segments.bounds[segments.originals[indices]],
    )
    in_first = is_first[np.searchsorted(chunk_bounds, positions, "right") - 1]
    is_boundary = np.r_[True, in_first[1:] != in_first[:-1]]  # a long sentence is split only here
    span_bounds, in_first = span_bounds[np.append(is_boundary, True)], in_first[is_boundary]
    return select_spans(corpus, span_bounds, in_first), select_spans(corpus, span_bounds, ~in_first)


def _compute_chunk_bounds(corpus: Corpus) -> TokenPositions:
    """Return the bounds of chunks with about equal numbers of non-duplicate tokens.

    Each starts at a document boundary if one is near, or else at a sentence boundary.
    """
    segments = corpus.segments
    originals_before = np.r_[0, np.cumsum(np.diff(segments.bounds) * segments.is_original)]
    chunk_count = min(_MAX_CHUNKS, max(2, originals_before[-1] // _MIN_CHUNK_TOKENS))
    targets = np.linspace(0, originals_before[-1], chunk_count + 1)
    chunk_bounds = even_bounds = np.interp(targets, originals_before, segments.bounds).astype(
        np.int64
    )
    documents = [corpus.bounds[corpus.documents.bounds]] if corpus.documents else []
    for starts in (corpus.bounds, *documents):
        following = starts[np.searchsorted(starts, even_bounds)]
        chunk_bounds = np.where(following - even_bounds < targets[1] / 2, following, chunk_bounds)
    return chunk_bounds


def remove_duplicates(corpus: Corpus, is_used: NDArray[np.bool_]) -> tuple[Corpus, TokenPositions]:
    """Keep one copy of each sentence among the documents where `is_used` is true.

    Return that corpus, without documents, and the position at which each document starts in it.
    Copies compete by a random rank of their documents. So no group is favoured, and a document
    that is repeated whole stays one document.
    """
    assert corpus.documents, "is_used has a value for each document"
    segments, starts = corpus.segments, corpus.bounds[corpus.documents.bounds]
    documents = np.searchsorted(starts, segments.bounds[:-1], "right") - 1
    ranks = np.random.default_rng(0).permutation(len(is_used))[documents]
    order = np.argsort(ranks, kind="stable")
    order = order[is_used[documents[order]]]
    is_retained = np.zeros(len(documents), np.bool_)
    is_retained[order[np.unique(segments.originals[order], return_index=True)[1]]] = True
    lengths = np.bincount(documents, np.diff(segments.bounds) * is_retained, len(is_used))
    return select_spans(corpus, segments.bounds, is_retained), np.r_[
        0, np.cumsum(lengths, dtype=np.int64)
    ]
