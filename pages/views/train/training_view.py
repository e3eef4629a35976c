"""The training view: one component for the controls, the map, the curves and the results."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from pages.components import progress_endpoint, results_table, scripts, train_form
from pages.components.plot import get_plot_context
from pages.components.scores import NO_SCORE, describe_difference
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while
from pages.components.text import format_duration, format_queue_position
from pages.language import N_, tr, translate_name
from pages.views.train import charts, controls, events, neighbours, notices
from pages.views.train.displayed_runs import DisplayedRuns
from w2v_core.analysis.maps import MapAnimation, build_animation
from w2v_core.common.config import TrainConfig, get_settings
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.embeddings.formats import EvaluationSet
from w2v_core.training.backends import forecast_device
from w2v_core.word2vec.history import History
from w2v_core.workspace.jobs import Task
from w2v_core.workspace.runs import LoadedRun, compute_digest
from w2v_core.workspace.scheduler import Computation
from w2v_core.workspace.sessions import TrainingJob

_STYLE = Path(__file__).with_suffix(".css")
_OUTCOME_LABELS = {
    "finished": N_("Finished"),
    "stopped": N_("Stopped early, and the model was kept"),
    "diverged": N_("Diverged, and the last finite weights were kept"),
    "interrupted": N_("Interrupted by the server, and kept as it then was"),
}
_PLAYER_LABELS = {
    "play": N_("Play"),
    "pause": N_("Pause the animation"),
    "previous": N_("Previous snapshot"),
    "next": N_("Next snapshot"),
    "scrubber": N_("Snapshot"),
    "enlarge": N_("Enlarge"),
    "epoch": N_("Epoch {}"),
    "map": N_("The embeddings of frequent words in two dimensions, as the model learns"),
    "hint": N_("Embeddings in 2D. Click a word for its neighbours."),
    "recall": N_("Neighbour recall: {}"),
}
_LIVE_RERUN_SECONDS = 2  # frames and losses arrive sooner, from the progress endpoint
_SCORING_WAIT_SECONDS = 0.5  # before the page is drawn without the scores


def render_view(
    displayed: DisplayedRuns,
    loaded_run: LoadedRun | None,
    corpus: Corpus | None,
    question_sets: Sequence[EvaluationSet],
    has_controls: bool,
) -> None:
    """Render the view, and rerun the page when its job or its scores have changed."""
    user, request, log = get_user_state(), train_form.get_request(), events.get_event_log()
    acknowledged = log.acknowledged  # read first, so that the data has at least these events
    job, tasks = user.trainer.job, list[Task[Any]]()
    saved_count, was_busy = len(job.runs) if job else 0, user.trainer.is_busy
    user.workspace.set_open_runs(request, displayed.colours)
    run_data, shown_notices = None, notices.list_notices(displayed, corpus, has_controls)
    try:
        if displayed.job or loaded_run:
            run_data, tasks = _build_run_data(displayed, loaded_run, question_sets)
        errors = [task.error for task in tasks if task.error]
    except ExplorerError as error:  # the controls are still rendered
        errors = [error.message]
    shown_notices += [notices.Notice(tr(message), "error") for message in errors]
    tasks = [task for task in tasks if not task.error]
    data = {
        "token": log.token,
        "acknowledged": acknowledged,
        "controls": controls.build_controls(request, corpus) if corpus and has_controls else None,
        "device": _describe_device(corpus) if corpus else "",
        "notices": [notice._asdict() for notice in shown_notices],
        "isStale": any(notice.level == "stale" for notice in shown_notices),
        "run": run_data,
        "plotly": get_plot_context()["plotly"],
    }
    scripts.create_component(__file__, _STYLE, results_table.STYLE, isolate_styles=False)(
        key=events.COMPONENT_KEY, data=data, on_events_change=events.handle_events
    )

    deadline = time.monotonic() + _LIVE_RERUN_SECONDS

    def is_unchanged() -> bool:
        if displayed.job and (not displayed.job.is_active or time.monotonic() > deadline):
            return False
        is_same_job = not was_busy or (job and job.is_active and len(job.runs) == saved_count)
        return bool(is_same_job) and all(task.is_active for task in tasks)

    if displayed.job or was_busy or tasks:
        poll_while(is_unchanged, lambda: None, 0.3 if tasks else 1)


def _build_run_data(
    displayed: DisplayedRuns, loaded_run: LoadedRun | None, question_sets: Sequence[EvaluationSet]
) -> tuple[dict[str, Any], list[Task[Any]]]:
    """Return the data of the displayed run, and the scoring tasks whose results it lacks."""
    results, scheduler, job = get_user_state().results, get_user_state().scheduler, displayed.job
    plotted_runs = displayed.plotted_runs

    def request_task[Value](compute: Callable[..., Value]) -> Task[Value]:
        key = compute.__name__, *plotted_runs
        return scheduler.request(Computation(key, partial(compute, plotted_runs)))

    is_loss = charts.get_option("measure") == "loss"
    difference_task = None if job else request_task(results.estimate_differences)
    curve_task = None if is_loss else request_task(results.compute_score_curves)
    result_task = scheduler.request(
        results_table.plan_results(displayed.listed_runs, question_sets)
    )
    if job:
        data = _build_live_data(job, displayed)
    else:
        assert loaded_run
        data = _build_saved_data(loaded_run, displayed)  # while the tasks run

    deadline, pending_tasks = time.monotonic() + (0.02 if job else _SCORING_WAIT_SECONDS), []

    def wait_for_value[Value](task: Task[Value]) -> Value | None:
        task.wait(max(0, deadline - time.monotonic()))
        if (value := task.value) is None:
            pending_tasks.append(task)
        return value

    differences = wait_for_value(difference_task) if difference_task else None
    run_results = wait_for_value(result_task)
    score_curves = wait_for_value(curve_task) if curve_task else {}
    # The earlier rows keep their scores while a new one is computed.
    st.session_state["run_results"] = run_results = run_results or st.session_state.get(
        "run_results", {}
    )
    verdict = _describe_verdict(displayed, differences)
    table = results_table.build_table(
        displayed.listed_runs, run_results, displayed.run, displayed.colours, verdict
    )

    if job:
        row = {"name": displayed.name, "colour": displayed.colour, "isSelected": True, "cells": []}
        table["rows"].insert(0, row)
    data |= {
        "table": table,
        "chart": charts.build_chart(displayed, score_curves),
        "player": {name: tr(label) for name, label in _PLAYER_LABELS.items()},
    }
    return data, pending_tasks


def _build_live_data(job: TrainingJob, displayed: DisplayedRuns) -> dict[str, Any]:
    vectors = job.vectors
    rows = neighbours.resolve_words(vectors, job.corpus.name)
    source = job.trials[0].pretrained_source
    history = replace(job.history, started_from=source.name if source else None)
    suffix = f" · {displayed.name} · {translate_name(job.corpus.name)}"
    return {
        "status": _describe_job(job) + suffix,
        "statusTemplate": _describe_progress(job, "{}") + suffix,
        "stream": f"{progress_endpoint.get_endpoint_path(job)}?run={len(job.runs)}",
        "animation": _build_animation_data(
            job.get_animation(), job.config, history, compute_digest(job.corpus)
        ),
        "neighbours": neighbours.build_neighbours(displayed, vectors, rows),
    }


def _build_saved_data(loaded_run: LoadedRun, displayed: DisplayedRuns) -> dict[str, Any]:
    run, model = loaded_run.run, loaded_run.model
    vectors = model.vocabulary_vectors if model else loaded_run.vectors
    rows = neighbours.resolve_words(vectors, run.source)
    watched_rows = [row for row in rows.values() if row is not None]
    animation = build_animation(vectors, loaded_run.snapshots, watched_rows)
    config, history = (
        (model.config, model.history) if model else (None, History(outcome="finished"))
    )
    ending = tr(_OUTCOME_LABELS[history.outcome]) if model else tr("Imported")
    facts = [tr("Run {number}. {ending}", number=run.number, ending=ending)]
    return {
        "status": " · ".join(
            [*facts, displayed.name.partition(" ")[2], translate_name(run.source)]
        ),
        "animation": _build_animation_data(animation, config, history, run.corpus or run.created)
        | {"complete": True},
        "neighbours": neighbours.build_neighbours(displayed, vectors, rows),
    }


def _build_animation_data(
    animation: MapAnimation | None, config: TrainConfig | None, history: History, corpus_id: str
) -> dict[str, Any]:
    """Return the player's data. Its `id` is unchanged by saving, so playback continues."""
    start = ""
    if history.started_from:
        start = tr("Start: the embeddings of {name}", name=translate_name(history.started_from))
    elif config and config.architecture_info.is_network:
        start = tr(
            "Start: {method}", method=(get_settings(config)["init"].choices or {})[config.init]
        )
    settings = config and replace(config, device="auto", engine="auto")
    return (animation._asdict() if animation else {"frames": []}) | {
        "id": str(hash((corpus_id, settings, history.started_from))),
        "text": corpus_id,
        "start": start,
        "finished": history.outcome == "finished",
        "complete": False,
    }


