"""Shared colours and figure builders. A figure is a plain dict in the plotly.js format."""

import html
from collections.abc import Sequence
from typing import Any

Figure = dict[str, Any]

# Based on Okabe and Ito: distinct under common colour blindness, and legible on both themes.
BLUE, ORANGE, GREY = "#2f7fd1", "#e08600", "#8b929c"
PALETTE = [BLUE, ORANGE, "#009e73", "#cc79a7", "#56c4f0", "#c2420a", "#c9bb1e", "#7a7f87"]
BLUE_COLOUR_SCALE = [
    [0, "rgba(47,127,209,0.04)"],
    [1, "rgba(47,127,209,0.75)"],
]  # light enough for text

HOVER_TEXT = "%{hovertext}<extra></extra>"
NO_AXIS = {"visible": False}
NO_ZOOM_CONFIG = {"modeBarButtons": [["toImage"]]}  # the plotly.js config without zoom buttons
_MAX_ANNOTATED_COLUMNS = 14


def escape_label(text: str) -> str:
    """Escape `text` for Plotly, which would parse <b> as markup and %{x} as a template."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def build_axis(title: str, **options: Any) -> Figure:
    return {"title": {"text": escape_label(title)}, **options}


def build_category_axis(names: Sequence[str], **options: Any) -> Figure:
    """Return an axis with `names` as the tick labels at 0, 1, 2 and so on.

    If the names were passed as data, Plotly would parse some as numbers or dates.
    """
    ticks = {
        "tickvals": list(range(len(names))),
        "ticktext": [escape_label(name) for name in names],
    }
    return {
        **ticks,
        "showgrid": False,
        "fixedrange": True,
        "ticks": "",
        "ticklabelstandoff": 6,
        **options,
    }


def build_labelled_points(
    words: Sequence[str], x: Sequence[float], y: Sequence[float], **marker: Any
) -> Figure:
    """Return a scatter trace of `words`, to be the first trace of a figure with `labels`."""
    return {
        "x": list(x),
        "y": list(y),
        "text": [escape_label(word) for word in words],
        "customdata": list(words),
        "mode": "markers",
        "marker": {"color": BLUE, "size": 9, **marker},
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
    }


def build_heat_map(
    values: Sequence[Sequence[float | None]], x_axis: Figure, y_axis: Figure, format: str
) -> Figure:
    """Return a heat map of `values`. `x_axis` and `y_axis` come from `build_category_axis`."""
    cells = {
        "type": "heatmap",
        "z": values,
        "colorscale": BLUE_COLOUR_SCALE,
        "texttemplate": f"%{{z:{format}}}" if len(values[0]) <= _MAX_ANNOTATED_COLUMNS else "",
        "textfont": {"size": 14},
        "hovertemplate": f"%{{x}}, %{{y}}: %{{z:{format}}}<extra></extra>",
        "showscale": len(values[0]) > _MAX_ANNOTATED_COLUMNS,
        "colorbar": {"thickness": 12, "outlinewidth": 0},
        "xgap": 2,
        "ygap": 2,
    }
    layout = {"xaxis": x_axis, "yaxis": y_axis | {"autorange": "reversed"}, "margin": {"t": 26}}
    narrow = {"data": {0: {"textfont": {"size": "auto"}}}}  # the largest that fits a cell
    return {"data": [cells], "layout": layout, "config": NO_ZOOM_CONFIG, "narrow": narrow}


def build_error_bars(
    values: Sequence[float | None], intervals: Sequence[tuple[float, float] | None]
) -> Figure:
    """Return Plotly's `error_x` or `error_y` for `values` and their `intervals`."""
    offsets = [
        (value - interval[0], interval[1] - value)
        if interval and value is not None
        else (None, None)
        for value, interval in zip(values, intervals, strict=False)
    ]
    below, above = ([pair[end] for pair in offsets] for end in (0, 1))
    style = {"visible": any(intervals), "thickness": 1.5, "color": GREY}
    return {"arrayminus": below, "array": above, **style}
