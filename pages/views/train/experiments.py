"""Predefined experiments, each of which compares a few runs on the user's text."""

from collections.abc import Sequence

import streamlit as st

from pages.components import links, runs, train_form, training
from pages.components.frame import create_row
from pages.components.server import get_user_state
from pages.components.text import format_duration, report_errors
from pages.language import tr
from pages.views.train.displayed_runs import DisplayedRuns, select_experiment_runs
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import EXPERIMENT_PRESETS, Trial
from w2v_core.workspace.scheduler import needs_confirmation


def get_current_experiment() -> str | None:
    """Return the name of the current experiment, or None."""
    if (link_value := links.pop_query_param("experiment")) in EXPERIMENT_PRESETS:
        _select_experiment(link_value)
    elif link_value is not None:
        links.mark_unresolved("experiment", link_value[:40], None)
    links.set_query_param("experiment", name := links.get_page_state().get("experiment"))
    return name


def render_menu() -> None:
    options = {tr(question.text): name for name, question in EXPERIMENT_PRESETS.items()}
    if clicked_option := st.menu_button(tr("Experiments"), [*options], icon=":material/science:"):
        _select_experiment(options[clicked_option])


def _select_experiment(name: str) -> None:
    page_state = links.get_page_state()
    page_state.update(experiment=name, experiment_is_new=True)
    if previous_run := page_state.setdefault("run_before", runs.get_selected_run()):
        get_user_state().workspace.touch_run(previous_run)


def _exit_experiment() -> None:
    """Return to the user's own settings and previously selected run."""
    get_user_state().trainer.cancel_temporary_run()
    train_form.get_request().unfollow_job()
    links.get_page_state()["experiment"] = None
    if (
        previous_run := links.get_page_state().pop("run_before", None)
    ) in get_user_state().workspace.list_runs():
        runs.select_run(previous_run)


def render_experiment(name: str, corpus: Corpus) -> DisplayedRuns:
    """Render the heading of the experiment `name`, and return its runs."""
    experiment, user = EXPERIMENT_PRESETS[name], get_user_state()
    trials, job = experiment.build_trials(corpus), user.trainer.job
    # Read before the saved runs, so that no new run is missed.
    job = job if job and job.is_active and not job.is_stopped and job.is_subset_of(trials) else None
    saved = user.results.find_saved_runs(trials)
    saved_runs = [run for run in saved if run]
    missing = [trial for trial, run in zip(trials, saved, strict=True) if run is None]
    with create_row():
        st.subheader(tr(experiment.text), anchor=False, width="content")
        st.caption(tr(experiment.description), width="stretch")
        st.button(
            tr("Back to the sliders"),
            "exit_experiment",
            on_click=_exit_experiment,
            icon=":material/tune:",
        )
    if is_new := links.get_page_state().pop("experiment_is_new", False):
        for run in saved_runs:  # one may have been trained by a slider
            user.workspace.pin_run(run)
    if missing and (is_new or not job):
        _render_start_control(missing, is_new)
    if job and missing:
        if job is not runs.get_live_job():
            runs.follow_job(job)
            st.rerun()
        return select_experiment_runs(job, saved_runs)
    if not saved_runs:
        return DisplayedRuns(None, None, {}, [])
    has_just_ended = (followed_job := train_form.get_request().job) and not followed_job.is_active
    if has_just_ended or runs.get_selected_run() not in saved_runs:
        runs.select_run(saved_runs[-1])
        st.rerun()
    return select_experiment_runs(None, saved_runs)


def _render_start_control(missing: Sequence[Trial], is_new: bool) -> None:
    trainer = get_user_state().trainer
    seconds = trainer.estimate_seconds(missing)
    label = tr("Train them: about {time}", time=format_duration(seconds))
    should_start = is_new and not needs_confirmation(seconds)
    if not trainer.can_start:
        st.markdown(tr("Other training is going on. This can start when it has ended."))
    elif should_start or training.render_train_button(label, "experiment_runs", type="primary"):
        with report_errors():
            training.start_training(missing, is_temporary=True)
            st.rerun()
