"""Readers for labelled lines, as in text classification data sets."""

import re

from w2v_core.corpus.readers.delimited import TABLE_SUFFIXES
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.sources import Records
from w2v_core.corpus.readers.tables import build_table, count_cell_words

_FASTTEXT_LABEL = re.compile(r'(?<![^\s"])__label__([^\s,"]+)')
_MIN_CONSISTENCY = 0.9  # the fraction of lines that must have the median width


def is_fasttext(file: InputFile) -> bool:
    """Return whether most lines have a `__label__`, unless `file` is a table with a header."""
    lines = file.prefix_lines if "__label__" in file.prefix else []
    if lines and file.has_suffix(*TABLE_SUFFIXES) and "__label__" not in lines[0]:
        return False
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2


def read_fasttext_records(file: InputFile) -> list[Records]:
    """Read a record per line. Its labels, at any position, are joined into one value."""
    texts, labels = [], []
    for line in file.budget.iter_with_polling(filter(str.strip, file.text.split("\n"))):
        parts = _FASTTEXT_LABEL.split(line)
        texts.append("".join(parts[::2]).lstrip(" \t,"))
        labels.append(", ".join(sorted(parts[1::2])))
    return [Records(texts, {"label": labels})]


def find_text_column(file: InputFile) -> int:
    """Return the 1-based text column if other tab-separated columns are classes or ids, else 0."""
    rows = [line.rstrip().split("\t") for line in file.prefix_lines] if "\t" in file.prefix else []
    width = sorted(map(len, rows))[len(rows) // 2] if rows[1:] else 0
    consistent_rows = [row for row in rows if len(row) == width and row[0].strip()]
    if width < 2 or len(consistent_rows) < _MIN_CONSISTENCY * len(rows):
        return 0
    columns = list(zip(*consistent_rows, strict=True))
    word_counts = [sum(map(count_cell_words, set(column))) for column in columns]
    text = columns.pop(text_index := word_counts.index(max(word_counts)))
    has_label_columns = all(
        len(set(cells)) <= 0.75 * len(cells)
        or all(re.search(r"\d", cell) and count_cell_words(cell) < 4 for cell in cells[1:])
        for cells in columns
    )
    return text_index + 1 if has_label_columns and max(word_counts) >= 2 * len(set(text)) else 0


def read_tabbed_records(file: InputFile) -> list[Records]:
    """Read tab-separated records, with no quoting. A line with no tab is all text."""
    padding = "\t" * (find_text_column(file) - 1)
    lines = (line if "\t" in line else padding + line for line in file.text.split("\n"))
    return [
        build_table(line.split("\t") for line in file.budget.iter_with_polling(lines)).to_records(
            file
        )
    ]
