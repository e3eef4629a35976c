"""Sentence attribution for the similarity of two words, and the ablation that tests it."""

import html
from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.components import dialogs
from pages.components.quotations import (
    NO_SOURCE_TEXT,
    explain_missing_text,
    format_quotation,
    format_source,
)
from pages.components.server import get_user_state
from pages.components.tables import render_footer
from pages.components.task_progress import poll_result, wait_for_result
from pages.components.text import escape_markdown, report_errors
from pages.language import N_, tr
from w2v_core.analysis.evidence import Quotation, SentenceAttribution
from w2v_core.analysis.retraining import Ablation, compute_neighbour_rank
from w2v_core.analysis.stability import LOW_STABILITY, NEIGHBOUR_COUNT
from w2v_core.embeddings import Term
from w2v_core.workspace.runs import LoadedRun
from w2v_core.workspace.sessions import plan_ablation

_DISPLAY_COUNT, _MAX_DOWNLOAD_ROWS = 4, 5_000
_MAX_RANK = 100  # beyond this neighbour rank, there is no similarity to explain
_VERDICTS = {
    "localized": N_("**These sentences cause the similarity.** Without them the rank falls."),
    "diffuse": N_("**The similarity is diffuse.** It remains without these sentences."),
    "unstable": N_(
        "**The similarity is unstable.** The rank also falls without the control sentences."
    ),
}
_LOW_STABILITY_VERDICT = N_("**These sentences cause the similarity, but its stability is low.**")


@dialogs.make_dialog(N_("Which sentences make them similar?"), width="large")
def open_attribution_dialog(loaded_run: LoadedRun, first: str, second: str) -> None:
    with report_errors():
        first_row, second_row = map(loaded_run.vectors.lookup.require_row, (first, second))
        render_attribution(loaded_run, first_row, second_row, is_requested=True)


def render_attribution(
    loaded_run: LoadedRun, first: int, second: int, *, is_requested: bool = False
) -> None:
    """Render the attribution. A quick ablation starts if `is_requested`, by a click on the pair."""
    model, corpus = loaded_run.model, loaded_run.corpus
    if not (model and corpus):
        st.info(tr(explain_missing_text()))
        return
    if first == second or max(first, second) >= len(model.vocabulary):
        st.info(tr("This needs two different words that were both trained on this text."))
        return
    if (rank := compute_neighbour_rank(loaded_run.vectors.matrix, first, second)) > _MAX_RANK:
        too_distant_message = tr(
            "**These words are not similar**, so there is nothing to explain. The second has rank "
            "{rank:,} among the nearest neighbours of the first.",
            rank=rank,
        )
        st.markdown(too_distant_message)
        return
    attribution, parallels = wait_for_result(
        tr("Finding their sentences"),
        (SentenceAttribution, loaded_run.run, first, second),
        lambda _: (
            new_attribution := SentenceAttribution(corpus, model.config, first, second),
            new_attribution.find_parallel_quotations(_DISPLAY_COUNT),
        ),
    )
    if not parallels:
        st.info(tr("No context word co-occurs with both of them more often than chance."))
        return
    with st.container(height=112, border=False):  # a fixed height prevents a layout shift
        _render_ablation(loaded_run, attribution, first, second, rank, is_requested)
    _render_sentence_table(parallels)
    caption = tr(
        "Words get similar embeddings from shared context words, marked in orange. These "
        "contributed most, of the {total:,} sentences with either word. The download has all "
        "{chosen:,}.",
        total=attribution.sentence_count,
        chosen=len(attribution.attributed_sentences),
    )
    caption += "" if corpus.documents else f" {tr(NO_SOURCE_TEXT)}"
    render_footer(caption, partial(_get_csv_rows, attribution), "attribution")


def _render_ablation(
    loaded_run: LoadedRun,
    attribution: SentenceAttribution,
    first: int,
    second: int,
    rank: int,
    is_requested: bool,
) -> None:
    vectors, computation = loaded_run.vectors, plan_ablation(loaded_run, attribution, first, second)
    pair = {
        "first": escape_markdown(vectors.words[first]),
        "second": escape_markdown(vectors.words[second]),
    }
    columns, ablation = st.columns([4, 3, 3]), None
    if computation is None:
        st.markdown(
            tr("This run cannot be retrained from its initialisation, so there is no ablation.")
        )
    else:
        if is_requested:
            get_user_state().scheduler.submit(computation)
        label = tr("Training without these sentences")
        if ablation := poll_result(label, computation, tr("Train without these sentences")):
            # lower ranks have no stability level
            has_stability_level = ablation.verdict == "localized" and rank <= NEIGHBOUR_COUNT
            is_unstable = has_stability_level and _has_low_stability(loaded_run, first, second)
            st.markdown(tr(_LOW_STABILITY_VERDICT if is_unstable else _VERDICTS[ablation.verdict]))
    titles = (
        tr("Rank of **{second}** as a neighbour of **{first}**", **pair),
        tr("Rank without the top {count:,} sentences", count=len(attribution.attributed_sentences)),
        tr("Rank without {count:,} control sentences", count=len(attribution.control_sentences)),
    )
    for column, title, value in zip(columns, titles, ablation or Ablation(rank, 0, 0), strict=True):
        column.metric(title, f"{value:,}" if value else "–")


def _has_low_stability(loaded_run: LoadedRun, first: int, second: int) -> bool:
    vectors, split_halves = loaded_run.vectors, loaded_run.split_half_embeddings
    terms, ranking = [Term(1, vectors.words[first])], [(vectors.words[second], 0.0)]
    return bool(
        split_halves
        and split_halves.compute_query_stability(vectors, terms, ranking) == [LOW_STABILITY]
    )


def _render_sentence_table(parallels: Sequence[Sequence[Quotation]]) -> None:
    def format_cell(quotation: Quotation, column_span: int) -> str:
        source = (
            f'<small style="opacity:.75">— {html.escape(format_source(quotation)[-40:])}</small>'
        )
        style = "padding:.3rem .6rem .3rem 0;line-height:1.3;vertical-align:top"
        return (
            f'<td colspan="{column_span}" style="{style}">{format_quotation(quotation)} '
            f"{source}</td>"
        )

    cells = (
        "".join(format_cell(quotation, 2 // len(row)) for quotation in row) for row in parallels
    )
    rows = (f'<tr style="border-top:1px solid #8884">{row}</tr>' for row in cells)
    st.html(
        f'<table class="attribution" style="width:100%;table-layout:fixed">{"".join(rows)}</table>'
    )


def _get_csv_rows(attribution: SentenceAttribution) -> list[dict[str, object]]:
    return [
        {"word": word, "credit": credit, "source": quotation.source, "sentence": quotation.text}
        for word, credit, quotation in attribution.list_top_sentences(_MAX_DOWNLOAD_ROWS)
    ]
