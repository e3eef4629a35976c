"""The browser tab's current text, and the progress of loading it."""

import streamlit as st

from pages.components import links, runs
from pages.components.server import get_user_state
from pages.components.task_progress import render_task_progress
from pages.components.text import format_word_list, render_error
from pages.language import get_language, tr, translate_name
from w2v_core.common.config import TextConfig, get_changed_settings, get_settings
from w2v_core.corpus import Corpus
from w2v_core.workspace.sessions import CurrentText, needs_download

_DEFAULT_SAMPLES = {"en": "sample:sotu", "zh": "sample:world-zh"}  # neither needs a download
_URL_SETTINGS = {
    name: linked_text
    for name, linked_text in get_settings(TextConfig).items()
    if linked_text.kind is not tuple
}


def get_current_text() -> CurrentText:
    """Return this tab's text. A new tab starts with the link's text, or else the user's latest."""
    state = st.session_state
    if requested := links.pop_query_param("text"):
        linked_text = get_user_state().resolve_linked_text(
            requested, **links.pop_settings(_URL_SETTINGS, TextConfig)
        )
        state["text"] = linked_text or get_user_state().text
        if not linked_text and requested in get_user_state().limits.get_allowed_samples():
            links.get_page_state()["sample"] = requested  # the Corpus page offers its download
        if not linked_text and not runs.is_text_withheld():
            links.mark_unresolved(
                "text", _describe_missing_text(requested), get_user_state().text.current.link_id
            )
    if "text" not in state or get_user_state().is_access_revoked(state["text"]):
        state["text"] = _get_new_user_text() or get_user_state().text
    return state["text"]


def _describe_missing_text(name: str) -> str:
    if sample := get_user_state().limits.get_allowed_samples().get(name):
        return tr("{title}, which the Corpus page can download", title=translate_name(sample.title))
    return tr("its text")


def get_default_sample() -> str:
    return _DEFAULT_SAMPLES[get_language()]


def _get_new_user_text() -> CurrentText | None:
    """Return the language's default sample if the user has no runs and the default text."""
    latest = get_user_state().text.latest
    is_default = latest.sample == _DEFAULT_SAMPLES["en"] and latest.config == TextConfig()
    if is_default and not get_user_state().workspace.list_runs():
        return get_user_state().resolve_linked_text(get_default_sample())
    return None


def set_current_text(new_text: CurrentText) -> None:
    """Set `new_text` as the text of this tab and of new tabs. Other open tabs are unaffected."""
    state = st.session_state
    required_tasks = [reading.task for reading in (new_text.latest, new_text.previous) if reading]
    if (started_task := state.get("text_task")) and started_task not in required_tasks:
        started_task.stop()  # only this tab's task, since another tab may be waiting for its own
    if new_text.latest.task is not get_current_text().current.task:
        state["text_task"] = new_text.latest.task
    state["text"] = get_user_state().text = new_text
    links.get_page_state().pop("sample", None)  # the picker no longer waits for that download


def poll_corpus() -> Corpus | None:
    """Return the corpus, or render a progress bar or an error and return None."""
    current = get_current_text()
    current.latest.task.wait(0.5)  # most texts load within this, so no progress bar flashes
    reading = current.current
    if not reading.task.is_active and links.get_page_state().pop("was_downloading", False):
        st.rerun()  # the widgets above are stale
    links.set_query_param("text", reading.link_id)
    for name, value in get_changed_settings(reading.config).items() if reading.sample else ():
        links.set_query_param(name, value)
    if current.error:
        _render_error(current.error, reading.corpus)
    if reading.task.is_active:
        is_download = any(map(needs_download, reading.sources))
        render_task_progress(
            tr("Downloading the text") if is_download else tr("Reading the text"), reading.task
        )
    elif reading.previous_config and not current.error:
        _render_previous_lists_prompt(reading.previous_config)
    if reading.corpus and st.session_state.get("notified_task") != id(reading.task):
        st.session_state["notified_task"] = id(reading.task)
        if reading.is_unchanged and st.session_state.get("text_task") is reading.task:
            st.toast(tr("The list is saved, but that changed no word of this text."))
    return reading.corpus


def _render_error(message: str, current_corpus: Corpus | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        fallback_note = (
            tr(" {name} stays in use, as it was.", name=translate_name(current_corpus.name))
            if current_corpus
            else ""
        )
        render_error(tr(message) + fallback_note)
        if current_corpus:
            st.button(
                tr("OK"), on_click=lambda: set_current_text(get_current_text().without_error())
            )


def _render_previous_lists_prompt(config: TextConfig) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        entries = format_word_list([*config.words, *config.stop_words], 3)
        st.info(
            tr(
                "The word lists of the last text are not applied to this one: {entries}",
                entries=entries,
            )
        )
        st.button(
            tr("Apply them"),
            on_click=lambda: set_current_text(get_current_text().with_previous_lists()),
        )
        st.button(
            tr("Dismiss"),
            on_click=lambda: set_current_text(get_current_text().without_previous_lists()),
        )
