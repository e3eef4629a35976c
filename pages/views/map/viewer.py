"""The library's map viewer as a component, and the status line that polls the layout."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.components import scripts
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while
from pages.components.text import format_queue_position
from pages.language import N_, tr
from w2v_core.analysis.maps import METHODS, MIN_MAP_WORDS, VIEWER_STYLE, Scene
from w2v_core.workspace.sessions import Projection

_BUTTON_LABELS = (
    *(N_("Lasso"), N_("Zoom in"), N_("Zoom out"), N_("All"), N_("Whole map")),
    *(N_("Save as SVG"), N_("Save as PNG")),
)


def render_viewer(scene: Scene, rows_below: int, **handlers: Callable[[Any], None]) -> None:
    """Render `scene`, leaving space for `rows_below` rows of controls.

    `handlers` has `word` and `lasso`, which receive indices into the layout, and `region`.
    """

    def handle_pick() -> None:
        if (event := st.session_state["map_viewer"].get("picked")) and event["key"] == scene["key"]:
            handlers[event["event"]](event["value"])

    component = scripts.create_component(__file__, VIEWER_STYLE, isolate_styles=False)
    button_labels = {english: tr(english) for english in _BUTTON_LABELS}
    component(
        key="map_viewer",
        data={"scene": scene, "rowsBelow": rows_below, "strings": button_labels},
        on_picked_change=handle_pick,
    )


def render_status(
    projection: Projection,
    get_projection: Callable[[], Projection],
    requested_method: str,
    caption: str,
) -> None:
    """Render the progress of `requested_method` while `projection` is pending, or `caption`.

    `get_projection` polls for the latest state.
    """
    scheduler = get_user_state().scheduler
    current_label, label = METHODS[projection.layout.method].label, METHODS[requested_method].label

    def render_progress() -> None:
        latest = get_projection()
        pending_label = (
            tr("neighbour recall") if requested_method == projection.layout.method else label
        )
        status_text = (
            tr(
                "Computing {task}: {fraction:.0%}",
                task=pending_label,
                fraction=latest.fraction,
            )
            if latest.fraction
            else tr("Starting {label}", label=label)
        )
        status_text = (
            format_queue_position(latest.queue_position) if latest.queue_position else status_text
        )
        with st.container(horizontal=True, wrap=False):
            st.progress(
                latest.fraction, tr("Showing {method}. ", method=current_label) + status_text
            )
            st.button(
                tr("Cancel"), type="tertiary", on_click=scheduler.cancel, args=(latest.task_key,)
            )

    if projection.is_pending:
        return poll_while(lambda: get_projection().is_pending, render_progress)
    reason = tr(projection.error) if projection.error else ""
    if projection.has_too_few_words:
        reason = tr(
            "{label} needs at least {min_words} words.", label=label, min_words=MIN_MAP_WORDS
        )
    elif projection.is_cancelled:
        reason = tr("{label} was cancelled.", label=label)
    st.caption(f"**{current_label}**. {reason} {caption}")
    if projection.error or projection.is_cancelled:
        st.button(tr("Try again"), on_click=scheduler.discard, args=(projection.task_key,))
