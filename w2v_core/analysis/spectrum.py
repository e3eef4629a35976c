"""The leading singular values of W during training, and the words at each direction's poles.

From small random weights, the directions grow one after another (Karkada et al. 2025, arXiv
2502.09863). The rows are those that snapshots store: the most frequent content words. They are
centred, since the mean vector would otherwise be the first direction.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from w2v_core.analysis.cooccurrence import compute_word_svd
from w2v_core.analysis.maps.animation import select_animated_rows
from w2v_core.embeddings.vectors import Vectors
from w2v_core.word2vec.history import Snapshots

_MAX_DIRECTIONS = 30
_POLE_WORD_COUNT = 4


class Direction(NamedTuple):
    """A singular value, and the words at both ends of its singular vector, outermost first."""

    singular_value: float
    positive_pole: list[str]
    negative_pole: list[str]


class Spectrum(NamedTuple):
    word_count: int
    epochs: list[float] | None  # None if only the final weights are known
    directions: list[list[Direction]]  # for each snapshot, by descending singular value


def compute_spectrum(vectors: Vectors, snapshots: Snapshots | None) -> Spectrum:
    """Return the directions of each snapshot, or of the final `vectors` if none has a scale."""
    if snapshots and snapshots.dynamics:
        rows, epochs = snapshots.rows, snapshots.epochs
        matrices = snapshots.vectors * np.array(snapshots.dynamics["scales"])[:, None, None]
    else:
        rows, epochs = select_animated_rows(vectors.words, []), None
        matrices = vectors.matrix[rows][None].astype(float)
    words = [vectors.words[row] for row in rows]
    with threadpool_limits(1):  # on such small matrices, more threads only add synchronization
        return Spectrum(len(words), epochs, [_compute_directions(m, words) for m in matrices])


def _compute_directions(matrix: NDArray[np.float64], words: list[str]) -> list[Direction]:
    left_vectors, singular_values = compute_word_svd(matrix - matrix.mean(0))
    directions, pole_size = [], min(_POLE_WORD_COUNT, len(words) // 2)
    for index in range(min(_MAX_DIRECTIONS, len(words) - 1, matrix.shape[1])):
        ranking = [words[row] for row in np.argsort(-left_vectors[:, index]).tolist()]
        poles = ranking[:pole_size], ranking[::-1][:pole_size]
        directions.append(Direction(float(singular_values[index]), *poles))
    return directions
