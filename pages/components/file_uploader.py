"""A file uploader that passes its files to a callback and then resets.

Streamlit's uploader loses its files on a page change, so it cannot store them.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.components.text import render_error
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers import Upload


def process_pending_uploads() -> None:
    """Run the upload handlers of earlier reruns. Call this before any widget is rendered.

    A rerun can interrupt a callback, and Streamlit does not call it again. It can interrupt this
    function too, so the handlers are kept; without new files they do nothing.
    """
    for upload_handler in list(st.session_state.get("upload_handlers", {}).values()):
        upload_handler()


def render_file_uploader(
    label: str, key: str, on_upload: Callable[..., object], **widget_options: Any
) -> None:
    """Render an uploader that calls `on_upload` with new files, and shows any error below it."""
    state = st.session_state
    # An error is displayed until the page, the dialog or the text changes.
    ui_context = state["link_page"], id(state.get("dialog")), id(state.get("text"))
    uploader_state = state.setdefault(key, {"upload_count": 0, "error": None})

    def handle_upload() -> None:
        widget_value = state.get(f"{key}_{uploader_state['upload_count']}")
        files = widget_value if isinstance(widget_value, list) else [widget_value]
        if uploads := [Upload(file.name, file.getvalue()) for file in files if file]:
            error_message = None
            try:
                on_upload(*uploads)
            except ExplorerError as error:
                error_message = error.message
            uploader_state.update(
                upload_count=uploader_state["upload_count"] + 1,
                error=error_message,
                error_context=ui_context,
            )

    state.setdefault("upload_handlers", {})[key] = handle_upload
    st.file_uploader(
        label,
        key=f"{key}_{uploader_state['upload_count']}",
        on_change=handle_upload,
        **widget_options,
    )
    if uploader_state["error"] and uploader_state["error_context"] == ui_context:
        render_error(uploader_state["error"])
