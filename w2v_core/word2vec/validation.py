"""Splitting a corpus into a training set and a validation set that share no sentence."""

import numpy as np
from numpy.typing import NDArray

from w2v_core.corpus.corpus import Corpus
from w2v_core.word2vec.spans import TokenSpans, get_corpus_spans

_MAX_VALIDATION_SPAN_LENGTH = 50  # words of a span that go to the validation set
_MIN_VALIDATION_WORDS = 100  # the loss of fewer words is too noisy to use


def split_validation(
    corpus: Corpus, fraction: float, unique_only: bool = False
) -> tuple[TokenSpans, TokenSpans]:
    """Return the training spans, and about `fraction` of the distinct text for validation.

    The choice ignores the run's seed, so that runs on one corpus are measured on the same text. The
    copies of a validation span are in neither set. With `unique_only`, no span that has copies is
    chosen, which is right for a run that was trained on them.
    """
    spans = get_corpus_spans(corpus)
    order = np.random.default_rng(0).permutation(len(spans))
    lengths = np.minimum(spans.lengths[order], _MAX_VALIDATION_SPAN_LENGTH)
    count = int(np.searchsorted(np.cumsum(lengths), fraction * corpus.tokens, side="right"))
    if not count:
        return spans, spans[:0]
    validation = TokenSpans(spans.starts[order[:count]], lengths[:count])
    validation = validation[
        ~_contains_any_id(corpus, validation, _find_exhausted_words(corpus, validation))
    ]

    segments = corpus.segments
    is_excluded = ~segments.is_original
    if unique_only:
        is_excluded[segments.originals[is_excluded]] = True
    validation = validation[~_has_masked_segment(corpus, validation, is_excluded)]
    # A word may occur nowhere but in a chosen sentence and its copies.
    copies = _find_copies(corpus, validation)
    needed = copies[
        _contains_any_id(corpus, copies, _find_exhausted_words(corpus, validation, copies))
    ]
    is_excluded[segments.originals[segments.find_segments(needed.starts)]] = True
    validation = validation[~_has_masked_segment(corpus, validation, is_excluded)]
    if validation.word_count < _MIN_VALIDATION_WORDS:
        return spans, spans[:0]
    return _subtract_spans(spans, validation, _find_copies(corpus, validation)), validation


def _find_copies(corpus: Corpus, spans: TokenSpans) -> TokenSpans:
    """Return the later occurrences of the segments that `spans` overlap."""
    segments = corpus.segments
    is_copy = np.isin(segments.originals, segments.find_segments(spans.get_positions()))
    return TokenSpans(segments.bounds[:-1], np.diff(segments.bounds))[
        is_copy & ~segments.is_original
    ]


def _find_exhausted_words(corpus: Corpus, *removed: TokenSpans) -> NDArray[np.intp]:
    """Return the ids of the vocabulary words that occur only in `removed`."""
    vocabulary = corpus.vocabulary
    ids = np.concatenate([corpus.ids[spans.get_positions()] for spans in removed])
    counts = np.bincount(ids, minlength=len(vocabulary))[: len(vocabulary)]
    return np.flatnonzero(counts == vocabulary.counts)


def _contains_any_id(corpus: Corpus, spans: TokenSpans, ids: NDArray[np.intp]) -> NDArray[np.bool_]:
    return _has_masked_token(spans, np.isin(corpus.ids[spans.get_positions()], ids))


def _has_masked_segment(
    corpus: Corpus, spans: TokenSpans, segment_mask: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    return _has_masked_token(
        spans, segment_mask[corpus.segments.find_segments(spans.get_positions())]
    )


def _has_masked_token(spans: TokenSpans, token_mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Reduce a mask over `spans.get_positions()` to one value for each span."""
    return np.logical_or.reduceat(token_mask, np.cumsum(spans.lengths) - spans.lengths)


def _subtract_spans(spans: TokenSpans, *removed: TokenSpans) -> TokenSpans:
    """Return `spans`, which cover the corpus, without the disjoint ranges in `removed`."""
    starts = np.sort(np.concatenate([ranges.starts for ranges in removed]))
    ends = np.sort(np.concatenate([ranges.starts + ranges.lengths for ranges in removed]))
    # A stable sort merges these sorted runs in linear time.
    boundaries = np.sort(np.r_[spans.starts, starts, ends, spans.word_count], kind="stable")
    parts = TokenSpans(boundaries[:-1], np.diff(boundaries))
    is_outside = starts.searchsorted(parts.starts, "right") == ends.searchsorted(
        parts.starts, "right"
    )
    return parts[is_outside & (parts.lengths > 0)]
