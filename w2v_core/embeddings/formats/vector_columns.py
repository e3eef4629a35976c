"""Selection of the word and the vector from each row of a table, be it CSV, JSON or Parquet.

A vector is one cell, or a column for each dimension. Other columns, such as counts, are skipped.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched, chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, Note
from w2v_core.embeddings.formats.headings import parse_number
from w2v_core.embeddings.formats.vector_rows import VectorRows, find_non_finite_row

SAMPLE_ROWS = 30
# In order of preference.
WORD_HEADINGS = (
    *("word", "token", "term", "词", "词语", "单词", "text", "文本", "sentence", "name", "title"),
    *("label", "document", "content", "input", "key"),
)
NUMBERED_HEADING = re.compile(r"(\D*)\d+\D{0,2}")  # as in dim_0, V1, 0 and x[0]
_STATISTIC_HEADING = re.compile(
    r"(?:^|[\W_])(?:counts?|freq\w*|id|idx|index|rank|n|tf|df|idf|norm|cluster|label|year)$"
    r"|^unnamed|^__|频|次数|[序编]号"
)
# What Python prints around numbers, as in array([1.5], dtype=float32) and [np.float32(1.5)].
_WRAPPER = re.compile(r"(?:np\.\w+|array|tensor|c)\(|(?:dtype|device|grad_fn)=[^,)]*")
_PUNCTUATION = str.maketrans("[](){},;|", " " * 9)
_ROWS_PER_BATCH = 500


class Table(NamedTuple):
    """Rows with their numbers, which count lines if `has_lines`. A heading may be empty."""

    headings: Sequence[str]
    rows: Iterable[tuple[int, Sequence[Any]]]
    has_lines: bool = False


class VectorColumns(NamedTuple):
    """Column indices. `values` has one for a vector in a cell, and `unused` the other numbers."""

    word: int | None
    values: list[int]
    unused: list[int]


def rank_word_heading(heading: str) -> int:
    """Return the index of `heading` or its singular in `WORD_HEADINGS`, or else their number."""
    singular = heading.strip().lower().removesuffix("s")
    return (*WORD_HEADINGS, singular).index(singular)


def split_vector_cell(cell: Any) -> Sequence[Any] | NDArray[Any]:
    if isinstance(cell, str):
        return (_WRAPPER.sub("", cell) if "(" in cell else cell).translate(_PUNCTUATION).split()
    return cell if isinstance(cell, list | np.ndarray) else []


def is_vector(cell: Any) -> bool:
    """Return whether `cell` is a list of numbers, or text such as "[1, 2]" or "0.5 0.1"."""
    values = split_vector_cell(cell)
    is_list = not isinstance(cell, str) or "[" in cell or cell.count(".") > 1
    return is_list and len(values) > 1 and all(v == "..." or is_number(v) for v in values[:8])


def is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return parse_number(cell) is not None
    return isinstance(cell, int | float | np.number) and not isinstance(cell, bool)


def select_columns(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> VectorColumns | None:
    """Return the columns of the words and vectors in the sample `rows`, or None if it has none."""
    columns = dict(enumerate(zip(*rows, strict=False)))
    names = dict(enumerate(chain((h.strip().lower() for h in headings), [""] * len(columns))))
    ranks = {column: rank_word_heading(names[column]) for column in columns}
    lists, numeric, texts = list[int](), list[int](), list[int]()
    for column, cells in columns.items():
        if 2 * sum(map(is_vector, cells)) > len(cells):
            lists.append(column)
        elif 2 * sum(map(is_number, cells)) > len(cells) and ranks[column]:  # a word may be 1984
            numeric.append(column)
        elif any(isinstance(cell, str | int) and cell != "" for cell in cells):
            texts.append(column)
    integers = {c for c in numeric if all(str(cell).isdigit() for cell in columns[c])}
    distinct = {c for c, cells in columns.items() if 2 * len({*map(str, cells)}) > len(cells)}
    ids = [c for c in sorted(integers & distinct) if c == 0 or names[c].endswith("id")]
    word = min(
        texts or ids,
        key=lambda c: (c not in distinct, ranks[c], names[c].endswith(("id", "ids"))),
        default=None,
    )
    if lists:  # token ids are a list too
        floats = [c for c in lists if "." in str(columns[c][0])] or lists
        return VectorColumns(word, floats[:1], floats[1:])

    has_row_numbers = ids[:1] == [0] and (word == 1 or (any(headings) and not names[0]))
    numeric = [c for c in numeric if c != word and not (c == 0 and has_row_numbers)]
    families = defaultdict(list)
    for column in numeric:
        if numbered := NUMBERED_HEADING.fullmatch(names[column]):
            families[numbered[1]].append(column)
    if len(values := max(families.values(), key=len, default=[])) < 2:
        values = [c for c in numeric if not _STATISTIC_HEADING.search(names[c])]
        if len(texts) > 1:
            return None  # an ordinary table
    if len(values) < 2 or integers.issuperset(values):
        return None  # counts or ratings
    return VectorColumns(word, values, sorted({*numeric} - {*values}))


def parse_table_rows(
    name: str, table: Table, limit: int | None, warnings: list[str]
) -> Iterator[VectorRows]:
    """Yield the first `limit` words and vectors of `table`, and append to `warnings`."""
    rows = iter(table.rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    width = max((len(row) for _, row in sample), default=0)
    columns = select_columns(table.headings, [row for _, row in sample if len(row) == width])
    if columns is None:
        raise ExplorerError(
            "{name} has no column of vectors, and no numbered columns such as v1 and v2.", name=name
        )
    if columns.word is None:
        raise ExplorerError("{name} has vectors but no words; add a column of words.", name=name)
    if unused := [h for c in columns.unused for h in table.headings[c : c + 1] if h]:
        warnings.append(
            Note(
                "In {name}, these columns are not part of the vectors, and were skipped: "
                "{headings}.",
                name=name,
                headings=", ".join(unused)[:200].encode(errors="replace").decode(),
            )
        )
    dim = len(columns.values)
    if dim == 1:
        cells = (row[columns.values[0]] for _, row in sample if len(row) == width)
        lengths = sorted(len(split_vector_cell(cell)) for cell in cells)
        dim = lengths[len(lengths) // 2]
    for batch in batched(islice(chain(sample, rows), limit), _ROWS_PER_BATCH):
        words, matrix = [], np.empty((len(batch), dim), np.float32)
        for index, (number, row) in enumerate(batch):
            if problem := _parse_row(row, width, columns, matrix[index]):
                raise _create_row_error(name, table, number, problem)
            word = " ".join(filter(None, re.split("[ \t\r\n]", str(row[columns.word]))))
            words.append(_encode_word(word or "_"))
        if (invalid_index := find_non_finite_row(matrix)) is not None:
            problem = Message("a NaN, or a missing or infinite value")
            raise _create_row_error(name, table, batch[invalid_index][0], problem)
        yield VectorRows(words, matrix)


def _parse_row(
    row: Sequence[Any], width: int, columns: VectorColumns, vector: NDArray[np.float32]
) -> str | None:
    """Write the values of `row` into `vector`, or return what is wrong with it."""
    if len(row) != width:
        return Message(
            "{cells} cells where the other rows have {width}", cells=len(row), width=width
        )
    if not isinstance(word := row[columns.word or 0], str | int | float) or word == "":
        return Message("no word")
    is_one_cell = len(columns.values) == 1
    values = (
        split_vector_cell(row[columns.values[0]])
        if is_one_cell
        else [row[c] for c in columns.values]
    )
    if len(values) != len(vector):
        return Message(
            "a vector of length {length} where the other rows have {dim}",
            length=len(values),
            dim=len(vector),
        )
    with np.errstate(over="ignore"):
        with suppress(ValueError, TypeError, OverflowError):
            vector[:] = values
            return None
        vector[:] = numbers = [parse_number(str(value)) for value in values]  # decimal commas
    if None not in numbers:
        return None
    if (value := str(values[numbers.index(None)])) == "...":
        return Message('"..." for the values that NumPy omits when it prints a long array')
    return Message('"{value}" for a number', value=value[:30])


def _create_row_error(name: str, table: Table, number: int, problem: str) -> ExplorerError:
    return ExplorerError(
        "{name}, {location}, has {problem}; correct or remove it.",
        name=name,
        location=Message("line {number:,}", number=number)
        if table.has_lines
        else Message("record {number:,}", number=number),
        problem=problem,
    )


def _encode_word(word: str) -> bytes:
    """Encode `word`, restoring undecoded bytes. JSON can also hold half of a surrogate pair."""
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", word).encode(errors="surrogateescape")
