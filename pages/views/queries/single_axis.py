"""Words ranked along one axis, and what remains after that axis is projected out."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from pages.components import words
from pages.components.plot import render_plot
from pages.components.quotations import open_quotations
from pages.components.tables import render_footer
from pages.components.widgets import render_choice
from pages.components.word_list import build_ranking_rows, render_word_list
from pages.figures import (
    BLUE,
    GREY,
    NO_ZOOM_CONFIG,
    ORANGE,
    Figure,
    build_axis,
    build_category_axis,
    escape_label,
)
from pages.language import tr
from pages.views.queries.controls import render_switch
from w2v_core.analysis.axes import (
    Axis,
    compute_pole_clustering,
    find_neighbours_without_axis,
    project_onto_axis,
)
from w2v_core.embeddings import Vectors
from w2v_core.workspace.runs import LoadedRun

_MAX_BARS = 60
_MIN_BAR_HEIGHT, _MAX_BAR_HEIGHT = 18, 40  # pixels
_MAX_POLE_LENGTH = 16  # characters
_NEIGHBOUR_COUNT = 7


def make_click_handler(loaded_run: LoadedRun) -> Callable[[str], None]:
    """Return a handler that selects the clicked word, and quotes it if the run has a corpus."""

    def handle_click(word: str) -> None:
        words.select_word(word)
        if loaded_run.corpus:
            open_quotations(loaded_run.corpus, [word])

    return handle_click


def build_pole_axis(start: str, end: str) -> Figure:
    """Return a chart axis whose title names its two poles."""
    start, end = (
        pole if len(pole) <= _MAX_POLE_LENGTH else pole[: _MAX_POLE_LENGTH - 1] + "…"
        for pole in (start, end)
    )
    return build_axis(f"← {start}          {end} →", zeroline=True, zerolinecolor=GREY)


def render_projection_switch() -> bool:
    help_text = tr(
        "Subtract from every embedding its component along the axis, as debiasing does. The saved "
        "run is not changed."
    )
    return render_switch(tr("Project the axis out"), "project", help_text)


def render_bars(
    loaded_run: LoadedRun,
    groups: Mapping[str, Sequence[int]],
    axis: Axis,
    poles: Sequence[str],
    is_projected: bool,
) -> None:
    """Render the cosine with `axis` of each row in `groups`, which maps legend labels to rows."""
    vectors = loaded_run.vectors
    ranking = sorted(
        (cosine, vectors.words[row], label)
        for label, rows in groups.items()
        for row, cosine in zip(rows, project_onto_axis(vectors, rows, axis), strict=True)
    )
    caption = (
        tr("Pale bars are from before. Afterwards, every word is at 0.")
        if is_projected
        else tr("Each word's cosine similarity with the axis.")
    )
    bars = ranking
    if len(ranking) > _MAX_BARS:
        bars = ranking[: _MAX_BARS // 2] + ranking[-_MAX_BARS // 2 :]
        caption += tr(" Only the {count} at each end are drawn.", count=_MAX_BARS // 2)
    height = min(max(440, 80 + _MIN_BAR_HEIGHT * len(bars)), 80 + _MAX_BAR_HEIGHT * len(bars))
    figure = _build_figure(bars, [*groups], poles, is_projected)
    render_plot(figure, "axis", height, make_click_handler(loaded_run))
    records = [
        {"word": word, "cosine": cosine} | ({"list": label} if label else {})
        for cosine, word, label in reversed(ranking)
    ]
    render_footer(caption, records, "axis")


def _build_figure(
    bars: Sequence[tuple[float, str, str]],
    labels: Sequence[str],
    poles: Sequence[str],
    is_projected: bool,
) -> Figure:
    """Return a chart of `bars`, each a cosine, a word and one of the legend's `labels`."""
    traces = []
    for label, color in zip(labels, (BLUE, ORANGE), strict=False):
        indices = [index for index, bar in enumerate(bars) if bar[2] == label]
        common = {"y": indices, "customdata": [bars[index][1] for index in indices]}
        traces.append(
            common
            | {
                "type": "bar",
                "orientation": "h",
                "x": [bars[index][0] for index in indices],
                "name": escape_label(label),
                "showlegend": bool(label),
                "marker": {"color": color, "opacity": 0.3 if is_projected else 1},
                "hovertemplate": "%{x:.3f}<extra></extra>",
            }
        )
        if is_projected:
            style = {"mode": "markers", "marker": {"color": color, "size": 9}, "showlegend": False}
            traces.append(common | style | {"x": [0] * len(indices), "hoverinfo": "none"})
    limit = 1.05 * max(abs(cosine) for cosine, _, _ in bars) or 1  # 0 lies between the poles
    layout = {
        "xaxis": build_pole_axis(*poles) | {"fixedrange": True, "range": [-limit, limit]},
        "yaxis": build_category_axis([word for _, word, _ in bars], range=[-0.6, len(bars) - 0.4]),
        "barmode": "overlay",
        "margin": {"t": 26},
    }
    return {"data": traces, "layout": layout, "config": NO_ZOOM_CONFIG}


def render_projection(vectors: Vectors, rows: Sequence[int], axis: Axis) -> None:
    """Render the clustering, and the neighbours of one of `rows`, with and without `axis`."""
    if clustering := compute_pole_clustering(vectors, axis):
        st.markdown(
            tr(
                "k-means tells apart the {count} words at each end of the axis with an accuracy of "
                "**{before:.0%}** before, and **{after:.0%}** after. Chance is about 50%.",
                count=clustering.pole_size,
                before=clustering.accuracy_before,
                after=clustering.accuracy_after,
            ),
            help=tr(
                "These are the most extreme words of the vocabulary. If they still cluster, other "
                "directions carry what the axis did (Gonen and Goldberg 2019)."
            ),
        )
    else:
        st.caption(tr("There are too few frequent words to measure how they cluster."))
    options = {vectors.words[row]: vectors.words[row] for row in rows}
    row = vectors.lookup.require_row(
        render_choice(tr("Nearest neighbours of"), "inspect", options, is_private=True)
    )
    rankings = {
        "before": vectors.find_neighbours(row, _NEIGHBOUR_COUNT),
        "after": find_neighbours_without_axis(vectors, row, axis, _NEIGHBOUR_COUNT),
    }
    titles = tr("Before"), tr("After")
    for column, title, name in zip(st.columns(2, gap="xsmall"), titles, rankings, strict=True):
        with column, st.container(gap="xxsmall"):
            st.caption(title)
            render_word_list(rankings[name], name, words.select_word, quotation_source=False)
    records = [
        {"projection": name} | record
        for name, ranking in rankings.items()
        for record in build_ranking_rows(ranking)
    ]
    render_footer(tr("Ranked by cosine similarity."), records, "projection")
