"""The start of training from any page, and notices for unfinished or rejected jobs."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.components import current_text, runs
from pages.components.server import get_user_state
from pages.components.text import escape_markdown, report_errors
from pages.language import ngettext, tr, translate_name
from w2v_core.workspace.experiments import Trial
from w2v_core.workspace.runs import PendingJob
from w2v_core.workspace.sessions import BUSY_MESSAGE, TrainingJob


def render_train_button(
    label: str, key: str, disabled: bool = False, **widget_options: Any
) -> bool:
    """Render a button, and return whether to start training now.

    A click is recorded even if another tab has started training in the meantime.
    """
    state, is_busy = st.session_state, not get_user_state().trainer.can_start
    state_update = {"train_click": key}
    st.button(
        label,
        key,
        on_click=state.update,
        kwargs=state_update,
        disabled=disabled or is_busy,
        **widget_options,
    )
    return not is_busy and state.get("train_click") == key and bool(state.pop("train_click"))


def start_training(
    trials: Sequence[Trial], is_temporary: bool = False, copies_settings: bool = True
) -> None:
    """Start `trials` and follow their job. With `copies_settings`, the controls take theirs."""
    watched_text = st.session_state.get("watched", "")
    if job := get_user_state().trainer.start_trials(trials, is_temporary, watched_text):
        _follow_started_job(job, copies_settings)


def _follow_started_job(job: TrainingJob, copies_settings: bool = True) -> None:
    """Follow `job`, and record it so that a double click is not reported as rejected."""
    runs.follow_job(job, copies_settings)
    st.session_state["started_job"] = id(job)


def render_training_notices() -> None:
    """Report an unfinished job or a rejected click. Call this after the page script."""
    state, trainer = st.session_state, get_user_state().trainer
    if not trainer.is_busy and (pending_job := get_user_state().find_unfinished_job()):
        _render_resume_prompt(pending_job)
    is_double_click = state.get("started_job") == id(trainer.job)
    if state.pop("train_click", None) and trainer.is_busy and not is_double_click:
        st.warning(tr(BUSY_MESSAGE), icon=":material/hourglass_top:")


def _render_resume_prompt(pending_job: PendingJob) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.warning(
            ngettext(
                "Your training on **{name}** did not finish, because the server stopped or you "
                "were away too long. Its text and settings were kept.",
                "{count} of your runs on **{name}** did not finish, because the server stopped or "
                "you were away too long. Their text and settings were kept.",
                len(pending_job.trials),
                name=escape_markdown(translate_name(pending_job.source)),
            ),
            icon=":material/restart_alt:",
        )
        is_resumed = render_train_button(tr("Train it now"), "resume", type="primary")
        st.button(tr("Dismiss"), on_click=get_user_state().dismiss_job, args=(pending_job,))
    if is_resumed:
        with report_errors():
            if job := get_user_state().resume_job(pending_job):
                _follow_started_job(job)
            if text := get_user_state().resolve_linked_text(pending_job.text):
                current_text.set_current_text(text)
            st.rerun()
