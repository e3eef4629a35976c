"""The switches, example buttons and notes that several views of Queries share."""

from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from pages.components import links
from pages.components.text import escape_markdown, format_word_list
from pages.language import tr
from w2v_core.embeddings import Answers, Vectors, list_rare_words

SIGNIFICANCE_LEVEL = 0.05


def render_switch(label: str, key: str, help_text: str) -> bool:
    """Render a toggle whose state is the URL parameter `key`."""
    if (requested := links.pop_query_param(key)) is not None:
        st.session_state[key] = requested == "1"
    is_on = st.toggle(label, key=key, help=help_text, persist_state="session")
    links.set_query_param(key, 1 if is_on else None)
    return is_on


def render_inputs_switch() -> bool:
    help_text = tr(
        "By convention, the words of the query are left out of its answers, although one of them "
        "is often the nearest."
    )
    return render_switch(tr("Include inputs"), "inputs", help_text)


def render_nearest_input(answers: Answers) -> None:
    """Name the input word that outranks every answer, if there is one."""
    if answers.nearest_input:
        word, score = answers.nearest_input
        st.caption(
            tr(
                ":orange[Hidden:] the nearest is the input **{word}**, at {score:.3f}.",
                word=escape_markdown(word),
                score=score,
            )
        )


def render_set_buttons(word_sets: Sequence[tuple[str, Mapping[str, str]]]) -> None:
    """Render a button for each title in `word_sets`, which fills the text boxes by their keys."""
    if word_sets:
        help_text = tr("These lists are model-labelled, and are not those of any paper.")
        st.markdown(tr("Examples"), width="content", help=help_text)
    for index, (title, texts) in enumerate(word_sets):
        st.button(
            tr(title), key=f"word_set_{index}", on_click=st.session_state.update, args=(texts,)
        )


def render_word_notes(vectors: Vectors, rows: Iterable[int], missing: Sequence[str]) -> None:
    """Name the `missing` words, and those of `rows` that are too rare to be reliable."""
    notes = []
    if missing:
        names = format_word_list(missing, 30)
        notes.append(tr(":orange[Out of vocabulary:] {missing}", missing=names))
    if rare := list_rare_words(vectors, rows):
        notes.append(tr(":orange[Rare, so noisy:] {words}", words=format_word_list(rare, 30)))
    if notes:
        st.caption("  \n".join(notes))


def format_p_value(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
