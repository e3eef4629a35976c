"""The map's side panel: the selected word, analogy or region."""

from typing import Any

import streamlit as st

from pages.components import characters, links, words
from pages.components.server import get_user_state
from pages.components.stability import render_neighbour_list
from pages.components.tables import render_csv_button
from pages.components.task_progress import poll_result
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_text_box
from pages.components.word_list import (
    build_ranking_rows,
    describe_stability_levels,
    render_word_list,
)
from pages.language import ngettext, tr
from pages.views.map import isolation
from w2v_core.analysis.evidence import find_names
from w2v_core.analysis.maps import Layout, Regions
from w2v_core.embeddings import Term, Vectors, compute_cosine_baseline, get_analogy_arrows
from w2v_core.workspace.runs import MAX_NAME_LENGTH, LoadedRun, save_selection
from w2v_core.workspace.scheduler import Computation

_MAX_LISTED_WORDS = 1_000


def render_analogy_input(loaded_run: LoadedRun, vectors: Vectors) -> list[tuple[int, int]]:
    words.init_text_boxes(loaded_run, arrows="")
    widget_options: dict[str, Any] = {
        "icon": ":material/north_east:",
        "label_visibility": "collapsed",
    }
    typed_text = render_text_box(
        tr("Draw an analogy"),
        "arrows",
        placeholder=tr(
            "Draw {analogy}", analogy=next(iter(loaded_run.examples.analogies), "b - a + c")
        ),
        **widget_options,
    )
    with words.report_missing_words("arrows"):
        return get_analogy_arrows(vectors, typed_text) if typed_text.strip() else []
    return []


def render_close_up_toggle() -> bool:
    if links.pop_query_param("close_up"):
        st.session_state["close_up"] = True
    help_text = tr("A separate projection of these words alone.")
    is_on = st.toggle(tr("Close-up"), key="close_up", help=help_text, persist_state="session")
    links.set_query_param("close_up", 1 if is_on else None)
    return is_on


def render_neighbours(
    loaded_run: LoadedRun, vectors: Vectors, row: int, candidate_rows: list[int] | None
) -> list[int]:
    """Render the nearest neighbours of `row` among `candidate_rows`, and return their rows."""
    neighbours, name = (
        vectors.find_neighbours(row, candidate_rows=candidate_rows),
        vectors.words[row],
    )
    count = f" :gray[{vectors.counts[row]:,}×]" if vectors.counts else ""
    with st.container(gap="xsmall"):
        st.markdown(
            tr("Nearest neighbours of **{name}**{count}", name=escape_markdown(name), count=count)
        )
        if candidate_rows is not None:
            st.caption(tr("Among the isolated words only."))
        if not (loaded_run.split_half_embeddings or vectors.is_reliable[row]):
            st.caption(tr(":orange[Too rare: these neighbours are unreliable.]"))
        baseline = compute_cosine_baseline(vectors)
        terms = [Term(1, name)]
        stability_levels = render_neighbour_list(
            loaded_run, terms, neighbours, "neighbours", words.select_word, baseline, candidate_rows
        )
        if stability_levels:
            st.caption(describe_stability_levels())
        with st.container(horizontal=True, gap="small", vertical_alignment="center"):
            if st.button(
                tr("Queries"),
                type="tertiary",
                icon=":material/search:",
                on_click=words.select_word,
                args=(name,),
            ):
                st.session_state["queries"] = "neighbours"
                st.switch_page("pages/queries.py")
            is_in_tree = loaded_run.model and row < len(loaded_run.model.vocabulary)
            if is_in_tree and st.button(
                tr("Tree path"), type="tertiary", icon=":material/account_tree:"
            ):
                st.session_state["tree"] = "browse"
                st.switch_page("pages/tree.py")
            render_csv_button(
                build_ranking_rows(
                    neighbours, count_source=vectors, stability_levels=stability_levels
                ),
                "neighbours",
            )
    return [vectors.lookup.require_row(word) for word, _ in neighbours]


def render_characters_button(loaded_run: LoadedRun) -> None:
    if (corpus := loaded_run.corpus) and characters.is_narrative(corpus):
        key = find_names, loaded_run.run.corpus
        if poll_result(tr("Finding the names"), Computation(key, lambda _: find_names(corpus))):
            characters.render_map_button(corpus, "characters")


def select_region(region: int | None) -> None:
    st.session_state["region"] = 0 if region is None else region + 1
    if region is not None:
        st.session_state.update(word="", arrows="")


def reset_stale_region(layout: Layout, regions: Regions) -> None:
    """Deselect the region if `layout` or `regions` changed, since numbering is per layout."""
    state, layout_hash = st.session_state, hash((layout.points.tobytes(), len(regions.regions)))
    if state.setdefault("regions_hash", layout_hash) != layout_hash:
        state.update(regions_hash=layout_hash, region=0)


def get_selected_region(regions: Regions) -> int | None:
    number = links.sync_int_param("region", 0, 0, len(regions.regions))
    return number - 1 if number else None


def render_region_list(regions: Regions) -> None:
    labels, sizes = [*map(regions.get_label, range(len(regions.regions)))], regions.sizes
    entries = [(label, 0.0) for label in labels]
    render_word_list(
        entries,
        "regions",
        lambda label: select_region(labels.index(label)),
        texts=[f"{n:,}" for n in sizes],
        quotation_source=False,
    )


def render_region(
    loaded_run: LoadedRun, layout: Layout, regions: Regions, number: int
) -> list[int]:
    """Render the words of region `number`, and return their rows."""
    rows, vectors = layout.get_region_rows(regions, number), layout.vectors
    entries = [(vectors.words[row], 0.0) for row in rows[:_MAX_LISTED_WORDS]]
    size = ngettext("{count:,} word", "{count:,} words, the most representative first", len(rows))
    _render_name_input(loaded_run, regions, number, [vectors.words[row] for row in rows])
    st.caption(size)
    with st.container(height=300, border=False):
        render_word_list(
            entries, "region", words.select_word, texts=[""] * len(entries), count_source=vectors
        )
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        st.button(tr("Close"), type="tertiary", on_click=select_region, args=(None,))
        st.button(
            tr("Isolate them"),
            type="tertiary",
            on_click=isolation.set_isolated_words,
            args=(loaded_run, rows),
        )
        render_csv_button([{"word": vectors.words[row]} for row in rows], "region")
    return rows


def _render_name_input(
    loaded_run: LoadedRun, regions: Regions, number: int, members: list[str]
) -> None:
    """Render the name input. A renamed region is saved as a selection, which supplies its name."""
    label = regions.get_label(number)
    key, old_name = (
        f"region_name_{number}_{label}",
        label if regions.regions[number].is_renamed else None,
    )

    def rename_region() -> None:
        if st.session_state[key] == label:  # a slow browser resent the displayed value
            return
        with report_errors():
            selection_words = loaded_run.load_selections().get(old_name or "", members)
            save_selection(
                get_user_state().workspace,
                loaded_run.run,
                st.session_state[key],
                selection_words,
                old_name,
            )

    help_text = tr("Type a name of your own. It is kept with the selections of this text.")
    st.text_input(
        tr("Cluster name"),
        label,
        MAX_NAME_LENGTH,
        key,
        help=help_text,
        on_change=rename_region,
    )
