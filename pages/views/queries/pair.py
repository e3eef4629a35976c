"""The cosine similarity of two words, and its sentence attribution."""

import streamlit as st

from pages.components import attribution, words
from pages.components.frame import create_row
from pages.components.quotations import render_quote_button
from pages.components.widgets import render_text_box
from pages.language import N_, tr
from pages.views.queries.scope import QueryScope
from w2v_core.embeddings import compute_cosine_baseline

_INPUT_LABELS = {"first": N_("First word"), "second": N_("Second word")}


def render_view(scope: QueryScope) -> None:
    loaded_run, vectors, _ = scope
    words.init_text_boxes(
        loaded_run, None, **dict(zip(_INPUT_LABELS, loaded_run.examples.pair, strict=True))
    )
    *boxes, cosine_column, mean_column, percentile_column = st.columns(
        [3, 3, 2.4, 2.4, 2.8], gap="medium"
    )
    entered_words = []
    for column, key in zip(boxes, _INPUT_LABELS, strict=True):
        with column:
            entered_words.append(render_text_box(tr(_INPUT_LABELS[key]), key))
    if not all(map(str.strip, entered_words)):
        st.info(tr("Type a word in each of the two boxes."))
        return
    with words.report_missing_words(*_INPUT_LABELS):
        rows = [vectors.lookup.require_row(word) for word in entered_words]
        words.warn_if_unreliable(loaded_run, entered_words)
        cosine_column.metric(tr("Cosine similarity"), f"{vectors.similarity(*entered_words):z.3f}")
        if baseline := compute_cosine_baseline(vectors):
            mean_column.metric(tr("Random pairs: mean"), f"{baseline.mean:z.3f}")
            percentile_column.metric(tr("95th percentile"), f"{baseline.percentile_95:z.3f}")
        with create_row():
            st.subheader(tr("Which sentences make them similar?"), anchor=False)
            render_quote_button(loaded_run, entered_words, "pair", tr("Sentences with both"))
        attribution.render_attribution(loaded_run, *rows)
