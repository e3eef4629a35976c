"""The two views of a sentence with a gap: Fill the blank, and Training objective."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import links, words
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.runs import require_model
from pages.components.tables import render_footer
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown, format_word_list
from pages.components.widgets import render_text_box
from pages.components.word_list import render_probabilities
from pages.language import tr, translate_run_name
from pages.views.blank import bert, diagrams
from w2v_core.common.config import format_model_name
from w2v_core.common.progress import OnProgress, iter_with_progress
from w2v_core.corpus import is_unspaced
from w2v_core.embeddings import Ranking
from w2v_core.teaching.gaps import (
    GappedSentence,
    PredictionExample,
    build_window_examples,
    parse_gapped_sentence,
)
from w2v_core.teaching.masked_model import (
    MASKED_FRACTION,
    sample_masked_examples,
    split_basic_tokens,
)
from w2v_core.teaching.prediction import is_same_ranking, predict_top_words
from w2v_core.teaching.sentences import GAP, SentencePart, get_unknown_words
from w2v_core.training.model import Model
from w2v_core.workspace.runs import LoadedRun

_GUESS_COUNT = 5
_MAX_MASK_LENGTH = 4  # characters


def render_guesses(loaded_run: LoadedRun) -> None:
    model, sentence, controls = _render_sentence_box(loaded_run)
    with controls:
        seed = _render_counter_button(
            tr("Shuffle the context"),
            "shuffle",
            "".join(sentence.sides),
            not sentence.can_shuffle,
        )
    if not sentence.can_shuffle:
        st.caption(tr("A shuffle needs two different in-vocabulary words beside the gap."))
    versions = (
        [sentence, sentence.shuffle_window(seed)] if seed and sentence.can_shuffle else [sentence]
    )
    diagrams.render_sentence(versions[-1])
    word2vec_column, bert_column = st.columns(2, gap="medium")
    with word2vec_column:
        _render_word2vec_heading(model)
        word2vec_rankings = [
            predict_top_words(model, version.context, _GUESS_COUNT) for version in versions
        ]
        if model.config.word_order:
            diagrams.render_window(versions[-1], sentence)
            caption = tr(
                "This run has position-aware context: its input is the blue words and their "
                "positions."
            )
        else:
            diagrams.render_bag(versions[-1])
            caption = tr("Its input is only the blue words, as a bag of words with no order.")
        _render_rankings(word2vec_rankings, "word2vec", caption + _describe_skip_gram(model))
    with bert_column:
        # BERT tokenizes Chinese by character, and most Chinese words have two characters.
        best_word, sides = word2vec_rankings[0][0][0], [version.sides for version in versions]
        length = min(len(best_word), _MAX_MASK_LENGTH) if is_unspaced(best_word) else 1
        model_choice, figure_container = (
            bert.render_model_picker("".join(sentence.sides)),
            st.container(),
        )
        masked_model = bert.poll_masked_model(*model_choice)
        caption = tr("Its input is the whole sentence, and each token's position.")
        with figure_container:
            diagrams.render_positions(
                sides[-1],
                sides[0],
                length,
                masked_model.tokenize_text if masked_model else split_basic_tokens,
            )
            if not masked_model:
                if len(versions) > 1:
                    st.markdown(tr("**The shuffle changed its input,** at the green positions."))
                st.caption(caption)
                return

        def predict_masked(on_progress: OnProgress) -> list[Ranking]:
            return [
                masked_model.predict_top_words(*side_pair, _GUESS_COUNT, length)
                for side_pair in iter_with_progress(sides, on_progress)
            ]

        bert_rankings = wait_for_result(
            tr("Running BERT"),
            (render_guesses, masked_model.name, length, *sides),
            predict_masked,
        )
        if length > 1:
            caption += tr(
                " It predicts {length} characters, as many as word2vec's top prediction has, and "
                "they need not make a word.",
                length=length,
            )
        _render_rankings(bert_rankings, "bert", caption)


def render_training_signal(loaded_run: LoadedRun) -> None:
    model, sentence, controls = _render_sentence_box(loaded_run)
    with controls:
        seed = _render_counter_button(tr("Mask again"), "mask", "")
    legend = st.empty()
    word2vec_column, bert_column = st.columns(2, gap="medium")
    with word2vec_column:
        _render_word2vec_heading(model)
        best_word = predict_top_words(model, sentence.context, 1)[0][0]
        pieces = sentence.fill_gap(
            SentencePart(best_word, model.vectors.lookup.require_row(best_word), True)
        )
        word_pieces = [piece for piece in pieces if piece.is_word]
        caption = (
            tr("Every word in the vocabulary is predicted in turn, from its context window.")
            if model.config.architecture_info.is_pooled
            else tr("Every word in the vocabulary predicts each word of its context window.")
        )
        _render_grid(
            [word.text for word in word_pieces],
            build_window_examples(model, word_pieces),
            "word2vec",
            caption,
        )
    legend.markdown(
        tr(
            "In each row, the blue words are the input, and an orange target shows its loss in "
            "nats. word2vec's top prediction, **{best}**, fills the gap.",
            best=escape_markdown(best_word),
        )
    )
    with bert_column:
        text = "".join(piece.text for piece in pieces)
        model_choice, figure_container = (
            bert.render_model_picker("".join(sentence.sides)),
            st.container(),
        )
        masked_model = bert.poll_masked_model(*model_choice)
        tokens = masked_model.tokenize_text(text) if masked_model else split_basic_tokens(text)
        bert_guesses = sample_masked_examples(len(tokens), seed)
        if masked_model:
            key, compute = (
                (render_training_signal, masked_model.name, text, seed),
                partial(masked_model.compute_example_losses, text, bert_guesses),
            )
            bert_guesses = wait_for_result(tr("Running BERT"), key, lambda _: compute())
        caption = tr(
            "It masks {fraction:.0%} of the tokens at once, reads all the rest, and computes its "
            "loss on the masked ones alone.",
            fraction=MASKED_FRACTION,
        )
        with figure_container:
            _render_grid(tokens, bert_guesses, "bert", caption)


def _render_sentence_box(loaded_run: LoadedRun) -> tuple[Model, GappedSentence, DeltaGenerator]:
    """Render the text box, and return the run's model, the sentence and the row of controls."""
    model = require_model(loaded_run, tr("Predicting a word needs a model's output layer"))
    words.init_text_boxes(loaded_run, lambda _: False, gapped=loaded_run.gapped_sentence)
    with (controls := create_row("bottom")):
        typed_text = render_text_box(tr("A sentence, with `{gap}` for one word", gap=GAP), "gapped")
    sentence = parse_gapped_sentence(model, typed_text)
    if unknown := [word for word in get_unknown_words(sentence.pieces) if word != GAP]:
        st.caption(tr("Out of word2vec's vocabulary: {unknown}", unknown=format_word_list(unknown)))
    return model, sentence, controls


