"""The Word Embedding Association Test, on four editable word lists."""

import streamlit as st

from pages.components import words
from pages.components.task_progress import poll_result
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_text_box
from pages.language import N_, tr
from pages.views.queries import controls, single_axis
from pages.views.queries.scope import QueryScope
from w2v_core.analysis.weat import WeatLists, compute_weat, resolve_weat_lists
from w2v_core.embeddings import resolve_word_list, select_weat_sets
from w2v_core.workspace.runs import LoadedRun
from w2v_core.workspace.sessions import plan_split_halves

_LIST_LABELS = {
    "targets_x": N_("Targets X"),
    "targets_y": N_("Targets Y"),
    "attributes_a": N_("Attributes A"),
    "attributes_b": N_("Attributes B"),
}


def render_view(scope: QueryScope) -> None:
    loaded_run, vectors, _ = scope
    ready_sets = [
        (title, dict(zip(_LIST_LABELS, lists, strict=True)))
        for title, lists in select_weat_sets(vectors)
    ]
    words.init_text_boxes(
        loaded_run,
        lambda text: bool(resolve_word_list(vectors, text).rows),
        **ready_sets[0][1] if ready_sets else dict.fromkeys(_LIST_LABELS, ""),
    )
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        controls.render_set_buttons(ready_sets)
        st.space("stretch")
        is_projected = single_axis.render_projection_switch()
    lists_column, figure_column, side_column = st.columns([3, 4, 4])
    with lists_column, st.container(gap="xsmall"):
        texts = [
            render_text_box(tr(label), key, st.text_area, height=118, max_chars=10_000)
            for key, label in _LIST_LABELS.items()
        ]
    if not all(map(str.strip, texts)):
        figure_column.info(
            tr(
                "List two kinds of target words, such as careers and family, and two kinds of "
                "attribute words, such as male and female. The test asks whether X is nearer to A, "
                "and Y to B."
            )
        )
        return
    with figure_column, report_errors():
        lists = resolve_weat_lists(vectors, texts)
        axis = lists.compute_axis(vectors)
        groups = {tr("Targets X"): lists.x, tr("Targets Y"): lists.y}
        poles = f"B: {vectors.words[lists.b[0]]}…", f"A: {vectors.words[lists.a[0]]}…"
        single_axis.render_bars(loaded_run, groups, axis, poles, is_projected)
        with side_column:
            if is_projected:
                single_axis.render_projection(vectors, lists.x + lists.y, axis)
            else:
                _render_result(loaded_run, lists)
            st.caption(tr("This describes these embeddings and their text, and not people."))
            controls.render_word_notes(vectors, lists.rows, lists.missing)


def _render_result(loaded_run: LoadedRun, lists: WeatLists) -> None:
    vectors, result_container = loaded_run.vectors, st.container(border=True, key="weat_result")
    if computation := plan_split_halves(loaded_run):
        poll_result(
            tr("Retraining on halves of the text"), computation, tr("Test the training too")
        )
    result = compute_weat(vectors, lists, loaded_run.split_half_embeddings)
    effect_column, p_column = result_container.columns(2)
    effect_column.metric(
        tr("WEAT effect size"),
        f"{result.effect_size:z.2f}",
        help=tr(
            "The gap between the mean bars of X and Y, in standard deviations of all the bars "
            "(Caliskan et al. 2017). It can be large by chance, so read the p-value."
        ),
    )
    p_column.metric(
        tr("p-value"),
        "–" if result.p_value is None else controls.format_p_value(result.p_value),
        help=tr(
            "The usual test permutes only the targets, and gives {p_value} here. It too often "
            "finds an association where there is none.",
            p_value=controls.format_p_value(result.permutation_p_value),
        ),
    )
    if result.p_value is None:
        result_container.markdown(tr("A p-value needs two or more words in each list."))
        return
    if result.p_value >= controls.SIGNIFICANCE_LEVEL:
        verdict = tr("**Not significant.** This gap could be noise, or the text too small to tell.")
    else:
        nearer = lists.a if result.effect_size > 0 else lists.b
        x, y, attribute = (
            escape_markdown(vectors.words[rows[0]]) for rows in (lists.x, lists.y, nearer)
        )
        verdict = tr(
            "**Significant.** Words like “{x}” lean more towards “{attribute}” than words like "
            "“{y}” do.",
            x=x,
            y=y,
            attribute=attribute,
        )
    result_container.markdown(verdict)
    result_container.caption(
        tr("The p-value allows for noise in the four lists, and between halves of the text.")
        if loaded_run.split_half_embeddings
        else tr("The p-value allows for noise in the four lists, but not in the training.")
    )
