"""The truncated SVD of a sparse matrix, computed so that it can be paused or stopped.

Shapes: V rows, C columns, D dimensions. The matrix times its transpose has the eigenvectors U and
the eigenvalues S², and that product is only [V, V] however wide the matrix is.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh_tridiagonal
from threadpoolctl import ThreadpoolController

from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress

Floats = NDArray[np.float32]

_MAX_DENSE_ROWS, _MAX_DENSE_ENTRIES = 600, 500_000  # up to these, the dense SVD is faster
_ITERATIONS_PER_DIMENSION = 3  # each multiplies by the matrix and its transpose
_EXTRA_ITERATIONS, _OVERSAMPLING = 50, 10
_RELATIVE_TOLERANCE = 1e-6  # relative to the largest eigenvalue


def compute_principal_components(
    matrix: sparse.csr_array,
    dim: int,
    on_progress: OnProgress = ignore_progress,
    approximate: bool = False,
) -> Floats:
    """Return U S by descending singular value, padded with zeros to `dim` columns."""
    vectors = np.zeros((matrix.shape[0], dim), np.float32)
    if not matrix.nnz:
        return vectors
    # On such small products, more threads only add synchronization. The limit is process-wide, so
    # it is lifted during `on_progress`, in which other jobs may run.
    controller = ThreadpoolController()
    limit = controller.limit(limits=1)

    def report_progress(fraction: float) -> None:
        nonlocal limit
        limit.restore_original_limits()
        on_progress(fraction)
        limit = controller.limit(limits=1)

    try:
        u, singular_values = (_compute_randomized_svd if approximate else _compute_truncated_svd)(
            matrix, dim, report_progress
        )
    finally:
        limit.restore_original_limits()
    order = np.argsort(-singular_values)[:dim]
    vectors[:, : len(order)] = u[:, order] * singular_values[order]
    # A component's sign is arbitrary, and a solver's choice depends on rounding, so normalize it.
    vectors *= np.sign(vectors[abs(vectors).argmax(0), np.arange(dim)])
    return vectors


def _compute_truncated_svd(
    matrix: sparse.csr_array, dim: int, on_progress: OnProgress
) -> tuple[Floats, Floats]:
    row_count = matrix.shape[0]
    if row_count <= _MAX_DENSE_ROWS and matrix.nnz <= _MAX_DENSE_ENTRIES:
        eigenvalues, u = np.linalg.eigh((matrix @ matrix.T).toarray())
    else:
        eigenvalues, u = _run_lanczos(matrix, min(dim, row_count), on_progress)
    return u, np.sqrt(eigenvalues.clip(0))


def _compute_randomized_svd(
    matrix: sparse.csr_array, dim: int, on_progress: OnProgress
) -> tuple[Floats, Floats]:
    """Return U and S by randomized SVD (Halko et al. 2011).

    Two power iterations find the leading components accurately, and leave the others mixed.
    """
    column_count = matrix.shape[1]
    shape = column_count, min(dim + _OVERSAMPLING, column_count)
    directions = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in iter_with_progress(range(2), on_progress):
        directions = np.linalg.qr(matrix.T @ (matrix @ directions))[0]
    projected = matrix @ directions
    eigenvalues, rotation = np.linalg.eigh(projected.T @ projected)
    singular_values = np.sqrt(eigenvalues.clip(_RELATIVE_TOLERANCE * eigenvalues.max()))
    return projected @ (rotation / singular_values), singular_values


def _run_lanczos(
    matrix: sparse.csr_array, dim: int, on_progress: OnProgress
) -> tuple[Floats, Floats]:
    """Return S² and U by the Lanczos method, in which no single operation is long.

    Multiply a vector repeatedly, and orthogonalize each product against the earlier ones. In that
    basis the operator is tridiagonal, and its leading eigenvectors converge first. scipy's `svds`
    takes up to twice as long for the same scores, and ends with a long dense computation.
    """
    rng, row_count = np.random.default_rng(0), matrix.shape[0]
    step_count = min(row_count, _ITERATIONS_PER_DIMENSION * dim + _EXTRA_ITERATIONS)
    basis, (diagonal, off_diagonal) = (
        np.zeros((step_count, row_count), np.float32),
        np.zeros((2, step_count)),
    )
    product = np.zeros(row_count, np.float32)
    for step in iter_with_progress(range(step_count), on_progress):
        residual = _project_out_basis(basis[:step], product)
        off_diagonal[step] = np.linalg.norm(residual)
        if (
            off_diagonal[step] <= _RELATIVE_TOLERANCE * diagonal.max()
        ):  # breakdown: restart from a random vector
            residual, off_diagonal[step] = (
                _project_out_basis(basis[:step], rng.standard_normal(row_count, np.float32)),
                0,
            )
        basis[step] = residual / np.linalg.norm(residual)
        product = matrix @ (matrix.T @ basis[step])
        diagonal[step] = basis[step] @ product
    eigenvalues, eigenvectors = eigh_tridiagonal(
        diagonal,
        off_diagonal[1:],
        select="i",
        select_range=(step_count - dim, step_count - 1),
        lapack_driver="stemr",
    )
    on_progress(1)
    return eigenvalues, basis.T @ eigenvectors.astype(np.float32)


def _project_out_basis(basis: Floats, vector: Floats) -> Floats:
    for part in (basis[-2:], basis):  # in exact arithmetic, the last two would be enough
        vector = vector - (part @ vector) @ part
    return vector
