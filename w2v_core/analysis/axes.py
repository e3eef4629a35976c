"""Semantic axes, and what remains of one after it is projected out of the vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.expressions import LIST_SEPARATOR, split_outside_quotes
from w2v_core.embeddings.nearest import Floats
from w2v_core.embeddings.vectors import Ranking, Vectors, normalize_rows

Axis = Floats  # a unit vector

_MIN_LENGTH = 1e-5  # a shorter difference of unit vectors is rounding error
_MAX_CANDIDATES = 50_000  # the most frequent words
_MIN_POLE_SIZE, _MAX_POLE_SIZE = 10, 500  # words at each end of the axis


class PoleClustering(NamedTuple):
    """The accuracy with which k-means tells the two poles apart. Chance is a little over 0.5."""

    pole_size: int
    accuracy_before: float
    accuracy_after: float


def parse_pole(vectors: Vectors, text: str) -> Floats:
    """Return a unit vector for each comma-separated word or expression in `text`."""
    entries = split_outside_quotes(LIST_SEPARATOR, text)
    if not entries or text.strip() in vectors.lookup.row_by_word:  # such as 1,000
        entries = [text]
    return np.array([vectors.compute_direction(vectors.parse_terms(entry)) for entry in entries])


def compute_axis(start_vectors: Floats, end_vectors: Floats) -> Axis:
    """Return the unit vector from the mean of `start_vectors` to that of `end_vectors`.

    For pairs of words, that is the direction of their mean offset.
    """
    direction = end_vectors.mean(0) - start_vectors.mean(0)
    if (length := np.linalg.norm(direction)) < _MIN_LENGTH:
        raise ExplorerError("The two poles of an axis are the same; choose different words.")
    axis: Axis = direction / length
    return axis


def project_onto_axis(vectors: Vectors, rows: Sequence[int], axis: Axis) -> list[float]:
    """Return the cosine of each of `rows` with `axis`."""
    cosines: list[float] = (vectors.unit_matrix[list(rows)] @ axis).tolist()
    return cosines


def project_out(unit_vectors: Floats, axis: Axis) -> Floats:
    """Remove the component along `axis` from `unit_vectors`, and normalize them again."""
    residuals = unit_vectors - np.outer(unit_vectors @ axis, axis)
    return normalize_rows(residuals * (np.linalg.norm(residuals, axis=1)[:, None] >= _MIN_LENGTH))


def find_neighbours_without_axis(vectors: Vectors, row: int, axis: Axis, top: int) -> Ranking:
    """Return the `top` neighbours of `row` after `project_out`, without copying the matrix."""
    unit = vectors.unit_matrix
    lengths = np.sqrt((1 - np.square(unit @ axis)).clip(_MIN_LENGTH))
    return vectors.rank_words(unit @ project_out(unit[[row]], axis)[0] / lengths, top, [row])


def compute_pole_clustering(vectors: Vectors, axis: Axis) -> PoleClustering | None:
    """Cluster the words at the two ends of `axis`, before and after it is projected out.

    This is the first experiment of Gonen and Goldberg 2019 (arXiv 1903.03862). Return None if there
    are too few words.
    """
    rows = np.flatnonzero(vectors.is_reliable[:_MAX_CANDIDATES])
    if (pole_size := min(_MAX_POLE_SIZE, len(rows) // 10)) < _MIN_POLE_SIZE:
        return None
    rows = rows[np.argsort((vectors.unit_matrix[:_MAX_CANDIDATES] @ axis)[rows])]
    poles = vectors.unit_matrix[np.r_[rows[:pole_size], rows[-pole_size:]]]
    return PoleClustering(
        pole_size, _score_two_means(poles), _score_two_means(project_out(poles, axis))
    )


def _score_two_means(points: Floats) -> float:
    """Return how well two k-means clusters match the first and the second half of `points`."""
    from scipy.cluster.vq import kmeans, vq  # scipy is slow to import

    labels = vq(points, kmeans(points, 2, iter=5, rng=0)[0])[0]
    agreement = float(np.mean(labels == (np.arange(len(points)) >= len(points) // 2)))
    return max(agreement, 1 - agreement)
