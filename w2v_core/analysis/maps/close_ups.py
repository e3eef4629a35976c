"""Layouts of a few words in which distances are meaningful, unlike in a full map."""

from collections.abc import Sequence

import numpy as np

from w2v_core.analysis.maps.geometry import Points, project_pca
from w2v_core.analysis.maps.layout import Layout
from w2v_core.embeddings.vectors import Vectors

CLOSE_UP = "close-up"  # used as `Layout.method`


def build_neighbour_layout(vectors: Vectors, row: int, neighbour_rows: Sequence[int]) -> Layout:
    """Lay out `neighbour_rows` at their true distances from `row`, ordered by PCA angle."""
    offsets = vectors.unit_matrix[list(neighbour_rows)] - vectors.unit_matrix[row]
    x, y = project_pca(offsets).T
    angles = (
        np.argsort(np.argsort(np.arctan2(y, x))) * 2 * np.pi / len(neighbour_rows)
    )  # evenly spaced
    points = np.linalg.norm(offsets, axis=1)[:, None] * np.column_stack(
        [np.cos(angles), np.sin(angles)]
    )
    return _build_close_up_layout(vectors, [row, *neighbour_rows], np.vstack([[0, 0], points]))


def build_analogy_layout(
    vectors: Vectors, arrows: Sequence[tuple[int, int]]
) -> tuple[Layout, float]:
    """Return the PCA layout of an analogy's words, and the true cosine of its two `arrows`.

    A plane chosen to make the arrows parallel would show any four words as an analogy.
    """
    rows = list(dict.fromkeys(end for pair in arrows for end in pair))
    first, second = (vectors.unit_matrix[end] - vectors.unit_matrix[start] for start, end in arrows)
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1)
    return _build_close_up_layout(vectors, rows, project_pca(vectors.unit_matrix[rows])), float(
        cosine
    )


def _build_close_up_layout(vectors: Vectors, rows: Sequence[int], points: Points) -> Layout:
    order = np.argsort(rows)
    return Layout(vectors, np.array(rows)[order], points[order].astype(np.float32), CLOSE_UP)