def _describe_verdict(displayed: DisplayedRuns, differences: dict[str, Any] | None) -> list[str]:
    if differences is None or not displayed.run:
        return []
    scored_runs = differences["kind"]
    if displayed.run not in scored_runs:
        has_text = displayed.run.corpus and get_user_state().results.get_summary(displayed.run)
        return [
            tr(NO_SCORE) if has_text else tr("A score needs the run's text, which is not here.")
        ]
    if len(scored_runs) > 1:
        return [describe_difference(m, by_run, displayed.run) for m, by_run in differences.items()]
    if len(displayed.colours) > 1:
        return [tr("The other runs have no score on this text, so there is no paired difference.")]
    return [tr("Move a slider to see what it changes.")]


def _describe_device(corpus: Corpus) -> str:
    with suppress(ExplorerError):  # reported when training starts
        trial = train_form.get_request().build_trial(corpus)
        forecast = forecast_device(trial.corpus, trial.resolve_config())
        return tr("Device: {description}", description=forecast.description)
    return ""


def _describe_job(job: TrainingJob) -> str:
    if job.queue_position:
        return format_queue_position(job.queue_position)
    if job.is_checking_backend:
        return tr("Checking the GPU: up to a minute or two, the first time only")
    if job.is_computing_ppmi_svd:
        return tr("Counting co-occurrences")
    if job.is_compiling:
        return tr("Compiling a kernel for this dimension: a few seconds, the first time only")
    if (progress := job.progress) is None:
        return tr("Starting")
    return _describe_progress(job, min(int(progress.epoch) + 1, job.config.epochs))


def _describe_progress(job: TrainingJob, epoch: object) -> str:
    epochs, seconds_left = job.config.epochs, job.progress.seconds_left if job.progress else 0
    status = (
        tr("Paused in epoch {epoch} of {epochs}", epoch=epoch, epochs=epochs)
        if job.is_paused
        else tr("Training: epoch {epoch} of {epochs}", epoch=epoch, epochs=epochs)
    )
    if job.is_series:
        status += tr(
            ", run {runs} of a series of {trials}", runs=len(job.runs) + 1, trials=len(job.trials)
        )
    if seconds_left > 2 * _LIVE_RERUN_SECONDS:
        status += f" · {tr('{time} left', time=format_duration(seconds_left))}"
    return status
