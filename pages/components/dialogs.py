"""Dialogs that stay open, and retain their input, until the user closes them.

Streamlit's dialogs close on every rerun, for example when a sweep saves a run.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import streamlit as st

from pages.language import tr

Width = Literal["small", "medium", "large"]


def make_dialog(
    title: str, width: Width = "small"
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that turns a function into an `on_click` callback that opens a dialog."""

    def make_opener(body: Callable[..., None]) -> Callable[..., None]:
        def open_dialog(*arguments: Any) -> None:
            st.session_state["dialog"] = title, width, partial(body, *arguments)

        return open_dialog

    return make_opener


def is_open() -> bool:
    return "dialog" in st.session_state


def render_dialog() -> None:
    if is_open():
        title, width, body = st.session_state["dialog"]
        st.dialog(tr(title), width=width, on_dismiss=_clear_dialog)(_render_body)(body)


def close_dialog() -> None:
    _clear_dialog()
    st.rerun()


def _render_body(body: Callable[[], None]) -> None:
    if is_open() and st.session_state["dialog"][2] is not body:
        st.rerun()  # a button in this dialog opened another, and reran only this fragment
    body()


def _clear_dialog() -> None:
    st.session_state.pop("dialog", None)
