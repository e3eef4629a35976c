"""Detection of a table's title rows, header and text column."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from statistics import median

import regex

from w2v_core.common.messages import Note
from w2v_core.corpus.readers.baskets import (
    MAX_BASKET_COLUMNS,
    BasketLayout,
    detect_basket_layout,
    join_items,
)
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS, is_id_sequence, split_ids
from w2v_core.corpus.readers.sources import Records

Cells = list[list[str]]

SAMPLE_ROWS = 500
TEXT_HEADINGS = {
    *("text", "texts", "content", "body", "sentence", "sentences", "review", "reviews", "comment"),
    *("comments", "message", "description", "abstract", "tweet", "document", "article", "speech"),
    *("文本", "内容", "正文", "评论", "句子"),
}
_MAX_TITLE_ROWS = 10
_WORD = regex.compile(
    rf"[{UNSPACED_SCRIPTS}]{{2}}|(?:\\u[0-9a-f]{{4}}){{2}}"  # two characters, possibly escaped
    r"|(?<![\w/.@-])[\p{L}\p{M}]++(?![\w/@-]|[.:][\w/])"
)
_NUMBER_OR_DATE = regex.compile(r"[\W\d]*\d[\W\dTZ]*")
_MAX_LABEL_COLUMNS = 30
_MAX_LABEL_LENGTH = 200  # median characters; a longer column is text, not a label


class SparseColumn:
    """A column that stores only non-empty cells, so that memory use follows the text's size."""

    def __init__(self) -> None:
        self.rows, self.cells = array("i"), list[str]()

    def add_cell(self, row: int, cell: str) -> None:
        self.rows.append(row)
        self.cells.append(cell)

    def sample_cells(self) -> list[str]:
        return self.cells[:: max(1, len(self.cells) // SAMPLE_ROWS)]

    def estimate_total(self, measure: Callable[[str], int]) -> int:
        """Estimate the sum of `measure` over the cells. Repeats in the sample count once."""
        return max(1, len(self.cells) // SAMPLE_ROWS) * sum(map(measure, set(self.sample_cells())))

    def to_dense(self, row_count: int) -> list[str]:
        cells = [""] * row_count
        for row, cell in zip(self.rows, self.cells, strict=True):
            cells[row] = cell
        return cells


@dataclass(frozen=True)
class ColumnarTable:
    """A table stored by column. `columns` are the headings, or "1", "2", ... with no header."""

    columns: tuple[str, ...]
    cells: Sequence[SparseColumn]
    row_count: int
    long_rows: Mapping[int, list[str]] = field(default_factory=dict)  # with unquoted separators
    baskets: BasketLayout | None = None

    def estimate_word_counts(self) -> list[int]:
        return [column.estimate_total(count_cell_words) for column in self.cells]

    def to_records(
        self, file: InputFile, sheet: str | None = None, default_column: str | None = None
    ) -> Records:
        """Return records from the configured or detected text column, with others as labels."""
        column_name = file.config.column or default_column
        text_index = None if column_name is None else find_column(self.columns, column_name)
        if text_index is None and not file.config.as_is and (sequences := self._join_id_rows()):
            return Records(sequences, sheet=sheet)
        if text_index is None and self.baskets:
            return self._join_baskets(file, self.baskets.first_item_column, sheet)
        text_index = self._find_text_column() if text_index is None else text_index
        cells = {
            n: self.cells[n].to_dense(self.row_count)
            for n in [text_index, *self._select_label_columns(text_index)]
        }
        for number, row in self.long_rows.items():
            end = text_index + 1 + len(row) - len(self.columns)
            repaired_row = [*row[:text_index], ",".join(row[text_index:end]), *row[end:]]
            for n, column in cells.items():
                column[number] = repaired_row[n].strip()
        texts = list(map(_unwrap_paragraphs, cells.pop(text_index)))
        labels = {self.columns[n]: column for n, column in cells.items()}
        return Records(texts, labels, (), self.columns[text_index], self._list_choices(), sheet)

    def _list_choices(self) -> tuple[str, ...]:
        """Return the values of the `column` option. For baskets, the last is a range of columns."""
        if not self.baskets:
            return self.columns
        return *self.columns, f"{self.baskets.first_item_column + 1}-{len(self.columns)}"

    def _find_text_column(self) -> int:
        """Return the column with the most words or, if none has sentences, with id sequences."""
        weights = self.estimate_word_counts()
        best = self.cells[weights.index(max(weights))].sample_cells()
        if sum(map(count_cell_words, best)) < 5 * len(best) or not best:
            lengths = [column.estimate_total(_count_sequence_ids) for column in self.cells]
            weights = lengths if max(lengths) > max(weights) / 2 else weights
        # In JSON, a plain "text" wins over what is nested deeper, such as "user.description".
        text_headed = [
            (column.count("."), -weights[n], n)
            for n, column in enumerate(self.columns)
            if column.rpartition(".")[2].lower() in TEXT_HEADINGS and weights[n] > max(weights) / 4
        ]
        heaviest = weights.index(max(weights))
        depth, _, shallowest = min(text_headed, default=(math.inf, 0, heaviest))
        return shallowest if depth < self.columns[heaviest].count(".") else heaviest

    def _join_id_rows(self) -> list[str]:
        """Return the rows as texts if every cell is one id, as in graph walks, or else []."""
        samples = [column.sample_cells() for column in self.cells]
        is_single = all(len(split_ids(cell)) <= 1 for cell in chain(*samples))
        if not (len(samples) > 2 and is_single and is_id_sequence(" ".join(chain(*samples)))):
            return []
        return list(map(" ".join, self._collect_rows()))

    def _join_baskets(self, file: InputFile, first_column: int, sheet: str | None) -> Records:
        file.notes.append(
            Note(
                "{name}: each row is read as a sentence, and each cell as a token.",
                name=file.name,
            )
        )
        texts = list(map(join_items, self._collect_rows(first_column)))
        labels = {
            self.columns[n]: self.cells[n].to_dense(self.row_count)
            for n in range(min(first_column, _MAX_LABEL_COLUMNS))
        }
        choices = self._list_choices()
        return Records(texts, labels, (), choices[-1], choices, sheet, is_tokenized=True)

    def _collect_rows(self, first_column: int = 0) -> Cells:
        """Return the non-empty cells of each row, from `first_column`."""
        rows: Cells = [[] for _ in range(self.row_count)]
        for column in self.cells[first_column:]:
            for row, cell in zip(column.rows, column.cells, strict=True):
                rows[row].append(cell)
        for number, long_row in self.long_rows.items():
            rows[number] = long_row[first_column:]
        return rows

    def _select_label_columns(self, text_index: int) -> list[int]:
        """Return the label columns' indices. Of too many, those with the fewest values remain."""
        indices = [
            n
            for n, column in enumerate(self.cells)
            if n != text_index and self._is_label_column(column)
        ]
        indices.sort(key=lambda n: len(set(self.cells[n].sample_cells())))
        return sorted(indices[:_MAX_LABEL_COLUMNS])

    def _is_label_column(self, column: SparseColumn) -> bool:
        is_filled = len(column.cells) > self.row_count / 10
        return is_filled and median(map(len, column.sample_cells())) <= _MAX_LABEL_LENGTH


def find_column(columns: Sequence[str], column_name: str) -> int | None:
    """Return the index of the column whose heading or 1-based number is `column_name`, or None."""
    numbers = [str(number + 1) for number in range(len(columns))]
    for labels in (list(columns), [column.lower() for column in columns], numbers):
        for spelling in (column_name.strip(), column_name.strip().lower()):
            if spelling in labels:
                return labels.index(spelling)
    return None


def build_table(rows: Iterable[list[str]]) -> ColumnarTable:
    """Build a table from `rows`, dropping blank and title rows and detecting the header."""
    rows = (row for row in rows if any(map(str.strip, row)))
    if not (sample_rows := list(islice(rows, SAMPLE_ROWS))):
        return ColumnarTable(("1",), [SparseColumn()], 0)
    header, headings = _find_header_row(sample_rows), None
    if baskets := find_baskets(sample_rows):
        header = 0 if baskets.has_header else None
    if header is None:
        sample_rows = sample_rows[0 if baskets else _count_title_rows(sample_rows) :]
        widths = Counter(map(len, sample_rows))
        width = min(max(widths), MAX_BASKET_COLUMNS) if baskets else widths.most_common(1)[0][0]
        columns = tuple(str(number + 1) for number in range(width))
    else:
        headings, sample_rows = sample_rows[header], sample_rows[header + 1 :]
        columns = tuple(cell.strip() or str(number + 1) for number, cell in enumerate(headings))
    cells, long_rows, row_count = [SparseColumn() for _ in columns], {}, 0
    for row_count, row in enumerate(
        (row for row in chain(sample_rows, rows) if row != headings), 1
    ):
        for column, cell in zip(cells, map(str.strip, row), strict=False):
            if cell:
                column.add_cell(row_count - 1, cell)
        if len(row) > len(columns):
            long_rows[row_count - 1] = row
    return ColumnarTable(columns, cells, row_count, long_rows, baskets)


def find_baskets(rows: Cells) -> BasketLayout | None:
    """Return the layout of `rows` as baskets, or None if they are an ordinary table."""
    if not rows or TEXT_HEADINGS & {cell.strip().lower() for cell in rows[0]}:
        return None
    return detect_basket_layout(rows)


def _unwrap_paragraphs(cell: str) -> str:
    """Return `cell` with one line per paragraph."""
    if "\n" not in cell:
        return cell
    return "\n".join(part.replace("\n", " ") for part in cell.replace("\r\n", "\n").split("\n\n"))


def _count_sequence_ids(cell: str) -> int:
    ids = split_ids(cell[:2_000])
    is_time_or_vector = regex.search(r"\b\d\d?:\d\d|\d\.\d", cell[:100])
    return len(ids) if ids[1:] and not is_time_or_vector and is_id_sequence(" ".join(ids), 2) else 0


def _find_header_row(rows: Cells) -> int | None:
    title_row_count = _count_title_rows(rows)
    for index, row in enumerate(rows[: max(title_row_count + 1, _MAX_TITLE_ROWS)]):
        text_headings = TEXT_HEADINGS & {cell.strip().lower() for cell in row}
        if (
            index >= title_row_count
            and text_headings
            and _is_header_like(row)
            and _count_filled_cells(row) >= _count_filled_cells(rows[0])
        ):
            return index
    first, below = rows[title_row_count], rows[title_row_count + 1 :]
    if not below or not _is_header_like(first):
        return None
    for column, heading in enumerate(first):
        cells = [cell for row in below if (cell := _get_cell(row, column))]
        is_numeric = sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)
        has_longer_cells = (
            cells
            and count_cell_words(heading) <= 2
            and median(map(len, cells)) > 2.5 * len(heading)
        )
        if heading.strip() and (
            is_numeric or (has_longer_cells and median(map(count_cell_words, cells)) >= 4)
        ):
            return title_row_count
    return None


def _count_title_rows(rows: Cells) -> int:
    """Count the leading rows that have fewer filled cells than the table's body."""
    modal_width = Counter(map(_count_filled_cells, rows[1:] or rows)).most_common(1)[0][0]
    full_rows = (
        i
        for i, row in enumerate(rows[:_MAX_TITLE_ROWS])
        if _count_filled_cells(row) > min(modal_width / 2, 2)
    )
    return next(full_rows, 0)


def _is_header_like(row: list[str]) -> bool:
    return all(len(cell) <= 60 and not _NUMBER_OR_DATE.fullmatch(cell) for cell in row)


def _count_filled_cells(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _get_cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def count_cell_words(cell: str) -> int:
    return len(_WORD.findall(cell[:2_000]))
