"""Detection of the interface language."""

import threading

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from w2v_core.common.language import ENGLISH, LANGUAGES

# A script thread serves one tab, and a rerun translates hundreds of messages. Reading the language
# from the session state would cost more than translating them.
_script_thread = threading.local()


def get_language() -> str:
    """Return the user's or else the browser's language, or English outside a script thread."""
    if not hasattr(_script_thread, "language"):
        if get_script_run_ctx(suppress_warning=True) is None:
            return ENGLISH
        _script_thread.language = st.session_state.get("language") or get_browser_language()
    return _script_thread.language


def set_language(language: str) -> None:
    """Store the user's choice of `language` for this tab."""
    st.session_state["language"] = _script_thread.language = language


def get_browser_language() -> str:
    code = (st.context.locale or "").lower().partition("-")[0]
    return code if code in LANGUAGES else ENGLISH
