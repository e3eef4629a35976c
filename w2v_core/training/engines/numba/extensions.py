"""The kernels for word order, for pooling and for subwords. Read `kernels` first."""

from typing import Any, NamedTuple

import numpy as np

from w2v_core.training.engines.numba.compiling import compile_inline, compile_kernel
from w2v_core.training.engines.numba.kernels import (
    ScratchBuffers,
    convert_logits_to_steps,
    gather_context,
    train_windows,
)
from w2v_core.training.engines.numba.sampling import Ids, KernelTargets, WindowRanges
from w2v_core.training.engines.numba.simd import (
    PaddedRows,
    compute_dot,
    create_zero_row,
    load_row,
    prefetch_row,
    store_row,
)

SUBWORD_CHUNK_SIZE = 32  # centers whose word vectors are composed from subwords together


class SubwordBuffers(NamedTuple):
    """Each word's subword rows, parts[w, : sizes[w]], and one thread's buffers for their means."""

    parts: Ids
    sizes: Ids
    vectors: PaddedRows  # the vectors of a chunk's words, updated by training
    initial_vectors: PaddedRows


@compile_kernel
def train_position_aware(
    inputs: PaddedRows,
    outputs: PaddedRows,
    windows: WindowRanges,
    centers: tuple[int, int],
    targets: KernelTargets,
    is_cbow: bool,
    learning_rate: float,
    scratch: ScratchBuffers,
) -> tuple[float, int]:
    """Do `train_windows` with word order: slot s uses row r x slots + s for the output row r."""
    context, hidden, steps, biases = scratch
    slots = len(hidden)
    loss, total_predictions = 0.0, 0
    for center in range(centers[0], centers[1]):
        rows = targets.rows[center, : targets.counts[center]]
        ahead = min(center + 1, len(windows.first) - 1)
        words, left_count = gather_context(windows, center, context), center - windows.first[center]
        weight = np.float32(1 / len(words) if is_cbow else 1)
        for index in range(len(words)):
            h, slot = weight * load_row(inputs, words[index]), get_slot(index, left_count)
            store_row(hidden, index, h)
            for target in range(len(rows)):
                steps[index, target] = compute_dot(
                    h, load_row(outputs, rows[target] * slots + slot)
                )

        prediction_count = 1 if is_cbow else len(words)
        for index in range(prediction_count, len(words)):  # CBOW's logit is the sum over the slots
            for target in range(len(rows)):
                steps[0, target] += steps[index, target]
        loss += convert_logits_to_steps(
            steps, prediction_count, targets, center, biases, learning_rate
        )
        total_predictions += prediction_count
        if learning_rate == 0:  # compute the loss only
            continue

        for index in range(len(words)):
            error, slot, g = (
                create_zero_row(inputs),
                get_slot(index, left_count),
                steps[0 if is_cbow else index],
            )
            for target in range(len(rows)):
                error += g[target] * load_row(outputs, rows[target] * slots + slot)
            store_row(inputs, words[index], load_row(inputs, words[index]) + error)
            h = load_row(hidden, index)
            for target in range(len(rows)):
                next_row = targets.rows[ahead, min(target, targets.counts[ahead] - 1)]
                prefetch_row(outputs, next_row * slots + slot)
                row = rows[target] * slots + slot
                store_row(outputs, row, load_row(outputs, row) + g[target] * h)
    return loss, total_predictions


@compile_inline
def get_slot(index: int, left_count: int) -> int:
    """Return the slot of context word `index`, of which `left_count` precede the center.

    `index` is in text order, and the slots are at the offsets -1, +1, -2, +2 and so on.
    """
    return 2 * (left_count - index - 1) if index < left_count else 2 * (index - left_count) + 1


