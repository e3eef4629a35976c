"""Row parsers for vector files: word2vec's text and binary formats, GloVe and fastText's .vec.

Files are read in blocks and the matrix grows with the data, so a header never determines an
allocation.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_available_memory
from w2v_core.common.messages import Message

MAX_VALUES = 1_000_000_000  # words x dimensions; Google's 3 million x 300 fits
MAX_DIMENSIONS = 8_192
MAX_LINE_BYTES = 4_000_000
_MAX_WORD_BYTES = 2_000
_SAMPLE_ROWS = 100
_NUMBER = re.compile(rb"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_NUMBER_OR_NOT_FINITE = re.compile(_NUMBER.pattern + rb"|(?i:[-+]?(nan|inf))")


class VectorRows(NamedTuple):
    """A batch of undecoded words and their vectors."""

    words: list[bytes]
    matrix: NDArray[np.float32]


def check_matrix_size(name: str, word_count: int, dim: int, allocated_bytes: int = 0) -> None:
    """Raise unless the matrix fits the limits, and twice in memory, since queries keep a copy."""
    if dim > MAX_DIMENSIONS:
        raise ExplorerError(
            "{name} has {dim:,} dimensions, and the limit is {max_dimensions:,}.",
            name=name,
            dim=dim,
            max_dimensions=MAX_DIMENSIONS,
        )
    max_values = min(MAX_VALUES, (get_available_memory() + allocated_bytes) // 8)
    if word_count * dim > max_values:
        raise ExplorerError(
            "{name} has over {max_values:,} values (words x dimensions), which is the limit here; "
            "read only the first {max_words:,} words or fewer.",
            name=name,
            max_values=max_values,
            max_words=max_values // dim,
        )


def count_trailing_numbers(line: bytes) -> int:
    """Return the number of numeric fields at the end of `line`, excluding the first field."""
    fields = line.split()[1:]
    matches = map(_NUMBER_OR_NOT_FINITE.fullmatch, reversed(fields))
    return next((count for count, match in enumerate(matches) if not match), len(fields))


def infer_text_dimension(head: bytes, header_dim: int | None) -> int:
    """Return the most frequent dimension in the first rows of `head`. `header_dim` wins a tie."""
    lines = [line for line in head.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    if len(head) > MAX_LINE_BYTES and 1 < len(lines) < _SAMPLE_ROWS:
        lines.pop()  # the last line may be truncated
    votes = Counter(map(count_trailing_numbers, lines))
    return max(votes, key=lambda dim: (votes[dim], dim == header_dim), default=0)


def parse_text_rows(
    name: str, blocks: Iterator[bytes], dim: int, first_line: int, limit: int | None
) -> Iterator[VectorRows]:
    """Yield one `VectorRows` for each block, up to `limit` rows in total."""
    line_number, remaining = first_line - 1, limit
    for lines in split_lines(name, blocks):
        words: list[bytes] = []
        matrix = np.empty((sum(len(line) > 2 * dim for line in lines), dim), np.float32)
        line_numbers = []
        for line in lines:
            line_number += 1
            if (fields := line.split()) and len(words) != remaining:
                _parse_row(name, line_number, fields, matrix, len(words))
                words.append(b" ".join(fields[:-dim]))
                line_numbers.append(line_number)
        matrix = matrix[: len(words)]
        if (row := find_non_finite_row(matrix)) is not None:
            raise ExplorerError(
                "{name}, line {line:,}, has a NaN or an infinite value; remove that line.",
                name=name,
                line=line_numbers[row],
            )
        yield VectorRows(words, matrix)
        if remaining and not (remaining := remaining - len(words)):
            return


def _parse_row(
    name: str, line_number: int, fields: list[bytes], matrix: NDArray[np.float32], row: int
) -> None:
    dim = matrix.shape[1]
    # Extra fields are a word with spaces, unless the last of them is a number.
    if len(fields) <= dim or (len(fields) > dim + 1 and _NUMBER.fullmatch(fields[-dim - 1])):
        raise ExplorerError(
            "{name}, line {line:,}, has a vector of length {fields} where the other rows have "
            "{dim}; correct or remove that line.",
            name=name,
            line=line_number,
            fields=len(fields) - 1,
            dim=dim,
        )
    try:
        with np.errstate(over="ignore"):
            matrix[row] = list(map(float, fields[-dim:]))
    except ValueError:
        invalid_field = next(
            field for field in fields[-dim:] if b"," in field or not _NUMBER.fullmatch(field)
        )
        excerpt = invalid_field[:30].decode(errors="replace")
        remedy = (
            Message("write decimals with a point")
            if _NUMBER.fullmatch(invalid_field)
            else Message("correct or remove it")
        )
        raise ExplorerError(
            '{name}, line {line:,}, has "{value}" for a number; {remedy}.',
            name=name,
            line=line_number,
            value=excerpt,
            remedy=remedy,
        ) from None


def split_lines(name: str, blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    remainder = b""
    for block in blocks:
        *lines, remainder = (remainder + block).splitlines(keepends=True) or [b""]
        if len(remainder) > MAX_LINE_BYTES:
            raise ExplorerError(
                "{name} has a line of over 4 MB, so it is not a vector file.", name=name
            )
        yield lines
    yield [remainder]


def parse_binary_rows(
    name: str, blocks: Iterator[bytes], dim: int, limit: int | None
) -> Iterator[VectorRows]:
    """Yield the records in `blocks`, each a word, a space and `dim` floats, up to `limit`.

    The floats are read by length, since they can contain any byte.
    """
    vector_bytes, buffer, count = 4 * dim, b"", 0
    for block in blocks:
        buffer += block
        view, find, last = memoryview(buffer), buffer.find, len(buffer) - vector_bytes
        words, vectors, start = [], [], 0
        while 0 <= (space := find(b" ", start)) < last:
            words.append(buffer[start:space].lstrip(b"\n"))
            start = space + 1 + vector_bytes
            vectors.append(view[space + 1 : start])
        if limit:
            del words[limit - count :], vectors[limit - count :]
        matrix = np.frombuffer(b"".join(vectors), "<f4").reshape(-1, dim)
        buffer = buffer[start:]

        misaligned_count = sum(
            map(bool, map(re.compile(rb"[\x00-\x08]").search, words[:_SAMPLE_ROWS]))
        )
        if (
            misaligned_count > len(words[:_SAMPLE_ROWS]) / 5
            or len(buffer) > vector_bytes + _MAX_WORD_BYTES
        ):
            raise ExplorerError(
                "{name} does not hold binary vectors of the {dim} dimensions that its header "
                "gives; it may be damaged.",
                name=name,
                dim=dim,
            )
        if (row := find_non_finite_row(matrix)) is not None:
            raise ExplorerError(
                "{name}, vector {row:,} ({word}), has a NaN or an infinite value; export it again.",
                name=name,
                row=count + row + 1,
                word=words[row][:30].decode(errors="replace"),
            )
        yield VectorRows(words, matrix)
        count += len(words)
        if count == limit:
            return


def find_non_finite_row(matrix: NDArray[np.float32]) -> int | None:
    finite = np.isfinite(matrix)
    return None if finite.all() else int(finite.all(1).argmin())
