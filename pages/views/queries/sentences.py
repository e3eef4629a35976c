"""Sentence search: by the words that they contain, or by similarity to a phrase."""

import streamlit as st

from pages.components import words
from pages.components.frame import create_row
from pages.components.quotations import (
    NO_SOURCE_TEXT,
    explain_missing_text,
    render_concordance,
    render_quotations,
)
from pages.components.tables import render_footer
from pages.components.task_progress import wait_for_result
from pages.components.text import format_word_list, report_errors
from pages.components.widgets import render_segmented_control, render_text_box
from pages.figures import BLUE
from pages.language import N_, tr, translate_labels
from pages.views.queries.scope import QueryScope
from w2v_core.workspace.runs import LoadedRun

_SEARCH_MODES = {"": N_("Exact words"), "meaning": N_("Semantic search")}


def render_view(scope: QueryScope) -> None:
    loaded_run = scope.loaded_run
    if (corpus := loaded_run.corpus) is None:
        st.info(tr(explain_missing_text()))
        return
    words.init_text_boxes(loaded_run, None, quote=loaded_run.examples.words[0])
    if word := words.pop_new_selection("quote"):
        st.session_state["quote"] = word
    with create_row():
        is_semantic = render_segmented_control(
            tr("Find sentences"), "find", translate_labels(_SEARCH_MODES)
        )
        hint = (
            tr("A phrase, in your own words") if is_semantic else tr("A word, or two with a comma")
        )
        widget_options = {
            "icon": ":material/search:",
            "label_visibility": "collapsed",
            "max_chars": 1_000,
        }
        typed_text = render_text_box(
            tr("Words to find"), "quote", st.text_input, placeholder=hint, **widget_options
        )
    with report_errors():
        if typed_text.strip() and is_semantic:
            _render_nearest_sentences(loaded_run, typed_text)
        elif typed_text.strip():
            render_concordance(corpus, [typed_text], "page", 390)


def _render_nearest_sentences(loaded_run: LoadedRun, phrase: str) -> None:
    search = wait_for_result(
        tr("Reading the sentences"),
        (_render_nearest_sentences, loaded_run.run),
        lambda _: loaded_run.sentence_search,
    )
    results, unknown = search.find_nearest_sentences(phrase)
    if unknown:
        st.caption(tr(":orange[Out of vocabulary:] {unknown}", unknown=format_word_list(unknown)))
    notes = [tr(" · cosine similarity {cosine:.2f}", cosine=cosine) for _, cosine in results]
    render_quotations([quotation for quotation, _ in results], notes, 440, [BLUE])
    render_footer(
        tr(
            "Sentences are ranked by the weighted mean of their word embeddings (SIF). They need "
            "not have your words, and may say the opposite. "
        )
        + ("" if loaded_run.corpus and loaded_run.corpus.documents else tr(NO_SOURCE_TEXT)),
        [{"source": q.source, "sentence": q.text, "cosine": cosine} for q, cosine in results],
        "sentences",
    )
