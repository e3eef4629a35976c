"""The sheets of a workbook as tables."""

import io
import re
import zipfile
from collections.abc import Iterable

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Note
from w2v_core.corpus.readers.budget import Budget
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.parsers import read_workbook_rows
from w2v_core.corpus.readers.sources import Records
from w2v_core.corpus.readers.tables import TEXT_HEADINGS, Cells, ColumnarTable, build_table

_ADDRESS = re.compile(rb""" r=["']([A-Z]*)(\d+)["']""")
_COLUMN = re.compile(rb""" r=["']([A-Z]+)""")
# OpenDocument's empty rows and columns: elements with nothing in them, or only empty cells.
_LONG_REPEAT = re.compile(rb'(?<=-repeated=")\d{3,}(?="[^<>]*(?:/>|>(?:\s*<[^<>]*/>)*\s*</))')
_MEMORY_PER_BYTE = 15  # calamine stores a 20-byte cell twice in 40 bytes, plus empty cells
_BASE_CELL_LIMIT = 1_000_000  # plus one cell for every four bytes of a sheet's XML


def read_workbook_records(file: InputFile) -> list[Records]:
    """Read every sheet that holds sentences, skipping cover and summary sheets."""
    rows_by_sheet = read_sheet_rows(file.name, file.data, file.budget)
    sheets = {
        name: build_table(file.budget.iter_with_polling(rows))
        for name, rows in rows_by_sheet.items()
    }
    main_table = max(sheets.values(), key=lambda table: max(table.estimate_word_counts()))

    def is_text(table: ColumnarTable) -> bool:
        has_text_heading = not TEXT_HEADINGS.isdisjoint(map(str.lower, table.columns))
        return (
            has_text_heading
            or table.columns == main_table.columns
            or max(table.estimate_word_counts()) >= 3 * table.row_count > 3
        )

    text_sheets = [name for name, table in sheets.items() if table is main_table or is_text(table)]
    if skipped_sheets := [
        name for name, table in sheets.items() if table.row_count and name not in text_sheets
    ]:
        file.notes.append(
            Note(
                "{name}: sheets with no sentences are skipped ({others}).",
                name=file.name,
                others=", ".join(skipped_sheets),
            )
        )
    return [
        sheets[name].to_records(file, name if text_sheets[1:] else None) for name in text_sheets
    ]


def read_sheet_rows(name: str, data: bytes, budget: Budget) -> dict[str, Cells]:
    data, size = _compact_workbook(name, data)
    sheets: dict[str, Cells] = {}
    for sheet, rows in budget.run_parser(read_workbook_rows, data, _MEMORY_PER_BYTE * size):
        sheets.setdefault(sheet, []).extend(rows)
    return sheets


def _compact_workbook(name: str, data: bytes) -> tuple[bytes, int]:
    """Return the workbook `data` without large empty ranges, and its unpacked size.

    calamine allocates every cell up to the furthest one, which for Z1048576 takes a gigabyte.
    """
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data, len(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    size = sum(map(len, parts.values()))
    compacted = {
        part: _compact_sheet(name, xml) for part, xml in parts.items() if "/worksheets/" in part
    }
    if "content.xml" in parts:
        compacted["content.xml"] = _LONG_REPEAT.sub(b"1", parts["content.xml"])
    if compacted.items() <= parts.items():
        return data, size
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for part, contents in (parts | compacted).items():
            archive.writestr(part, contents)
    return file.getvalue(), size


def _compact_sheet(name: str, xml: bytes) -> bytes:
    """Renumber the rows and columns of the sheet `xml` without gaps, if it is mostly empty."""
    columns = _sort_coordinates(_COLUMN.findall(xml))
    last = _ADDRESS.search(xml, max(0, xml.rfind(b"row r=")))
    max_cells = _BASE_CELL_LIMIT + len(xml) // 4
    if not columns or not last or _parse_column_letters(columns[-1]) * int(last[2]) <= max_cells:
        return xml
    rows = {
        row: n for n, row in enumerate(_sort_coordinates(r for _, r in _ADDRESS.findall(xml)), 1)
    }
    if len(rows) * len(columns) > 4 * max_cells:
        raise ExplorerError(
            "{name} has a sheet that is too sparse to read; save its table as CSV.", name=name
        )
    letters = {b"": b""} | {
        column: _format_column_letters(n) for n, column in enumerate(columns, 1)
    }
    return _ADDRESS.sub(lambda address: b' r="%s%d"' % (letters[address[1]], rows[address[2]]), xml)


def _sort_coordinates(names: Iterable[bytes]) -> list[bytes]:
    return sorted(set(names), key=lambda name: (len(name), name))


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**position for position, letter in enumerate(letters[::-1]))


def _format_column_letters(number: int) -> bytes:
    quotient, remainder = divmod(number - 1, 26)
    return (_format_column_letters(quotient) if quotient else b"") + bytes([ord("A") + remainder])
