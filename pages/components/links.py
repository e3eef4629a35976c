"""Synchronization of UI state with the URL, so that a link restores it in another browser.

A widget calls `pop_query_param` for the link's value, and `set_query_param` with the value that it
displays. The URL is written from those values after the page script ends.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from pages.components import scripts
from pages.components.text import escape_markdown
from pages.language import tr
from w2v_core.common.config import Setting


def read_url() -> None:
    """Store the session's initial query parameters. Call this at the start of each rerun."""
    state = st.session_state
    if "link" not in state:
        query_params = st.query_params.to_dict()
        state.update(
            link=query_params, link_keys=set(query_params), unresolved_params={}, page_state={}
        )
    state["shown"] = {}


def begin_page(page: str) -> None:
    """Discard the link's parameters and the page state if `page` differs from the previous page."""
    state = st.session_state
    if state.setdefault("link_page", page) != page:
        state.update(link={}, link_keys=set(), link_page=page, unresolved_params={}, page_state={})


def apply_params(values: Mapping[str, str]) -> None:
    """Add `values` as if they were in the link. The actual link's parameters take precedence."""
    state = st.session_state
    state.update(link={**values, **state["link"]}, link_keys={*values, *state["link_keys"]})


def clear_params() -> None:
    """Discard the link's parameters that have not been consumed."""
    st.session_state["link"].clear()


def get_page_state() -> dict[str, Any]:
    """Return a dict that is cleared when the user navigates to another page."""
    return st.session_state["page_state"]


def has_query_param(key: str) -> bool:
    """Return whether the link that opened this page had the parameter `key`."""
    return key in st.session_state["link_keys"]


def pop_query_param(key: str) -> str | None:
    """Remove and return the link's unvalidated value for `key`, or None if there is none."""
    return st.session_state["link"].pop(key, None)


def set_query_param(key: str, value: object) -> None:
    """Set the URL parameter `key` to `value`, or remove it if `value` is None."""
    if value is None:
        st.session_state["shown"].pop(key, None)
    else:
        st.session_state["shown"][key] = str(value)


def mark_unresolved(key: str, description: str, fallback: object) -> None:
    """Record that the link's `key` is unavailable, to warn while the page displays `fallback`."""
    st.session_state["unresolved_params"][key] = (
        description,
        None if fallback is None else str(fallback),
    )


def sync_int_param(key: str, default: int, min_value: int, max_value: int) -> int:
    """Return the clamped integer that is stored under `key` in the session state and the URL."""
    state = st.session_state
    with suppress(TypeError, ValueError):
        state[key] = int(pop_query_param(key) or "")
    state[key] = min(max(state.get(key, default), min_value), max_value)
    set_query_param(key, None if state[key] == default else state[key])
    return state[key]


def pop_settings(
    setting_specs: Mapping[str, Setting], validate: Callable[..., object]
) -> dict[str, Any]:
    """Remove and return the link's valid values for `setting_specs`.

    `validate` takes them as keywords, as a config class does, and raises ValueError to reject one.
    """
    settings: dict[str, Any] = {}
    for name, setting in setting_specs.items():
        if (value := pop_query_param(name)) is not None:
            try:
                parsed_value = setting.validate_value(name, setting.parse_value(value))
                validate(**settings, **{name: parsed_value})
                settings[name] = parsed_value
            except ValueError:
                mark_unresolved(name, f"{tr(setting.label)} {value[:40]}", None)
    return settings


def write_url(key_suffix: str) -> None:
    """Write the parameters to the URL. A fragment calls this too, with its own `key_suffix`."""
    params = st.session_state["shown"]
    component = scripts.create_component(__file__)
    component(
        key=f"url_{key_suffix}", data={"choices": params, "page": st.session_state["link_page"]}
    )


def render_unresolved_warning() -> None:
    state = st.session_state
    if missing := [
        description
        for key, (description, fallback) in state["unresolved_params"].items()
        if state["shown"].get(key) == fallback
    ]:
        description = "; ".join(missing)
        st.warning(
            tr(
                "This link names something that is gone or cannot be used here: "
                "**{description}**. So this page is not the one that was linked.",
                description=escape_markdown(description),
            ),
            icon=":material/link_off:",
        )
