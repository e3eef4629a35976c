"""The selected word, which all pages share, and other text boxes for words."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from pages.components import links
from pages.components.quotations import render_quote_button
from pages.components.text import escape_markdown, format_word_list, report_errors
from pages.components.widgets import render_text_box
from pages.language import tr
from w2v_core.embeddings import MissingWordError, Vectors, resolve_word_list
from w2v_core.workspace.runs import LoadedRun


def select_word(word: str) -> None:
    st.session_state["word"] = word
    _count_selection()


def _count_selection() -> None:
    st.session_state["word_selection_count"] = st.session_state.get("word_selection_count", 0) + 1


def pop_new_selection(consumer: str) -> str | None:
    """Return the word selected since the last call by `consumer`, even if unchanged, or None."""
    state, counter_key = st.session_state, f"word_selection_count_{consumer}"
    is_new, state[counter_key] = (
        state.get("word_selection_count") != state.get(counter_key),
        state.get("word_selection_count"),
    )
    return state.get("word") if is_new else None


def render_word_search(loaded_run: LoadedRun, label_visibility: str = "collapsed") -> int | None:
    """Render the search box, and return the word's row, or None if it is empty or unknown."""
    typed_text = render_word_input(loaded_run, label_visibility)
    with report_missing_words("word"):
        return loaded_run.vectors.lookup.require_row(typed_text) if typed_text.strip() else None
    return None


def render_trained_word_search(
    loaded_run: LoadedRun, label_visibility: str = "collapsed"
) -> int | None:
    """Render the search box, and return the word's row only if it is in the trained vocabulary.

    Inherited words are in neither the network nor its tree.
    """
    row = render_word_search(loaded_run, label_visibility)
    if row is None or (loaded_run.model and row < len(loaded_run.model.vocabulary)):
        return row
    message = tr(
        "**{word}** has a pretrained embedding that this run did not fine-tune, so it is not in "
        "the tree.",
        word=escape_markdown(loaded_run.vectors.words[row]),
    )
    st.warning(message, icon=":material/search_off:")
    return None


def render_word_input(
    loaded_run: LoadedRun, label_visibility: str, is_valid: Callable[[str], bool] | None = None
) -> str:
    if links.has_query_param("word") and "word_selection_count" not in st.session_state:
        _count_selection()
    init_text_boxes(loaded_run, is_valid, word="")
    hint = tr("Find a word, such as {words}", words=loaded_run.examples.words[0])
    with st.container(horizontal=True, gap="xxsmall", vertical_alignment="bottom", wrap=False):
        typed_text = render_text_box(
            tr("Find a word"),
            "word",
            placeholder=hint,
            icon=":material/search:",
            label_visibility=label_visibility,
            on_change=_count_selection,
        )
        if typed_text.strip():
            render_quote_button(loaded_run, [typed_text], "word")
    return typed_text


def init_text_boxes(
    loaded_run: LoadedRun, is_valid: Callable[[str], bool] | None = None, **examples: str
) -> None:
    """Fill text boxes with `examples`. On a run change, user input stays only if `is_valid`."""
    state, number = st.session_state, loaded_run.run.number
    applied_examples = state.setdefault("examples_given", {})
    for key, example in examples.items():
        previous_run_number, previous_example = applied_examples.get(key, (number, None))
        has_run_changed = previous_run_number != number and key in state
        if key not in state or (
            has_run_changed
            and (
                state[key] == previous_example
                or not (is_valid or loaded_run.vectors.can_parse_expression)(state[key])
            )
        ):
            state[key] = example
        applied_examples[key] = (number, example)


def fill_text_boxes(loaded_run: LoadedRun, **texts: str) -> None:
    """Set another page's text boxes to `texts`, as user input for `loaded_run`."""
    st.session_state.update(texts)
    applied_examples = st.session_state.setdefault("examples_given", {})
    applied_examples.update(dict.fromkeys(texts, (loaded_run.run.number, "")))


def warn_if_unreliable(loaded_run: LoadedRun, query_words: Iterable[str]) -> None:
    """Warn of `query_words` composed from subwords or, without stability levels, of rare ones."""
    vectors = loaded_run.vectors
    if warnings := vectors.get_reliability_warnings(
        word for word in query_words if not (loaded_run.split_half_embeddings and word in vectors)
    ):
        st.warning(escape_markdown(" ".join(map(tr, warnings[:3]))), icon=":material/help:")


def parse_word_list(vectors: Vectors, typed_text: str) -> list[int]:
    """Return the rows of the words in `typed_text`, and report those without a vector."""
    matches = resolve_word_list(vectors, typed_text)
    if matches.missing:
        st.caption(
            tr(
                ":orange[Out of vocabulary:] {missing}",
                missing=format_word_list(matches.missing),
            )
        )
    return matches.rows


@contextmanager
def report_missing_words(*keys: str) -> Iterator[None]:
    """Catch `MissingWordError`, render its reason, and suggest spellings for the boxes `keys`."""
    with report_errors():
        try:
            yield
        except MissingWordError as error:
            st.warning(escape_markdown(tr(error.reason)), icon=":material/search_off:")
            if not error.suggestions:
                return
            pattern = _compile_word_pattern(error.word)
            key = next((key for key in keys if pattern.search(st.session_state[key])), keys[0])
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(tr("Did you mean"), width="content")
                for index, word in enumerate(error.suggestions):
                    callback_args = (key, error.word, word)
                    st.button(
                        escape_markdown(word),
                        key=f"{key}_spelling_{index}",
                        on_click=_replace_word,
                        args=callback_args,
                    )


def _replace_word(key: str, old: str, new: str) -> None:
    """Replace `old` with `new` in the text box `key`, matching whole words only."""
    typed_text = st.session_state[key]
    new_text = _compile_word_pattern(old).sub(lambda _: new, typed_text)
    st.session_state[key] = new_text if new_text != typed_text else new
    if key in ("word", "query") and st.session_state[key] == new:
        select_word(new)


def _compile_word_pattern(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(word.strip())}(?!\w)")
