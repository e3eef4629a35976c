"""A numba piece table for large texts, which creates no Python object for a repeated piece.

A piece is identified by a 64-bit hash. Among three million pieces, the probability of a collision
is about 1 in 4 million, and one piece would then be read as the other.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int32]

_INITIAL_SLOTS = 2**19


class CompiledPieceTable:
    """A hash table of pieces, with the same methods as `encoder.PieceTable`."""

    def __init__(self) -> None:
        self._table = np.zeros((_INITIAL_SLOTS, 2), np.uint64)  # rows are (hash, piece index)
        self._piece_count = 0

    def index_pieces(self, block: bytes) -> tuple[Ints, Ints, list[bytes]]:
        offsets, hashes = _split_and_hash(np.frombuffer(block, np.uint8))
        self._table, piece_indices, first_occurrences = _insert_hashes(
            self._table, self._piece_count, hashes
        )
        self._piece_count += len(first_occurrences)
        spans = zip(
            offsets[first_occurrences].tolist(),
            offsets[first_occurrences + 1].tolist(),
            strict=True,
        )
        return offsets, piece_indices, [block[start:end] for start, end in spans]

    def expand_pieces(
        self, piece_indices: Ints, bounds: Ints, token_ids: Ints
    ) -> tuple[Ints, Ints, Ints, Ints]:
        return _expand_pieces(piece_indices, bounds, token_ids)


@njit(cache=True, nogil=True)
def _split_and_hash(data: Any) -> Any:
    """Return the offsets and hashes of the pieces. Branchless, as word ends are unpredictable."""
    offsets, hashes = (
        np.zeros(len(data) // 2 + 3, np.int32),
        np.empty(len(data) // 2 + 3, np.uint64),
    )
    piece, hash_value, after_space = 0, np.uint64(1), False
    for position in range(len(data)):
        byte = data[position]
        is_space = (byte == 32) | (byte == 10) | (byte == 9)
        is_boundary = after_space & (not is_space)
        offsets[piece + 1] = position
        piece += is_boundary
        hash_value = (np.uint64(1) if is_boundary else hash_value) ^ np.uint64(byte)
        hash_value = (hash_value + np.uint64(0x632BE59BD9B4E019)) * np.uint64(0x9E3779B97F4A7C15)
        hash_value = (hash_value << np.uint64(32)) | (hash_value >> np.uint64(32))
        hashes[piece], after_space = hash_value, is_space
    size = piece + (len(data) > 0)
    offsets[size] = len(data)
    return offsets[: size + 1], hashes[:size]


@njit(cache=True, nogil=True, inline="always")
def _find_slot(table: Any, hash_value: Any) -> Any:
    mask = np.uint64(len(table) - 1)
    slot = hash_value & mask
    while table[slot, 0] != hash_value and table[slot, 0] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, nogil=True)
def _insert_hashes(table: Any, piece_count: int, hashes: Any) -> Any:
    """Return `table` (grown if needed), each piece's index, and each new piece's first position."""
    piece_indices, first_occurrences = (
        np.empty(len(hashes), np.int32),
        np.empty(len(hashes), np.int32),
    )
    new_count = done_count = 0
    while done_count < len(hashes):
        capacity = len(table) // 2 - piece_count - new_count
        if capacity < len(table) // 16:
            old_table, table = table, np.zeros((2 * len(table), 2), np.uint64)
            for row in range(len(old_table)):
                if old_table[row, 0] != 0:
                    slot = _find_slot(table, old_table[row, 0])
                    table[slot, 0], table[slot, 1] = old_table[row, 0], old_table[row, 1]
            continue
        for piece in range(done_count, min(done_count + capacity, len(hashes))):
            hash_value = max(hashes[piece], np.uint64(1))  # 0 is an empty slot
            slot = _find_slot(table, hash_value)
            if table[slot, 0] == 0:
                table[slot, 0], table[slot, 1], first_occurrences[new_count] = (
                    hash_value,
                    piece_count + new_count,
                    piece,
                )
                new_count += 1
            piece_indices[piece] = table[slot, 1]
        done_count += capacity
    return table, piece_indices, first_occurrences[:new_count]


@njit(cache=True, nogil=True)
def _expand_pieces(piece_indices: Any, bounds: Any, token_ids: Any) -> Any:
    size = 0
    for piece_index in piece_indices:
        size += bounds[piece_index + 1] - bounds[piece_index]
    ids, markers = np.empty(size, np.int32), np.empty((3, size), np.int32)
    word_count = marker_count = 0
    for piece, piece_index in enumerate(piece_indices):
        for position in range(bounds[piece_index], bounds[piece_index + 1]):
            if token_ids[position] >= 0:
                ids[word_count] = token_ids[position]
                word_count += 1
            else:
                markers[0, marker_count], markers[1, marker_count], markers[2, marker_count] = (
                    token_ids[position],
                    word_count,
                    piece,
                )
                marker_count += 1
    return (
        ids[:word_count],
        markers[0, :marker_count],
        markers[1, :marker_count],
        markers[2, :marker_count],
    )
