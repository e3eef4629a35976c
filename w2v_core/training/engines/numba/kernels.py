"""word2vec's inner loops, compiled by numba, with closed-form gradients.

They train on one window at a time (Ji et al., arXiv 1604.04661): all the context words of a center
share its output rows, so a dozen rows are fetched once and used many times. Threads run these loops
on the same weights without locks; a rare lost update does no harm (Hogwild, arXiv 1106.5730).

Start at `train_windows`. `sampling` produces its inputs, and `extensions` builds on it.
"""

from typing import NamedTuple

import numpy as np

from w2v_core.training.engines.numba.compiling import compile_inline, compile_kernel
from w2v_core.training.engines.numba.sampling import Floats, Ids, KernelTargets, WindowRanges
from w2v_core.training.engines.numba.simd import (
    LANES,
    PaddedRows,
    compute_dot,
    compute_logistic_steps,
    create_zero_row,
    load_row,
    prefetch_row,
    store_row,
)

_OUTPUT_PREFETCH_DISTANCE = 2  # in windows
_INPUT_PREFETCH_DISTANCE = 6


class ScratchBuffers(NamedTuple):
    """One thread's working memory for one window."""

    context: Ids  # [C] the context words
    hidden: PaddedRows  # [C] a hidden vector for each prediction
    steps: Floats  # [C, O] each target's logit, and then its step
    biases: Floats  # NCE's, which all the threads share; else empty


@compile_kernel
def train_windows(
    inputs: PaddedRows,
    outputs: PaddedRows,
    windows: WindowRanges,
    centers: tuple[int, int],
    targets: KernelTargets,
    is_cbow: bool,
    learning_rate: float,
    scratch: ScratchBuffers,
) -> tuple[float, int]:
    """Take a gradient descent step for each of `centers`. Return the loss and prediction count."""
    context, hidden, steps, biases = scratch
    end = len(windows.first) - 1
    loss, total_predictions = 0.0, 0
    for center in range(centers[0], centers[1]):
        prefetch_row(inputs, windows.words[min(center + _INPUT_PREFETCH_DISTANCE, end)])
        ahead = min(center + _OUTPUT_PREFETCH_DISTANCE, end)
        rows = targets.rows[center, : targets.counts[center]]
        next_rows = targets.rows[ahead, : targets.counts[ahead]]

        words = gather_context(windows, center, context)
        prediction_count = fill_hidden(hidden, inputs, words, is_cbow)
        compute_logits(steps, hidden, prediction_count, outputs, rows)
        loss += convert_logits_to_steps(
            steps, prediction_count, targets, center, biases, learning_rate
        )
        if learning_rate > 0:  # the validation loss is computed with a rate of 0
            update_inputs(inputs, words, is_cbow, steps, prediction_count, outputs, rows)
            update_outputs(outputs, rows, steps, hidden, prediction_count, next_rows)
        total_predictions += prediction_count
    return loss, total_predictions


@compile_inline
def gather_context(windows: WindowRanges, center: int, buffer: Ids) -> Ids:
    """Copy the context words of `center` into `buffer`, and return the filled part."""
    first = windows.first[center]
    size = windows.last[center] - first - 1
    for slot in range(size):
        buffer[slot] = windows.words[first + slot + (first + slot >= center)]
    return buffer[:size]


@compile_inline
def fill_hidden(hidden: PaddedRows, inputs: PaddedRows, words: Ids, is_cbow: bool) -> int:
    """Fill `hidden` and return its count: the mean of `words` for CBOW, else each word's row."""
    if is_cbow:
        total = create_zero_row(inputs)
        for slot in range(len(words)):
            total += load_row(inputs, words[slot])
        store_row(hidden, 0, np.float32(1 / len(words)) * total)
    else:
        for slot in range(len(words)):
            store_row(hidden, slot, load_row(inputs, words[slot]))
    return 1 if is_cbow else len(words)


@compile_inline
def compute_logits(
    logits: Floats, hidden: PaddedRows, prediction_count: int, outputs: PaddedRows, rows: Ids
) -> None:
    """Fill `logits` with h . u, for each hidden vector h and output row u."""
    for prediction in range(prediction_count):
        h = load_row(hidden, prediction)
        for target in range(len(rows)):
            logits[prediction, target] = compute_dot(h, load_row(outputs, rows[target]))


@compile_inline
def convert_logits_to_steps(
    steps: Floats,
    prediction_count: int,
    targets: KernelTargets,
    center: int,
    biases: Floats,
    learning_rate: float,
) -> np.float32:
    """Replace each logit by g = learning_rate x (label - sigmoid(logit)), and return the loss."""
    loss, rows, count = np.float32(0), targets.rows[center], targets.counts[center]
    for target in range(count if len(biases) else 0):
        for prediction in range(prediction_count):
            steps[prediction, target] += biases[rows[target]] + targets.offsets[center, target]
    for prediction in range(prediction_count):
        for first in range(0, count, LANES):  # LANES targets at once
            loss += compute_logistic_steps(
                steps[prediction], targets.signs[center], first, learning_rate
            )
    for target in range(count if len(biases) else 0):
        for prediction in range(prediction_count):
            biases[rows[target]] += steps[prediction, target]
    return loss


@compile_inline
def update_inputs(
    inputs: PaddedRows,
    words: Ids,
    is_cbow: bool,
    steps: Floats,
    prediction_count: int,
    outputs: PaddedRows,
    rows: Ids,
) -> None:
    """Add each prediction's error, the sum of g x u, to the rows of its input words.

    In CBOW every context word gets the whole error, undivided, as in the C tool.
    """
    for prediction in range(prediction_count):
        error = create_zero_row(inputs)
        for target in range(len(rows)):
            error += steps[prediction, target] * load_row(outputs, rows[target])
        for slot in range(prediction, len(words) if is_cbow else prediction + 1):
            store_row(inputs, words[slot], load_row(inputs, words[slot]) + error)


@compile_inline
def update_outputs(
    outputs: PaddedRows,
    rows: Ids,
    steps: Floats,
    hidden: PaddedRows,
    prediction_count: int,
    next_rows: Ids,
) -> None:
    """Add g x h to each output row, for each prediction."""
    h = load_row(hidden, 0)  # CBOW has no other, so it stays in the registers
    for target in range(len(rows)):
        # One prefetch per iteration overlaps with the arithmetic, where a burst would stall it. The
        # last rows are the least frequent, so they are prefetched first.
        prefetch_row(outputs, next_rows[max(len(next_rows) - 1 - target, 0)])
        u = load_row(outputs, rows[target]) + steps[0, target] * h
        for prediction in range(1, prediction_count):
            u += steps[prediction, target] * load_row(hidden, prediction)
        store_row(outputs, rows[target], u)
