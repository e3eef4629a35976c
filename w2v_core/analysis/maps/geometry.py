"""PCA, Procrustes alignment and neighbour recall, on plain arrays."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]

RECALL_K = 10


def get_iteration_fraction(word_count: int) -> float:
    """Return the fraction of the default iterations to run, which limits a large map's time."""
    return min(1, max(0.5, 20_000 / word_count))


def compute_principal_axes(points: Points, count: int, first: int = 1) -> Points:
    """Return [D, count] principal axes from component `first` (1-based), padded with zeros."""
    centred = points - points.mean(0)
    eigenvectors = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, first - 1 :][
        :, :count
    ]
    axes = np.zeros((points.shape[1], count), np.float32)
    axes[:, : eigenvectors.shape[1]] = eigenvectors
    return axes


def project_pca(points: Points, count: int = 2, first: int = 1) -> Points:
    projected: Points = (points - points.mean(0)) @ compute_principal_axes(points, count, first)
    return projected


def align_points(points: Points, reference: Points, can_rotate: bool = True) -> Points:
    """Align `points` to `reference` by orthogonal Procrustes.

    If `can_rotate` is false, as for PCA, only reflect the axes.
    """
    centred = points - points.mean(0)
    covariance = centred.T @ reference
    left, _, right = np.linalg.svd(covariance)
    signs = np.diag(np.where(covariance.diagonal() < 0, -1, 1))
    return (centred @ (left @ right if can_rotate else signs)).astype(np.float32)


def get_recall_k(word_count: int) -> int:
    """Return k for neighbour recall: `RECALL_K`, or less where that is trivially reached."""
    return min(RECALL_K, max(1, (word_count - 1) // 2))


def compute_neighbour_recall(
    true_neighbours: NDArray[np.int32], points: Points, count: int | None = None
) -> Points:
    """Return each word's fraction of `true_neighbours` that are also nearest in `points`."""
    from scipy.spatial import KDTree

    if len(points) < 2:
        return np.ones(len(points), np.float32)
    count = count or get_recall_k(len(points))
    map_neighbours = KDTree(points).query(points[true_neighbours[:, 0]], count + 1)[
        1
    ]  # includes the word itself
    is_recalled = (true_neighbours[:, 1 : count + 1, None] == map_neighbours[:, None, :]).any(2)
    recalls: Points = is_recalled.mean(1, dtype=np.float32)
    return recalls
