"""Inference of an evaluation set's word, rating and section columns from its header."""

import math
import re
import unicodedata
from typing import NamedTuple

_NUMBERED = re.compile(r"(?:word|w|term|item|单?词语?)?([a-d1-4一二三四])")
_WORD_POSITIONS = {
    suffix: position
    for suffixes in ("abcd", "1234", "一二三四")
    for position, suffix in enumerate(suffixes)
}
_WORD_POSITIONS |= {"first": 0, "second": 1, "answer": 3, "expected": 3, "solution": 3, "target": 3}
_SECTION = re.compile("categor|section|relation|type|kind|class|group|topic|类|关系")
_REMARK = re.compile(r"^pos$|part of speech|note|remark|comment|词性|备注")
_NOT_A_RATING = re.compile(
    r"^$|^#|^unnamed|\b(id|index|no|n|nr|number|row|sd|std\w*)\b|deviation|variance|freq|[序编]号"
)
_RATING_PATTERNS = [  # in order of preference
    re.compile(heading)
    for heading in (
        "^(rating|score)$",
        "mean|average|平均",
        r"rating|score|gold|similarity|relatedness|simlex|\bsim\b|相似|分",
        "",
    )
]


class EvaluationColumns(NamedTuple):
    """Column indices. Only a set of pairs has `ratings`, of which the first is used."""

    words: list[int]
    width: int
    ratings: tuple[int, ...] = ()
    section: int | None = None


def parse_number(cell: str) -> float | None:
    try:
        number = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def find_word_columns(row: list[str]) -> dict[int, int]:
    """Map each word position in a question to its column, from headings such as word1 or b."""
    columns: dict[int, int] = {}
    for column, heading in enumerate(map(_normalize_heading, row)):
        heading = re.sub(r"[\s#-]", "", heading)
        suffix = numbered[1] if (numbered := _NUMBERED.fullmatch(heading)) else heading
        if (position := _WORD_POSITIONS.get(suffix.removesuffix("word"))) is not None:
            columns.setdefault(position, column)
    return columns


def infer_columns(row: list[str], data_rows: list[list[str]]) -> EvaluationColumns | None:
    """Return the columns if `row` is a plausible header for `data_rows`, or else None."""
    headings, word_columns = list(map(_normalize_heading, row)), find_word_columns(row)
    numeric_columns, text_columns = list[int](), list[int]()
    for column in range(len(row)):
        if cells := [cells[column] for cells in data_rows if column < len(cells) and cells[column]]:
            is_numeric = 2 * sum(parse_number(cell) is not None for cell in cells) > len(cells)
            (numeric_columns if is_numeric else text_columns).append(column)
    sections = [column for column in text_columns if _SECTION.search(headings[column])]
    if len(word_columns) == 4:
        words = [word_columns[position] for position in range(4)]
        sections += [column for column in text_columns if column == min(words) - 1]
        return EvaluationColumns(words, len(row), (), next(iter(sections), None))
    if word_columns.keys() >= {0, 1} and 2 not in word_columns:
        words = [word_columns[0], word_columns[1]]
    else:
        words = [c for c in text_columns if c not in sections and not _REMARK.search(headings[c])]
    numeric_columns = [
        c for c in numeric_columns if c not in words and not _NOT_A_RATING.search(headings[c])
    ]
    candidates = (
        tuple(c for c in numeric_columns if rating.search(headings[c]))
        for rating in _RATING_PATTERNS
    )
    ratings = next(filter(None, candidates), ())
    return EvaluationColumns(words, len(row), ratings) if ratings and len(words) == 2 else None


def _normalize_heading(heading: str) -> str:
    return unicodedata.normalize("NFKC", heading).lower().replace("_", " ")
