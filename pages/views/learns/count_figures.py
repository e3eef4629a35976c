"""The heat maps of a co-occurrence table, with each cell's arithmetic, and the plot of its SVD."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import NamedTuple

from pages.components.text import format_compact_number
from pages.figures import (
    HOVER_TEXT,
    Figure,
    build_axis,
    build_category_axis,
    build_heat_map,
    build_labelled_points,
    escape_label,
)
from pages.language import tr
from w2v_core.analysis.cooccurrence import CooccurrenceTable, WordSvd

_DIVERGING_COLOUR_SCALE = [
    [0, "rgba(224,134,0,0.75)"],
    [0.5, "rgba(139,146,156,0.04)"],
    [1, "rgba(47,127,209,0.75)"],
]


class LabelledMatrix(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: list[list[float]]
    explain_cell: Callable[[int, int], str]  # returns Plotly's markup for a row and a column


def build_labelled_matrix(
    table: CooccurrenceTable, names: Sequence[str], stage: str
) -> LabelledMatrix:
    """Return the "counts", "pmi", "ppmi" or "svd" `stage` of `table`. `names` is indexed by id."""
    words, contexts = ([names[word] for word in ids] for ids in (table.words, table.contexts))
    if stage == "svd":
        return _build_svd_matrix(words, table.ppmi_svd)

    def explain_cell(row: int, column: int) -> str:
        word, context = escape_label(words[row]), escape_label(contexts[column])
        count, pmi = table.counts[row, column], _format_number(table.pmi[row, column], 2)
        ppmi = _format_number(table.ppmi[row, column], 2)
        word_total, context_total = table.word_totals[row], table.context_totals[column]
        lines = [
            f"n({word}, {context}) = {count:,}",
            f"n({word}) = {word_total:,}; n({context}) = {context_total:,}; N = {table.total:,}",
            f"PMI = log₂({count:,} × {table.total:,} ÷ ({word_total:,} × {context_total:,})) = "
            + tr("{value} bits", value=pmi),
            f"PPMI = max(0, {pmi}) = " + tr("{value} bits", value=ppmi),
        ]
        return "<br>".join(lines[: {"counts": 2, "pmi": 3, "ppmi": 4}[stage]])

    return LabelledMatrix(words, contexts, getattr(table, stage).tolist(), explain_cell)


def _build_svd_matrix(words: list[str], svd: WordSvd) -> LabelledMatrix:
    def explain_cell(row: int, column: int) -> str:
        factors = svd.left_vectors[row, column], svd.singular_values[column]
        return (
            f"U[{escape_label(words[row])}, {column + 1}] × S[{column + 1}] = "
            f"{factors[0]:z.3f} × {factors[1]:.3f} = {factors[0] * factors[1]:z.2f}"
        )

    columns = [str(index + 1) for index in range(len(svd.singular_values))]
    return LabelledMatrix(words, columns, svd.word_vectors.tolist(), explain_cell)


def build_matrix_figure(matrix: LabelledMatrix, column_title: str) -> Figure:
    """Return the heat map of `matrix`. Each cell's `customdata` is its row and column."""
    x_axis = build_category_axis(matrix.columns, **build_axis(column_title, side="top"))
    colours = [[value if isfinite(value) else 0 for value in row] for row in matrix.values]
    figure = build_heat_map(colours, x_axis, build_category_axis(matrix.rows), "")
    cells = [[(i, j) for j in range(len(matrix.columns))] for i in range(len(matrix.rows))]
    limit = max(abs(value) for row in colours for value in row) or 1
    figure["data"][0] |= {
        "text": [[_format_number(value, 1) for value in row] for row in matrix.values],
        "texttemplate": "%{text}",
        "textfont": {"size": "auto"},
        "hovertext": [[matrix.explain_cell(*cell) for cell in row] for row in cells],
        "hovertemplate": HOVER_TEXT,
        "hoverlabel": {"align": "left"},
        "customdata": cells,
        "colorscale": _DIVERGING_COLOUR_SCALE,
        "zmin": -limit,
        "zmax": limit,
        "showscale": False,
    }
    return figure


def build_vector_figure(words: Sequence[str], svd: WordSvd) -> Figure:
    """Return the plot of `words` at the first two columns of U S."""
    x, y = [*svd.word_vectors.T.tolist(), [0.0] * len(words)][:2]  # U S may have one column
    margin = 0.15 * max(max(x) - min(x), max(y) - min(y)) or 1  # for the labels
    x_range, y_range = ([min(values) - margin, max(values) + margin] for values in (x, y))
    layout = {
        "xaxis": build_axis(tr("Dimension {number}", number=1), range=x_range),
        "yaxis": build_axis(tr("Dimension {number}", number=2), range=y_range),
    }
    return {"data": [build_labelled_points(words, x, y)], "layout": layout, "labels": list(words)}


def _format_number(value: float, decimals: int) -> str:
    if isinstance(value, int):
        return format_compact_number(value)
    return f"{value:z.{decimals}f}".replace("inf", "∞").replace("-", "−")
