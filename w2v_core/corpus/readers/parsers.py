"""Parsers whose libraries can use unbounded time or memory on a small file.

A call into those libraries cannot be interrupted or measured in-process, so they run in a child
process. This module's functions are pickled by value, because importing `w2v_core.corpus` would
delay the child's start by over half a second. They must therefore use nothing from `w2v_core`.
"""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import cloudpickle

cloudpickle.register_pickle_by_value(sys.modules[__name__])

Parser = Callable[[Any], Iterator[Any]]

_ROWS_PER_BATCH = 200


def extract_pdf_pages(data: bytes) -> Iterator[str]:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(data)) as pdf:
        for page in pdf:
            with closing(page):
                yield page.get_textpage().get_text_range()


def read_workbook_rows(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield (sheet name, batch of rows) from the workbook `data`."""
    from python_calamine import CalamineWorkbook

    def format_cell(value: Any) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def format_row(row: list[Any]) -> list[str]:
        return list(map(format_cell, row)) if row.count("") < len(row) else []

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in map(workbook.get_sheet_by_name, workbook.sheet_names):
        yield sheet.name, []
        rows = map(format_row, sheet.iter_rows() if sheet.height else ())
        while batch := list(islice(rows, _ROWS_PER_BATCH)):
            yield sheet.name, batch


def read_parquet_rows(data: bytes) -> Iterator[str]:
    """Yield JSON strings: first [column names, row count], then each batch of rows."""
    from pyarrow.parquet import ParquetFile

    def format_cell(value: object) -> str | None:
        """Decode UTF-8 bytes, which older writers use for text. Other bytes give None."""
        with suppress(UnicodeError):
            return value.decode() if isinstance(value, bytes) else str(value)
        return None

    file = ParquetFile(io.BytesIO(data))
    skipped_pattern = r"__index_level_\d+__ |.* \w*list<\w+: (halffloat|float|double)"  # embeddings
    column_names = [
        f.name for f in file.schema_arrow if not re.match(skipped_pattern, f"{f.name} {f.type}")
    ]
    yield json.dumps([column_names, file.metadata.num_rows])
    for batch in file.iter_batches(_ROWS_PER_BATCH, columns=column_names, use_threads=False):
        rows = zip(*(batch[name].to_pylist() for name in column_names), strict=True)
        yield json.dumps(list(rows), ensure_ascii=False, default=format_cell)


def run_parser(parser: Parser, data: object) -> Iterator[Any]:
    """Yield from `parser(data)`, and convert any failure to a RuntimeError, which pickles."""
    try:
        yield from parser(data)
    except BaseException as error:  # a Rust panic is not an Exception
        raise RuntimeError(str(error)) from None
