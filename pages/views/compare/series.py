"""The start button and progress display for a series of runs."""

from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from pages.components import training
from pages.components.frame import create_row
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while
from pages.components.text import (
    escape_markdown,
    format_queue_position,
    render_error,
    report_errors,
)
from pages.language import N_, tr, translate_name
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import Trial
from w2v_core.workspace.runs import Run, RunSummary
from w2v_core.workspace.sessions import TrainingJob

_OUTCOME_MESSAGES = {
    "diverged": N_("Run {number} diverged."),
    "stopped": N_("Run {number} was stopped."),
    "interrupted": N_("Run {number} was interrupted."),
}


def describe_base_config(corpus: Corpus) -> str:
    return tr(
        "On **{name}**, with the Train page's other settings.",
        name=escape_markdown(translate_name(corpus.name)),
    )


def render_start_button(label: str, trials: Sequence[Trial]) -> list[Run | None]:
    """Render a button that trains the unsaved `trials`, and return each trial's run or None."""
    saved = get_user_state().results.find_saved_runs(trials)
    if training.render_train_button(label, "series", all(saved), type="primary"):
        with report_errors():
            train_missing(trials)
            st.rerun()
    return saved


def train_missing(trials: Sequence[Trial]) -> None:
    saved = get_user_state().results.find_saved_runs(trials)
    training.start_training(
        [trial for trial, run in zip(trials, saved, strict=True) if run is None]
    )


def render_progress(trials: Sequence[Trial]) -> None:
    """Render the progress of `trials`, or a link to the Train page if another job is active."""
    if (job := get_user_state().trainer.job) is None:
        return
    if not job.is_subset_of(trials):
        if job.is_active:
            st.page_link(
                "pages/train.py",
                label=tr("Other training is paused. This can start when it has ended.")
                if job.is_paused
                else tr("Other training is going on. This can start when it has ended."),
                icon=":material/hourglass_top:",
            )
    elif job.is_active:
        poll_while(lambda: job.is_active, lambda: _render_progress_bar(job), 1)
    elif job.error:
        render_error(job.error)


def get_finished_summaries(runs: Iterable[Run | None]) -> dict[Run, RunSummary]:
    """Return the summaries of the finished `runs`, and warn of the others."""
    summaries = {
        run: summary
        for run in runs
        if run and (summary := get_user_state().results.get_summary(run))
    }
    warn_if_unfinished(summaries, tr("Only finished runs are compared here."))
    return {run: summary for run, summary in summaries.items() if summary.is_finished}


def warn_if_unfinished(summaries: Mapping[Run, RunSummary], consequence: str) -> None:
    messages = [
        tr(_OUTCOME_MESSAGES[s.history.outcome], number=run.number)
        for run, s in summaries.items()
        if not s.is_finished
    ]
    if messages:
        st.warning(" ".join([*messages, consequence]))


def _render_progress_bar(job: TrainingJob) -> None:
    total = len(job.trials)
    run = min(len(job.runs) + 1, total)
    status_text = (
        tr("Paused in run {run} of {total}", run=run, total=total)
        if job.is_paused
        else tr("Training run {run} of {total}", run=run, total=total)
    )
    with create_row():
        st.progress(
            job.fraction,
            format_queue_position(job.queue_position) if job.queue_position else status_text,
        )
        st.button(tr("Cancel"), on_click=job.stop)
