"""JSON, JSON Lines and Parquet as a table, with a column for each dotted key."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Note
from w2v_core.corpus.readers.chats import strip_notices
from w2v_core.corpus.readers.delimited import TABLE_SUFFIXES
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.parsers import read_parquet_rows
from w2v_core.corpus.readers.patterns import is_id_sequence
from w2v_core.corpus.readers.sources import Records
from w2v_core.corpus.readers.tables import ColumnarTable, SparseColumn

_MAX_KEYS = 1_000
_MAX_KEY_PREFIX = 200  # characters of a parent key that are repeated in each child key
_MESSAGE_KEYS = ("messages.text", "messages.content")  # in Telegram's and Messenger's exports
_ARROW_BYTES = 300_000_000  # the memory that importing pyarrow and pandas takes
_MIN_BYTES_PER_ROW = 10  # Parquet can compress a million identical rows into less
# As in Twitter's archive, window.YTD.tweets.part0 = [...], or in JSONP, callback({...});
_ASSIGNMENT = re.compile(
    r"""\s*(?:\w+ ){0,2}(?:[\w$.\[\]"']{1,99} ?[=(]|default)\s*(?=\[\s*[]{"]|\{\s*")"""
)
_JSON_LINES = re.compile(
    r"""\s*(?: \{"[^\n]*\}\s*(?:\n\s*\{"|\Z) | (?:\[[\d\s,]+\]\s*){2} | (?:\["[^\n]*"\]\s*){2} )""",
    re.VERBOSE,
)
_TRAILING_CHARACTERS = "); \t\n"
_SPACE = re.compile(r"\s*")


def read_json_records(file: InputFile) -> list[Records]:
    is_messenger = '"sender_name"' in file.prefix and not file.config.as_is
    table = build_keyed_table(file, _parse_records(file))
    message_key = next((key for key in table.columns if key.endswith(_MESSAGE_KEYS)), None)
    records = table.to_records(file, default_column=message_key)
    if message_key and is_messenger:
        records = replace(records, texts=list(map(strip_notices, records.texts)))
        file.notes.append(
            Note("{name}: read as a Messenger chat, without its notices.", name=file.name)
        )
    return [records]


def read_parquet_records(file: InputFile) -> list[Records]:
    batches = file.budget.run_parser(
        read_parquet_rows, file.data, _ARROW_BYTES + 30 * len(file.data)
    )
    names, row_count = json.loads(next(batches))
    file.budget.check_size(row_count * _MIN_BYTES_PER_ROW)
    decoder = json.JSONDecoder(parse_float=_parse_number, parse_constant=lambda _: None)
    rows = (dict(zip(names, row, strict=True)) for rows in batches for row in decoder.decode(rows))
    return [build_keyed_table(file, (("", row) for row in rows)).to_records(file)]


def build_keyed_table(file: InputFile, records: Iterable[tuple[str, Any]]) -> ColumnarTable:
    columns: dict[str, SparseColumn] = defaultdict(SparseColumn)
    row_count = 0
    for row_count, (prefix, value) in enumerate(file.budget.iter_with_polling(records), 1):
        record: dict[str, list[str]] = defaultdict(list)
        _flatten_value(value, prefix, record)
        for key, paragraphs in record.items():
            is_sequence = paragraphs[1:] and not any(" " in part for part in paragraphs)
            cell = (
                " " if is_sequence and is_id_sequence(" ".join(paragraphs), 2) else "\n\n"
            ).join(paragraphs)
            columns[key].add_cell(row_count - 1, cell)
        if len(columns) > _MAX_KEYS:
            raise ExplorerError(
                "{name} has over {max_keys:,} distinct keys; save it as JSON Lines, with one "
                "record on each line.",
                name=file.name,
                max_keys=_MAX_KEYS,
            )
    return ColumnarTable(
        tuple(columns) or ("1",), list(columns.values()) or [SparseColumn()], row_count
    )


def is_json(file: InputFile) -> bool:
    """Return whether `file` is JSON, or a script with a single, possibly truncated, JSON value."""
    if file.has_suffix(".jsonl", ".ndjson", ".json") or _JSON_LINES.match(file.prefix):
        return not file.has_suffix(*TABLE_SUFFIXES)
    if file.config.as_is or not (assignment := _ASSIGNMENT.match(file.prefix)):
        return False
    if ".YTD." in assignment[0]:  # Twitter's archive, so syntax errors are reported
        return True
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(file.text, assignment.end())
    except json.JSONDecodeError as error:
        return "\n" not in file.text[error.pos :].strip() and error.pos > len(file.text) / 2
    return not file.text[end:].strip(_TRAILING_CHARACTERS)


def _parse_records(file: InputFile) -> Iterator[tuple[str, Any]]:
    """Yield (key, record) pairs. A file with a single value is unwrapped to its records."""
    decoder, text = json.JSONDecoder(strict=False, parse_float=_parse_number), file.text
    if assignment := _ASSIGNMENT.match(text):
        text = text.rstrip(_TRAILING_CHARACTERS)
    first = position = _skip_whitespace(text, assignment.end() if assignment else 0)
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ExplorerError(
                "{name}, line {lineno}, is not valid JSON ({msg}); correct or remove it.",
                name=file.name,
                lineno=error.lineno,
                msg=error.msg,
            ) from None
        is_first, position = position == first, _skip_whitespace(text, end)
        yield from (
            _unwrap_records(value, "") if is_first and position == len(text) else [("", value)]
        )


def _parse_number(literal: str) -> float:
    """Parse `literal`, as an int if it ends in .0, since pandas writes the id 101 as 101.0."""
    return int(literal[:-2]) if literal.endswith(".0") else float(literal)


def _skip_whitespace(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _unwrap_records(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Descend through wrappers such as {"name": ..., "messages": [...]}, and yield the records."""
    if isinstance(value, list) and not (value and all(isinstance(v, int) for v in value)):
        for item in value:
            is_chat = isinstance(item, dict) and _has_records(item.get("messages"))
            yield from _unwrap_records(item, key) if is_chat else [(key, item)]
    elif not key and _is_sequence_mapping(value):
        yield from ((key, {"name": name, "items": items}) for name, items in value.items())
    elif isinstance(value, dict) and (child_key := _find_records_key(value)):
        yield from _unwrap_records(value[child_key], _join_keys(key, child_key))
        yield key, {name: item for name, item in value.items() if name != child_key}
    else:
        yield key, value


def _is_sequence_mapping(value: Any) -> bool:
    """Return whether `value` maps names to id lists, as in {"ann": [1, 5], "bo": [5, 2]}."""
    lists = list(value.values()) if isinstance(value, dict) else []
    is_flat = all(isinstance(items, list) and not _has_records(items) for items in lists)
    return len(lists) > 1 and is_flat and is_id_sequence(str(lists[:20]), 4)


def _find_records_key(value: dict[str, Any]) -> str | None:
    """Return the key of the record list that makes up most of `value`, or None."""
    lists = [name for name, item in value.items() if name != "text" and _has_records(item)]
    if "messages" in lists or not lists:
        return "messages" if lists else None
    sizes = {name: len(str(item)) for name, item in value.items()}
    largest = max(lists, key=sizes.__getitem__)
    return largest if sizes[largest] > 0.6 * sum(sizes.values()) else None


def _has_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_records, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value[:1])


def _flatten_value(value: Any, key: str, record: dict[str, list[str]]) -> None:
    if isinstance(value, dict) and len(value) > 1 and all(map(str.isdecimal, value)):
        _flatten_value(list(value.values()), key, record)  # a column, as pandas writes one
    elif isinstance(value, dict):
        for child_key, item in value.items():
            _flatten_value(item, _join_keys(key, child_key), record)
    elif not isinstance(value, list):
        if value is not None:
            record[key or "text"].append(str(value))
    elif _is_token_list(value):
        # Tabs mark these as list items for `is_pretokenized`. Spaces may separate clauses.
        tokens = list(filter(str.strip, map(str, value)))
        _flatten_value((" " if all(map(str.isascii, tokens)) else "\t").join(tokens), key, record)
    elif key.endswith(".text") and any(isinstance(v, dict) and "type" in v for v in value):
        runs = (run.get("text", "") if isinstance(run, dict) else run for run in value)
        _flatten_value("".join(map(str, runs)), key, record)  # one message, styled as Telegram does
    else:
        for item in value:
            _flatten_value(item, key, record)


def _is_token_list(values: list[Any]) -> bool:
    """Return whether `values` are ids or words. A few may be phrases, such as "New York"."""
    phrase_count = sum(isinstance(value, str) and " " in value.strip() for value in values)
    return phrase_count <= len(values) / 4 and all(isinstance(v, int | str) for v in values)


def _join_keys(key: str, child_key: str) -> str:
    return f"{key[:_MAX_KEY_PREFIX]}.{child_key}" if key else child_key
