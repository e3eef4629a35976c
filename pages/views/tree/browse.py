"""The whole tree, with a word's path and the branch probabilities for a context."""

from pathlib import Path

import streamlit as st

from pages.components import links, scripts, training, words
from pages.components.tables import render_csv_button
from pages.components.text import escape_markdown, format_word_list, report_errors
from pages.components.widgets import render_text_box
from pages.components.word_list import render_probabilities
from pages.language import ngettext, tr
from w2v_core.teaching.animation import DRAWING_STYLE
from w2v_core.teaching.gaps import parse_context, parse_gapped_sentence
from w2v_core.teaching.prediction import (
    Context,
    compute_path_branches,
    compute_word_probabilities,
    predict_top_words,
)
from w2v_core.training.model import Model
from w2v_core.workspace.experiments import build_hierarchical_trial
from w2v_core.workspace.runs import LoadedRun


def render_view(loaded_run: LoadedRun, model: Model) -> None:
    view, names, state = loaded_run.tree, model.vocabulary.words, st.session_state
    figure_column, side_column = st.columns([3, 1], gap="medium")
    with side_column:
        if (row := words.render_trained_word_search(loaded_run)) is None:
            row = model.vocabulary_vectors.lookup.require_row(loaded_run.examples.words[0])
        path = view.get_word_path(row)
        zoom = _render_zoom_slider(len(path) - 2)
        _render_word_code(loaded_run, model, row)
        can_predict = model.parameters and model.config.layer_info.uses_tree
        context = (
            _render_context_input(loaded_run, model)
            if can_predict
            else _render_hierarchical_prompt(loaded_run, model)
        )

    def handle_click() -> None:
        """Select the clicked block's most frequent word, or zoom out if it is the root."""
        if (node := state["tree_diagram"].clicked) == root:
            state["zoom"] = zoom - 1
        elif node is not None:
            state["zoom"] = zoom if node < len(names) else len(view.get_code(node))
            if node not in path:
                words.select_word(view.summarize_subtree(node)[0][0])

    root = path[zoom]
    blocks = view.build_weighted_blocks(root, path)
    node_probabilities = context and view.compute_node_probabilities(
        compute_word_probabilities(model, context).tolist()
    )
    path_branches = compute_path_branches(model, context, row) if context else []
    caption = tr("A block's height is the frequency of its words. Click one to zoom.")
    with figure_column:
        if path_branches:
            caption = tr(
                "The green flow is probability. It splits at each node, so the probability of "
                "**{word}** is the product along its path: **{product:.3g}**.",
                word=escape_markdown(names[row]),
                product=path_branches[-1].product,
            )
            if zoom:
                root_probability = path_branches[zoom - 1].product
                caption += tr(
                    " It starts here at {probability:.3g}, magnified.", probability=root_probability
                )
        st.markdown(caption)
        scripts.create_component(__file__, DRAWING_STYLE, Path(__file__).with_suffix(".css"))(
            key="tree_diagram",
            data={
                "blocks": [block._asdict() for block in blocks],
                "path": path,
                "probabilities": node_probabilities
                and {block.node: node_probabilities[block.node] for block in blocks},
                "branchProbabilities": [branch.probability for branch in path_branches],
                "strings": {"tree": tr("Huffman tree"), "block": tr("{words}: count {times}")},
            },
            on_clicked_change=handle_click,
        )
    if path_branches:
        with side_column:
            render_csv_button([branch._asdict() for branch in path_branches], "path")


def _render_zoom_slider(max_zoom: int) -> int:
    """Render the zoom slider, and return the number of top levels of the path to omit."""
    state, zoom = st.session_state, links.sync_int_param("zoom", 0, 0, max_zoom)
    if max_zoom > 0:
        state["zoom_slider"] = zoom
        st.slider(
            tr("Zoom to the word"),
            0,
            max_zoom,
            key="zoom_slider",
            on_change=lambda: state.update(zoom=state["zoom_slider"]),
        )
    return zoom


def _render_word_code(loaded_run: LoadedRun, model: Model, row: int) -> None:
    code = loaded_run.tree.get_code(row)
    st.markdown(
        ngettext(
            "The code of **{word}** is `{code}`: {count} decision, not {words:,} scores.",
            "The code of **{word}** is `{code}`: {count} decisions, not {words:,} scores.",
            len(code),
            word=escape_markdown(model.vocabulary.words[row]),
            code=code,
            words=len(model.vocabulary),
        )
    )


def _render_context_input(loaded_run: LoadedRun, model: Model) -> Context | None:
    with report_errors():
        example = parse_gapped_sentence(model, loaded_run.gapped_sentence)
        piece_indices = sorted([*example.window, example.gap])
        words.init_text_boxes(
            loaded_run,
            lambda _: True,
            context=" ".join(example.pieces[i].text for i in piece_indices),
        )
        context, unknown = parse_context(model, render_text_box(tr("Context words"), "context"))
        if unknown:
            st.warning(tr("Out of vocabulary: {unknown}", unknown=format_word_list(unknown)))
        if context:
            render_probabilities(
                predict_top_words(model, context, 5), "predictions", words.select_word
            )
        else:
            st.info(tr("Type the words around a gap, to see which word the model predicts there."))
        return context or None
    return None


def _render_hierarchical_prompt(loaded_run: LoadedRun, model: Model) -> Context | None:
    st.markdown(
        tr(
            "This run did not use the tree. Only hierarchical softmax learns a probability for "
            "each branch."
        )
    )
    help_text = tr("It has this run's text, window and dimensions.")
    if loaded_run.corpus and training.render_train_button(
        tr("Train hierarchical softmax"), "train_hierarchical", type="primary", help=help_text
    ):
        with report_errors():
            training.start_training([build_hierarchical_trial(loaded_run.corpus, model.config)])
            st.rerun()
    return None
