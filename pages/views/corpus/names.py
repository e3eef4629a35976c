"""Candidate names and aliases in the text, for the user to confirm and to map."""

from collections.abc import Sequence

import streamlit as st

from pages.components import characters
from pages.components.current_text import get_current_text, poll_corpus
from pages.components.frame import render_hint
from pages.components.tables import render_csv_button
from pages.components.text import escape_markdown, report_errors
from pages.language import tr
from pages.views.corpus import text_form
from pages.views.corpus.vocabulary import render_example_sentences
from w2v_core.analysis.evidence import Name, get_selected_forms, merge_name_forms

_DISPLAY_COUNT = 80
_MIN_OCCURRENCES, _MIN_SELECTED = 15, 12  # a rarer name's map position would be noise


def render_view() -> None:
    if (corpus := poll_corpus()) is None or characters.advance_mapping(corpus):
        return
    if corpus.documents is None:
        st.info(
            tr("An earlier release saved only this text's tokens. Open it again to find names.")
        )
        return
    if not (names := characters.get_names(corpus)):
        st.info(
            tr("No names were found. They are looked for in Chinese, and as capitalised words.")
        )
        return
    main_column, side_column = st.columns([5, 3], gap="medium")
    with main_column:
        st.caption(
            tr(
                "These are proposals, and some are wrong. Probable people are selected; places and "
                "ordinary words are not. The selected forms in one box become one word."
            )
        )
        with st.container(height=450, horizontal=True, gap="xsmall", key="names"):
            displayed_names = names if st.session_state.get("all_names") else names[:_DISPLAY_COUNT]
            selected_forms = [
                _render_forms(name, index) for index, name in enumerate(displayed_names)
            ]
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(names) > _DISPLAY_COUNT:
                label = tr("Show all {count} names", count=len(names))
                st.toggle(label, key="all_names", persist_state="session")
            render_csv_button([{"name": n.entry, "count": n.total_count} for n in names], "names")
    with side_column:
        _render_buttons(displayed_names, selected_forms)
        if form := st.session_state.get("form_clicked"):
            with report_errors():
                if any(form in name.forms for name in names):
                    render_example_sentences(corpus, form)
        else:
            render_hint(tr("The sentences of the last form that you clicked are shown here."))


def _get_saved_forms(name: Name, index: int) -> list[str]:
    is_frequent = index < _MIN_SELECTED or (
        index < _DISPLAY_COUNT and name.total_count >= _MIN_OCCURRENCES
    )
    config = get_current_text().current.config
    return get_selected_forms(config, name, is_default=name.is_person and is_frequent)


def _render_forms(name: Name, index: int) -> list[str]:
    """Render the forms of `name`, initialized from the word list, and return the selected ones."""
    saved = _get_saved_forms(name, index)
    state, key = (
        st.session_state,
        f"forms_{name.entry}_{hash(get_current_text().current.config.words)}",
    )
    previous_forms = state.setdefault(key, saved)

    def handle_click() -> None:
        state["form_clicked"] = next(iter({*previous_forms} ^ {*state[key]}), None)

    with st.container(border=True, width="content", key=f"name_{index}"):
        selected_forms = st.pills(
            escape_markdown(name.entry),
            [*name.forms],
            selection_mode="multi",
            format_func=lambda form: f"{escape_markdown(form)} :gray[:small[{name.forms[form]:,}]]",
            key=key,
            on_change=handle_click,
            label_visibility="collapsed",
            persist_state="session",
        )
    return [form for form in name.forms if form in selected_forms]


def _render_buttons(names: Sequence[Name], selected_forms: Sequence[list[str]]) -> None:
    rejected_forms = [
        form
        for index, (name, forms) in enumerate(zip(names, selected_forms, strict=True))
        for form in _get_saved_forms(name, index)
        if form not in forms
    ]

    def accept_names() -> None:
        with report_errors():
            words = merge_name_forms(
                get_current_text().current.config, names, selected_forms, rejected_forms
            )
            text_form.set_options({"words": words})

    def map_names() -> None:
        accept_names()
        characters.start_mapping([forms[0] for forms in selected_forms if forms])

    count = sum(map(bool, selected_forms))
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            tr("Map the characters"),
            on_click=map_names,
            type="primary",
            icon=":material/groups:",
            disabled=count < 3,
        )
        help_text = tr("Put them on the word list, for your own runs.")
        is_empty = not (count or rejected_forms)
        st.button(tr("Only accept them"), help=help_text, on_click=accept_names, disabled=is_empty)
        text_form.render_lists_popover()
