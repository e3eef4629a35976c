"""Parsing of CSV and TSV. A malformed row is repaired without affecting the other rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from w2v_core.common.messages import Note
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.sources import Records
from w2v_core.corpus.readers.tables import (
    SAMPLE_ROWS,
    TEXT_HEADINGS,
    Cells,
    build_table,
    find_baskets,
)

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_MIN_CONSISTENCY = 0.8  # the fraction of rows that must have the table's width
_MAX_MALFORMED_ROW_LINES = 200
# R and MySQL escape a quotation mark as \". In RFC 4180, it would be doubled or would end a cell.
_BACKSLASH_DIALECT = re.compile(r'\\"[^",;|\t\n]')
_BACKSLASH_ESCAPE = re.compile(r'(\\\\)|\\"')
_QUOTE_MARKER = "\ufdd2"  # replaces an escaped quotation mark during parsing


def is_table(file: InputFile) -> bool:
    """Return whether `file` has a table suffix, or a tab-separated header with a text heading."""
    headings = (line.lower().split("\t") for line in file.prefix_lines[:6] if "\t" in line.strip())
    has_text_header = not TEXT_HEADINGS.isdisjoint(cell.strip('" ') for cell in next(headings, []))
    return file.has_suffix(*TABLE_SUFFIXES) or (
        has_text_header
        and not file.config.as_is
        and file.prefix.count("\t") > file.prefix.count("\n") / 3
    )


def read_csv_records(file: InputFile) -> list[Records]:
    """Parse `file` with the separator that best fits its quoting and gives equal row widths."""
    text = file.text
    if has_escapes := _BACKSLASH_DIALECT.search(text):
        text = _BACKSLASH_ESCAPE.sub(lambda escape: escape[1] or _QUOTE_MARKER, text)
    lines = io.StringIO(text).readlines()
    default_separator = "," if file.has_suffix(".csv") else "\t"
    sample_rows = {
        candidate: _parse_sample_rows(lines, candidate)
        for candidate in dict.fromkeys("\t" + default_separator + ";,|")
    }

    def score_separator(candidate: str) -> tuple[bool, float, int]:
        consistency, multi_cell_rows = (
            _compute_consistency(sample_rows[candidate]),
            sum(len(row) > 1 for row in sample_rows[candidate]),
        )
        return (
            consistency >= _MIN_CONSISTENCY
            and _has_valid_quoting(text[: len(file.prefix)], candidate),
            consistency,
            multi_cell_rows,
        )

    separator = max(sample_rows, key=score_separator)
    malformed_lines: list[int] = []
    rows: Iterator[list[str]]
    if _compute_consistency(sample_rows[separator]) >= _MIN_CONSISTENCY:
        rows = _parse_rows(
            lines, separator, _find_modal_width(sample_rows[separator]), malformed_lines
        )
    elif not file.config.as_is and find_baskets(sample_rows[separator]):  # rows of any width
        rows = _parse_rows(lines, separator, 0, malformed_lines)
    else:  # one column, whose commas are prose unless the writer has quoted its cells
        rows = (
            [default_separator.join(row)]
            for row in _parse_rows(lines, default_separator, 0, malformed_lines)
        )
    if has_escapes:
        rows = ([cell.replace(_QUOTE_MARKER, '"') for cell in row] for row in rows)
    table = build_table(file.budget.iter_with_polling(rows))
    if malformed_lines:
        more_note = (
            Note(" Similar lines: {count:,} more.", count=len(malformed_lines) - 1)
            if malformed_lines[1:]
            else ""
        )
        file.notes.append(
            Note(
                "{name}, line {line:,}, has an unmatched quotation mark or is truncated; check "
                "that row.{others}",
                name=file.name,
                line=malformed_lines[0],
                others=more_note,
            )
        )
    return [table.to_records(file)]


def _has_valid_quoting(text: str, separator: str) -> bool:
    """Return whether all quotation marks in `text` enclose whole cells, as in RFC 4180."""
    cell_character = f"[^{separator}\n]"
    return '"' not in re.sub(
        f'(?<!{cell_character})"[^"]*(?:""[^"]*)*"(?!{cell_character})', "", text
    )


def _parse_rows(
    lines: list[str], separator: str, width: int, malformed_lines: list[int]
) -> Iterator[list[str]]:
    """Yield the rows of `lines`, and append malformed rows' line numbers to `malformed_lines`.

    `width` is the modal number of cells in a row, or 0 if it is unknown.
    """
    consumed = 0
    while consumed < len(lines):
        first, remaining = consumed, map(lines.__getitem__, range(consumed, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, strict=True)
        try:
            for row in reader:
                yield row
                consumed = first + reader.line_num
        except csv.Error:
            # Plain TSV has no quoting, so a cell may begin with a quotation mark.
            if separator != "\t" or lines[consumed].count("\t") + 1 != width:
                malformed_lines.append(consumed + 1)
            last = min(consumed + _MAX_MALFORMED_ROW_LINES, len(lines)) if width else consumed + 1
            valid_lines = (
                n
                for n in range(consumed + 1, last)
                if len(_split_leniently(lines[n], separator)) >= width
            )
            end = next(valid_lines, last)
            yield _repair_row("".join(lines[consumed:end]).rstrip("\n"), separator, width)
            consumed = end


def _split_leniently(text: str, separator: str, escape: str | None = None) -> list[str]:
    return next(csv.reader([text], delimiter=separator, escapechar=escape), [])


def _repair_row(text: str, separator: str, width: int) -> list[str]:
    """Split the malformed row `text` by the first method that gives `width` cells."""
    text = text.replace("\n", " ")
    lenient_row = _split_leniently(text, separator)
    candidates = [_split_leniently(text, separator, "\\")] * ('\\"' in text) + [
        text.split(separator),
        lenient_row,
    ]
    return next(
        (row for row in candidates if len(row) == width), lenient_row if width else candidates[-2]
    )


def _parse_sample_rows(lines: list[str], separator: str) -> Cells:
    """Parse the first rows twice, since repairing a row needs the modal width."""

    def split_rows(width: int) -> Cells:
        rows = islice(_parse_rows(lines, separator, width, []), SAMPLE_ROWS)
        return [row for row in rows if "".join(row).strip()]

    return split_rows(_find_modal_width(split_rows(0)))


def _find_modal_width(rows: Cells) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _compute_consistency(rows: Cells) -> float:
    """Return the fraction of `rows` that fit a table of two or more columns."""
    if any(len(row) == 1 and row[0].strip().lower() in TEXT_HEADINGS for row in rows[:5]):
        return 0
    title_row_count = next((index for index, row in enumerate(rows[:5]) if len(row) > 1), 0)
    rows = rows[title_row_count:]
    if len(rows) > 2 and len(rows[-1]) < len(rows[-2]):  # the file may be truncated
        rows.pop()
    if not rows:
        return 0
    width, header = _find_modal_width(rows), rows[0]
    if len(header) > 1 and TEXT_HEADINGS & {cell.strip().lower() for cell in header}:
        return sum(len(row) >= len(header) for row in rows) / len(rows)  # commas left unquoted
    prose_row_count = sum(len(row) > 1 and row[1].startswith(" ") and " " in row[0] for row in rows)
    consistent_count = sum(len(row) == width for row in rows)
    return consistent_count / len(rows) if width > 1 and prose_row_count < len(rows) / 2 else 0
