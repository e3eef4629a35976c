"""The four classic models as GPU kernels: the steps of numba's `train_windows`, on tiles of rows.

Each program processes its own range of the windows. Thousands run concurrently, so they add their
updates atomically, and a row's learning rate is capped by `limits` (see `damping`).

A window is processed TILE context words and TILE targets at a time, so any size fits. The tiles of
a larger window are trained sequentially.
"""

from typing import NamedTuple, TypeAlias

import triton
import triton.language as tl

Tile: TypeAlias = tl.tensor  # noqa: UP040 (Triton cannot resolve the `type` statement)
TILE = tl.constexpr(16)  # the minimum size for tl.dot


class WindowContext(NamedTuple):
    """One window's context words: the `size` words from `begin` on, excluding the center."""

    words: Tile
    begin: Tile
    center: Tile
    size: Tile
    limits: Tile


class WindowTargets(NamedTuple):
    """One window's output rows and their labels: `depth` slots of each."""

    rows: Tile
    signs: Tile
    depth: Tile
    limits: Tile


@triton.jit(do_not_specialize=["centers", "depth"])
def train_windows(
    inputs: Tile,  # [V, WIDTH], padded with zeros
    outputs: Tile,  # [rows, WIDTH]
    input_limits: Tile,  # [V] the maximum learning rate of each row, if only one program ran
    output_limits: Tile,
    words: Tile,  # center i is words[i], and its context is the rest of words[first[i] : last[i]]
    first: Tile,
    last: Tile,
    rows: Tile,  # [centers, depth] output rows, or with BY_WORD, [V, depth]
    signs: Tile,
    loss_sums: Tile,  # [programs, 2] the loss and the prediction count of each program
    centers: Tile,
    depth: Tile,
    first_rate: Tile,
    last_rate: Tile,
    CBOW: tl.constexpr,
    BY_WORD: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    program, program_count = tl.program_id(0), tl.num_programs(0)
    span = tl.cdiv(centers, program_count)
    limit_fraction = 1.0 / program_count
    loss, prediction_count = 0.0, 0
    for center in range(program * span, tl.minimum((program + 1) * span, centers)):
        learning_rate = first_rate + (last_rate - first_rate) * (center - program * span) / span
        begin = tl.load(first + center)
        size = tl.load(last + center) - begin - 1
        table_row = (tl.load(words + center) if BY_WORD else center) + tl.zeros((), tl.int64)
        context = WindowContext(words, begin, center, size, input_limits)
        offset = table_row * depth
        targets = WindowTargets(rows + offset, signs + offset, depth, output_limits)
        if size > 0:
            if CBOW:
                loss += train_cbow_window(
                    inputs, outputs, context, targets, learning_rate, limit_fraction, WIDTH
                )
                prediction_count += 1
            else:
                loss += train_skipgram_window(
                    inputs, outputs, context, targets, learning_rate, limit_fraction, WIDTH
                )
                prediction_count += size
    tl.store(loss_sums + 2 * program, loss)
    tl.store(loss_sums + 2 * program + 1, prediction_count)


@triton.jit
def train_cbow_window(
    inputs: Tile,
    outputs: Tile,
    context: WindowContext,
    targets: WindowTargets,
    learning_rate: Tile,
    limit_fraction: Tile,
    WIDTH: tl.constexpr,
) -> Tile:
    """Train on one prediction, from the context's mean. Every context word gets the whole error."""
    size, depth, columns = context.size, targets.depth, tl.arange(0, WIDTH)
    hidden = tl.zeros((WIDTH,), tl.float32)
    for start in range(0, size, TILE):
        word, mask, _ = load_context_tile(context, start, learning_rate, limit_fraction)
        hidden += tl.sum(load_rows(inputs, word, mask, columns, WIDTH), 0) / size

    error, loss = tl.zeros((WIDTH,), tl.float32), 0.0
    for start in range(0, depth, TILE):
        row, sign, row_rates = load_target_tile(targets, start, learning_rate, limit_fraction)
        u = load_rows(outputs, row, sign != 0, columns, WIDTH)
        step, losses = compute_logistic_steps(tl.sum(u * hidden[None, :], 1), sign)
        error += tl.sum(step[:, None] * u, 0)
        add_to_rows(
            outputs, row, sign != 0, columns, (row_rates * step)[:, None] * hidden[None, :], WIDTH
        )
        loss += tl.sum(losses)

    for start in range(0, size, TILE):
        word, mask, word_rates = load_context_tile(context, start, learning_rate, limit_fraction)
        add_to_rows(inputs, word, mask, columns, word_rates[:, None] * error[None, :], WIDTH)
    return loss


@triton.jit
def train_skipgram_window(
    inputs: Tile,
    outputs: Tile,
    context: WindowContext,
    targets: WindowTargets,
    learning_rate: Tile,
    limit_fraction: Tile,
    WIDTH: tl.constexpr,
) -> Tile:
    """Train on a prediction per context word: three matrix products, 128 columns at a time."""
    COLUMNS: tl.constexpr = WIDTH if WIDTH < 128 else 128  # Triton 3.5 has no constant min
    loss = 0.0
    for word_start in range(0, context.size, TILE):
        word, mask, word_rates = load_context_tile(
            context, word_start, learning_rate, limit_fraction
        )
        for row_start in range(0, targets.depth, TILE):
            row, sign, row_rates = load_target_tile(
                targets, row_start, learning_rate, limit_fraction
            )
            if tl.max(tl.abs(sign)) > 0:  # most paths end within the first tile
                logits = tl.zeros((TILE, TILE), tl.float32)
                for column in range(0, WIDTH, COLUMNS):
                    columns = column + tl.arange(0, COLUMNS)
                    h = load_rows(inputs, word, mask, columns, WIDTH)
                    logits += tl.dot(
                        h, tl.trans(load_rows(outputs, row, sign != 0, columns, WIDTH))
                    )
                steps, losses = compute_logistic_steps(
                    logits, tl.where(mask[:, None], sign[None, :], 0.0)
                )
                loss += tl.sum(losses)
                for column in range(0, WIDTH, COLUMNS):
                    columns = column + tl.arange(0, COLUMNS)
                    h = load_rows(inputs, word, mask, columns, WIDTH)
                    u = load_rows(outputs, row, sign != 0, columns, WIDTH)
                    error, output_update = tl.dot(steps, u), tl.dot(tl.trans(steps), h)
                    add_to_rows(inputs, word, mask, columns, word_rates[:, None] * error, WIDTH)
                    add_to_rows(
                        outputs, row, sign != 0, columns, row_rates[:, None] * output_update, WIDTH
                    )
    return loss


@triton.jit
def load_context_tile(
    context: WindowContext, start: Tile, learning_rate: Tile, limit_fraction: Tile
) -> tuple[Tile, Tile, Tile]:
    """Return TILE context words from `start`, their mask, and their learning rates."""
    slot = start + tl.arange(0, TILE)
    position, mask = context.begin + slot, slot < context.size
    position += (position >= context.center).to(tl.int32)
    word = tl.load(context.words + position, mask=mask, other=0)
    return word, mask, tl.minimum(learning_rate, limit_fraction * tl.load(context.limits + word))


@triton.jit
def load_target_tile(
    targets: WindowTargets, start: Tile, learning_rate: Tile, limit_fraction: Tile
) -> tuple[Tile, Tile, Tile]:
    """Return TILE output rows from `start`, their signs (0 for padding) and learning rates."""
    slot = start + tl.arange(0, TILE)
    row = tl.load(targets.rows + slot, mask=slot < targets.depth, other=0)
    sign = tl.load(targets.signs + slot, mask=slot < targets.depth, other=0).to(tl.float32)
    return row, sign, tl.minimum(learning_rate, limit_fraction * tl.load(targets.limits + row))


@triton.jit
def compute_logistic_steps(logits: Tile, signs: Tile) -> tuple[Tile, Tile]:
    """Return label - sigmoid(logit), and the loss. Both are 0 where the sign is 0."""
    margins = signs * logits
    losses = tl.log(1 + tl.exp(-tl.abs(margins))) - tl.minimum(margins, 0.0)
    return signs * tl.sigmoid(-margins), tl.abs(signs) * losses


@triton.jit
def load_rows(matrix: Tile, row: Tile, mask: Tile, columns: Tile, WIDTH: tl.constexpr) -> Tile:
    """Load rows bypassing the L1 cache, which would hide the other programs' updates."""
    pointers = matrix + row.to(tl.int64)[:, None] * WIDTH + columns[None, :]
    return tl.load(pointers, mask=mask[:, None], other=0.0, cache_modifier=".cg")


@triton.jit
def add_to_rows(
    matrix: Tile, row: Tile, mask: Tile, columns: Tile, update: Tile, WIDTH: tl.constexpr
) -> None:
    pointers = matrix + row.to(tl.int64)[:, None] * WIDTH + columns[None, :]
    tl.atomic_add(pointers, update, mask=mask[:, None], sem="relaxed")
