"""A heat map of pairwise cosine similarities, and the odd one out."""

import streamlit as st

from pages.components import words
from pages.components.plot import render_plot
from pages.components.quotations import make_pair_click_handler
from pages.components.tables import render_footer
from pages.components.text import escape_markdown
from pages.components.word_list import build_ranking_rows, render_word_list
from pages.figures import build_category_axis, build_heat_map
from pages.language import tr
from pages.views.queries.scope import QueryScope
from w2v_core.embeddings import (
    compute_cosine_baseline,
    compute_cosine_matrix,
    rank_by_centroid_similarity,
)

_MAX_HEAT_MAP_WORDS = 24
_MAX_RANKED_WORDS = 10


def render_view(scope: QueryScope) -> None:
    vectors = scope.vectors
    rows = scope.get_input_rows(
        tr("Words, between commas"), "group", scope.loaded_run.examples.group
    )
    baseline = compute_cosine_baseline(vectors)
    if len(rows) < 3 or baseline is None:
        st.info(tr("List three or more words that are in the vocabulary."))
        return
    figure_column, side_column = st.columns([5, 2], gap="large")
    with figure_column:
        heat_map_rows = rows[:_MAX_HEAT_MAP_WORDS]
        names, cosines = (
            [vectors.words[row] for row in heat_map_rows],
            compute_cosine_matrix(vectors, heat_map_rows).tolist(),
        )
        height = 440 if scope.candidate_rows is None else 515
        figure = build_heat_map(
            cosines, build_category_axis(names), build_category_axis(names), ".2f"
        )
        figure["data"][0]["customdata"] = [[[*dict.fromkeys((a, b))] for b in names] for a in names]
        render_plot(figure, "heat", height, make_pair_click_handler(scope.loaded_run))
        subject = (
            tr("the first {count}", count=len(heat_map_rows))
            if len(heat_map_rows) < len(rows)
            else tr("these")
        )
        render_footer(
            tr(
                "The cosine similarity of each pair of {subject}. Random pairs average "
                "{mean:z.2f}.",
                subject=subject,
                mean=baseline.mean,
            ),
            [
                {"": name, **dict(zip(names, line, strict=True))}
                for name, line in zip(names, cosines, strict=True)
            ],
            "cosines",
        )
    with side_column:
        ranking = rank_by_centroid_similarity(vectors, rows)
        st.markdown(tr("The odd one out is **{word}**", word=escape_markdown(ranking[0][0])))
        render_word_list(ranking[:_MAX_RANKED_WORDS], "centroid_similarities", words.select_word)
        render_footer(
            tr("Each word's cosine similarity with the centroid of them all."),
            build_ranking_rows(ranking),
            "odd-one-out",
        )
