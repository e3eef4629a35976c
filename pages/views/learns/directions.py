"""Step 3: the singular values of W by epoch, with the words at each direction's poles."""

import html
from dataclasses import replace
from itertools import starmap

import streamlit as st

from pages.components import runs
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.tables import Records, render_footer
from pages.components.task_progress import wait_for_result
from pages.figures import GREY, PALETTE, Figure, build_axis, escape_label
from pages.language import tr
from pages.views.learns import retraining
from w2v_core.analysis.spectrum import Direction, Spectrum, compute_spectrum
from w2v_core.training.model import Model
from w2v_core.workspace.runs import LoadedRun

_COLOURS = PALETTE[:6]  # of the directions whose poles are listed


def render_view() -> None:
    loaded_run = runs.require_run()
    model, corpus = loaded_run.model, loaded_run.corpus
    vectors = model.vocabulary_vectors if model else loaded_run.vectors
    snapshots = loaded_run.snapshots if model and model.parameters else None
    spectrum = wait_for_result(
        tr("Computing singular values"),
        (compute_spectrum, loaded_run.run),
        lambda _: compute_spectrum(vectors, snapshots),
    )
    figure_column, side_column = st.columns([5, 3], gap="medium")
    with figure_column:
        if note := _explain_limitation(loaded_run, spectrum):
            st.info(note)
        render_plot(build_spectrum_figure(spectrum), "spectrum", 400 if note else 490)
        caption = tr(
            "The leading singular values of W, for {count} frequent words with their mean "
            "subtracted. Each is the spread of the words along one direction.",
            count=spectrum.word_count,
        )
        if spectrum.epochs:
            caption += tr(
                " From random weights, the largest grow first; a lower learning rate "
                "separates them more. An early peak mostly reflects word frequency."
            )
        render_footer(caption, _build_records(spectrum), "singular-values")
    with side_column, st.container(gap="xsmall"):
        st.markdown(tr("**The poles of each direction, at the end**"))
        leading_directions = enumerate(spectrum.directions[-1][: len(_COLOURS)])
        st.container(key="poles").html(
            f"<div>{''.join(starmap(_format_poles_html, leading_directions))}</div>"
        )
        if model and corpus and model.parameters:
            label = tr("Train from random weights") if _is_pretrained(model) else tr("Train")
            with create_row():
                config = retraining.render_sliders(replace(model.config, init="word2vec"), "lr")
                retraining.render_train_button(label, corpus, config)
        elif model and corpus:
            retraining.render_skipgram_button(corpus, model.config)
    runs.warn_if_undertrained(loaded_run)


def _is_pretrained(model: Model) -> bool:
    return model.config.needs_ppmi_svd or model.history.started_from is not None


def _explain_limitation(loaded_run: LoadedRun, spectrum: Spectrum) -> str | None:
    """Return why the run cannot show its directions growing, or None if it can."""
    model = loaded_run.model
    if model and not model.parameters:
        return tr("A PPMI-SVD run has no epochs: its SVD finds every direction at once.")
    if not (model and loaded_run.snapshots):
        return tr("This run has no snapshots of its training, so only its end is shown.")
    if spectrum.epochs is None:
        return tr(
            "An earlier release saved this run without the scale of W, so only its end is shown. "
            "Train again to see it grow."
        )
    if _is_pretrained(model):
        return tr(
            "This run started from PPMI-SVD or pretrained vectors, which already have "
            "their directions."
        )
    return None


def build_spectrum_figure(spectrum: Spectrum) -> Figure:
    """Return a curve for each singular value, or a bar for each if there are no epochs."""
    count = len(spectrum.directions[-1])
    colours = [*_COLOURS, *[GREY] * count][:count]
    y_axis = build_axis(tr("Singular value"), rangemode="tozero")
    hover = {"hovertemplate": "%{y:.2f}: %{hovertext}<extra></extra>"}
    if not spectrum.epochs or not any(spectrum.epochs):
        bars = _build_values(spectrum.directions[-1]) | {"x": [*range(1, count + 1)]}
        layout = {"xaxis": build_axis(tr("Direction")), "yaxis": y_axis}
        return {
            "data": [bars | hover | {"type": "bar", "marker": {"color": colours}}],
            "layout": layout,
        }
    curves = [
        _build_values([directions[index] for directions in spectrum.directions[1:]])
        | hover
        | {
            "name": str(index + 1),
            "x": spectrum.epochs[1:],  # a logarithmic axis has no epoch 0
            "mode": "lines+markers" if colour != GREY else "lines",
            "line": {"color": colour, "width": 2.5 if colour != GREY else 0.7},
            "showlegend": colour != GREY,
        }
        for index, colour in enumerate(colours)
    ]
    layout = {
        "xaxis": build_axis(
            tr("Epoch (log scale)"), type="log", dtick="D2", minorloglabels="complete"
        ),
        "yaxis": y_axis,
        "legend": {"traceorder": "reversed"},
    }
    return {"data": curves[::-1], "layout": layout}  # so that the leading ones are drawn on top


def _build_values(directions: list[Direction]) -> Figure:
    return {
        "y": [direction.singular_value for direction in directions],
        "hovertext": [escape_label(" ↔ ".join(_format_poles(d))) for d in directions],
    }


def _format_poles(direction: Direction) -> tuple[str, str]:
    return tr(", ").join(direction.positive_pole), tr(", ").join(direction.negative_pole)


def _format_poles_html(index: int, direction: Direction) -> str:
    positive, negative = map(html.escape, _format_poles(direction))
    return (
        f'<div style="display:flex;gap:.6rem;margin-bottom:.5rem;padding-left:.5rem;'
        f'line-height:1.35;overflow-wrap:anywhere;border-left:.3rem solid {_COLOURS[index]}">'
        f"<b>{index + 1}</b><div>+ <bdi>{positive}</bdi><br>− <bdi>{negative}</bdi></div></div>"
    )


def _build_records(spectrum: Spectrum) -> Records:
    return [
        {
            "epoch": spectrum.epochs and spectrum.epochs[snapshot],
            "direction": number,
            "singular_value": direction.singular_value,
            "positive_pole": " ".join(direction.positive_pole),
            "negative_pole": " ".join(direction.negative_pole),
        }
        for snapshot, directions in enumerate(spectrum.directions)
        for number, direction in enumerate(directions, 1)
    ]
