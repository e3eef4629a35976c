"""The step-by-step construction of a Huffman tree of the most frequent words."""

from collections.abc import Sequence

import streamlit as st

from pages.components import links
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.text import escape_markdown, format_compact_number
from pages.components.widgets import render_choice
from pages.figures import (
    BLUE,
    GREY,
    NO_AXIS,
    NO_ZOOM_CONFIG,
    ORANGE,
    Figure,
    build_category_axis,
    escape_label,
)
from pages.language import tr
from w2v_core.teaching.huffman_lesson import ConstructionNode, trace_tree_construction
from w2v_core.training.model import Model
from w2v_core.workspace.runs import LoadedRun


def render_view(loaded_run: LoadedRun, model: Model) -> None:
    state, controls = st.session_state, create_row()
    sizes = {min(size, len(model.vocabulary)): "" for size in (4, 6, 8, 10, 12)}
    with controls:
        names = {size: tr("The {size} most frequent words", size=size) for size in sizes}
        count = render_choice(
            tr("Words"), "built_from", names, default=8, label_visibility="collapsed", width=240
        )
        merge_count = links.sync_int_param("merges", 0, 0, count - 1)
        buttons = (
            (tr("Start again"), 0),
            (tr("Back"), merge_count - 1),
            (tr("Merge"), merge_count + 1),
            (tr("Finish"), count - 1),
        )
        for index, (name, target_count) in enumerate(buttons):
            st.button(
                name,
                type="primary" if index == 2 else "secondary",
                disabled=target_count == merge_count or not 0 <= target_count < count,
                on_click=state.update,
                kwargs={"merges": target_count},
            )

    nodes = trace_tree_construction(model.vocabulary, count)
    render_plot(build_forest_figure(nodes, merge_count), "construction", 445)
    if not merge_count:
        st.markdown(
            tr("Each word starts as a tree of its own, weighing its count. Press **Merge**.")
        )
        return
    merged_node = nodes[count + merge_count - 1]
    first, second = (
        f"**{escape_markdown(nodes[c].name)}** ({nodes[c].weight:,})" for c in merged_node.children
    )
    st.markdown(
        tr(
            "Merge {merges} of {count}: the two lightest trees, {first} and {second}, become one "
            "of {weight:,}.",
            merges=merge_count,
            count=count - 1,
            first=first,
            second=second,
            weight=merged_node.weight,
        )
        + tr(" Left is 0 and right is 1, which gives each word its code.")
        * (merge_count == count - 1)
    )


def build_forest_figure(nodes: Sequence[ConstructionNode], merge_count: int) -> Figure:
    """Return the forest after `merge_count` merges: the last in orange, other roots in blue."""
    leaves = [node for node in nodes if not node.children]
    built = nodes[: len(leaves) + merge_count]
    merged = {child for node in built for child in node.children}

    def build_edge_trace(parents: Sequence[ConstructionNode], **line: object) -> Figure:
        edges = [(parent, nodes[child]) for parent in parents for child in parent.children]
        return {
            "x": [x for parent, child in edges for x in (parent.x, child.x, child.x, None)],
            "y": [
                y
                for parent, child in edges
                for y in (parent.height, parent.height, child.height, None)
            ],
            "mode": "lines",
            "line": line,
        }

    latest = built[-1:] if merge_count else []
    colours = [GREY if index in merged else BLUE for index in range(len(built))]
    colours[len(built) - len(latest) :] = [ORANGE] * len(latest)
    markers = {
        "x": [node.x for node in built],
        "y": [node.height for node in built],
        "text": [f"{node.weight:,}" for node in built],
        "mode": "markers+text",
        "textposition": ["top right" if node.children else "bottom center" for node in built],
        "marker": {"color": colours, "size": 15, "opacity": 1, "line": {"width": 0}},
        "cliponaxis": False,
    }
    sorted_leaves = sorted(leaves, key=lambda node: node.x)
    x_axis = build_category_axis(
        [node.name for node in sorted_leaves], range=[-0.6, len(leaves) - 0.4]
    )
    if len(built) == len(nodes):
        x_axis["ticktext"] = [
            f"{escape_label(node.name)}<br><b>{node.code}</b>" for node in sorted_leaves
        ]
    layout = {
        "xaxis": x_axis | {"tickfont": {"size": 16}},
        "yaxis": {"range": [-0.45, nodes[-1].height + 0.5], "fixedrange": True, **NO_AXIS},
        "margin": {"b": 60},
        "showlegend": False,
        "hovermode": False,
    }
    data = [
        build_edge_trace(built, color=GREY, width=2),
        build_edge_trace(latest, color=ORANGE, width=4),
        markers,
    ]
    narrow = {
        "data": {
            2: {
                "text": [format_compact_number(node.weight) for node in built],
                "textfont": {"size": 10},
            }
        },
        "layout": {"xaxis": {"tickfont": {"size": 12}, "tickangle": -90}},
    }
    return {"data": data, "layout": layout, "config": NO_ZOOM_CONFIG, "narrow": narrow}
