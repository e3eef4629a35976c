"""Progress display for long computations. They run in the scheduler, so they survive reruns."""

import time
from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from pages.components.server import get_user_state
from pages.components.text import format_duration, format_queue_position, render_error
from pages.language import tr
from w2v_core.common.progress import OnProgress
from w2v_core.workspace.jobs import Task
from w2v_core.workspace.scheduler import Computation


def wait_for_result[Value](
    label: str, key: Hashable, compute: Callable[[OnProgress], Value]
) -> Value:
    """Return the result of `compute`, cached under `key`, which must cover all its inputs.

    Streamlit can interrupt the script at each progress update, so the page stays responsive. The
    task then continues, until this tab waits for a different one.
    """
    state, scheduler = st.session_state, get_user_state().scheduler
    task = scheduler.request(Computation(key, compute))
    progress_bar, start_time = st.empty(), time.monotonic()
    if task.is_active:
        if (previous_key := state.get("awaited_key", key)) != key:
            scheduler.discard(previous_key)
        state["awaited_key"] = key
    while not task.wait(0.4):
        get_user_state()  # keep the session active
        progress_bar.progress(
            task.fraction, f"{label} ({format_duration(time.monotonic() - start_time)})"
        )
    if state.get("awaited_key") == key:
        del state["awaited_key"]  # so that its memory can be freed
    progress_bar.empty()
    return task.get_result()


def poll_result[Value](
    label: str, computation: Computation[Value], start_label: str | None = None
) -> Value | None:
    """Return the result of `computation`, or render its state and return None without blocking.

    The state is a progress bar, or an error with a retry button. With `start_label`, rendering
    never starts the task, and a button with that label does. The page reruns when it ends.
    """
    scheduler = get_user_state().scheduler
    task = scheduler.get_task(computation.key) if start_label else scheduler.submit(computation)
    if task and not task.wait(0 if start_label else 0.4):
        render_task_progress(label, task)
        return None
    if task and task.value is not None:
        return task.value
    if task and task.error:
        render_error(task.error)
    button_label, icon = tr("Try again"), None
    if start_label:
        duration = format_duration(computation.estimated_seconds)
        button_label = tr("{action} (about {time})", action=start_label, time=duration)
        icon = ":material/fact_check:"
    if st.button(button_label, key=f"start_{label}", icon=icon):
        scheduler.request(computation)
        st.rerun()
    return None


def render_task_progress(label: str, task: Task[Any]) -> None:
    def render_progress() -> None:
        position, fraction = task.queue_position, task.fraction
        text = format_queue_position(position) if position > 1 else f"{label}: {fraction:.0%}"
        st.progress(fraction, text)

    poll_while(lambda: task.is_active, render_progress)


def poll_while(
    is_active: Callable[[], object], render: Callable[[], object], interval_seconds: float = 0.5
) -> None:
    """Call `render` every `interval_seconds` while `is_active()`, and then rerun the page."""

    @st.fragment(run_every=interval_seconds)
    def render_fragment() -> None:
        get_user_state()  # keep the session active
        if not is_active():
            st.rerun()
        render()

    render_fragment()
