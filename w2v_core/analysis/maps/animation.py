"""The frames of a training animation. The browser lays out each from the previous one.

A frame holds only each animated word's nearest neighbours at that snapshot.
"""

import threading
from base64 import b64encode
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from w2v_core.embeddings.examples import select_content_rows
from w2v_core.embeddings.vectors import Vectors, normalize_rows
from w2v_core.word2vec.history import Snapshots

ANIMATED_WORD_COUNT = 250  # with the watched words added, each index still fits in a byte
_MAX_NEIGHBOURS = 8


class MapAnimation(NamedTuple):
    words: list[str]
    epochs: list[float]
    frames: list[str]  # base64, with one byte for each neighbour of each word
    nearest: int
    watched: list[int]  # indices into `words`


def select_animated_rows(words: Sequence[str], watched: Sequence[int]) -> list[int]:
    return sorted({*select_content_rows(words, ANIMATED_WORD_COUNT), *watched})


def get_frame_neighbour_count(word_count: int) -> int:
    return max(1, min(_MAX_NEIGHBOURS, word_count // 4))


@cached(
    LRUCache(200), lambda v, nearest: (blake2b(v.tobytes()).digest(), nearest), threading.Lock()
)
def encode_frame(vectors: NDArray[np.floating], nearest: int) -> str:
    """Encode the indices of the `nearest` neighbours of each of `vectors` in base64.

    The vectors are centred first, because a common drift dominates early in training.
    """
    full = vectors.astype(np.float32)
    unit = normalize_rows(full - full.mean(0))
    cosines = np.einsum("ij,kj->ik", unit, unit)  # BLAS threads would compete with training
    np.fill_diagonal(cosines, -np.inf)
    rows = np.argpartition(cosines, -nearest, axis=1)[:, -nearest:]
    return b64encode(np.sort(rows).astype(np.uint8).tobytes()).decode()


def build_animation(
    vectors: Vectors, snapshots: Snapshots | None, watched: Sequence[int]
) -> MapAnimation:
    """Build a saved run's animation. An unrecorded `watched` row is only in the last frame."""
    rows = select_animated_rows(vectors.words, watched)
    if snapshots is None:
        snapshots = Snapshots(
            [0.0], normalize_rows(vectors.matrix[rows])[None].astype(np.float16), rows
        )
    snapshot_indices = {row: index for index, row in enumerate(snapshots.rows)}
    recorded_rows = [row for row in rows if row in snapshot_indices]
    unrecorded_rows = sorted({*watched} - {*snapshot_indices})
    matrices = [*snapshots.vectors[:, [snapshot_indices[row] for row in recorded_rows]]]
    if unrecorded_rows:
        matrices[-1] = vectors.matrix[recorded_rows + unrecorded_rows]
    nearest = get_frame_neighbour_count(len(recorded_rows))
    frames = [encode_frame(matrix, nearest) for matrix in matrices]
    words, watched_indices = (
        [vectors.words[row] for row in recorded_rows + unrecorded_rows],
        map((recorded_rows + unrecorded_rows).index, watched),
    )
    return MapAnimation(words, snapshots.epochs, frames, nearest, [*watched_indices])
