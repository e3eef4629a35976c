"""Encoding of text blocks as word ids, which tokenizes each distinct piece of text only once.

Running a regular expression over every word of a large text is slow. But text is repetitive, so it
is split after whitespace into pieces ("Bennet, ", "well-known ", a line of Chinese). Only new
pieces are tokenized, and the ids of the others are copied from a cache.
"""

from array import array
from collections import defaultdict
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.tokenization.languages import mask_abbreviation_spaces
from w2v_core.corpus.tokenization.segmentation import create_segmenter
from w2v_core.corpus.tokenization.tokens import (
    BREAK,
    LINK,
    PIECE_END,
    insert_sentence_breaks,
    is_unspaced,
    replace_links,
    tokenize_text,
)
from w2v_core.corpus.tokenization.word_list import parse_word_list

BREAK_ID = -1  # in a piece, a break after n of its bytes is BREAK_ID - n
_LINK_ID, _PIECE_END_ID = -(2**31), 1 - 2**31
_MAX_CACHE_BYTES = 100_000_000  # the piece cache is reset above this size
_PIECE_OVERHEAD_BYTES = 40  # for a piece's index and ids, in addition to its text
_BATCH_SIZE = 50  # pieces; small enough that most English batches take the fast ASCII path
_MIN_BYTES_TO_COMPILE = 20_000_000  # a smaller text takes less time than importing numba
_MARKERS_TO_SPACES = bytes.maketrans((BREAK + LINK + PIECE_END).encode(), b"   ")
Ints = NDArray[np.int32]

_SEPARATOR_BYTE = b"\xff"  # never occurs in UTF-8


class EncodedBlock(NamedTuple):
    ids: NDArray[np.int32]
    ends: NDArray[np.int64]  # sentence ends, as token offsets
    byte_ends: NDArray[np.int64]  # the same ends, as byte offsets in the block
    link_count: int  # links removed


class TokenEncoder:
    """An encoder that assigns word ids in order of first occurrence."""

    def __init__(self, config: TextConfig) -> None:
        self._config, self._protected_words = config, parse_word_list(config).protected_words
        markers = {BREAK: BREAK_ID, LINK: _LINK_ID, PIECE_END: _PIECE_END_ID}
        self._word_ids: dict[str, int] = defaultdict(count().__next__, markers)
        self._segmentation, self._is_compiled = "", False
        self._reset_cache()

    @property
    def words(self) -> list[str]:
        """All the words encoded so far, indexed by id."""
        return list(self._word_ids)[3:]

    def encode_block(
        self, block: bytes, segmentation: str, expected_bytes: float = 0
    ) -> EncodedBlock:
        """Encode `block`. `expected_bytes` is the estimated size of the whole text."""
        is_compiled = self._is_compiled or expected_bytes > _MIN_BYTES_TO_COMPILE
        if (segmentation, is_compiled) != (
            self._segmentation,
            self._is_compiled,
        ) or self._cache_bytes > _MAX_CACHE_BYTES:
            self._segmentation, self._is_compiled = segmentation, is_compiled
            self._reset_cache()
        block = mask_abbreviation_spaces(block, segmentation)
        offsets, piece_indices, new_pieces = self._pieces.index_pieces(
            block.translate(_MARKERS_TO_SPACES)
        )
        if new_pieces:
            self._cache_pieces(new_pieces)
        bounds, token_ids = (
            np.frombuffer(a, np.int32) for a in (self._piece_bounds, self._piece_ids)
        )
        ids, markers, ends, marker_pieces = self._pieces.expand_pieces(
            piece_indices, bounds, token_ids
        )
        is_break = markers != _LINK_ID
        byte_ends = offsets[marker_pieces[is_break]].astype(np.int64) + (
            BREAK_ID - markers[is_break]
        )
        return EncodedBlock(ids, ends[is_break].astype(np.int64), byte_ends, int((~is_break).sum()))

    def _cache_pieces(self, pieces: list[bytes]) -> None:
        self._cache_bytes += sum(map(len, pieces)) + _PIECE_OVERHEAD_BYTES * len(pieces)
        batches = (
            pieces[first : first + _BATCH_SIZE] for first in range(0, len(pieces), _BATCH_SIZE)
        )
        texts = (PIECE_END.encode().join([*batch, b""]).decode() for batch in batches)
        marked = [insert_sentence_breaks(text, self._segmentation) for text in texts]
        words = chain.from_iterable(map(self._split_words, marked))
        ids = np.fromiter(map(self._word_ids.__getitem__, words), np.int32)
        ids[ids == BREAK_ID] -= _compute_break_offsets("".join(marked))
        ends = np.flatnonzero(ids == _PIECE_END_ID) - np.arange(len(pieces))
        self._piece_bounds.frombytes((ends + len(self._piece_ids)).astype(np.int32).tobytes())
        self._piece_ids.frombytes(ids[ids != _PIECE_END_ID].tobytes())

    def _split_words(self, text: str) -> list[str]:
        config, segmentation = self._config, self._segmentation
        should_remove_links = not config.as_is and segmentation != "ids"
        tokens = tokenize_text(
            replace_links(text) if should_remove_links else text, config, segmentation
        )
        if text.isascii() or segmentation == "ids":
            return tokens
        segment = create_segmenter(segmentation, self._protected_words)
        return [
            word
            for token in tokens
            for word in ((token,) if token.isascii() or not is_unspaced(token) else segment(token))
        ]

    def _reset_cache(self) -> None:
        if self._is_compiled:
            from w2v_core.corpus.tokenization.compiled_pieces import CompiledPieceTable

            self._pieces: PieceTable | CompiledPieceTable = CompiledPieceTable()
        else:
            self._pieces = PieceTable()
        self._piece_ids = array("i")  # piece p is _piece_ids[bounds[p] : bounds[p + 1]]
        self._piece_bounds = array("i", [0])
        self._cache_bytes = 0


