"""The result views for analogy sets and rated-pair sets."""

from collections.abc import Sequence

import streamlit as st

from pages.components.plot import render_plot
from pages.components.quotations import make_pair_click_handler
from pages.components.runs import require_run
from pages.components.tables import render_footer, render_table
from pages.components.text import format_interval
from pages.figures import (
    BLUE,
    HOVER_TEXT,
    NO_ZOOM_CONFIG,
    Figure,
    build_axis,
    build_category_axis,
    build_error_bars,
    escape_label,
)
from pages.language import N_, ngettext, tr
from w2v_core.analysis.evaluation import MIN_QUESTIONS, Evaluation, RatedPair, SectionScore


def describe_total(total: SectionScore, format_spec: str) -> str:
    """Return Markdown with the counts behind a score, and its confidence interval."""
    parts = [tr("{some:,} of {all:,} questions covered", some=total.covered, all=total.questions)]
    if total.correct is not None and total.covered:
        parts.append(tr("{count:,} answered correctly", count=total.correct))
    if total.interval:
        interval = format_interval(total.interval, format_spec)
        parts.append(tr("95% confidence interval: **{interval}**", interval=interval))
    return " · ".join(parts)


def render_analogies(evaluation: Evaluation) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        render_plot(
            build_section_figure(evaluation.sections),
            "sections",
            max(400, 24 * len(evaluation.sections)),
        )
        caption = tr(
            "A question is covered if all four of its words are in the vocabulary. A bar needs "
            "{minimum} of those, and its whisker is a 95% confidence interval.",
            minimum=MIN_QUESTIONS,
        )
        render_footer(caption, [*map(_get_csv_row, evaluation.sections)], "sections")
    with right:
        missed = [
            {
                N_("Question"): "{} : {} :: {} : ?".format(*miss.question),
                N_("Expected"): miss.question[3],
                N_("Predicted"): miss.answer,
            }
            for miss in evaluation.missed
        ]
        if missed:
            caption = ngettext(
                "The one question that it got wrong.",
                "The {count:,} questions that it got wrong.",
                len(missed),
            )
            render_table(missed, "missed", caption, 11)
        else:
            st.caption(tr("It missed none of the questions covered."))


def _get_csv_row(section: SectionScore) -> dict[str, object]:
    row = section._asdict()
    low, high = row.pop("interval") or (None, None)
    return row | {"coverage": section.coverage, "low": low, "high": high}


def render_pairs(evaluation: Evaluation) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        render_plot(
            build_pair_figure(evaluation.pairs),
            "pairs",
            400,
            make_pair_click_handler(require_run()),
        )
        st.caption(
            tr("Each dot is a pair. In good embeddings, cosine similarity rises with the rating.")
        )
    with right:
        rows = [
            {
                N_("Pair"): ", ".join(p.words),
                N_("Rating"): p.rating,
                N_("Cosine similarity"): p.cosine,
            }
            for p in evaluation.pairs
        ]
        render_table(
            rows,
            "pairs",
            tr("The pairs, with the largest rank error first."),
            11,
            {N_("Cosine similarity"): "%.3f"},
        )


def render_uncovered_words(evaluation: Evaluation) -> None:
    if not evaluation.uncovered:
        return
    label = ngettext(
        "{count:,} word was not covered",
        "{count:,} words were not covered",
        len(evaluation.uncovered),
    )
    with st.expander(label, expanded=evaluation.total.score is None):
        rows = [{N_("Word"): word, N_("Questions"): n} for word, n in evaluation.uncovered.items()]
        caption = tr("Each is out of vocabulary, so its questions are left out.")
        render_table(rows, "uncovered", caption, 8)
    st.space("xxsmall")  # otherwise the next-page link touches the expander's border


def build_section_figure(sections: Sequence[SectionScore]) -> Figure:
    scores = [section.score or 0 for section in sections]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": scores,
        "y": list(range(len(sections))),
        "error_x": build_error_bars(scores, [section.interval for section in sections]),
        "marker": {"color": BLUE},
    }
    ends = [section.interval[1] if section.interval else 0 for section in sections]
    counts = {
        "x": ends,
        "y": bars["y"],
        "text": [
            ("  " if s.score is None else f"  <b>{s.score:.0%}</b>, ")
            + tr("{some:,} of {all:,}", some=s.correct, all=s.covered)
            for s in sections
        ],
        "mode": "text",
        "textposition": "middle right",
        "textfont": {"size": 13},
        "cliponaxis": False,
    }
    layout = {
        "xaxis": build_axis(
            tr("Accuracy"), tickformat=".0%", range=[0, max(*ends, 0.1)], fixedrange=True
        ),
        "yaxis": build_category_axis([section.name for section in sections], autorange="reversed"),
        "margin": {"r": 140},
        "hovermode": False,
        "showlegend": False,
    }
    return {"data": [bars, counts], "layout": layout, "config": NO_ZOOM_CONFIG}


def build_pair_figure(pairs: Sequence[RatedPair]) -> Figure:
    trace = {
        "x": [pair.rating for pair in pairs],
        "y": [pair.cosine for pair in pairs],
        "hovertext": [escape_label(", ".join(pair.words)) for pair in pairs],
        "customdata": [pair.words for pair in pairs],
        "hovertemplate": HOVER_TEXT,
        "mode": "markers",
        "marker": {"color": BLUE, "opacity": 0.6, "size": 7},
    }
    return {
        "data": [trace],
        "layout": {
            "xaxis": build_axis(tr("The set's rating")),
            "yaxis": build_axis(tr("Cosine similarity")),
        },
    }
