"""Step 2: skip-gram's dot products against the shifted PMI, played over the run's snapshots."""

from collections.abc import Sequence
from functools import partial
from math import log

import streamlit as st

from pages.components import runs
from pages.components.noise_distribution import render_noise_distribution
from pages.components.plot import render_plot
from pages.components.quotations import explain_missing_text
from pages.components.tables import Records, render_footer
from pages.components.task_progress import wait_for_result
from pages.figures import BLUE, GREY, ORANGE, Figure, build_axis, escape_label
from pages.language import tr
from pages.views.learns import retraining
from pages.views.learns.pair_quotations import open_pair_quotations
from w2v_core.analysis.factorization import Factorization, compute_factorization
from w2v_core.training.dynamics import is_pmi_factorization

_LABELLED_PAIR_COUNT = 6
_FRAME_MILLISECONDS = 350


def render_view() -> None:
    loaded_run = runs.require_run()
    model, corpus = loaded_run.model, loaded_run.corpus
    if not (model and corpus):
        runs.render_training_link(tr(explain_missing_text()))
        return
    config, names = model.config, corpus.vocabulary.words
    if not is_pmi_factorization(config):
        st.info(
            tr(
                "Skip-gram with negative sampling learns dot products W·W′ that approach the "
                "shifted PMI matrix. That result does not cover this run: it needs that "
                "architecture and that output layer, without position-aware context."
            )
            if model.parameters
            else tr(
                "A PPMI-SVD run factorises the matrix directly, as step 1 shows. Skip-gram with "
                "negative sampling factorises it without ever counting."
            )
        )
        retraining.render_skipgram_button(corpus, config)
        return
    figure_column, side_column = st.columns([5, 2], gap="medium")
    with side_column, st.container(gap="xsmall"):
        next_config = retraining.render_sliders(config, "negatives", "dim", "noise_exponent")
        retraining.render_train_button(tr("Train"), corpus, next_config)
        render_noise_distribution(corpus, next_config)
    with figure_column:
        result = wait_for_result(
            tr("Counting co-occurrences"),
            (compute_factorization, loaded_run.run),
            partial(compute_factorization, corpus, model, loaded_run.snapshots),
        )
        if len(result.pairs) < 2:
            st.info(tr("This text has too few word pairs to plot. Train on a longer one."))
            return
        figure = build_factorization_figure(result, names, config.negatives)
        render_plot(
            figure, "factorization", 490, partial(open_pair_quotations, corpus, config.window)
        )
        caption = tr(
            "Each dot is one of {count} frequent word pairs; rarer pairs fit worse. The loss is "
            "least on the diagonal, where W·W′ = PMI − ln k for k negative samples. Too few "
            "dimensions cannot reach it.",
            count=len(result.pairs),
        )
        render_footer(caption, partial(_build_records, result, names), "factorization")
        if result.epochs is None:
            st.info(
                tr(
                    "An earlier release saved this run without W′ snapshots, so only its end is "
                    "shown. Train again to play it."
                )
            )
    runs.warn_if_undertrained(loaded_run)


