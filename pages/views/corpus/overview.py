"""Text selection, corpus statistics and a preview of the tokens."""

import html
from collections.abc import Sequence

import streamlit as st

from pages.components import train_form
from pages.components.current_text import get_current_text, poll_corpus
from pages.components.plot import render_plot
from pages.figures import BLUE, GREY, HOVER_TEXT, ORANGE, Figure, escape_label
from pages.language import ngettext, tr
from pages.views.corpus import origins, sources, text_form
from w2v_core.corpus import PreviewWord, ZipfPoint, build_corpus_report


def render_view() -> None:
    sources.render_source_picker()
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    corpus = poll_corpus()

    with controls:
        automatic_min_count = (
            corpus
            and not get_current_text().current.config.min_count
            and corpus.vocabulary.min_count
        )
        text_form.render_option_field("min_count", automatic_min_count or None, width=170)
        if corpus:
            config = train_form.get_config(corpus)
            train_form.render_setting_field(corpus, "subsample", width=220)
        text_form.render_column_picker()
        text_form.render_options_popover()
        text_form.render_lists_popover()
    if corpus is None:
        return

    origins.render_advice(corpus)
    report = build_corpus_report(corpus, config.subsample)
    counts = {
        tr("Tokens"): f"{corpus.tokens:,}",
        tr("Sentences"): f"{corpus.sentence_count:,}",
        tr("Vocabulary size"): f"{len(corpus.vocabulary):,}",
        ngettext(
            "Pruned: {count:,} rare word", "Pruned: {count:,} rare words", report.pruned_word_count
        ): tr("{percentage} of tokens", percentage=format(report.pruned_fraction, ".1%")),
        tr("Skipped by subsampling"): tr(
            "{percentage} of tokens", percentage=format(report.subsampled_fraction, ".0%")
        ),
    }
    for column, (name, value) in zip(st.columns([3, 3, 3, 4, 4]), counts.items(), strict=True):
        column.metric(name, value)

    left, right = st.columns(2, gap="medium")
    with left:
        render_plot(build_zipf_figure(report.zipf), "zipf", 280)
        st.caption(tr("Zipf's law: a few words are very frequent and most are rare."))
    with right:
        st.markdown(origins.describe_parsing(corpus))
        render_token_preview(report.preview, 240)
        st.caption(tr("Faint words are often subsampled, and struck ones are pruned."))


def build_zipf_figure(points: Sequence[ZipfPoint]) -> Figure:
    def build_curve(
        name: str, curve_points: list[ZipfPoint], y: Sequence[float], **line: str
    ) -> Figure:
        return {
            "name": name,
            "x": [point.rank for point in curve_points],
            "y": y,
            "hovertext": [
                tr(
                    "{word}: count {seen:,}, after subsampling {trained:,.0f}",
                    word=escape_label(point.word),
                    seen=point.occurrences,
                    trained=point.subsampled_occurrences,
                )
                for point in curve_points
            ],
            "hovertemplate": HOVER_TEXT,
            "mode": "lines" if len(curve_points) > 30 else "lines+markers",
            "line": {"width": 2.5, **line},
        }

    vocabulary_points = [point for point in points if point.subsampled_occurrences]
    pruned_points = [point for point in points if not point.subsampled_occurrences]
    curves = [
        build_curve(
            tr("In the vocabulary"),
            vocabulary_points,
            [point.occurrences for point in vocabulary_points],
            color=BLUE,
        ),
        build_curve(
            tr("After subsampling"),
            vocabulary_points,
            [p.subsampled_occurrences for p in vocabulary_points],
            color=ORANGE,
            dash="dot",
        ),
        build_curve(
            tr("Pruned"), pruned_points, [point.occurrences for point in pruned_points], color=GREY
        ),
    ]
    axis = {"type": "log", "dtick": 1 if len(points) > 30 else None}
    layout = {
        "xaxis": {"title": {"text": tr("Frequency rank")}, **axis},
        "yaxis": {"title": {"text": tr("Count")}, **axis},
        "uirevision": None,
    }
    return {"data": curves, "layout": layout}


def render_token_preview(sentences: Sequence[Sequence[PreviewWord]], height: int) -> None:
    lines = (
        f'<p style="margin:0 0 .45rem;line-height:1.65">'
        f"{' '.join(map(_format_token, sentence))}</p>"
        for sentence in sentences
    )
    st.html(f'<div class="tokens" style="height:{height}px;overflow:auto">{"".join(lines)}</div>')


def _format_token(token: PreviewWord) -> str:
    if token.keep_probability:
        style = f"background:rgba(47,127,209,.2);opacity:{0.45 + 0.55 * token.keep_probability:.2f}"
        hint = tr(
            "subsampling keeps it with probability {probability:.0%}",
            probability=token.keep_probability,
        )
    else:
        style, hint = "text-decoration:line-through;opacity:.7", tr("pruned from the vocabulary")
    return (
        f'<span title="{hint}" style="{style};padding:1px 4px;border-radius:4px;'
        f'white-space:nowrap">{html.escape(token.word)}</span>'
    )
