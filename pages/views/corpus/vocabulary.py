"""The vocabulary table, whose selected rows can be added to the word list or the stop list."""

from collections.abc import Sequence

import streamlit as st

from pages.components.current_text import poll_corpus
from pages.components.frame import create_row, render_hint
from pages.components.quotations import open_quotations, render_quotations
from pages.components.tables import render_footer, translate_headings
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown
from pages.components.widgets import render_choice, render_text_box
from pages.language import N_, ngettext, tr, translate_labels, translate_name
from pages.views.corpus import text_form
from w2v_core.analysis.evidence import Concordance, parse_word_ids
from w2v_core.corpus import Corpus, WordRow, WordTable, format_stop_entry
from w2v_core.workspace.runs import compute_digest

_MAX_TABLE_ROWS = 2_000
_SORT_ORDERS = {
    "": N_("Most frequent first"),
    "rarest": N_("Rarest first"),
    "narrowest": N_("Most concentrated first"),
    "alphabetical": N_("Alphabetical"),
}


def render_view() -> None:
    if (corpus := poll_corpus()) is None:
        return
    digest = compute_digest(corpus)
    table = wait_for_result(
        tr("Counting the words"), (WordTable, digest), lambda _: WordTable(corpus)
    )
    parts_heading = N_("Documents") if table.has_documents else N_("Dispersion (of 20 parts)")
    main_column, side_column = st.columns([4, 3], gap="medium")
    with main_column:
        with create_row():
            search = render_text_box(
                tr("Search the words"),
                "search",
                placeholder=tr("Letters in a word"),
                icon=":material/search:",
                label_visibility="collapsed",
            )
            order = render_choice(
                tr("Order"),
                "order",
                translate_labels(_SORT_ORDERS),
                label_visibility="collapsed",
                width=220,
            )
        rows, total = table.find_rows(search, order, _MAX_TABLE_ROWS)
        pruned_label, retained_label = tr("pruned"), tr("yes")
        columns = (N_("Word"), N_("Count"), parts_heading, N_("Embedding"))

        def build_records(word_rows: Sequence[WordRow]) -> list[dict[str, object]]:
            cells = (
                (*word[:3], pruned_label if word.is_pruned else retained_label)
                for word in word_rows
            )
            return [dict(zip(columns, line, strict=True)) for line in cells]

        if not rows:
            st.info(tr("No word of this text has those letters."))
            return
        selected_indices = _render_selectable_table(
            build_records(rows), f"vocabulary_{hash((digest, search, order))}"
        )
        count_text = (
            tr("The first {rows:,} of {total:,} words", rows=len(rows), total=total)
            if total > len(rows)
            else ngettext("{count:,} word", "{count:,} words", total)
        )
        parts_text = (
            tr("its {parts:,} documents", parts=table.part_count)
            if table.has_documents
            else tr("its 20 equal parts")
        )
        render_footer(
            tr(
                "{word_count} of **{name}**, and how many of {parts} have each.",
                word_count=count_text,
                name=escape_markdown(translate_name(corpus.name)),
                parts=parts_text,
            ),
            lambda: build_records(table.find_rows(search, order, None)[0]),
            "vocabulary",
        )
    with side_column:
        words = [rows[index].word for index in selected_indices]
        spaced = [word.replace("_", " ") for word in words]
        stop_entries = [format_stop_entry(word, corpus.config) for word in words]
        with st.container(horizontal=True, gap="xsmall"):
            _render_add_button(tr("To the word list"), "words", spaced)
            merged = [f"{spaced[0]} = {', '.join(spaced[1:])}"] if spaced[1:] else []
            _render_add_button(tr("Merge as one"), "words", merged)
            _render_add_button(tr("To the stop list"), "stop_words", stop_entries)
            text_form.render_lists_popover()
        if words:
            render_example_sentences(corpus, words[-1])
        else:
            render_hint(tr("Tick a word to see its sentences, and to put it on a list."))


def _render_selectable_table(records: Sequence[dict[str, object]], key: str) -> list[int]:
    event = st.dataframe(
        records,
        height=470,
        row_height=32,
        on_select="rerun",
        selection_mode="multi-row",
        key=key,
        column_config=translate_headings(records),
    )
    return [index for index in event.selection.rows if index < len(records)]


def _render_add_button(label: str, option: str, lines: Sequence[str]) -> None:
    st.button(label, on_click=text_form.add_words, args=(option, lines), disabled=not lines)


def render_example_sentences(corpus: Corpus, word: str) -> None:
    concordance = Concordance(corpus, parse_word_ids(corpus, [word]))
    render_quotations(
        [quotation.truncate_text(70) for quotation in concordance.sample_quotations(5)], (), 370
    )
    st.button(
        ngettext("Its one sentence", "All {count:,} sentences", len(concordance)),
        on_click=open_quotations,
        args=(corpus, [word]),
        icon=":material/format_quote:",
    )
