"""Thread-local copies of the most frequently used output rows.

A core must fetch every row that another core has written. The most frequent negative samples and
the top of the Huffman tree are in nearly every window, and on cores that share no cache,
transferring them takes longer than the arithmetic. So a thread trains on a copy of them for a few
thousand windows, and then adds its updates to the shared rows. All other rows are always shared.
"""

import numpy as np

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.training.engines.damping import estimate_row_uses
from w2v_core.training.engines.numba.compiling import compile_kernel
from w2v_core.training.engines.numba.sampling import Floats, Ids
from w2v_core.training.engines.numba.simd import (
    PaddedRows,
    compute_dot,
    load_row,
    store_row,
    to_rows,
)
from w2v_core.training.parameters import NetworkParameters

_MAX_COPIED_ROWS = 256
_STEP_LIMIT = 16  # the maximum of a row's summed rates x curvature, here an upper bound
_CURVATURE_SAMPLE = (
    1_000,
    16,
)  # the stop and stride of the words that approximate the hidden vectors


class OutputMatrix:
    """W′ followed by each thread's copies, in `rows`. With word order, each block is a row."""

    def __init__(
        self, parameters: NetworkParameters, vocabulary: Vocabulary, config: TrainConfig
    ) -> None:
        outputs, thread_count = parameters.weights["output_vectors"], config.threads
        self._row_count, self._block_count, self._dim = (
            len(outputs),
            config.position_count,
            config.dim,
        )
        self.has_copies = (
            thread_count > 1 and not config.layer_info.has_biases
        )  # biases are not copied
        self._copied_count = min(_MAX_COPIED_ROWS, self._row_count // 8) * self.has_copies
        self._first_copied = (
            self._row_count - self._copied_count if config.layer_info.uses_tree else 0
        )
        output_uses = estimate_row_uses(parameters.tree, vocabulary, config)[1]
        self._expected_uses = output_uses[self._first_copied :][: self._copied_count]
        rows_per_thread = self._copied_count * self._block_count
        values = outputs.reshape(-1, config.dim)
        self.rows = to_rows(values, thread_count * rows_per_thread)
        self._initial_copies = to_rows(values[:0], thread_count * rows_per_thread)

    def get_values(self) -> Floats:
        blocks = self.rows["values"][: self._row_count * self._block_count, : self._dim]
        return blocks.reshape(self._row_count, -1)

    def refresh_copies(self, thread: int, rows: Ids) -> None:
        """Update the copies of `thread`, and redirect the indices in `rows` to them in place."""
        shift = self._row_count + thread * self._copied_count - self._first_copied
        _refresh_copies(
            *self._get_thread_rows(thread),
            rows.ravel(),
            self._first_copied,
            self._copied_count,
            shift,
        )

    def merge_copies(
        self, thread: int, summed_rate: float, inputs: PaddedRows, thread_count: int
    ) -> None:
        limit = min(_STEP_LIMIT, self._dim)  # in few dimensions, the curvature cannot spread out
        _merge_updates(
            *self._get_thread_rows(thread),
            summed_rate / limit * self._expected_uses,
            inputs,
            thread_count,
        )

    def _get_thread_rows(self, thread: int) -> tuple[PaddedRows, PaddedRows, PaddedRows]:
        """Return the shared rows, the copies of `thread`, and those copies' initial values."""
        size, copies = (
            self._copied_count * self._block_count,
            self.rows[self._row_count * self._block_count :],
        )
        local = slice(thread * size, (thread + 1) * size)
        return (
            self.rows[self._first_copied * self._block_count :][:size],
            copies[local],
            self._initial_copies[local],
        )


@compile_kernel
def _refresh_copies(
    shared: PaddedRows,
    local: PaddedRows,
    initial: PaddedRows,
    rows: Ids,
    first: int,
    count: int,
    shift: int,
) -> None:
    for index in range(len(shared)):
        row = load_row(shared, index)
        store_row(local, index, row)
        store_row(initial, index, row)
    for index in range(len(rows)):
        rows[index] += np.int32(shift) * (np.uint32(rows[index] - first) < np.uint32(count))


@compile_kernel
def _merge_updates(
    shared: PaddedRows,
    local: PaddedRows,
    initial: PaddedRows,
    summed_rates: Floats,
    inputs: PaddedRows,
    thread_count: int,
) -> None:
    """Add `local - initial` to `shared`, scaled by a factor from 1 / `thread_count` to 1.

    Each thread trains the root of the tree to convergence, so the root gets the mean of their
    updates. A less frequently used row is far from convergence, and needs their sum.

    A hidden vector's squared norm bounds the curvature, as the sigmoid's slope is at most 1/4.
    """
    words, curvature = range(0, min(_CURVATURE_SAMPLE[0], len(inputs)), _CURVATURE_SAMPLE[1]), 0.0
    for word in words:
        curvature += compute_dot(load_row(inputs, word), load_row(inputs, word)) / 4 / len(words)
    for index in range(len(shared)):
        step_size = summed_rates[index * len(summed_rates) // len(shared)] * curvature
        fraction = np.float32(1 / min(max(thread_count * step_size, 1), thread_count))
        update = load_row(local, index) + np.float32(-1) * load_row(initial, index)
        store_row(shared, index, load_row(shared, index) + fraction * update)
