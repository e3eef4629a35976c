"""Exact, batched k-nearest-neighbour search by cosine distance."""

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress

Floats = NDArray[np.float32]
KnnGraph = tuple[NDArray[np.int32], Floats]  # each row's nearest rows, and their distances

_COSINES_PER_BATCH = 8_000_000


def find_exact_neighbours(
    unit_vectors: Floats,
    count: int,
    on_progress: OnProgress = ignore_progress,
    query_rows: NDArray[np.intp] | None = None,
) -> KnnGraph:
    """Return the `count` nearest rows to each of `query_rows`, with their cosine distances.

    `query_rows` defaults to all rows, and each row is its own first neighbour. UMAP's approximate
    search would spend two minutes compiling.
    """
    queries, rows, distances = (
        np.arange(len(unit_vectors)) if query_rows is None else query_rows,
        [],
        [],
    )
    # A maximum is faster than a sort, and the top `count` rows all lie in the `count` bins with the
    # highest maxima.
    bin_size = max(1, int((len(unit_vectors) / count) ** 0.5))
    bin_count = -(-len(unit_vectors) // bin_size)
    padded = np.pad(unit_vectors, ((0, bin_size * bin_count - len(unit_vectors)), (0, 0)))
    batch_size = max(1, _COSINES_PER_BATCH // len(unit_vectors))
    buffer = np.empty((min(batch_size, len(queries)), len(padded)), np.float32)
    for start in iter_with_progress(range(0, len(queries), batch_size), on_progress):
        batch = queries[start : start + batch_size]
        cosines = np.matmul(unit_vectors[batch], padded.T, out=buffer[: len(batch)])
        cosines[:, len(unit_vectors) :], cosines[np.arange(len(batch)), batch] = -np.inf, 2
        best_bins = _find_top_columns(cosines.reshape(-1, bin_size, bin_count).max(1), count)
        candidates = (best_bins[:, None] + bin_count * np.arange(bin_size)[:, None]).reshape(
            len(batch), -1
        )
        chosen = _find_top_columns(np.take_along_axis(cosines, candidates, 1), count)
        rows.append(np.take_along_axis(candidates, chosen, 1))
        distances.append((1 - np.take_along_axis(cosines, rows[-1], 1)).clip(0))
    return np.vstack(rows).astype(np.int32), np.vstack(distances)


def _find_top_columns(values: Floats, count: int) -> NDArray[np.intp]:
    """Return the columns of the `count` highest `values` in each row, in descending order."""
    columns = np.argpartition(values, -count, axis=1)[:, -count:]
    return np.take_along_axis(columns, np.argsort(-np.take_along_axis(values, columns, 1)), 1)
