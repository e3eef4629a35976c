"""Presenter mode: large type, no sidebar, and a navigation bar for the tour."""

from pathlib import Path

import streamlit as st

from pages.components import links, runs, scripts, tour
from pages.components.frame import is_presenting
from pages.language import tr

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_HIGHLIGHT_STYLE = (
    "{ outline: 0.25rem solid #e08600; outline-offset: -0.1rem; border-radius: 0.5rem;"
    " scroll-margin: 0.5rem; animation: tour-highlight 0.3s; }"
)


def load_from_link() -> None:
    """Apply the `present` and `tour` URL parameters, either of which enables presenter mode.

    Call this before anything is rendered.
    """
    if links.pop_query_param("present") == "1":
        st.session_state["presenting"] = True
    if (step := links.pop_query_param("tour")) is not None:
        st.session_state["presenting"] = True
        if step in tour.STEPS:
            tour.set_step(step)
        else:
            links.mark_unresolved("tour", step[:40], None)
    links.set_query_param("present", 1 if is_presenting() else None)


def render_button() -> None:
    if not is_presenting():
        state_update = {"presenting": True}
        st.button(tr("Present"), on_click=st.session_state.update, kwargs=state_update)


def render_bar(page: str) -> None:
    """Render the presenter bar. Call this before the script of `page`, which a step configures."""
    data = None
    if is_presenting():
        steps, name, run = (
            tour.apply_step(page),
            st.session_state.get("tour"),
            runs.get_selected_run(),
        )
        step = tour.STEPS[name] if name and tour.STEPS[name].page == page else None
        idle_hint = (
            tr("Page Down returns to the tour.") if name else tr("Page Down starts the tour.")
        )
        data = {
            "style": _STYLE + (step.highlight_selector + _HIGHLIGHT_STYLE if step else ""),
            "steps": steps,
            "stepIndex": steps.index(name) if name else -1,
            "isAway": bool(name and not step),
            "sentence": tr(step.sentence) if step else idle_hint,
            "run": runs.format_title(run) if run else "",
            "strings": {
                "back": tr("Previous step"),
                "on": tr("Next step"),
                "end": tr("End the tour"),
                "leave": tr("Stop presenting"),
            },
        }
    component = scripts.create_component(__file__, isolate_styles=False)
    component(key="presenter", data=data, on_command_change=_handle_command)


def _handle_command() -> None:
    """Run the presenter bar's latest command, once.

    A page change could lose a trigger, so the command is component state, and may arrive twice.
    """
    state = st.session_state
    if (command := state["presenter"].get("command")) and command != state.get("handled_command"):
        state.update(handled_command=command, presenting=command["to"] != "leave")
        links.clear_params()  # the previous step may have been interrupted
        tour.set_step(command["to"] if command["to"] in tour.STEPS else None)
