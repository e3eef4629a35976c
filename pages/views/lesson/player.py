"""The lesson player component: serves its frame batches and stores its position in the URL."""

from contextlib import suppress
from typing import Any

import streamlit as st

from pages.components import links, scripts
from pages.language import get_language, tr
from w2v_core.common.errors import ExplorerError
from w2v_core.teaching.animation import (
    PLAYER_STYLES,
    build_frame_batch,
    build_last_frame_batch,
    serialize_lesson,
)
from w2v_core.teaching.lesson import Lesson
from w2v_core.teaching.narration import STAGES

_KEY = "lesson_player"


@st.fragment
def render_player(lesson: Lesson) -> None:
    page_state, initial_position = (
        links.get_page_state(),
        _pop_linked_position() or _get_paused_position(lesson),
    )
    requested = _get_player_state("request", lesson) or {
        "first": initial_position["step"] if initial_position else 0,
        "stride": 1,
    }
    if page_state.get("frame_batch_key") != (lesson.key, requested):
        page_state.update(frame_batch_key=(lesson.key, requested), error_message=None)
        first_step = max(0, requested["first"])
        try:
            page_state["frame_batch"] = build_frame_batch(
                lesson, first_step, max(1, requested["stride"])
            )
        except ExplorerError as error:
            page_state["error_message"] = error.message
            page_state["frame_batch"] = build_last_frame_batch(lesson, first_step)
    data = {
        "plan": serialize_lesson(lesson, get_language()),
        "frameBatch": page_state["frame_batch"],
        "initialPosition": initial_position,
    }
    scripts.create_component(__file__, *PLAYER_STYLES)(
        key=_KEY,
        data=data
        | {"errorMessage": page_state["error_message"] and tr(page_state["error_message"])},
        on_request_change=lambda: None,
        on_position_change=lambda: None,
    )
    if initial_position:
        page_state["start_position"] = lesson.key, initial_position
    key, start_position = page_state.get("start_position", (None, {}))
    position = _get_player_state("position", lesson) or (
        start_position if key == lesson.key else {}
    )
    st.session_state["lesson_position"] = position | {"key": str(lesson.key)}
    links.set_query_param("step", position.get("step") or None)
    links.set_query_param("stage", list(STAGES)[position["stage"]] if "stage" in position else None)
    links.write_url("lesson")


def _get_player_state(name: str, lesson: Lesson) -> dict[str, Any] | None:
    """Return the player's state value `name`, or None unless it belongs to `lesson`."""
    player_state = st.session_state.get(_KEY, {}).get(name)
    return player_state if player_state and player_state["key"] == str(lesson.key) else None


def _get_paused_position(lesson: Lesson) -> dict[str, int] | None:
    """Return the position at which `lesson` was paused, if the user has just returned."""
    paused_position = st.session_state.get("lesson_position", {})
    has_returned = "frame_batch" not in links.get_page_state() and paused_position.get(
        "key"
    ) == str(lesson.key)
    return paused_position if has_returned and "step" in paused_position else None


def _pop_linked_position() -> dict[str, int] | None:
    step, stage = links.pop_query_param("step"), links.pop_query_param("stage")
    if step or stage:
        with suppress(ValueError):
            stage_index = list(STAGES).index(stage) if stage in STAGES else 0
            return {"step": max(0, int(step or 0)), "stage": stage_index}
    return None
