"""Delimited tables of vectors as pandas and R write them, with or without a header and quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from w2v_core.common.spreadsheet import unescape_formula
from w2v_core.embeddings.formats.vector_columns import (
    NUMBERED_HEADING,
    SAMPLE_ROWS,
    Table,
    is_number,
    is_vector,
    rank_word_heading,
    select_columns,
)
from w2v_core.embeddings.formats.vector_rows import MAX_LINE_BYTES, split_lines

_ENDS_IN_FRACTION = re.compile(r" -?\d*\.\d+$")
_LIST_END = re.compile(r"[-+.\d ,eE]+\] *")


class TableLayout(NamedTuple):
    separator: str
    headings: list[str]  # empty if there is no header
    word_column: int | None
    is_explicit: bool  # whether a list or numbered headings identify the vector's values


def detect_table_layout(head: bytes) -> TableLayout | None:
    """Return the layout of `head`, or None if it is not a table or is in GloVe's format."""
    lines = head[:1_000_000].splitlines(keepends=True)
    for separator in "\t,; ":
        sample = [row for _, row in islice(_iter_rows(lines, separator), SAMPLE_ROWS + 1)]
        if not sample:
            return None
        first, rows = sample[0], sample[1:-1] or sample[1:] or sample  # the last may be truncated
        width, row_count = Counter(map(len, rows)).most_common(1)[0]
        if width < 2 or 2 * row_count <= len(rows) or width - len(first) not in (0, 1):
            continue
        headings = [""] * (width - len(first)) + first  # R writes no heading for its row names
        headings = headings if len(sample) > 1 and _is_header(headings) else []
        columns = select_columns(headings, [row for row in rows if len(row) == width])
        is_one_cell = bool(columns and len(columns.values) == 1)
        if columns is None or (columns.word is None and (is_one_cell or not headings)):
            continue
        if 2 * sum(bool(_ENDS_IN_FRACTION.search(row[0])) for row in rows) > len(rows):
            continue  # the comma is not the first separator in "tea 0.5,0.1,0.2"
        is_quoted = all(line.startswith(b'"') for line in lines[:SAMPLE_ROWS] if line.strip())
        if separator in ",;" or headings or is_quoted or is_one_cell:
            is_numbered = bool(headings and NUMBERED_HEADING.fullmatch(headings[columns.values[0]]))
            return TableLayout(separator, headings, columns.word, is_one_cell or is_numbered)
    return None


def read_delimited_table(name: str, blocks: Iterator[bytes], layout: TableLayout) -> Table:
    def iter_data_rows() -> Iterator[tuple[int, list[str]]]:
        rows = _iter_rows(chain.from_iterable(split_lines(name, blocks)), layout.separator)
        for line_number, row in islice(rows, bool(layout.headings), None):
            if layout.headings and (column := layout.word_column or 0) < len(row):
                row[column] = unescape_formula(row[column])
            yield line_number, row

    return Table(layout.headings, iter_data_rows(), has_lines=True)


def _is_header(row: list[str]) -> bool:
    """Return whether `row` has no values. pandas numbers its columns from 0 by default."""
    numbers = [cell for cell in row if is_number(cell)]
    is_counting = any(
        numbers == [*map(str, range(start, start + len(numbers)))] for start in (0, 1)
    )
    is_named = not row[0] or not rank_word_heading(row[0]) or not rank_word_heading(row[-1])
    return not any(map(is_vector, row)) and is_counting and (len(numbers) not in (1, 2) or is_named)


def _iter_rows(lines: Iterable[bytes], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with its line number. A quoted cell may span lines."""
    decoded = enumerate((line.decode(errors="surrogateescape") for line in lines), 1)
    for line_number, line in decoded:
        if (cells := _split_cells(line.rstrip("\r\n"), separator)) is None:
            is_open = line.count('"') % 2
            while is_open and len(line) < MAX_LINE_BYTES and (more := next(decoded, (0, ""))[1]):
                line, is_open = line + more, (is_open + more.count('"')) % 2
            cells = _split_cells(line.rstrip("\r\n"), separator) or [line]
        if any(map(str.strip, cells)):
            yield line_number, cells


def _split_cells(text: str, separator: str) -> list[str] | None:
    """Split one row, or return None if it ends inside a quoted cell.

    A quotation mark is doubled (RFC 4180), escaped as R does, or part of an unquoted word.
    """
    words, bracket, values = text.rpartition("[")
    words = words.rstrip(" " * (separator != " "))
    # A list with separators in it and no quotes around it, as print(word, vector) writes one.
    if words.endswith(separator) and separator in values and _LIST_END.fullmatch(values):
        cells = [words[:-1].removesuffix(":")] if separator == " " else words[:-1].split(separator)
        return [*cells, bracket + values]
    cells = text.rstrip(" ").split(separator)
    if '"' not in text:
        return cells
    for escape in (None, "\\"):
        with suppress(csv.Error):
            return next(csv.reader([text], delimiter=separator, escapechar=escape, strict=True))
    ends_in_values = is_vector(cells[-1]) or all(map(is_number, cells[-2:]))
    return cells if ends_in_values and '"' not in "".join(cells[1:]) and cells[1:] else None
