"""The vectors of a query and of its answer, each as a row of a heat map."""

from collections.abc import Sequence

from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.figures import NO_ZOOM_CONFIG, Figure, build_axis, build_category_axis, escape_label
from pages.language import tr
from w2v_core.embeddings import VectorHeatmap

_COLOUR_SCALE = [  # zero is transparent, so it suits both themes
    [0, "#c2479d"],
    [0.5, "rgba(194,71,157,0)"],
    [0.5, "rgba(20,163,139,0)"],
    [1, "#14a38b"],
]
_MAX_LABEL_LENGTH = 14  # characters


def render_strips(strips: VectorHeatmap, is_sorted: bool) -> None:
    names = [tr("query vector") if row.role == "sum" else row.word for row in strips.rows]
    height = 56 + len(names) * min(max(300 // len(names), 26), 80)
    render_plot(_build_figure(strips, names, is_sorted), "strips", height)
    caption = tr(
        "Each row is an embedding at unit length, green where positive and pink where negative, "
        "so similar embeddings have similar stripes."
    )
    records = [
        {"word": row.word, "role": row.role}
        | {str(index): value for index, value in enumerate(row.values, 1)}
        for row in strips.rows
    ]
    render_footer(caption, records, "vectors")


def _build_figure(strips: VectorHeatmap, names: Sequence[str], is_sorted: bool) -> Figure:
    columns = strips.sorted_dimensions if is_sorted else range(len(strips.sorted_dimensions))
    signs = {"added": "+ ", "subtracted": "− ", "sum": "= "}
    notes = {"answer": tr("nearest neighbour"), "unrelated": tr("an unrelated word")}
    ticks = []
    for index, (row, name) in enumerate(zip(strips.rows, names, strict=True)):
        short_name = name if len(name) <= _MAX_LABEL_LENGTH else name[: _MAX_LABEL_LENGTH - 1] + "…"
        sign = signs.get(row.role, "") if index or row.role != "added" else ""
        note = (
            f'<br><span style="font-size:13px">{notes[row.role]}</span>'
            if row.role in notes
            else ""
        )
        ticks.append(f"<b>{sign}{escape_label(short_name)}</b>{note}")
    cells = {
        "type": "heatmap",
        "z": [[row.values[column] for column in columns] for row in strips.rows],
        "x0": 1,
        "customdata": [[column + 1 for column in columns]] * len(names),
        "zmin": -strips.colour_limit,
        "zmax": strips.colour_limit,
        "colorscale": _COLOUR_SCALE,
        "showscale": False,
        "ygap": 10,
        "hovertemplate": tr("Dimension {number}", number="%{customdata}")
        + ": %{z:.3f}<extra></extra>",
    }
    title = tr("The dimensions, sorted") if is_sorted else tr("Dimension")
    layout = {
        "xaxis": build_axis(
            title, showgrid=False, fixedrange=True, showticklabels=not is_sorted, ticks=""
        ),
        "yaxis": build_category_axis(
            names, ticktext=ticks, autorange="reversed", tickfont={"size": 18}
        ),
    }
    return {"data": [cells], "layout": layout, "config": NO_ZOOM_CONFIG}
