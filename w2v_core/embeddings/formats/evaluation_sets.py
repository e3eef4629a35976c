"""Evaluation sets of analogies or rated word pairs: the file parser and the named sets.

: capitals                          love    sex     6.77
Athens Greece Oslo Norway           tiger   cat     7.35
"""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.readers.opening import read_cells
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.samples import world
from w2v_core.corpus.samples.fetching import fetch
from w2v_core.corpus.samples.published import STANDARD_SETS
from w2v_core.embeddings.formats.headings import (
    EvaluationColumns,
    find_word_columns,
    infer_columns,
    parse_number,
)

_GENERATED_SETS = {
    "world": (Message("Small world analogies (generated)"), world.ENGLISH),
    "world-zh": (Message("小世界 analogies (generated)"), world.CHINESE),
}
NAMED_SETS = [*STANDARD_SETS, *_GENERATED_SETS]
_PART_OF_SPEECH = re.compile(r"(?i)[nvajr]|nn|vb|jj|noun|verb|ad[jv]\w*")
_TAGGED = re.compile(r".+[-_.][nvjar]")  # as every word is in MEN's lemma form
_MAX_TITLE_LINES, _SAMPLE_ROWS = 10, 500

_Line = tuple[int, list[str]]  # (line number, cells)


class _SetLayout(NamedTuple):
    lines: list[_Line]
    columns: EvaluationColumns
    start_line: float  # the number of the table's first line
    warnings: Sequence[str]


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """`kind` is "analogies", with a section for each, or "pairs", with a rating for each."""

    name: str
    kind: str
    words: list[tuple[str, ...]] = field(repr=False)
    sections: list[str] = field(repr=False)
    ratings: list[float] = field(repr=False)
    import_warnings: tuple[str, ...] = ()


def get_named_set_titles() -> dict[str, str]:
    """Return the titles of the standard and generated sets, by name."""
    return {name: title for name, (title, *_) in (STANDARD_SETS | _GENERATED_SETS).items()}


@cache
def load_named_set(name: str) -> EvaluationSet:
    """Return the set called `name`. A standard set is downloaded on first use."""
    if standard := STANDARD_SETS.get(name):
        return replace(read_evaluation_set(fetch(standard.download)), name=standard.title)
    title, tables = _GENERATED_SETS[name]
    sections, words = zip(*world.generate_analogies(tables), strict=True)
    return EvaluationSet(title, "analogies", list(words), list(sections), [])


def read_evaluation_set(file: Path | Upload) -> EvaluationSet:
    """Read analogies or rated pairs from `file`. Invalid lines are skipped with a warning."""
    contents = read_cells(file)
    rows = _split_cells(contents) if isinstance(contents, str) else contents
    normalized = (
        [unicodedata.normalize("NFC", cell).strip("\0").strip() for cell in row] for row in rows
    )
    lines = [(line_number, row) for line_number, row in enumerate(normalized, 1) if any(row)]
    lines, columns, start, warnings = _infer_layout_from_header(
        file.name, lines
    ) or _infer_layout_from_cells(file.name, lines)
    evaluation_set, invalid_lines = _parse_questions(lines, columns)
    skipped = [
        line_number for line_number in invalid_lines if line_number > start
    ]  # earlier lines are titles
    if not evaluation_set.words or len(skipped) > len(evaluation_set.words):
        raise ExplorerError(
            "{name} is neither analogies (four words a line) nor rated pairs (two words and then a "
            "number a line).",
            name=file.name,
        )
    import_warnings = [*_describe_skipped_lines(file.name, skipped), *warnings]
    words = evaluation_set.words
    if all(_TAGGED.fullmatch(word) for question in words for word in question):
        words = [tuple(word[:-2] for word in question) for question in words]
    return replace(
        evaluation_set, name=file.name, words=words, import_warnings=tuple(import_warnings)
    )


def _describe_skipped_lines(name: str, lines: list[int]) -> list[str]:
    if len(lines) < 2:
        return [
            Message(
                "{name}: line {n:,} was left out, as it does not fit the others.", name=name, n=n
            )
            for n in lines
        ]
    return [
        Message(
            "{name}: {lines:,} lines were left out, as they do not fit the others; the first is "
            "line {first:,}.",
            name=name,
            lines=len(lines),
            first=lines[0],
        )
    ]


def _split_cells(text: str) -> list[list[str]]:
    """Split `text` into cells at a delimiter that most lines have twice, or else at whitespace."""
    lines = re.split(r"\r\n|\r|\n", text)
    nonempty = [line for line in lines if line.strip() and not line.startswith(("#", ":"))]
    for delimiter in "\t;,|":
        if 2 * sum(line.count(delimiter) >= 2 for line in nonempty) > len(nonempty):
            # too long for a question, and near csv's field size limit
            if max(map(len, lines)) > 100_000:
                return []
            return [
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                for line in lines
            ]
    return [line.split() for line in lines]


