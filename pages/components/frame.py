"""The page configuration and the layout elements that all pages share."""

from collections.abc import Mapping
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import scripts
from pages.components.text import escape_markdown
from pages.components.widgets import render_segmented_control
from pages.language import N_, tr

_STYLE = f"<style>{Path(__file__).with_name('frame.css').read_text(encoding='utf-8')}</style>"


class PageEnded(Exception):
    """An early exit from a page. Unlike `st.stop`, it lets `app.py` continue and write the URL."""


def configure_page() -> None:
    icon = Path(__file__).with_name("icon.svg")  # a Material icon would be fetched from the web
    name = "Word2Vec Explorer"
    st.set_page_config(name, str(icon), "wide", "collapsed" if is_presenting() else 250)
    st.html(_STYLE)
    scripts.create_component(__file__)(key="keys", on_rejected_change=_render_upload_errors)


def _render_upload_errors() -> None:
    """Report rejected uploads as toasts, since the uploader may be in a dialog or a popover."""
    for name, reason, limit in (st.session_state["keys"].rejected or [])[:3]:
        size_error = tr("The file size limit is {limit}.", limit=escape_markdown(limit or ""))
        explanation = size_error if limit else escape_markdown(reason)
        message = tr(
            "**{name}** was not uploaded. {reason}", name=escape_markdown(name), reason=explanation
        )
        st.toast(message, icon=":material/error:", duration="infinite")


def is_presenting() -> bool:
    return st.session_state.get("presenting", False)


def render_hint(hint: str) -> None:
    """Render `hint` as a caption, except in presenter mode.

    Use `st.caption` for text whose absence could mislead.
    """
    if not is_presenting():
        st.caption(hint)


def create_row(align: str = "center") -> DeltaGenerator:
    """Return a horizontal container for controls."""
    return st.container(
        horizontal=True, vertical_alignment="bottom" if align == "bottom" else "center"
    )


def render_heading(title: str) -> DeltaGenerator:
    """Render `title` in a row, and return the row so that controls can be added."""
    header = create_row()
    header.title(title, anchor=False, width="content")
    return header


def render_view_picker[Show](
    header: DeltaGenerator, key: str, views: Mapping[str, tuple[str, Show]], label: str = N_("View")
) -> Show:
    """Render a picker in `header`, and return the selected view's function.

    `views` maps each view's name to its label and function.
    """
    with header:
        return views[
            render_segmented_control(
                tr(label), key, {name: tr(title) for name, (title, _) in views.items()}
            )
        ][1]