def _compute_break_offsets(marked: str) -> NDArray[np.int32]:
    """Return the byte offset of each BREAK within its piece, not counting other BREAKs."""
    data = np.frombuffer(marked.encode(), np.uint8)
    is_break = data == ord(BREAK)
    breaks = np.flatnonzero(is_break)
    breaks -= np.arange(len(breaks))
    starts = np.r_[0, np.flatnonzero(data[~is_break] == ord(PIECE_END)) + 1]
    return (breaks - starts[np.searchsorted(starts, breaks, side="right") - 1]).astype(np.int32)


class PieceTable:
    """A table that assigns an index to each distinct piece."""

    def __init__(self) -> None:
        self._indices: dict[bytes, int] = defaultdict(count().__next__)

    def index_pieces(self, block: bytes) -> tuple[Ints, Ints, list[bytes]]:
        """Split `block`, and return the pieces' offsets, their indices, and the new pieces."""
        data, piece_count = np.frombuffer(block, np.uint8), len(self._indices)
        is_space = (data == ord(" ")) | (data == ord("\n")) | (data == ord("\t"))
        offsets = 1 + np.flatnonzero(is_space[:-1] & ~is_space[1:])
        pieces = (
            np.insert(data, offsets, ord(_SEPARATOR_BYTE)).tobytes().split(_SEPARATOR_BYTE)
            if block
            else []
        )
        piece_indices = np.fromiter(map(self._indices.__getitem__, pieces), np.int32, len(pieces))
        new_pieces = list(islice(reversed(self._indices), len(self._indices) - piece_count))[::-1]
        return np.r_[0, offsets].astype(np.int32), piece_indices, new_pieces

    def expand_pieces(
        self, piece_indices: Ints, bounds: Ints, token_ids: Ints
    ) -> tuple[Ints, Ints, Ints, Ints]:
        """Return the word ids of `piece_indices`; piece p is token_ids[bounds[p] : bounds[p + 1]].

        Negative ids are markers. Three more arrays give each marker's id, the number of words
        before it, and the position of its piece in `piece_indices`.
        """
        starts, lengths = bounds[piece_indices], bounds[piece_indices + 1] - bounds[piece_indices]
        ids = token_ids[concatenate_ranges(starts, lengths)]
        marker_positions = np.flatnonzero(ids < 0)
        marker_pieces = np.searchsorted(np.cumsum(lengths), marker_positions, side="right").astype(
            np.int32
        )
        words_before = (marker_positions - np.arange(len(marker_positions))).astype(np.int32)
        return ids[ids >= 0], ids[marker_positions], words_before, marker_pieces


def concatenate_ranges(
    starts: NDArray[np.integer], lengths: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Return the concatenation of the ranges [start, start + length)."""
    offsets = np.cumsum(lengths) - lengths
    return np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
