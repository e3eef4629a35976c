"""Duplicate sentence detection, so that no test or score counts a copy as more evidence.

Shapes: S segments, T tokens.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.int64]

MAX_SENTENCE_LENGTH = 400  # tokens; a longer sentence, as in unpunctuated text, is split
NOTABLE_DUPLICATE_FRACTION = 0.05  # of the tokens; a novel has under 0.01
_SEGMENT_LENGTH = 40
_MAX_PREFIX_LENGTH = 3  # tokens that may precede a copy, such as "RT @name:"
_MIN_SUFFIX_LENGTH = 5  # words that two segments with different prefixes must share
_SEGMENTS_PER_CHUNK = 100_000


class Segments(NamedTuple):
    """A corpus's sentences, with the very long ones split, and which of them are duplicates."""

    bounds: Indices  # [S + 1] segment i is ids[bounds[i] : bounds[i + 1]]
    originals: Indices  # [S] the index of each one's first occurrence, which may be itself

    @property
    def is_original(self) -> NDArray[np.bool_]:
        return np.equal(self.originals, np.arange(len(self.originals)))

    @property
    def duplicate_fraction(self) -> float:
        """The fraction of the tokens that are in a copy."""
        return float(np.diff(self.bounds)[~self.is_original].sum() / self.bounds[-1])

    def find_segments(self, positions: Indices) -> Indices:
        """Return the index of the segment that holds each token position."""
        return np.searchsorted(self.bounds, positions, "right") - 1


def split_long_sentences(bounds: Indices) -> Indices:
    """Return the bounds of the segments, given those of the sentences."""
    too_long = np.flatnonzero(np.diff(bounds) > MAX_SENTENCE_LENGTH)
    split_points = (
        np.arange(bounds[index], bounds[index + 1], _SEGMENT_LENGTH)[1:] for index in too_long
    )
    return np.sort(np.concatenate([bounds, *split_points]), kind="stable")  # merges sorted runs


def find_originals(ids: NDArray[np.int32], bounds: Indices) -> Indices:
    """Return, for each segment, the first one that has the same tokens after a short prefix."""
    from scipy.sparse import coo_array  # scipy is slow to import
    from scipy.sparse.csgraph import connected_components

    segment_count = len(bounds) - 1
    keys = np.random.default_rng(0).integers(2**64, size=ids.max(initial=0) + 1, dtype=np.uint64)
    chunks = pairwise([*range(0, segment_count, _SEGMENTS_PER_CHUNK), segment_count])
    hashes = np.vstack([_hash_suffixes(ids, bounds[a : b + 1], keys) for a, b in chunks]).ravel()
    order = np.argsort(hashes)
    hashes, segments = hashes[order], order // (1 + _MAX_PREFIX_LENGTH)
    matches = np.flatnonzero(hashes[1:] == hashes[:-1])
    edges = segments[matches], segments[matches + 1]
    graph = coo_array((np.ones(len(matches), np.bool_), edges), (segment_count, segment_count))
    clusters = connected_components(graph, directed=False)[1]
    return np.unique(clusters, return_index=True)[1][clusters]


def _hash_suffixes(
    ids: NDArray[np.int32], bounds: Indices, keys: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Return [S, 1 + prefix] hashes of each segment without its first 0, 1, ... tokens.

    A hash is a sum over adjacent pairs of tokens, so dropping a token subtracts one term.
    """
    starts, lengths = bounds[:-1] - bounds[0], np.diff(bounds)
    terms = keys[ids[bounds[0] : bounds[-1]]]  # [T]
    following = np.roll(terms, -1) >> np.uint64(7) | np.uint64(1)
    following[starts + lengths - 1] = 1
    terms *= following
    hashes = [np.add.reduceat(terms, starts)]
    for dropped in range(_MAX_PREFIX_LENGTH):
        can_drop = lengths - dropped > _MIN_SUFFIX_LENGTH
        hashes.append(hashes[-1] - terms.take(starts + dropped, mode="clip") * can_drop)
    return np.stack(hashes, 1)
