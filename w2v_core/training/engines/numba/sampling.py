"""The inputs of the numba kernels: subsampled windows, and the output targets of each.

These loops avoid branches on random numbers, which a CPU cannot predict: they always write, and
then advance a counter by 0 or 1.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.training.engines.numba.compiling import compile_function, compile_inline
from w2v_core.training.engines.numba.simd import LANES

Ids = NDArray[np.int32]
Signs = NDArray[np.int8]
Floats = NDArray[np.float32]
Positions = NDArray[np.int64]

# A window's negative samples are reused _NOISE_CYCLE windows later, with other context words. Their
# rows are then still in the cache, and fetching rows dominates the time of negative sampling.
_NOISE_CYCLE, _NOISE_REUSE_COUNT = 64, 4


class WindowRanges(NamedTuple):
    """Center i is words[i], and its context is the rest of words[first[i] : last[i]]."""

    words: Ids
    first: Ids
    last: Ids


class KernelTargets(NamedTuple):
    """Center i's output rows are rows[i, : counts[i]]; a sign is +1 (positive) or -1 (negative).

    The signs are read LANES at a time, so they are padded with zeros to a multiple of that.
    """

    rows: Ids
    signs: Signs
    counts: Ids
    offsets: Floats = np.zeros((0, 0), np.float32)  # for NCE: added to each logit
    tape: Ids = np.zeros(0, np.int32)  # for pooling, whose `rows` are indices into these words


@compile_function
def build_windows(
    ids: Ids,
    starts: Positions,
    lengths: Positions,
    keep_probabilities: Floats,
    window: int,
    seed: int,
    min_radius: int = 1,
) -> WindowRanges:
    """Subsample the spans, then draw each remaining word's radius. Dropped words leave no gap."""
    words, first, last, radii = np.empty((4, lengths.sum()), np.int32)
    count = 0
    for span in range(len(starts)):
        begin = count
        for position in range(starts[span], starts[span] + lengths[span]):
            word = ids[position]
            radius, uniform = draw_random(seed, position, window)
            words[count], radii[count] = word, max(1 + radius, min_radius)
            count += uniform < keep_probabilities[word]
        if count == begin + 1:
            count = begin  # a lone word has no context
        for center in range(begin, count):
            first[center] = max(begin, center - radii[center])
            last[center] = min(count, center + radii[center] + 1)
    return WindowRanges(words[:count], first[:count], last[:count])


