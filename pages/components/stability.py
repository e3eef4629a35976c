"""A neighbour list with stability levels, and the split-half training that they require."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from pages.components import attribution
from pages.components.task_progress import poll_result
from pages.components.word_list import render_word_list
from pages.language import tr
from w2v_core.analysis.stability import HIGH_STABILITY, SplitHalfEmbeddings
from w2v_core.embeddings import CosineBaseline, Ranking, Term
from w2v_core.workspace.runs import LoadedRun
from w2v_core.workspace.sessions import plan_split_halves


def poll_split_halves(loaded_run: LoadedRun) -> SplitHalfEmbeddings | None:
    """Return the split-half embeddings, or render a progress bar or a button and return None."""
    if computation := plan_split_halves(loaded_run):
        poll_result(tr("Measuring split-half stability"), computation, tr("Measure stability"))
    return loaded_run.split_half_embeddings


def render_neighbour_list(
    loaded_run: LoadedRun,
    terms: Sequence[Term],
    ranking: Ranking,
    name: str,
    on_click: Callable[[str], None],
    baseline: CosineBaseline | None,
    candidate_rows: Sequence[int] | None = None,
) -> list[str] | None:
    """Render `ranking`, and return its stability levels, or None if they are not yet available."""
    vectors, warning_container, list_container = loaded_run.vectors, st.container(), st.container()
    split_halves = poll_split_halves(loaded_run)
    stability_levels = (
        split_halves.compute_query_stability(vectors, terms, ranking, candidate_rows)
        if split_halves
        else None
    )
    if stability_levels and HIGH_STABILITY not in stability_levels:
        warning_container.caption(
            tr(":orange[No neighbour has high stability, so more text may give others.]")
        )
    is_one_word = len(terms) == 1 and terms[0].word in vectors and terms[0].sign > 0
    on_explain = (
        partial(attribution.open_attribution_dialog, loaded_run, terms[0].word)
        if is_one_word and loaded_run.corpus
        else None
    )
    with list_container:
        render_word_list(
            ranking,
            name,
            on_click,
            baseline,
            count_source=vectors,
            stability_levels=stability_levels,
            on_explain=on_explain,
        )
    return stability_levels
