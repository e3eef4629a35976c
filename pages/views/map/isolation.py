"""Isolation of a subset of words: by lasso, by typing, or from a saved selection."""

from collections.abc import Sequence

import streamlit as st

from pages.components import links, selections
from pages.components.frame import create_row
from pages.components.server import get_user_state
from pages.components.tables import Records, render_csv_button
from pages.components.text import escape_markdown, format_word_list, report_errors
from pages.language import tr
from w2v_core.analysis.maps import Layout, pack_rows, unpack_rows
from w2v_core.embeddings import ResolvedWordList, resolve_word_list
from w2v_core.workspace.runs import LoadedRun


def get_isolated_words(loaded_run: LoadedRun) -> ResolvedWordList:
    if packed := links.pop_query_param("isolated"):
        set_isolated_words(loaded_run, unpack_rows(packed, len(loaded_run.vectors)))
        st.session_state["alone"] = links.has_query_param("alone")
    matches = st.session_state.get("isolated", {}).get(
        loaded_run.run.number, ResolvedWordList([], [])
    )
    links.set_query_param("isolated", pack_rows(matches.rows) if matches.rows else None)
    links.set_query_param("alone", 1 if matches.rows and st.session_state.get("alone") else None)
    return matches


def has_own_layout(loaded_run: LoadedRun) -> bool:
    """Return whether the isolated words are projected separately."""
    return bool(get_isolated_words(loaded_run).rows and st.session_state.get("alone"))


def set_isolated_words(
    loaded_run: LoadedRun, rows: Sequence[int], missing: Sequence[str] = ()
) -> None:
    matches = ResolvedWordList(sorted(rows)[: get_user_state().limits.max_map_words], list(missing))
    st.session_state["isolated"] = {loaded_run.run.number: matches}
    st.session_state["region"] = 0
    if not rows:
        st.session_state["alone"] = False


def render_picker(loaded_run: LoadedRun, saved_selections: dict[str, ResolvedWordList]) -> None:
    with st.popover(tr("Isolate"), icon=":material/lasso_select:", key="isolate"):
        st.caption(tr("Draw round some words with the map's lasso. Or:"))
        hint = tr("war, peace, army")
        typed_text = st.text_area(
            tr("Words to isolate"), key="to_isolate", placeholder=hint, persist_state="session"
        )
        if st.button(tr("Isolate these")):
            with report_errors():
                set_isolated_words(
                    loaded_run, *resolve_word_list(loaded_run.vectors, typed_text or "")
                )
        for index, (name, matches) in enumerate(saved_selections.items()):
            st.button(
                escape_markdown(name),
                key=f"isolate_{index}",
                on_click=set_isolated_words,
                args=(loaded_run, *matches),
                icon=":material/list:",
            )


def render_actions(loaded_run: LoadedRun, layout: Layout) -> None:
    rows, missing = get_isolated_words(loaded_run)
    with create_row():
        if rows:
            off_map_count = len(rows) - len(layout.find_indices(rows))
            st.markdown(
                tr("**{rows:,} isolated**", rows=len(rows))
                + tr(", {off_map:,} off this map", off_map=off_map_count) * bool(off_map_count),
                width="content",
            )
            st.toggle(tr("Project them again"), key="alone", persist_state="session")
            words = [loaded_run.vectors.words[row] for row in rows]
            st.button(
                tr("Save as a selection"),
                type="tertiary",
                icon=":material/list:",
                on_click=selections.open_editor,
                args=(loaded_run, words),
            )
            render_csv_button(lambda: _get_csv_rows(layout, rows), "isolated")
        st.button(
            tr("Clear"),
            type="tertiary",
            icon=":material/close:",
            on_click=set_isolated_words,
            args=(loaded_run, []),
        )
        if missing:
            st.caption(
                tr(":orange[Out of vocabulary:] {missing}", missing=format_word_list(missing, 4))
            )


def _get_csv_rows(layout: Layout, rows: Sequence[int]) -> Records:
    """Return a record for each of `rows`: its word, its coordinates if any, and its vector."""
    positions = dict(zip(layout.rows.tolist(), layout.points.tolist(), strict=True))
    return [
        {"word": layout.vectors.words[row]}
        | dict(zip("xyz", positions.get(row, ()), strict=False))
        | {f"v{index}": value for index, value in enumerate(layout.vectors.matrix[row], 1)}
        for row in rows
    ]