@compile_function
def sample_negative_targets(
    targets: Ids, keep_probability: Floats, alias: Ids, negatives: int, seed: int
) -> tuple[Ids, Signs, Ids]:
    """Return each target followed by its negative samples, omitting any that equal the target."""
    rows, counts = np.empty((len(targets), 1 + negatives), np.int32), np.empty_like(targets)
    signs = np.zeros((len(targets), (negatives // LANES + 1) * LANES), np.int8)
    noise = np.empty((_NOISE_CYCLE, negatives), np.int32)
    for center, target in enumerate(targets):
        if center % (_NOISE_CYCLE * _NOISE_REUSE_COUNT) == 0:
            sample_noise(
                noise.ravel(),
                keep_probability,
                alias,
                seed,
                center // _NOISE_REUSE_COUNT * negatives,
            )
        rows[center, 0], signs[center, 0], count = target, 1, 1
        for word in noise[center % _NOISE_CYCLE]:
            rows[center, count], signs[center, count] = word, -(word != target)
            count += word != target
        counts[center] = count
    return rows, signs, counts


@compile_function
def sample_nce_targets(
    targets: Ids, probabilities: Floats, negatives: int, seed: int
) -> tuple[Ids, Floats]:
    """Return each target followed by distinct log-uniform samples, and -ln Q for each."""
    rows = np.empty((len(targets), 1 + negatives), np.int32)
    offsets, draws = np.empty(rows.shape, np.float32), np.empty(len(targets), np.int64)
    last_center, draw_index, log_range = (
        np.full(len(probabilities), -1),
        0,
        np.log(len(probabilities) + 1),
    )
    for center, target in enumerate(targets):
        if center % (_NOISE_CYCLE * _NOISE_REUSE_COUNT) >= _NOISE_CYCLE:
            source = center - _NOISE_CYCLE
            draws[center] = draws[source]
            for slot in range(1, 1 + negatives):
                rows[center, slot], offsets[center, slot] = (
                    rows[source, slot],
                    offsets[source, slot],
                )
        else:
            first, slot = draw_index, 1
            while slot <= negatives:
                word = (
                    min(
                        int(np.exp(draw_random(seed, draw_index, 1)[1] * log_range)),
                        len(probabilities),
                    )
                    - 1
                )
                rows[center, slot], draw_index = word, draw_index + 1
                slot += last_center[word] != center
                last_center[word] = center
            draws[center] = draw_index - first
            for slot in range(1, 1 + negatives):
                offsets[center, slot] = _compute_nce_offset(
                    probabilities[rows[center, slot]], draw_index - first, negatives
                )
        rows[center, 0], offsets[center, 0] = (
            target,
            _compute_nce_offset(probabilities[target], draws[center], negatives),
        )
    return rows, offsets


@compile_inline
def _compute_nce_offset(probability: float, draws: int, negatives: int) -> float:
    return -np.log(
        draws * probability if draws == negatives else -np.expm1(draws * np.log1p(-probability))
    )


@compile_function
def sample_pooled_targets(
    words: Ids, keep_probability: Floats, alias: Ids, negatives: int, window: int, seed: int
) -> tuple[Ids, Ids]:
    """Return each center's true and noise windows as indices into a tape, and that tape.

    The tape is `words` followed by negative samples. A noise window is any slice of the latter.
    """
    tape = np.empty(3 * len(words) + 2 * window, np.int32)
    tape[: len(words)] = words
    sample_noise(tape[len(words) :], keep_probability, alias, seed, 0)
    tape_indices = np.empty((len(words), 1 + negatives), np.int32)
    for center in range(len(words)):
        noise_index = (
            center // (_NOISE_CYCLE * _NOISE_REUSE_COUNT) * _NOISE_CYCLE + center % _NOISE_CYCLE
        )
        tape_indices[center, 0] = center
        for slot in range(1, 1 + negatives):
            start = draw_random(seed, len(tape) + noise_index * negatives + slot, 2 * len(words))[0]
            tape_indices[center, slot] = len(words) + window + start
    return tape_indices, tape


def build_binary_targets(rows: Ids, **extra_fields: Any) -> KernelTargets:
    """Return targets in which the first column of `rows` is positive and the rest are negative."""
    signs = np.zeros((len(rows), -(-rows.shape[1] // LANES) * LANES), np.int8)
    signs[:, : rows.shape[1]], signs[:, 0] = -1, 1
    return KernelTargets(rows, signs, np.full(len(rows), rows.shape[1], np.int32), **extra_fields)


@compile_inline
def sample_noise(
    buffer: Ids, keep_probability: Floats, alias: Ids, seed: int, first_draw_index: int
) -> None:
    """Fill `buffer` with words sampled from an alias table."""
    for index in range(len(buffer)):
        slot, uniform = draw_random(seed, first_draw_index + index, len(keep_probability))
        buffer[index] = alias[slot] ^ (
            (alias[slot] ^ slot) & -np.int64(uniform < keep_probability[slot])
        )


def get_path_targets(targets: Ids, paths: KernelTargets) -> KernelTargets:
    """Return the inner nodes on each target's path, for hierarchical softmax."""
    rows, signs = paths.rows.take(targets, 0), paths.signs.take(targets, 0)
    return KernelTargets(rows, signs, paths.counts.take(targets))


def pad_targets(rows: Ids, signs: Signs, counts: Ids) -> KernelTargets:
    """Return targets whose `signs` are padded with zeros to a multiple of LANES."""
    return KernelTargets(rows, np.pad(signs, ((0, 0), (0, -signs.shape[1] % LANES))), counts)


@compile_inline
def draw_random(seed: int, index: int, limit: int) -> tuple[np.int64, np.float32]:
    """Return an integer below `limit` and a float in [0, 1), from output `index` of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high, low = np.int64(bits >> np.uint64(32)), np.int32(bits & np.uint64(0xFFFFFF))
    return (high * limit) >> 32, np.float32(low) * np.float32(2.0**-24)
