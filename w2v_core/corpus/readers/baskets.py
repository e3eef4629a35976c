"""Tables in which each row is a sequence and each cell one item, such as shopping baskets."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import NamedTuple

import regex

from w2v_core.corpus.readers.patterns import MAX_CLAUSE_FRACTION, UNSPACED_SCRIPTS, is_clause

MAX_BASKET_COLUMNS = 200  # that are sampled or can be chosen; longer rows are still read whole
_PADDING = ("", "NA", "NaN", "nan", "None", "NULL", "null")  # as R, pandas and databases write it
_NUMBERED_HEADING = re.compile(r"(\D{0,20})(\d+)")
_ITEM_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]|[^\s{UNSPACED_SCRIPTS}]+")
_DIGIT = re.compile(r"\d")
_ITEM_SPACE = regex.compile(r"(?<=\w)(?:[\s/,()]|& )++(?=\w)")
_MAX_MEAN_ITEM_WORDS = 5  # a Chinese character counts as one
_MIN_SAMPLE_CELLS = 10  # a column with fewer is too sparse to judge
_MIN_WIDTH = _MIN_ROWS = 3


class BasketLayout(NamedTuple):
    has_header: bool
    first_item_column: int  # earlier columns are labels, such as a transaction id


def detect_basket_layout(rows: list[list[str]]) -> BasketLayout | None:
    """Return the layout of `rows` if their cells are short, and their columns interchangeable."""
    rows = [row[:MAX_BASKET_COLUMNS] for row in rows]
    first_item_column = _find_numbered_headings(rows[0])
    has_header = first_item_column is not None
    rows = [["" if c.strip() in _PADDING else c.strip() for c in row] for row in rows[has_header:]]
    if first_item_column is None:
        is_numeric = [
            all(map(_DIGIT.search, column)) for column in zip_longest(*rows[1:], fillvalue="")
        ]
        first_item_column = [*is_numeric, False].index(False)
        has_header = first_item_column > 0 and not _DIGIT.search(rows[0][0])
        rows = rows[has_header:]
    label_columns = zip_longest(*(row[:first_item_column] for row in rows), fillvalue="")
    if not all(_are_names(list(cells)) for cells in label_columns):  # one of them is the text
        return None
    baskets = [row[first_item_column:] for row in rows]
    return BasketLayout(has_header, first_item_column) if _are_baskets(baskets) else None


def _find_numbered_headings(row: list[str]) -> int | None:
    """Return the column from which the headings are numbered, as in Item 1, Item 2, or None."""
    for column, heading in enumerate(row[: 1 - _MIN_WIDTH][:10]):
        if (match := _NUMBERED_HEADING.fullmatch(heading)) and match[2] in ("0", "1"):
            expected = [f"{match[1]}{int(match[2]) + n}" for n in range(len(row) - column)]
            return column if row[column:] == expected else None
    return None


def _are_baskets(rows: list[list[str]]) -> bool:
    columns = [cells for column in zip_longest(*rows) if (cells := list(filter(None, column)))]
    sizes = [sum(map(bool, row)) for row in rows]
    if len(columns) < _MIN_WIDTH or len(rows) < _MIN_ROWS:
        return False
    column_counts = Counter(chain.from_iterable(map(set, columns)))
    columns = [c for n, c in enumerate(columns) if n < _MIN_WIDTH or len(c) >= _MIN_SAMPLE_CELLS]
    if not all(_are_names(c) and _compute_fraction(_DIGIT.search, c) < 0.5 for c in columns):
        return False
    # An ordinary table has a column that shares no values with the others, and is not ragged.
    overlaps = [_compute_fraction(lambda cell: column_counts[cell] > 1, c) for c in columns]
    has_gaps = any(not all(row[:size]) for row, size in zip(rows, sizes, strict=True))
    has_phrases = any(" " in item for item in column_counts)  # which a wrong guess would join
    is_ragged = not has_gaps and len(set(sizes)) > 1 + has_phrases
    return min(overlaps) >= 0.2 or (
        is_ragged and (len(rows) < _MIN_SAMPLE_CELLS or overlaps[1] >= 0.05)
    )


def _are_names(cells: list[str]) -> bool:
    """Return whether `cells` are short, and are neither sentences nor clauses."""
    word_count = sum(len(_ITEM_WORD.findall(cell[:200])) for cell in cells)
    return (
        word_count < _MAX_MEAN_ITEM_WORDS * len(cells)
        and _compute_fraction(is_clause, cells) < MAX_CLAUSE_FRACTION
    )


def _compute_fraction(predicate: Callable[[str], object], cells: list[str]) -> float:
    return sum(bool(predicate(cell)) for cell in cells) / len(cells)


def join_items(cells: list[str]) -> str:
    """Return `cells` as a sentence in which each is one token, as in "whole_milk, rolls_buns"."""
    items = (cell.strip().rstrip(".") for cell in cells)
    return ", ".join(_ITEM_SPACE.sub("_", item) for item in items if item not in _PADDING)
