"""Words projected onto one or two user-defined semantic axes."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import batched

import streamlit as st

from pages.components import words
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.components.widgets import render_segmented_control, render_text_box
from pages.figures import build_labelled_points
from pages.language import N_, tr
from pages.views.queries import controls, single_axis
from pages.views.queries.scope import QueryScope
from w2v_core.analysis.axes import Axis, compute_axis, parse_pole, project_onto_axis
from w2v_core.common.errors import ExplorerError
from w2v_core.workspace.runs import LoadedRun

_POLE_LABELS = {
    "left": N_("x axis, from"),
    "right": N_("x axis, to"),
    "down": N_("y axis, from"),
    "up": N_("y axis, to"),
}
_MAX_PLOTTED_WORDS = 2_000


def render_view(scope: QueryScope) -> None:
    loaded_run, vectors, _ = scope

    def is_valid(text: str) -> bool:
        with suppress(ExplorerError):
            return parse_pole(vectors, text).size > 0
        return False

    words.init_text_boxes(
        loaded_run, is_valid, **dict(zip(_POLE_LABELS, loaded_run.examples.axes, strict=True))
    )
    with create_row():
        options = {"one": tr("One axis"), "two": tr("Two axes")}
        has_one_axis = render_segmented_control(tr("Axes"), "axes", options, "two") == "one"
        is_projected = has_one_axis and single_axis.render_projection_switch()
    keys, widths = ([*_POLE_LABELS][:2], [4, 4]) if has_one_axis else ([*_POLE_LABELS], [2] * 4)
    boxes = st.columns([*widths, 6] if scope.candidate_rows is None else widths)
    help_text = tr("A word, several words with commas, or vector arithmetic such as he + his.")
    poles = []
    for column, key in zip(boxes, keys, strict=False):
        with column:
            poles.append(
                render_text_box(tr(_POLE_LABELS[key]), key, help=help_text, max_chars=2_000)
            )
    with boxes[-1]:
        rows = scope.get_input_rows(
            tr("Words to project"), "placed", loaded_run.examples.axis_words
        )[:_MAX_PLOTTED_WORDS]
    if not rows or not all(map(str.strip, poles)):
        st.info(tr("Give each axis two poles, and list some words to project."))
        return
    with words.report_missing_words(*keys):
        pole_vectors = [parse_pole(vectors, pole) for pole in poles]
        axes = [compute_axis(*pair) for pair in batched(pole_vectors, 2, strict=True)]
        if not has_one_axis:
            _render_plane(loaded_run, rows, axes, poles)
        elif is_projected:
            figure_column, side_column = st.columns([3, 2], gap="medium")
            with figure_column:
                single_axis.render_bars(loaded_run, {"": rows}, axes[0], poles, True)
            with side_column:
                single_axis.render_projection(vectors, rows, axes[0])
        else:
            single_axis.render_bars(loaded_run, {"": rows}, axes[0], poles, False)
        controls.render_word_notes(vectors, rows, [])


def _render_plane(
    loaded_run: LoadedRun, rows: Sequence[int], axes: Sequence[Axis], poles: Sequence[str]
) -> None:
    """Render a scatter plot of `rows`. `poles` has the x axis's two poles, then the y axis's."""
    names = [loaded_run.vectors.words[row] for row in rows]
    x, y = (project_onto_axis(loaded_run.vectors, rows, axis) for axis in axes)
    layout = {
        "xaxis": single_axis.build_pole_axis(*poles[:2]),
        "yaxis": single_axis.build_pole_axis(*poles[2:]),
    }
    figure = {"data": [build_labelled_points(names, x, y)], "layout": layout, "labels": names}
    render_plot(figure, "axes", 410, single_axis.make_click_handler(loaded_run))
    render_footer(
        tr("Each word's cosine similarity with the direction from one pole to the other."),
        [
            dict(zip(("word", "across", "up"), point, strict=True))
            for point in zip(names, x, y, strict=True)
        ],
        "axes",
    )