def _infer_layout_from_header(name: str, lines: list[_Line]) -> _SetLayout | None:
    """Infer the layout from a header row, if any.

    Rows with headings such as word1 are tried first, since a title can resemble other headings.
    """
    candidates = list(takewhile(lambda line: _can_be_header(line[1]), lines[:_MAX_TITLE_LINES]))
    for line_number, row in sorted(
        candidates, key=lambda line: len(find_word_columns(line[1])) < 2
    ):
        below = _remove_comments([line for line in lines if line[0] > line_number])
        rows = [cells for _, cells in below[:_SAMPLE_ROWS] if _parse_section_name(cells) is None]
        row = [""] * (bool(rows) and len(rows[0]) == len(row) + 1 and rows[0][0] == "1") + row  # R
        is_full_header = len(find_word_columns(row)) > 1 and rows and len(rows[0]) == len(row)
        if (is_full_header or not row[0].startswith("#")) and (columns := infer_columns(row, rows)):
            ratings = [row[column] for column in columns.ratings[:2]]
            warnings = [
                Message(
                    'In {name}, the ratings are taken from "{chosen}" and not "{other}"; to choose '
                    'a column, give it the heading "rating".',
                    name=name,
                    chosen=chosen,
                    other=other,
                )
                for chosen, other in pairwise(ratings)
            ]
            return _SetLayout(below, columns, line_number, warnings)
    return None


def _infer_layout_from_cells(name: str, lines: list[_Line]) -> _SetLayout:
    """Infer a headerless layout: two words and a rating, or an optional section and four words."""
    lines = _remove_comments([(line_number, _trim_empty_cells(row)) for line_number, row in lines])
    shapes = Counter(
        "".join("wn"[parse_number(cell) is not None] for cell in row) for _, row in lines
    )
    shape = max(shapes, key=shapes.__getitem__, default="")
    has_sections, title_warning = (
        any(_parse_section_name(row) for _, row in lines),
        _detect_four_word_title(name, lines),
    )
    if not has_sections and (rated := re.fullmatch(r"(n+)ww", shape)):  # the rating comes first
        columns = EvaluationColumns(
            [rated.end(1), rated.end(1) + 1], len(shape), (rated.end(1) - 1,)
        )
    elif not has_sections and (pair := re.match(r"(n*)ww+n", shape)):
        first, rating = pair.end(1), pair.end() - 1
        between = [cell for _, row in lines for cell in row[first + 2 : rating]]
        if 2 * sum(bool(_PART_OF_SPEECH.fullmatch(cell)) for cell in between) < len(between):
            raise ExplorerError(
                "{name} has more than two columns of words before its ratings; give those of the "
                "pair the headings word1 and word2.",
                name=name,
            )
        columns = EvaluationColumns([first, first + 1], len(shape), (rating,))
    else:
        # skip a row number, a section
        first = len(shape) - 4 if re.fullmatch("n?w?wwww", shape) else 0
        section = first - 1 if shape.endswith("wwwww") and first else None
        columns = EvaluationColumns(list(range(first, first + 4)), first + 4, (), section)
    lines = lines[bool(title_warning) :]
    starts = (
        n for n, row in lines if len(row) == columns.width or _parse_section_name(row) is not None
    )
    return _SetLayout(
        lines, columns, next(starts, math.inf), [title_warning] if title_warning else []
    )


def _parse_questions(
    lines: list[_Line], columns: EvaluationColumns
) -> tuple[EvaluationSet, list[int]]:
    """Return the set parsed from `lines`, and the numbers of the invalid lines."""
    evaluation_set = EvaluationSet("", "pairs" if columns.ratings else "analogies", [], [], [])
    section, invalid_lines = "all", []
    for line_number, row in lines:
        cells = row + [""] * columns.width
        words = tuple(cells[column] for column in columns.words)
        rating = parse_number(cells[columns.ratings[0]]) if columns.ratings else 0
        if (heading := _parse_section_name(row)) is not None:
            section = heading
        elif rating is None or not all(words) or any(row[columns.width :]):
            invalid_lines.append(line_number)
        elif columns.ratings:
            evaluation_set.words.append(words)
            evaluation_set.ratings.append(rating)
        else:
            section = section if columns.section is None else cells[columns.section] or section
            evaluation_set.words.append(words)
            evaluation_set.sections.append(section)
    return evaluation_set, invalid_lines


def _trim_empty_cells(row: list[str]) -> list[str]:
    """Return `row` without the leading and trailing empty cells that a spreadsheet adds."""
    nonempty = [index for index, cell in enumerate(row) if cell]
    return row[nonempty[0] : nonempty[-1] + 1]


def _remove_comments(lines: list[_Line]) -> list[_Line]:
    return [(line_number, row) for line_number, row in lines if not "".join(row).startswith("#")]


def _can_be_header(row: list[str]) -> bool:
    return _parse_section_name(row) is None and all(parse_number(cell) is None for cell in row)


def _parse_section_name(row: list[str]) -> str | None:
    row = _trim_empty_cells(row)
    line = " ".join(row)
    return line[1:].strip() if line.startswith(":") and (row[0] == ":" or len(row) < 4) else None


def _detect_four_word_title(name: str, lines: list[_Line]) -> str | None:
    """Return a warning if the first line is a four-word title rather than a question.

    It is a title if a section follows and no other line has any of its words.
    """
    if (
        len(lines) < 2
        or len(lines[0][1]) != 4
        or not any(_parse_section_name(row) for _, row in lines[1:4])
    ):
        return None
    (line_number, words), *others = lines
    if _parse_section_name(words) or not set(words).isdisjoint(
        word for _, row in others for word in row
    ):
        return None
    return Message(
        "In {name}, line {number} was taken for a title; if it is a question, put it under a "
        "section.",
        name=name,
        number=line_number,
    )
