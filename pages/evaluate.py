"""The Evaluate page: the selected run's score on analogies or on rated word pairs."""

from functools import partial

import streamlit as st

from pages.components import links
from pages.components.frame import create_row, render_heading
from pages.components.question_sets import render_set_picker, render_set_uploader, require_set
from pages.components.runs import require_run
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown, report_errors
from pages.language import tr
from pages.views.evaluate import (
    describe_total,
    render_analogies,
    render_pairs,
    render_uncovered_words,
)
from w2v_core.analysis.evaluation import DEFAULT_RESTRICTION, evaluate_vectors

render_heading(tr("Evaluate"))
loaded_run = require_run()
with create_row("bottom"):
    name = render_set_picker(tr("Questions"), "set", loaded_run.run.source)
    render_set_uploader("set")
    vocabulary_limit = links.sync_int_param("restrict", DEFAULT_RESTRICTION, 1, 10**9)
    st.number_input(
        tr("Vocabulary limit"),
        min_value=1,
        max_value=10**9,
        step=10_000,
        help=tr(
            "Words past this frequency rank count as out of vocabulary, in questions and in "
            "answers (gensim's restrict_vocab)."
        ),
        key="restrict",
        persist_state="session",
        width=170,
    )
    st.space("stretch")
    score, coverage = st.container(width=120), st.container(width=120)

with report_errors():
    questions = require_set(name)
    for import_warning in questions.import_warnings:
        st.warning(escape_markdown(tr(import_warning)))
    compute = partial(evaluate_vectors, loaded_run.vectors, questions, vocabulary_limit)
    evaluation = wait_for_result(
        tr("Evaluating"),
        (evaluate_vectors, loaded_run.run, questions, vocabulary_limit),
        compute,
    )
    total, is_pairs = evaluation.total, questions.kind == "pairs"
    format_spec = ".3f" if is_pairs else ".1%"
    score.metric(
        tr("Spearman's ρ") if is_pairs else tr("Accuracy"),
        "–" if total.score is None else format(total.score, format_spec),
        help=tr("On uncentred embeddings, as in gensim."),
    )
    coverage.metric(tr("Coverage"), f"{total.coverage:.1%}")
    st.markdown(describe_total(total, format_spec))
    if total.score is None:
        st.info(
            tr(
                "There is no score, since {reason}. Choose another set, or upload questions about "
                "your own text.",
                reason=tr(evaluation.no_score_reason),
            )
        )
    else:
        (render_pairs if is_pairs else render_analogies)(evaluation)
    render_uncovered_words(evaluation)
