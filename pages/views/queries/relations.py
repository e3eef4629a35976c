"""Word pairs as arrows: how parallel they are, and their mean offset applied to another word."""

from contextlib import suppress

import streamlit as st

from pages.components import question_sets, words
from pages.components.frame import PageEnded
from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.components.text import report_errors
from pages.components.widgets import render_text_box
from pages.components.word_list import build_ranking_rows, render_word_list
from pages.figures import BLUE, GREY, ORANGE, Figure, build_axis, build_labelled_points
from pages.language import tr
from pages.views.queries import controls
from pages.views.queries.analogies import warn_if_too_small
from pages.views.queries.scope import QueryScope
from w2v_core.analysis.relations import (
    MIN_TESTABLE_PAIRS,
    RowPairs,
    apply_relation,
    compute_consistency,
    compute_offset_cosine,
    list_section_pairs,
    project_relation,
    resolve_pairs,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings import Vectors, select_relation_sets

_ANSWER_COUNT = 6


def render_view(scope: QueryScope) -> None:
    loaded_run, vectors, _ = scope
    ready_sets = select_relation_sets(vectors)

    def is_valid(text: str) -> bool:
        with suppress(ExplorerError):
            return bool(resolve_pairs(vectors, text).pairs)
        return False

    words.init_text_boxes(loaded_run, is_valid, pairs=ready_sets[0][1] if ready_sets else "")
    words.init_text_boxes(loaded_run, apply="")
    text = render_text_box(
        tr("Word pairs, such as a:b, c:d"), "pairs", icon=":material/north_east:", max_chars=20_000
    )
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        controls.render_set_buttons([(title, {"pairs": pairs}) for title, pairs in ready_sets])
        _render_section_picker()
    with report_errors():
        pairs, missing = resolve_pairs(vectors, text)
        controls.render_word_notes(vectors, (row for pair in pairs for row in pair), missing)
        if not pairs:
            st.info(tr("Type pairs of words from the vocabulary, as in a:b, c:d."))
            warn_if_too_small(loaded_run, text)
            return
        figure_column, side_column = st.columns([2, 1], gap="medium")
        with side_column:
            applied_pairs = _render_application(scope, pairs)
        with figure_column:
            render_arrows(vectors, pairs, applied_pairs, _describe_consistency(vectors, pairs), 370)
        if applied_pairs:
            warn_if_too_small(loaded_run, text)


def _render_section_picker() -> None:
    def choose_section(pairs: str) -> None:
        st.session_state.update(pairs=pairs, sections=False)

    popover = st.popover(tr("Google analogies"), key="sections", on_change="rerun")
    if popover.open:
        with popover, suppress(PageEnded), report_errors():  # the download prompt ends the popover
            sections = list_section_pairs(question_sets.require_set("google"))
            with st.container(horizontal=True, gap="xsmall"):
                for name, pairs in sections.items():
                    st.button(name, on_click=choose_section, args=(pairs,))


def _render_application(scope: QueryScope, pairs: RowPairs) -> RowPairs:
    """Render the answers for a word plus the mean offset, and return the word with the best."""
    vectors = scope.vectors
    word = render_text_box(tr("Add the mean offset to"), "apply", placeholder=tr("A word"))
    if not word.strip():
        st.caption(tr("Type a word that is in none of the pairs, to see where the arrow leads."))
        return []
    with words.report_missing_words("apply"):
        row = vectors.lookup.require_row(word)
        answers = apply_relation(vectors, pairs, row, _ANSWER_COUNT, scope.candidate_rows)
        include_inputs = controls.render_inputs_switch()
        if not include_inputs:
            controls.render_nearest_input(answers)
        ranking = answers.get_ranking(include_inputs)
        render_word_list(ranking, "applied", words.select_word, count_source=vectors)
        caption = tr("Ranked by cosine similarity.")
        render_footer(caption, build_ranking_rows(ranking, count_source=vectors), "applied")
        return [(row, vectors.lookup.require_row(answer)) for answer, _ in answers.ranking[:1]]
    return []


def _describe_consistency(vectors: Vectors, pairs: RowPairs) -> str:
    if len(pairs) < 2:
        return tr("Add more pairs to see how parallel their arrows are.")
    result = compute_consistency(vectors, pairs)
    caption = tr(
        "In all {dim} dimensions, the mean cosine similarity of the arrows is "
        "**{consistency:z.2f}**, against {shuffled:z.2f} for shuffled pairings and {random:z.2f} "
        "for random words (p-value {p_value}). This view makes any arrows look parallel.",
        dim=vectors.matrix.shape[1],
        consistency=result.consistency,
        shuffled=result.shuffled_consistency,
        random=result.random_consistency,
        p_value=controls.format_p_value(result.p_value),
    )
    if len(pairs) < MIN_TESTABLE_PAIRS:
        return caption + tr(" :orange[So few pairs cannot be significant.]")
    if result.p_value >= controls.SIGNIFICANCE_LEVEL:
        return caption + tr(" :orange[That is no better than chance.]")
    return caption


def render_analogy_arrows(vectors: Vectors, analogy: list[str]) -> None:
    """Render the two arrows of `analogy`, whose four words read "a is to b as c is to d"."""
    a, b, c, d = map(vectors.lookup.require_row, analogy)
    caption = tr(
        "In all {dim} dimensions, the cosine similarity of the arrows is **{cosine:z.2f}**. The "
        "answer was chosen to make them parallel, and this view exaggerates that.",
        dim=vectors.matrix.shape[1],
        cosine=compute_offset_cosine(vectors, (a, b), (c, d)),
    )
    render_arrows(vectors, [(a, b)], [(c, d)], caption, 320)


def render_arrows(
    vectors: Vectors, pairs: RowPairs, applied_pairs: RowPairs, caption: str, height: int
) -> None:
    """Render `pairs` as blue arrows along their mean offset, and `applied_pairs` in orange."""
    rows = [*dict.fromkeys(row for pair in [*applied_pairs, *pairs] for row in pair)]
    names = [vectors.words[row] for row in rows]
    x, y = project_relation(vectors, pairs, rows).T.tolist()
    positions = dict(zip(rows, zip(x, y, strict=True), strict=True))
    figure = {
        "data": [
            build_labelled_points(names, x, y, color=GREY, size=6),
            _build_arrows(positions, pairs, BLUE),
            _build_arrows(positions, applied_pairs, ORANGE),
        ],
        "layout": {
            "xaxis": build_axis(tr("Along the mean offset"), **_build_padded_range(x, 0.2)),
            "yaxis": build_axis(
                tr("Principal component of the rest"), **_build_padded_range(y, 0.1)
            ),
        },
        "labels": names,
    }
    render_plot(figure, "relation", height, words.select_word)
    records = [
        {"from": vectors.words[start], "to": vectors.words[end]}
        | dict(zip(("x0", "y0", "x1", "y1"), positions[start] + positions[end], strict=True))
        for start, end in [*pairs, *applied_pairs]
    ]
    render_footer(caption, records, "relation")


def _build_padded_range(values: list[float], fraction: float) -> Figure:
    """Return axis options with room for labels, `fraction` of the span of `values` on each side."""
    margin = fraction * max(max(values) - min(values), 0.1)
    return {"range": [min(values) - margin, max(values) + margin], "showgrid": False}


def _build_arrows(positions: dict[int, tuple[float, float]], pairs: RowPairs, color: str) -> Figure:
    """Return one line trace for all `pairs`, in which None breaks the line between arrows."""
    points = [point for a, b in pairs for point in (positions[a], positions[b], (None, None))]
    return {
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "mode": "lines+markers",
        "line": {"color": color, "width": 2},
        "opacity": 0.6,  # labels may cross the arrows
        "marker": {
            "symbol": "arrow",
            "angleref": "previous",
            "size": [0, 13, 0] * len(pairs),
            "opacity": 1,
            "line": {"width": 0},
        },
        "hoverinfo": "skip",
        "showlegend": False,
    }
