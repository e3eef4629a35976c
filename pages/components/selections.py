"""Selections: named word lists, such as a novel's characters, shared by the runs on a text."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.components import dialogs
from pages.components.file_uploader import render_file_uploader
from pages.components.frame import create_row
from pages.components.server import get_user_state
from pages.components.text import escape_markdown, format_word_list, report_errors
from pages.language import N_, tr
from w2v_core.corpus import get_listed_names, read_lines
from w2v_core.corpus.readers import Upload
from w2v_core.embeddings import ResolvedWordList, resolve_entries, resolve_word_list
from w2v_core.workspace.runs import LoadedRun, save_selection

_NAME_KEY_PREFIX, _WORDS_KEY_PREFIX = "list_name_", "list_words_"


def load_selections(loaded_run: LoadedRun) -> dict[str, ResolvedWordList]:
    with report_errors():
        return {
            name: resolve_word_list(loaded_run.vectors, words)
            for name, words in loaded_run.load_selections().items()
        }
    return {}


def render_missing_words(name: str, matches: ResolvedWordList) -> None:
    """Report the words of the selection `name` that have no vector."""
    message_values = {"name": escape_markdown(name), "words": format_word_list(matches.missing)}
    if not matches.rows:
        st.warning(
            tr("No word of **{name}** is in this run's vocabulary: {words}", **message_values)
        )
    elif matches.missing:
        st.caption(
            tr(":orange[In {name}, but out of this run's vocabulary:] {words}", **message_values)
        )


def open_editor(loaded_run: LoadedRun, words: Sequence[str] = ()) -> None:
    """Open the editor. A new selection starts with `words` or, the first time, the text's names."""
    state = st.session_state
    if (
        not (words or state.get(_WORDS_KEY_PREFIX) or load_selections(loaded_run))
        and loaded_run.model
    ):
        words = get_listed_names(loaded_run.model.text_config)
    if words:  # replaces an unsaved draft
        state[_WORDS_KEY_PREFIX] = "\n".join(words)
    state.update(list_edited=None if words else state.get("list_edited"), lists_removed={})
    state["listed_selections"] = []
    _open_dialog(loaded_run)


def _get_widget_keys(edited_name: str | None) -> tuple[str, str]:
    """Return the name and words keys of `edited_name`, so that each selection has its own draft."""
    return _NAME_KEY_PREFIX + (edited_name or ""), _WORDS_KEY_PREFIX + (edited_name or "")


def _add_words(edited_name: str | None, words: Sequence[str]) -> None:
    key = _get_widget_keys(edited_name)[1]
    lines = [*st.session_state.get(key, "").splitlines(), *words]
    st.session_state[key] = "\n".join(dict.fromkeys(lines))


@dialogs.make_dialog(N_("Selections of this text"), width="medium")
def _open_dialog(loaded_run: LoadedRun) -> None:
    with report_errors():
        saved_selections, state = loaded_run.load_selections(), st.session_state
        # A removed selection retains its row, so that no other row moves under the pointer.
        state["listed_selections"] = list(
            dict.fromkeys([*state["listed_selections"], *saved_selections])
        )
        with st.container():
            for name in state["listed_selections"]:
                _render_row(loaded_run, name, saved_selections.get(name))
        edited_name = state["list_edited"] if state["list_edited"] in saved_selections else None
        _render_editor(loaded_run, edited_name, saved_selections.get(edited_name or "", []))


def _render_row(loaded_run: LoadedRun, name: str, words: list[str] | None) -> None:
    state, save = (
        st.session_state,
        partial(save_selection, get_user_state().workspace, loaded_run.run, name),
    )

    def remove_selection() -> None:
        with report_errors():
            if saved_words := loaded_run.load_selections().get(name):
                save([], edited_name=name)
                state["lists_removed"][name] = saved_words

    def undo_removal() -> None:
        with report_errors():
            if name not in loaded_run.load_selections():
                save(state["lists_removed"][name])

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if words:
            missing = set(resolve_word_list(loaded_run.vectors, words).missing)
            formatted_words = (
                f":orange[{escape_markdown(w)}]" if w in missing else escape_markdown(w)
                for w in words[:6]
            )
            missing_note = tr(" :orange[({count:,} out of vocabulary)]", count=len(missing)) * bool(
                missing
            )
            st.markdown(
                f"**{escape_markdown(name)}**: {tr(', ').join(formatted_words)}"
                f"{' …' * bool(words[6:])}{missing_note}"
            )
            st.button(
                tr("Edit"), f"edit_{name}", on_click=state.update, kwargs={"list_edited": name}
            )
        elif name in state["lists_removed"]:
            st.markdown(tr(":gray[**{name}** was removed.]", name=escape_markdown(name)))
            st.button(tr("Undo"), f"undo_{name}", on_click=undo_removal)
        else:
            return
        st.button(tr("Remove"), f"remove_{name}", on_click=remove_selection, disabled=not words)


def _render_editor(loaded_run: LoadedRun, edited_name: str | None, words: list[str]) -> None:
    state, (name_key, words_key) = st.session_state, _get_widget_keys(edited_name)
    # Setting a key overwrites the browser's value, so a new, empty draft sets none.
    if edited_name or state.pop("is_selection_saved", False):
        state.setdefault(name_key, edited_name or "")
        state.setdefault(words_key, "\n".join(words))

    def load_file(file: Upload) -> None:
        _add_words(edited_name, read_lines(file))
        state[name_key] = state.get(name_key) or file.name.rpartition(".")[0]

    left, right = st.columns(2)
    with left:
        hint = tr("such as Characters")
        name = st.text_input(tr("Name"), key=name_key, placeholder=hint, persist_state="session")
        render_file_uploader(tr("Add words from a file"), "list_file", load_file, max_upload_size=5)
    label = tr("Words, on lines or between commas")
    typed_text = right.text_area(label, key=words_key, height=175, persist_state="session")
    entries = resolve_entries(loaded_run.vectors, typed_text or "")
    notes = st.container()
    if missing := [entry for entry, entry_row in entries.items() if entry_row is None]:
        description = tr("Out of this run's vocabulary, but kept for other runs:")
        notes.caption(f":orange[{description}] {format_word_list(missing, 40)}")
    with create_row():
        is_saving = st.button(tr("Save the selection"), type="primary")
        if edited_name:
            description = tr("It replaces **{edited}**.", edited=escape_markdown(edited_name))
            st.caption(description, width="content")
            state_update = {"list_edited": None}
            st.button(
                tr("Start a new one"), type="tertiary", on_click=state.update, kwargs=state_update
            )
    if is_saving and not entries:
        st.warning(tr("A selection needs at least one word."))
    elif is_saving:
        save_selection(
            get_user_state().workspace, loaded_run.run, name or "", list(entries), edited_name
        )
        del state[name_key], state[words_key]
        state.update(list_edited=None, is_selection_saved=True)
        if missing:  # leave the dialog open, with the missing words highlighted
            st.rerun()
        dialogs.close_dialog()
