"""Local refinement of any layout, to raise its neighbour recall.

UMAP and t-SNE put a word in the right cluster, but its ten nearest points are partly random, and a
reader takes those for its neighbours. Consider the circle that encloses them. A true neighbour just
outside it is attracted, and a false neighbour just inside is repelled. Forces scale with the
radius, which preserves local density and gaps.

It runs only in the layout process.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial import KDTree

from w2v_core.analysis.maps.geometry import Points, get_iteration_fraction, get_recall_k
from w2v_core.common.progress import OnProgress, ignore_progress

_ITERATIONS, _ITERATIONS_PER_SEARCH = 100, 10
_CANDIDATE_FACTOR = 2.0  # times k: the nearest points, which may cross the circle
_FIRST_BAND, _LAST_BAND = 0.1, 0.04  # on each side of the circle, as fractions of its radius
_STEP_SIZE = 0.8
_MAX_SHIFT = 3.0  # median radii; otherwise a word with no true neighbour nearby leaves the map
_MAX_SHIFT_FRACTION = 0.25  # of the map's radius, since in a small map a circle is large


def refine_layout(
    points: Points, true_neighbours: NDArray[np.int32], on_progress: OnProgress = ignore_progress
) -> Points:
    """Return `points` adjusted so that more `true_neighbours` are also nearest on the map.

    A row of `true_neighbours` has the word's own index, and then its nearest in the full space.
    """
    count, order = get_recall_k(len(points)), KDTree(points).indices
    inverse_order = np.argsort(order).astype(np.int32)  # spatial order improves memory locality
    points, true_neighbours = (
        np.asarray(points, np.float32)[order],
        inverse_order[true_neighbours[order, 1 : count + 1]],
    )
    candidates, start = min(round(_CANDIDATE_FACTOR * count), len(points) - 1), points.copy()
    speedup = 1 / get_iteration_fraction(
        len(points)
    )  # fewer iterations leave neighbours further apart
    median_radius = np.median(KDTree(points).query(points, [count + 1])[0])
    max_shift = min(
        _MAX_SHIFT * speedup * median_radius, _MAX_SHIFT_FRACTION * np.sqrt(points.var(0).sum())
    )
    iterations = round(_ITERATIONS / speedup**0.5)
    for iteration in range(iterations):
        if iteration % _ITERATIONS_PER_SEARCH == 0:
            on_progress(iteration / iterations)
            map_neighbours = KDTree(points, balanced_tree=False).query(points, candidates + 1)[1][
                :, 1:
            ]
            is_false = (map_neighbours[:, :, None] != true_neighbours[:, None]).all(2)
            others = np.hstack([true_neighbours, map_neighbours])
            signs = np.hstack([np.ones(true_neighbours.shape), -1.0 * is_false]).astype(np.float32)
        remaining_fraction = 1 - iteration / iterations
        band = _LAST_BAND + (_FIRST_BAND * speedup**2 - _LAST_BAND) * remaining_fraction
        points += np.float32(_STEP_SIZE * remaining_fraction) * _compute_displacements(
            points, others, signs, count, band
        )
        shifts = np.linalg.norm(points - start, axis=1, keepdims=True)
        points = start + (points - start) * (
            max_shift / np.maximum(shifts, max_shift + 1e-12)
        ).astype(np.float32)
    return points[inverse_order]


def _compute_displacements(
    points: Points, others: NDArray[np.intp], signs: Points, count: int, band: float
) -> Points:
    """Return each word's displacement, a weighted mean over the forces that act on it.

    A word's `others` are its `count` true neighbours (sign 1), and then its nearest on the map
    (sign -1, or 0 for one that is listed already).
    """
    displacements, total = np.zeros_like(points), np.full((len(points), 1), 1e-9, np.float32)
    squared_distances, weights = np.empty((2, others.shape[1]), np.float32)
    _add_forces(
        points, others, signs, count, band, displacements, total, squared_distances, weights
    )
    return displacements / total


# It allocates nothing, since NumPy's functions would take most of its compilation time.
@njit(cache=True, fastmath=True, error_model="numpy")
def _add_forces(
    points: Points,
    others: NDArray[np.intp],
    signs: Points,
    count: int,
    band: float,
    displacements: Points,
    total: Points,
    squared_distances: Points,
    weights: Points,
) -> None:
    for word in range(len(points)):
        for slot, other in enumerate(others[word]):
            squared_distances[slot] = 1e-10
            for axis in range(points.shape[1]):
                squared_distances[slot] += (points[other, axis] - points[word, axis]) ** 2
        last_in, first_out = _find_boundary_distances(squared_distances[count:], count, weights)
        radius = np.sqrt(last_in * first_out)  # squared, like the distances
        pull, weight = 0.0, 1e-9
        for slot in range(
            len(squared_distances)
        ):  # 1 on the circle, and decaying to 0 away from it
            offset = (squared_distances[slot] - radius) / (
                np.sqrt(squared_distances[slot] * radius) * 2 * band
            )
            weights[slot] = abs(signs[word, slot]) / (1 + offset * offset / 8) ** 2
            pull, weight = pull + signs[word, slot] * weights[slot], weight + weights[slot]
        for slot, other in enumerate(others[word]):
            # Subtract the mean force, which would only rescale the circle and its contents.
            force = (signs[word, slot] - pull / weight) * weights[slot] / squared_distances[slot]
            total[word, 0] += abs(force)
            total[other, 0] += abs(force)
            for axis in range(points.shape[1]):
                move = force * (points[other, axis] - points[word, axis])
                displacements[word, axis] += move
                displacements[other, axis] -= move


@njit(inline="always")
def _find_boundary_distances(
    squared_distances: Points, count: int, buffer: Points
) -> tuple[float, float]:
    """Return the `count`-th smallest of `squared_distances` and the next, using `buffer`.

    The values are nearly sorted, so insertion sort is fast.
    """
    for filled, value in enumerate(squared_distances):
        index = filled
        while index and buffer[index - 1] > value:
            buffer[index] = buffer[index - 1]
            index -= 1
        buffer[index] = value
    return buffer[count - 1], buffer[count]
