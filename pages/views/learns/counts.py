"""Step 1: a co-occurrence table as counts, PMI, PPMI and its SVD, with the word vectors."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.components import runs
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.components.task_progress import wait_for_result
from pages.components.text import format_word_list
from pages.components.widgets import (
    render_choice,
    render_segmented_control,
    render_text_box,
    set_example,
)
from pages.language import N_, tr, translate_labels
from pages.views.learns.count_figures import (
    build_labelled_matrix,
    build_matrix_figure,
    build_vector_figure,
)
from pages.views.learns.pair_quotations import open_pair_quotations
from w2v_core.analysis.cooccurrence import (
    MAX_TABLE_SIZE,
    CooccurrenceTable,
    compute_cooccurrence_table,
)
from w2v_core.analysis.cooccurrence_inputs import (
    EXAMPLE_SENTENCES,
    MAX_TYPED_CHARACTERS,
    parse_table_words,
    read_typed_sentences,
    select_default_words,
)
from w2v_core.corpus import Corpus

_STAGE_LABELS = {"counts": N_("Raw counts"), "pmi": "PMI", "ppmi": "PPMI", "svd": "SVD"}
_STAGE_CAPTIONS = {
    "counts": N_(
        "n(w, c): how often each context is in each word's window. Frequent words dominate. Hover "
        "over a cell for its arithmetic, and click it for its sentences."
    ),
    "pmi": N_(
        "PMI = log₂(n(w, c) N ÷ (n(w) n(c))), in bits. It is positive where a pair occurs more "
        "often than independent words would, and −∞ where it never does."
    ),
    "ppmi": N_(
        "PPMI = max(0, PMI), in bits. Words with similar rows have similar contexts, even if they "
        "never occur together."
    ),
    "svd": N_(
        "The SVD factorises this PPMI table as U S Vᵀ. Each row of U S is a word vector, and its "
        "first columns preserve the most."
    ),
}
_SMOOTHING_NOTE = N_(
    "This page uses the textbook's formulas on the words in the table. A PPMI-SVD run factorises "
    "the matrix of its whole vocabulary, and smooths it in three ways:\n"
    "- A context at distance d counts 1 − (d − 1) ÷ window, not 1.\n"
    "- max(0, PMI) becomes ln(1 + exp(PMI − 1)), with PMI in nats, so a weak pair still counts.\n"
    "- A pair with count n is multiplied by n ÷ (n + 1), since one co-occurrence may be random.\n\n"
    "With position-aware context, each position has its own columns instead of the first rule."
)
_TYPED_WINDOW, _MAX_LISTED_WINDOW = 2, 10


def render_view() -> None:
    controls = create_row()
    matrix_column, side_column = st.columns([2, 1], gap="medium")
    has_text = bool((run := runs.get_selected_run()) and run.corpus)
    loaded_run = runs.require_run() if has_text else None
    corpus, model = (loaded_run.corpus, loaded_run.model) if loaded_run else (None, None)
    sources = {"run": tr("This run's text")} if corpus else {}
    with controls:
        stage = render_segmented_control(tr("Matrix"), "matrix", translate_labels(_STAGE_LABELS))
        source = render_choice(
            tr("Text"),
            "counted",
            sources | {"typed": tr("Typed sentences")},
            label_visibility="collapsed",
            width=175,
        )
        window = _render_window_picker(
            source, model.config.window if model and source == "run" else _TYPED_WINDOW
        )
        st.popover(tr("How PPMI-SVD runs differ"), type="tertiary").markdown(tr(_SMOOTHING_NOTE))
    with side_column:
        corpus_key: object = run
        if source == "typed" or not corpus:
            model, corpus_key = None, (text := _render_sentence_input())
            corpus = wait_for_result(
                tr("Reading the text"),
                (read_typed_sentences, text),
                lambda _: read_typed_sentences(text),
            )
        names = corpus.vocabulary.all_words
        words = select_default_words(corpus, model.vocabulary_vectors if model else None)
        contexts: list[int] = []
        if len(names) > MAX_TABLE_SIZE:
            placeholder = tr(", ").join(names[word] for word in words)
            words = _render_word_input(corpus, tr("Words"), "rows", placeholder) or words
            contexts = _render_word_input(corpus, tr("Contexts"), "columns", tr("automatic"))
    with matrix_column:
        table = wait_for_result(
            tr("Counting co-occurrences"),
            (compute_cooccurrence_table, corpus_key, tuple(words), tuple(contexts), window),
            partial(compute_cooccurrence_table, corpus, words, contexts, window),
        )
        _render_matrix(corpus, table, stage, window)
    with side_column:
        _render_vectors([names[word] for word in words], table, stage)


def _render_window_picker(source: str, default: int) -> int:
    windows = sorted({*range(1, _MAX_LISTED_WINDOW + 1), default})
    labels = {window: tr("Window ±{window}", window=window) for window in windows}
    key = f"{source}_window"
    return render_choice(
        tr("Window"), key, labels, default=default, label_visibility="collapsed", width=140
    )


def _render_sentence_input() -> str:
    """Render the text area, which has the current language's example until it is edited."""
    set_example("typed_text", tr(EXAMPLE_SENTENCES))
    options = {"height": 178, "max_chars": MAX_TYPED_CHARACTERS, "label_visibility": "collapsed"}
    return render_text_box(tr("A sentence a line"), "typed_text", st.text_area, **options)


def _render_word_input(corpus: Corpus, label: str, key: str, placeholder: str) -> list[int]:
    ids, unknown = parse_table_words(corpus, render_text_box(label, key, placeholder=placeholder))
    if unknown:
        st.caption(tr(":orange[Not in the text:] {words}", words=format_word_list(unknown)))
    return ids


def _render_matrix(corpus: Corpus, table: CooccurrenceTable, stage: str, window: int) -> None:
    def quote_cell(cell: Sequence[int]) -> None:
        open_pair_quotations(corpus, window, (table.words[cell[0]], table.contexts[cell[1]]))

    matrix, is_svd = (
        build_labelled_matrix(table, corpus.vocabulary.all_words, stage),
        stage == "svd",
    )
    figure = build_matrix_figure(matrix, tr("Dimensions") if is_svd else tr("Contexts"))
    render_plot(figure, "cooccurrence", 440, None if is_svd else quote_cell)
    records = [
        {"": word, **dict(zip(matrix.columns, values, strict=True))}
        for word, values in zip(matrix.rows, matrix.values, strict=True)
    ]
    render_footer(tr(_STAGE_CAPTIONS[stage]), records, f"cooccurrence-{stage}")


def _render_vectors(words: list[str], table: CooccurrenceTable, stage: str) -> None:
    """Render the SVD of the counts, or else of the PPMI, since -inf leaves PMI without one."""
    svd = table.count_svd if stage == "counts" else table.ppmi_svd
    figure = build_vector_figure(words, svd)
    render_plot(figure, "svd", 255)
    points = figure["data"][0]
    render_footer(
        tr("The 2-D SVD of these counts.")
        if stage == "counts"
        else tr("The 2-D SVD of this PPMI."),
        [
            {"word": word, "x": x, "y": y}
            for word, x, y in zip(words, points["x"], points["y"], strict=True)
        ],
        "svd-vectors",
    )
