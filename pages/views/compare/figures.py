"""Line charts for sweeps and for trends in word usage."""

from collections.abc import Sequence

from pages.figures import (
    BLUE,
    NO_ZOOM_CONFIG,
    PALETTE,
    Figure,
    build_axis,
    build_category_axis,
    build_error_bars,
    escape_label,
)
from pages.language import tr
from w2v_core.analysis.evaluation import Interval
from w2v_core.analysis.evidence import Trend


def build_sweep_figure(
    setting: str,
    values: Sequence[str],
    scores: Sequence[float | None],
    measure: str,
    format: str,
    intervals: Sequence[Interval | None] = (),
) -> Figure:
    line = {
        "x": list(range(len(values))),
        "y": scores,
        "error_y": build_error_bars(scores, intervals),
        "mode": "lines+markers",
        "line": {"color": PALETTE[0], "width": 2.5},
        "marker": {"size": 11},
        "hoverinfo": "y",
    }
    x_axis = build_category_axis(values, range=[-0.3, len(values) - 0.7]) | build_axis(setting)
    return {
        "data": [line],
        "layout": {"xaxis": x_axis, "yaxis": _build_quality_axis(measure, format)},
    }


def _build_quality_axis(measure: str, format: str) -> Figure:
    percent_options = (
        {"tickformat": "~%", "rangemode": "nonnegative", "autorangeoptions": {"clipmax": 1.05}}
        if format.endswith("%")
        else {}
    )
    return build_axis(measure, hoverformat=format, **percent_options)


def build_trend_figure(trend: Trend, periods: Sequence[str]) -> Figure:
    line = {
        "x": list(range(len(periods))),
        "y": trend.positions,
        "error_y": {"array": trend.margins, "color": BLUE, "thickness": 1.5},
        "mode": "lines+markers",
        "line": {"color": BLUE, "width": 2.5},
        "marker": {"size": 9},
        "hovertemplate": "%{y:.2f}<extra></extra>",
    }
    first, last = (periods[end] for end in trend.endpoint_periods)
    axis_title = tr(
        "Low is its use in {first}, and high in {last}. Bars are two standard errors.",
        first=first,
        last=last,
    )
    layout = {
        "xaxis": build_category_axis(
            periods, range=[-0.5, len(periods) - 0.5], title={"text": escape_label(axis_title)}
        ),
        "yaxis": {"fixedrange": True, "nticks": 4},
        "margin": {"t": 4},
        "uirevision": None,
    }
    return {"data": [line], "layout": layout, "config": NO_ZOOM_CONFIG}