def _render_word2vec_heading(model: Model) -> None:
    with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
        st.markdown(f"**word2vec**: {translate_run_name(format_model_name(model.config))}")


def _render_counter_button(label: str, key: str, subject: str, disabled: bool = False) -> int:
    """Render a button, and return its click count since `subject` last changed."""
    state = st.session_state
    if state.setdefault(f"{key}_subject", subject) != subject:
        state.update({f"{key}_subject": subject, key: 0})
    click_count = links.sync_int_param(key, 0, 0, 10**6)
    state_update = {key: click_count + 1}
    st.button(
        label,
        icon=":material/shuffle:",
        disabled=disabled,
        on_click=state.update,
        args=(state_update,),
    )
    return click_count


def _describe_skip_gram(model: Model) -> str:
    if model.config.architecture_info.is_pooled:
        return ""
    return tr(" Skip-gram learned from one word at a time; here they are combined.")


def _render_rankings(rankings: Sequence[Ranking], name: str, caption: str) -> None:
    titles = (tr("As typed"), tr("Shuffled"))
    if len(rankings) > 1:
        st.markdown(
            tr("**The probabilities are the same.**")
            if is_same_ranking(*rankings)
            else tr("**The probabilities changed.**")
        )
    for index, (column, ranking) in enumerate(
        zip(st.columns(len(rankings)), rankings, strict=True)
    ):
        with column.container(gap="xxsmall"):
            if len(rankings) > 1:
                st.text(titles[index])
            render_probabilities(ranking, f"{name}_{index}")
    rows = [
        {"context": title, "word": word, "probability": probability}
        for title, ranking in zip(titles, rankings, strict=False)
        for word, probability in ranking
    ]
    render_footer(caption, rows, f"{name}-guesses")


def _render_grid(
    tokens: Sequence[str], guesses: Sequence[PredictionExample], name: str, caption: str
) -> None:
    render_plot(diagrams.build_grid(tokens, guesses), f"{name}_grid", 300)
    target_count = len({guess.position for guess in guesses})
    count_summary = tr(
        "**It learns from {some:,} of {all:,} positions.** ", some=target_count, all=len(tokens)
    )
    rows = [
        {"token": tokens[index], "seen": " ".join(tokens[i] for i in visible_indices), "loss": loss}
        for index, visible_indices, loss, _ in guesses
    ]
    render_footer(count_summary + caption, rows, f"{name}-losses")
