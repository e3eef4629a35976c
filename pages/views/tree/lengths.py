"""Code length against word frequency, and the number of outputs that the tree saves."""

from collections.abc import Sequence

import streamlit as st

from pages.components import words
from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.figures import (
    BLUE,
    GREY,
    HOVER_TEXT,
    ORANGE,
    Figure,
    build_axis,
    escape_label,
)
from pages.language import ngettext, tr
from w2v_core.teaching.huffman_lesson import CodePoint, compute_code_points, compute_output_costs
from w2v_core.training.model import Model
from w2v_core.workspace.runs import LoadedRun


def render_view(loaded_run: LoadedRun, model: Model) -> None:
    tree, vocabulary = model.tree, model.vocabulary
    figure_column, side_column = st.columns([3, 1], gap="medium")
    with side_column:
        row = words.render_trained_word_search(loaded_run)
        st.markdown(tr("**Outputs for an average prediction**"))
        output_counts = compute_output_costs(tree, vocabulary)
        st.metric(tr("Entropy, the lower bound"), tr("{bits:.2f} bits", bits=output_counts.entropy))
        st.metric(tr("Huffman tree"), tr("{bits:.2f} bits", bits=output_counts.huffman))
        st.metric(tr("Balanced tree, log₂ V"), tr("{bits:.2f} bits", bits=output_counts.balanced))
        st.metric(tr("Full softmax, V"), tr("{count:,} outputs", count=output_counts.softmax))
    with figure_column:
        selected_points = compute_code_points(tree, vocabulary, [] if row is None else [row])
        render_plot(
            build_code_length_figure(compute_code_points(tree, vocabulary), selected_points),
            "lengths",
            520,
            words.select_word,
        )
        render_footer(
            tr("A word half as frequent gets a code about one bit longer."),
            lambda: [
                p._asdict() for p in compute_code_points(tree, vocabulary, range(len(vocabulary)))
            ],
            "code-lengths",
        )


def build_code_length_figure(
    points: Sequence[CodePoint], selected_points: Sequence[CodePoint]
) -> Figure:
    def build_trace(name: str, trace_points: Sequence[CodePoint], **marker: object) -> Figure:
        return {
            "name": name,
            "x": [point.seen for point in trace_points],
            "y": [point.length for point in trace_points],
            "customdata": [point.word for point in trace_points],
            "hovertext": [
                ngettext(
                    "{word}: count {times:,}, {count} bit",
                    "{word}: count {times:,}, {count} bits",
                    point.length,
                    word=escape_label(point.word),
                    times=point.seen,
                )
                for point in trace_points
            ],
            "hovertemplate": HOVER_TEXT,
            "mode": "markers",
            "marker": marker,
        }

    ideal = {
        "name": tr("The ideal length, −log₂ P(word)"),
        "x": [point.seen for point in points],
        "y": [point.ideal for point in points],
        "mode": "lines",
        "line": {"color": GREY, "dash": "dot"},
        "hoverinfo": "skip",
    }
    data = [build_trace(tr("Huffman code"), points, color=BLUE, size=7), ideal]
    data += [
        build_trace(escape_label(point.word), [point], color=ORANGE, size=18, symbol="star")
        for point in selected_points
    ]
    layout = {
        "xaxis": build_axis(tr("Count"), type="log", dtick=1),
        "yaxis": build_axis(tr("Code length, in bits")),
    }
    return {"data": data, "layout": layout}
