"""The language selector, whose value is stored in the URL."""

import streamlit as st

from pages.components import links, scripts
from pages.language import ENGLISH, LANGUAGES, N_, get_language, set_language, tr

_HINT_SELECTOR = "[data-testid=InputInstructions]:not(:empty)"
# Streamlit cannot localize its own labels, so CSS replaces the most important ones.
_STREAMLIT_LABELS = {
    "[data-testid=stFileUploaderDropzone] button p": N_("Browse files"),
    "[data-testid=stFileUploaderDropzoneInstructions] span": N_("or drop them here"),
    "[data-testid=stFileUploaderDropzone]:has([webkitdirectory]) button p": N_("Browse folders"),
    f"[data-testid=stTextArea] {_HINT_SELECTOR}": N_("Ctrl+Enter applies it"),
    f":is([data-testid=stTextInput], [data-testid=stNumberInput]) {_HINT_SELECTOR}": N_(
        "Enter applies it"
    ),
}


def load_from_link() -> None:
    """Apply the `lang` URL parameter. Call this before anything is rendered."""
    state = st.session_state
    if (link_value := links.pop_query_param("lang")) in LANGUAGES:
        set_language(link_value)
    links.set_query_param("lang", state.get("language"))
    state["language_changed"] = state.get("rendered_language", get_language()) != get_language()
    state["rendered_language"] = get_language()


def render_switch() -> None:
    def handle_change() -> None:
        set_language(st.session_state["language_switch"])

    st.session_state["language_switch"] = get_language()
    st.segmented_control(
        tr("Language"),
        LANGUAGES,
        format_func=LANGUAGES.__getitem__,
        key="language_switch",
        required=True,
        label_visibility="collapsed",
        on_change=handle_change,
    )
    component = scripts.create_component(__file__)
    component(key="url_language", data={"language": get_language()})
    if get_language() != ENGLISH:
        rules = (
            f'''{selector} {{ font-size: 0; }} {selector}::after {{ content: "{tr(label)}";
            font-size: 0.875rem; }}'''
            for selector, label in _STREAMLIT_LABELS.items()
        )
        st.html(f"<style>{''.join(rules)}</style>")
