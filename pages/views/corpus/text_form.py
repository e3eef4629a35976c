"""Widgets for the `TextConfig` options."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from pages.components.current_text import get_current_text, set_current_text
from pages.components.file_uploader import render_file_uploader
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_field
from pages.language import tr
from w2v_core.common.config import TextConfig, get_changed_settings, get_settings
from w2v_core.corpus import build_word_list_report, read_lines, remove_detected_names
from w2v_core.corpus.readers import Upload

_SETTING_SPECS = get_settings(TextConfig)
_SEPARATE_OPTIONS = {"min_count", "column", "words", "stop_words"}
_MAX_NOTE_ENTRIES = 20


def render_option_field(name: str, automatic_value: Any = None, **widget_options: Any) -> None:
    render_field(
        name,
        _SETTING_SPECS[name],
        get_current_text().get_option(name),
        _set_option,
        automatic_value,
        **widget_options,
    )


def render_options_popover() -> None:
    changed_count = len(
        get_changed_settings(get_current_text().current.config).keys() - _SEPARATE_OPTIONS
    )
    label = tr("Options") + f" ({changed_count})" * bool(changed_count)
    with st.popover(label, icon=":material/tune:", key="options"):
        _render_parsing_options()


def _render_parsing_options() -> None:
    """Render the parsing options, which are detected automatically and seldom need changing."""
    corpus = get_current_text().current.corpus
    origins = corpus.origins if corpus else ()
    left, right = st.columns(2)
    with left:
        render_option_field("encoding", next((o.encoding for o in origins if o.encoding), None))
        render_option_field("lines")
        render_option_field("chinese")
    with right:
        render_option_field("numbers")
        render_option_field("max_words", placeholder=tr("no cap"))
        render_option_field(
            "phrase_threshold", disabled=not get_current_text().current.config.phrases
        )
    with st.container(horizontal=True):
        for name in ("keep_case", "drop_function_words", "phrases", "drop_residue", "as_is"):
            render_option_field(name)


def render_column_picker() -> None:
    """Render the column picker for a table, or while a column is set, since it may be wrong."""
    reading = get_current_text().current
    tables = [o for o in reading.corpus.origins if o.columns] if reading.corpus else []
    choices = {column: column for table in tables for column in table.columns}
    if len(choices) > 1:
        used_columns = {table.column for table in tables}
        if len(used_columns) > 1:
            choices = {"": tr("Each table's own")} | choices
        configured_column = reading.config.column
        selected_column = (
            used_columns.pop()
            if len(used_columns) == 1
            else configured_column
            if configured_column in choices
            else ""
        )
        render_field(
            "column",
            _SETTING_SPECS["column"],
            selected_column,
            _set_option,
            choices=choices,
            width=160,
        )
    elif get_current_text().get_option("column"):
        render_option_field("column", width=160)


def _render_word_lists() -> None:
    examples = {
        "words": "孔明\nMrs Bennet\nElizabeth = Lizzy, Eliza",
        "stop_words": tr("said\nchapter"),
    }

    for column, (name, example) in zip(st.columns(2), examples.items(), strict=True):
        with column:
            render_option_field(name, placeholder=example)
            label = tr("Add to the {list} from a file", list=tr(_SETTING_SPECS[name].label).lower())
            render_file_uploader(
                label, f"{name}_file", partial(_add_from_file, name), max_upload_size=5
            )
    if corpus := get_current_text().current.corpus:
        merged, too_rare = build_word_list_report(corpus)
        _render_note(
            tr("Merged"),
            [f"{name} = {_format_alias_counts(aliases)}" for name, aliases in merged.items()],
        )
        _render_note(tr("Too rare for the vocabulary"), [f"{w} ({n})" for w, n in too_rare.items()])


def render_lists_popover() -> None:
    config = get_current_text().current.config
    entries = len(config.words) + len(config.stop_words)
    label = tr("Word lists") + f" ({entries:,})" * bool(entries)
    with st.popover(label, icon=":material/list:", key="word_lists"):
        _render_word_lists()


def _add_from_file(name: str, file: Upload) -> None:
    add_words(name, read_lines(file))


def _format_alias_counts(aliases: Mapping[str, int | None]) -> str:
    return ", ".join(word if n is None else f"{word} ({n:,})" for word, n in aliases.items())


def _render_note(title: str, entries: Sequence[str]) -> None:
    if entries:
        ellipsis = " …" * (len(entries) > _MAX_NOTE_ENTRIES)
        st.caption(escape_markdown(f"{title}: {'; '.join(entries[:_MAX_NOTE_ENTRIES])}{ellipsis}"))


def add_words(name: str, lines: Sequence[str]) -> None:
    """Append `lines`, without duplicates, to the option `name`: "words" or "stop_words"."""
    _set_option(name, tuple(dict.fromkeys([*get_current_text().get_option(name), *lines])))


def render_as_is_button(is_on: bool) -> None:
    label = tr("Remove the markup") if is_on else tr(_SETTING_SPECS["as_is"].label)
    st.button(label, on_click=_set_option, args=("as_is", not is_on))


def render_dictionary_button() -> None:
    """Render a button that removes the detected names from the word list.

    For a text with source files it also sets `chinese`, or the names would be detected again.
    """
    reading = get_current_text().current
    options: dict[str, Any] = {"words": remove_detected_names(reading.config).words}
    options |= {"chinese": "segment"} if reading.sources else {}
    st.button(tr("Use only the dictionary"), on_click=set_options, args=(options,))


def set_options(values: Mapping[str, Any]) -> None:
    with report_errors():
        set_current_text(get_current_text().with_options(**values))


def _set_option(name: str, value: Any) -> None:
    set_options({name: None if value == "" else value})
