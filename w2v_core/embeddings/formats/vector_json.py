"""Vectors in JSON and JSON Lines: an object from words to vectors, records, or columns."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_available_memory
from w2v_core.embeddings.formats.vector_columns import (
    NUMBERED_HEADING,
    SAMPLE_ROWS,
    Table,
    is_number,
    is_vector,
)
from w2v_core.embeddings.formats.vector_rows import MAX_DIMENSIONS, split_lines

JSON_START = re.compile(rb'\s*(\[\s*)?[\[{]\s*"[^\n]*?"\s*[:,]')
_FIRST_OF_LINES = re.compile(rb"\s*[\[{][^\r\n]*[\]}][ \t]*[\r\n]\s*[\[{]")
_MEMORY_PER_BYTE = 8  # of a parsed document, in which each number is an object


def read_json_table(name: str, head: bytes, blocks: Iterator[bytes]) -> Table:
    """Return the table in `head` and the `blocks` after it. Only JSON Lines is read as a stream."""
    blocks = chain([head], blocks)
    if _FIRST_OF_LINES.match(head):
        lines = enumerate(chain.from_iterable(split_lines(name, blocks)), 1)
        records = ((n, _parse_json(name, line.rstrip(), n)) for n, line in lines if line.strip())
        return _build_table(records)._replace(has_lines=True)
    data, max_bytes = bytearray(), get_available_memory() // _MEMORY_PER_BYTE
    for block in blocks:
        data += block
        if len(data) > max_bytes:
            raise ExplorerError(
                "{name} is too large to parse in the free memory; save it as JSON Lines.", name=name
            )
    return _build_table(enumerate(_list_records(_parse_json(name, data, 1)), 1))


def _parse_json(name: str, data: bytes | bytearray, first_line: int) -> Any:
    try:
        return json.loads(data.decode(errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ExplorerError(
            "{name}, line {line:,}, is not valid JSON; the file may be cut off.",
            name=name,
            line=first_line + getattr(error, "lineno", 1) - 1,
        ) from None


def _list_records(document: Any) -> list[Any]:
    """Return a record for each word. pandas' `to_json` calls the layouts orients."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    parts = {key: part for key, part in document.items() if part and isinstance(part, list | dict)}
    if parts.keys() >= {"columns", "data"}:  # "split"
        headings, data = ["", *parts["columns"]], parts["data"]
        rows = zip(parts.get("index", range(len(data))), data, strict=False)
        return [
            dict(zip(headings, [key, *row], strict=False))
            for key, row in rows
            if isinstance(row, list)
        ]
    for part in parts.values():
        if isinstance(part, list) and isinstance(part[0], dict):  # "table", or an API's response
            return part
    columns = {
        key: part if isinstance(part, dict) else dict(enumerate(part))
        for key, part in islice(parts.items(), MAX_DIMENSIONS + SAMPLE_ROWS)
    }
    if keys := _find_row_keys(columns):  # "columns"
        columns = {name: column for name, column in columns.items() if len(column) == len(keys)}
        return [{"": key} | {n: column.get(key) for n, column in columns.items()} for key in keys]
    return [  # "index"
        {"": word} | (value if isinstance(value, dict) else {"vector": value})
        for word, value in document.items()
    ]


def _find_row_keys(columns: dict[str, dict[Any, Any]]) -> list[Any]:
    """Return the keys of the rows, or [] if `columns` are themselves rows."""
    for column in islice(columns.values(), SAMPLE_ROWS):
        cells = [*islice(column.values(), SAMPLE_ROWS)]
        has_words = all(isinstance(c, str) for c in cells) and not all(map(is_number, cells))
        if len(cells) > 1 and (has_words or all(map(is_vector, cells))):
            return list(column)
    first = next(iter(columns.values()), {})
    is_numbered = NUMBERED_HEADING.fullmatch
    has_word_keys = not all(is_numbered(str(key)) for key in islice(first, SAMPLE_ROWS))
    has_floats = all(isinstance(cell, float) for cell in islice(first.values(), SAMPLE_ROWS))
    return list(first) if has_word_keys and has_floats and all(map(is_numbered, columns)) else []


def _build_table(records: Iterator[tuple[int, Any]]) -> Table:
    sample = list(islice(records, SAMPLE_ROWS))
    keys = list(dict.fromkeys(key for _, record in sample for key in _flatten_record(record)))
    flat_records = ((number, _flatten_record(record)) for number, record in chain(sample, records))
    if len(keys) > 1 and all(len(_flatten_record(record)) == 1 for _, record in sample):
        pairs = ((number, [*chain(*record.items())]) for number, record in flat_records)
        return Table(["word", "vector"], pairs)  # each record is {word: vector}
    return Table([*map(str, keys)], ((n, [*map(record.get, keys)]) for n, record in flat_records))


def _flatten_record(record: Any) -> dict[Any, Any]:
    """Return the cells of `record`, including those of a nested object such as "metadata"."""
    if not isinstance(record, dict):
        return dict(enumerate(record)) if isinstance(record, list) else {}
    nested = (cell for cell in record.values() if isinstance(cell, dict))
    return {key: value for cell in nested for key, value in cell.items()} | record
