"""The data of the learning curves, which learning_chart.js draws."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import streamlit as st

from pages.components import links, runs
from pages.components.plot import get_plot_context
from pages.components.scores import NO_SCORE, SCORES
from pages.components.server import get_user_state
from pages.figures import escape_label
from pages.language import N_, tr, translate_differences, translate_name
from pages.views.train.displayed_runs import DisplayedRuns
from w2v_core.analysis.evaluation import ScorePoint, find_overfitting_point
from w2v_core.common.config import TrainConfig
from w2v_core.common.spreadsheet import to_csv
from w2v_core.word2vec.history import History
from w2v_core.workspace.experiments import format_settings
from w2v_core.workspace.runs import Run, compute_digest, get_loss_settings

_PICKERS = {  # the URL parameter, the label, and the options with the default first
    "measure": (
        "curve",
        N_("Y axis"),
        {"loss": N_("Loss")} | {m: s.label for m, s in SCORES.items()},
    ),
    "x": ("x_axis", N_("X axis"), {"epoch": N_("Epochs"), "seconds": N_("Seconds")}),
}
_STRINGS = {
    "epoch": N_("Epoch"),
    "seconds": N_("Training time (s)"),
    "loss": N_("Loss (nats)"),
    "training": N_("training loss"),
    "validation": N_("validation loss"),
    "overfitting": N_("overfitting"),
    "overfittingHelp": N_("From here the validation loss rises while the training loss falls."),
}


class _PlottedRun(NamedTuple):
    name: str
    colour: str
    config: TrainConfig
    history: History
    digest: str | None
    text_name: str
    score_curve: Sequence[ScorePoint] = ()


def get_option(name: str) -> str:
    parameter, _, options = _PICKERS[name]
    if (link_value := links.pop_query_param(parameter)) is not None:
        set_option(name, link_value)
    value = st.session_state.get(parameter, default := next(iter(options)))
    links.set_query_param(parameter, None if value == default else value)
    return value


def set_option(name: str, value: object) -> None:
    if name in _PICKERS and isinstance(value, str) and value in _PICKERS[name][2]:
        st.session_state[_PICKERS[name][0]] = value


def build_chart(
    displayed: DisplayedRuns, score_curves: Mapping[Run, Sequence[ScorePoint]] | None
) -> dict[str, Any]:
    """Return the chart's data, with the displayed run first. None means that scoring is pending."""
    plotted_runs = _list_plotted_runs(displayed, score_curves or {})
    loss_keys = [(run.digest, get_loss_settings(run.config)) for run in plotted_runs]
    has_loss = [
        bool(run.history.points or run.history.outcome == "stopped") for run in plotted_runs
    ]
    panel_runs, panel_keys = [], []
    for run, key, is_drawn in zip(plotted_runs, loss_keys, has_loss, strict=True):
        if is_drawn and key not in panel_keys:
            panel_runs.append(run)
            panel_keys.append(key)
    measure = get_option("measure")
    legend = tr("── training, ┄┄ validation. Drag to zoom.") if panel_runs else ""
    message = "" if panel_runs else tr("This run has no network, and so no loss.")
    if len(panel_runs) > 1:
        legend = tr("── training, ┄┄ validation. Losses in different panels cannot be compared.")
    if measure != "loss":
        legend = tr("Higher is better. Scores can be compared across all models of one text.")
        message = "" if any(run.score_curve for run in plotted_runs) else tr(NO_SCORE)
        if score_curves is None or (displayed.job and message):
            message = (
                tr("The scores are computed after training.") if displayed.job else tr("Scoring…")
            )
    return {
        "runs": [
            {
                "name": escape_label(run.name),
                "colour": run.colour,
                "panel": panel_keys.index(key) if is_drawn else None,
                "loss": run.history.get_loss_curve(),
                "overfittingIndex": find_overfitting_point(run.history),
                "scores": _get_score_lists(run.score_curve),
            }
            for run, key, is_drawn in zip(plotted_runs, loss_keys, has_loss, strict=True)
        ],
        "panels": [escape_label(_format_panel_title(run, panel_runs)) for run in panel_runs],
        "epochs": displayed.job.config.epochs if displayed.job else 0,
        "measure": measure,
        "x": get_option("x"),
        "pickers": [
            {"name": name, "label": tr(label), "options": [(v, tr(t)) for v, t in options.items()]}
            for name, (_, label, options) in _PICKERS.items()
        ],
        "strings": {key: tr(text) for key, text in _STRINGS.items()}
        | {key: score.get_title() for key, score in SCORES.items()},
        "legend": legend,
        "message": message,
        "csv": _build_csv(plotted_runs),
        "plot": get_plot_context(),
    }


def _list_plotted_runs(
    displayed: DisplayedRuns, score_curves: Mapping[Run, Sequence[ScorePoint]]
) -> list[_PlottedRun]:
    plotted_runs, text_names = [], runs.get_text_names([*displayed.colours])
    if job := displayed.job:
        text = compute_digest(job.corpus), translate_name(job.corpus.name)
        plotted_runs.append(
            _PlottedRun(displayed.name, displayed.colour, job.config, job.history, *text)
        )
    for run in displayed.plotted_runs:
        if summary := get_user_state().results.get_summary(run):
            name, colour = runs.format_name(run), displayed.colours[run]
            training, text = (
                (summary.config, summary.history),
                (run.corpus or run.created, text_names[run]),
            )
            plotted_runs.append(
                _PlottedRun(name, colour, *training, *text, score_curves.get(run, ()))
            )
    return plotted_runs


def _format_panel_title(run: _PlottedRun, panel_runs: Sequence[_PlottedRun]) -> str:
    """Name what makes the loss of `run` differ from those of the other `panel_runs`."""
    all_settings = [get_loss_settings(other.config) for other in panel_runs]
    settings = {
        name: value
        for name, value in get_loss_settings(run.config).items()
        if any(other.get(name, name == "architecture" or value) != value for other in all_settings)
    }
    has_other_text = any(other.digest != run.digest for other in panel_runs)
    parts = [run.text_name * has_other_text, translate_differences(format_settings(settings))]
    return tr(", ").join(filter(None, parts))


def _get_score_lists(curve: Sequence[ScorePoint]) -> dict[str, list[float]] | None:
    lists = {"epoch": [p.epoch for p in curve], "seconds": [p.seconds for p in curve]}
    lists |= {m: [score.scale * p.scores[m] for p in curve] for m, score in SCORES.items()}
    return lists if curve else None


def _build_csv(plotted_runs: Sequence[_PlottedRun]) -> str:
    header = ["run", "epoch", "seconds", "training_loss", "validation_loss"]
    header += [score.csv_key for score in SCORES.values()]
    rows: list[list[object]] = []
    for run in plotted_runs:
        rows += (
            [run.name, p.epoch, p.seconds, p.loss, p.heldout_loss, None, None]
            for p in run.history.points
        )
        rows += (
            [
                run.name,
                p.epoch,
                p.seconds,
                None,
                None,
                *(s.scale * p.scores[m] for m, s in SCORES.items()),
            ]
            for p in run.score_curve
        )
    return to_csv(header, rows).decode()