def build_factorization_figure(
    result: Factorization, names: Sequence[str], negatives: int
) -> Figure:
    """Return the scatter plot of the last snapshot, with a frame for each if there are several."""
    x, y = result.shifted_pmi.tolist(), result.dot_products.round(3).tolist()
    labels = [escape_label(f"{names[word]} · {names[context]}") for word, context in result.pairs]
    low, high, shift = min(*x, *y[-1], 0) - 0.7, max(*x, *y[-1], 0) + 0.7, log(negatives)
    targets = (
        min(x) + (max(x) - min(x)) * n / (_LABELLED_PAIR_COUNT - 1)
        for n in range(_LABELLED_PAIR_COUNT)
    )
    labelled = {min(range(len(x)), key=lambda index: abs(x[index] - target)) for target in targets}
    explanation = tr(
        "An epoch has it {positive:,.1f} times as a true pair and {negative:,.1f} times as noise"
    )
    rightmost = max(x)
    points = {
        "x": x,
        "y": y[-1],
        "customdata": result.pairs,
        "text": [label * (index in labelled) for index, label in enumerate(labels)],
        "textposition": ["bottom center" if value == rightmost else "bottom right" for value in x],
        "textfont": {"shadow": "auto"},
        "hovertext": [
            f"<b>{label}</b><br>{explanation.format(positive=positive, negative=negative)}<br>"
            f"ln({positive:,.1f} ÷ {negative:,.1f})"
            for label, positive, negative in zip(
                labels, result.positive_counts, result.negative_counts, strict=True
            )
        ],
        "hovertemplate": "%{hovertext} = %{x:.2f}<br>W·W′ = %{y:.2f}<extra></extra>",
        "mode": "markers+text",
        "marker": {
            "color": [ORANGE if index in labelled else BLUE for index in range(len(x))],
            "opacity": [1 if index in labelled else 0.55 for index in range(len(x))],
            "size": 7,
        },
        "cliponaxis": False,
        "showlegend": False,
    }
    lines = [
        {
            "name": name,
            "x": [low, high],
            "y": [low + offset, high + offset],
            "mode": "lines",
            "line": {"color": GREY, "dash": dash, "width": 1.5},
            "hoverinfo": "skip",
        }
        for name, offset, dash in (
            (f"PMI − ln {negatives}", 0, "solid"),
            (tr("PMI without the shift of {shift:.2f} nats", shift=shift), shift, "dot"),
        )
    ]
    titles = _format_titles(result)
    layout = {
        "title": {"text": titles[-1], "x": 0, "xref": "paper", "font": {"size": 16}},
        "xaxis": build_axis(
            tr("Shifted PMI under this run's sampling (nats)"), range=[low, high + 0.7]
        ),
        "yaxis": build_axis(tr("Dot product W·W′"), range=[low, high]),
        "legend": {"orientation": "v", "x": 0.01, "y": 0.99, "yanchor": "top"},
        "margin": {"t": 34},
    }
    frames = [
        {"name": str(index), "data": [{"y": values}], "layout": {"title.text": title}}
        for index, (values, title) in enumerate(zip(y, titles, strict=True))
    ]
    if result.epochs:
        layout |= _build_player(result.epochs)
    return {"data": [points, *lines], "layout": layout, "frames": frames}


def _format_titles(result: Factorization) -> list[str]:
    snapshot_names = [tr("Epoch {epoch:.3g}", epoch=epoch) for epoch in result.epochs or ()]
    return [
        tr(
            "{snapshot}: correlation {correlation}, RMS residual {residual:.2f} nats",
            snapshot=name,
            correlation="–" if correlation is None else format(correlation, "z.2f"),
            residual=residual,
        )
        for name, correlation, residual in zip(
            snapshot_names or [tr("End of training")],
            result.compute_correlations(),
            result.compute_rms_residuals(),
            strict=True,
        )
    ]


def _build_player(epochs: Sequence[float]) -> Figure:
    """Return the layout of a play button and a slider for the frames, which the browser plays."""

    def build_control(label: str, frames: Sequence[int], milliseconds: int) -> Figure:
        # Plotly's transitions would detach the labels from their points.
        timing = {"frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        arguments = [[*map(str, frames)], timing | {"mode": "immediate"}]
        return {"label": label, "method": "animate", "args": arguments}

    position = {"y": 0, "yanchor": "top", "xanchor": "left"}
    button = position | {
        "type": "buttons",
        "buttons": [build_control("▶ " + tr("Play"), range(len(epochs)), _FRAME_MILLISECONDS)],
        "x": 0,
        "pad": {"t": 58},
        "showactive": False,
        "bgcolor": "white",  # Plotly's hover colour is light in both themes
        "font": {"color": "black"},
    }
    slider = position | {
        "steps": [
            build_control(f"{epoch:.3g}", [index], 0) | {"value": str(index)}
            for index, epoch in enumerate(epochs)
        ],
        "active": len(epochs) - 1,
        "x": 0.14,
        "len": 0.86,
        "pad": {"t": 56},
        "currentvalue": {"visible": False},
        "bgcolor": GREY,
        "ticklen": 3,
        "minorticklen": 0,
        "font": {"size": 12},
    }
    return {"updatemenus": [button], "sliders": [slider]}


def _build_records(result: Factorization, names: Sequence[str]) -> Records:
    optimum = result.shifted_pmi
    return [
        {
            "epoch": result.epochs and result.epochs[snapshot],
            "word": names[word],
            "context": names[context],
            "positive_count": result.positive_counts[index],
            "negative_count": result.negative_counts[index],
            "shifted_pmi": optimum[index],
            "dot_product": dot_products[index],
        }
        for snapshot, dot_products in enumerate(result.dot_products)
        for index, (word, context) in enumerate(result.pairs)
    ]
