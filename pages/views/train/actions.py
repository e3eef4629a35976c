"""The buttons for the requested settings, the active job and the displayed run."""

from contextlib import suppress

import streamlit as st

from pages.components import train_form, training
from pages.components.server import get_user_state
from pages.components.text import format_duration, render_error, report_errors
from pages.language import tr
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.workspace.runs import MAX_TEMPORARY_RUNS, Run
from w2v_core.workspace.scheduler import needs_confirmation
from w2v_core.workspace.sessions import TrainingJob


def render_train_button(corpus: Corpus, run: Run | None) -> None:
    """Render the button, with any long estimate. It is highlighted if `run` is not its result."""
    user, request = get_user_state(), train_form.get_request()
    trial, label, is_primary = request.build_trial(corpus), tr("Train"), False
    with suppress(ExplorerError):  # reported after a click
        if needs_confirmation(seconds := user.trainer.estimate_seconds([trial])):
            label = tr("Train: about {time}", time=format_duration(seconds))
        summary = run and user.results.get_summary(run)
        is_primary = bool(summary and request.list_differences(corpus, summary.config))
    if training.render_train_button(label, "train", type="primary" if is_primary else "secondary"):
        try:
            request.error = None
            training.start_training([trial], copies_settings=False)
        except ExplorerError as error:
            request.error = error.message
        st.rerun()


def render_job_buttons(job: TrainingJob) -> None:
    if not job.is_temporary:
        pause = (tr("Resume"), job.resume) if job.is_paused else (tr("Pause"), job.pause)
        st.button(pause[0], on_click=pause[1], key="pause")
    remaining_count = len(job.trials) - len(job.runs)
    stop_label = (
        tr("Stop the series ({left} to go)", left=remaining_count) if job.is_series else tr("Stop")
    )
    st.button(stop_label, "stop", on_click=job.stop)


def render_job_outcome(job: TrainingJob) -> None:
    """Render the outcome of `job` if it saved no run."""
    if job.error and job.run is None:
        render_error(job.error)
        if job.unsaved_model:
            st.download_button(tr("Download the model"), job.serialize_unsaved_model, "model.w2v")
    elif not (job.runs or job.error or job.is_temporary):
        st.info(tr("That training was stopped before it began, so no run was saved."))


def render_pin_button(run: Run | None) -> None:
    workspace = get_user_state().workspace
    help_text = tr(
        "Only the last {count} temporary runs stay. A pinned run is never deleted.",
        count=MAX_TEMPORARY_RUNS,
    )
    is_temporary = bool(run and workspace.is_temporary(run))
    is_clicked = st.button(
        tr("Pin"), "pin", help_text, icon=":material/keep:", disabled=not is_temporary
    )
    if is_clicked and run:
        with report_errors():
            workspace.pin_run(run)
            st.rerun()