@compile_kernel
def train_pooled(
    inputs: PaddedRows,
    outputs: PaddedRows,
    windows: WindowRanges,
    centers: tuple[int, int],
    targets: KernelTargets,
    is_cbow: bool,
    learning_rate: float,
    scratch: ScratchBuffers,
) -> tuple[float, int]:
    """Train each center against weighted means of the output rows in windows of the tape."""
    steps, tape, window, loss = scratch.steps, targets.tape, len(scratch.hidden) // 2, 0.0
    for center in range(centers[0], centers[1]):
        tape_indices, h = targets.rows[center], load_row(inputs, windows.words[center])
        left_count, right_count = center - windows.first[center], windows.last[center] - center - 1
        offsets, size, total = scratch.context, left_count + right_count, 0
        for slot in range(size):
            offsets[slot] = slot - left_count + (slot >= left_count)
            total += window + 1 - abs(offsets[slot])
        weight = np.float32(1 / total)
        for target in range(len(tape_indices)):
            steps[0, target] = weight * compute_dot(
                h, _pool_rows(outputs, tape, tape_indices[target], offsets[:size], window)
            )
        loss += convert_logits_to_steps(steps, 1, targets, center, scratch.biases, learning_rate)
        if learning_rate == 0:  # compute the loss only
            continue

        error = create_zero_row(inputs)
        for target in range(len(tape_indices)):
            error += (
                weight
                * steps[0, target]
                * _pool_rows(outputs, tape, tape_indices[target], offsets[:size], window)
            )
        store_row(inputs, windows.words[center], h + error)
        for target in range(len(tape_indices)):  # undivided, as CBOW's context is
            for offset in offsets[:size]:
                g = steps[0, target] * weight * np.float32(size * (window + 1 - abs(offset)))
                row = tape[tape_indices[target] + offset]
                store_row(outputs, row, load_row(outputs, row) + g * h)
    return loss, centers[1] - centers[0]


@compile_inline
def _pool_rows(outputs: PaddedRows, tape: Ids, index: int, offsets: Ids, window: int) -> Any:
    total = create_zero_row(outputs)
    for offset in offsets:
        total += np.float32(window + 1 - abs(offset)) * load_row(outputs, tape[index + offset])
    return total


@compile_kernel
def train_with_subwords(
    inputs: PaddedRows,
    outputs: PaddedRows,
    windows: WindowRanges,
    centers: tuple[int, int],
    targets: KernelTargets,
    is_cbow: bool,
    learning_rate: float,
    scratch: ScratchBuffers,
    has_word_order: bool,
    buffers: SubwordBuffers,
    buffer_rows: Ids,
) -> tuple[float, int]:
    """Train on words that are the means of their subword rows, one chunk of text at a time.

    A word is in many windows and has a dozen rows. So the rows are averaged once per chunk, the
    means are trained as whole words would be, and each row then gets the update of its mean.

    The word at a text position is stored in row buffer_rows[position] of `buffers.vectors`.
    """
    parts, sizes, vectors, initial_vectors = buffers
    buffer_windows, max_radius = (
        WindowRanges(buffer_rows, windows.first, windows.last),
        len(scratch.hidden) // 2,
    )
    loss, prediction_count = 0.0, 0
    for begin in range(centers[0], centers[1], SUBWORD_CHUNK_SIZE):
        chunk = begin, min(begin + SUBWORD_CHUNK_SIZE, centers[1])
        positions = range(max(begin - max_radius, 0), min(chunk[1] + max_radius, len(buffer_rows)))
        for position in positions:
            word, total = windows.words[position], create_zero_row(inputs)
            for part in range(sizes[word]):
                total += load_row(inputs, parts[word, part])
            mean = np.float32(1 / sizes[word]) * total
            store_row(vectors, buffer_rows[position], mean)
            store_row(initial_vectors, buffer_rows[position], mean)

        if len(targets.tape):
            sums = train_pooled(
                vectors, outputs, buffer_windows, chunk, targets, is_cbow, learning_rate, scratch
            )
        elif has_word_order:
            sums = train_position_aware(
                vectors, outputs, buffer_windows, chunk, targets, is_cbow, learning_rate, scratch
            )
        else:
            sums = train_windows(
                vectors, outputs, buffer_windows, chunk, targets, is_cbow, learning_rate, scratch
            )
        loss, prediction_count = loss + sums[0], prediction_count + sums[1]

        for position in positions:
            word, index = windows.words[position], buffer_rows[position]
            update = load_row(vectors, index) + np.float32(-1) * load_row(initial_vectors, index)
            for part in range(sizes[word]):
                store_row(inputs, parts[word, part], load_row(inputs, parts[word, part]) + update)
    return loss, prediction_count
