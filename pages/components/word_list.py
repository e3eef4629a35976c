"""A ranked list of words with a bar for each score."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from pages.components import runs, scripts
from pages.components.quotations import open_quotations
from pages.components.server import get_user_state
from pages.language import N_, tr
from w2v_core.analysis.stability import HIGH_STABILITY, LOW_STABILITY, MEDIUM_STABILITY
from w2v_core.embeddings import CosineBaseline, Vectors
from w2v_core.workspace.runs import Run

_STYLE = Path(__file__).with_suffix(".css")
STABILITY_LABELS = {  # level -> (symbol, label, description)
    HIGH_STABILITY: (
        "●",
        N_("high"),
        N_("It is clearly a nearest neighbour after retraining on halves of the text."),
    ),
    MEDIUM_STABILITY: (
        "◐",
        N_("medium"),
        N_("It is a nearest neighbour in most halves of the text, but not clearly."),
    ),
    LOW_STABILITY: (
        "○",
        N_("low"),
        N_("In at least half of the halves of the text, it is not a nearest neighbour."),
    ),
}


def render_word_list(
    rows: Sequence[tuple[str, float]],
    name: str,
    on_click: Callable[[str], None] | None = None,
    baseline: CosineBaseline | None = None,
    texts: Sequence[str] | None = None,
    count_source: Vectors | None = None,
    quotation_source: Run | bool = True,
    stability_levels: Sequence[str] | None = None,
    on_explain: Callable[[str], None] | None = None,
) -> None:
    """Render `rows` of words and scores in [0, 1], with `texts` as optional score labels.

    `on_click` receives the word. Quotations come from the run `quotation_source`; True means the
    selected run. Rare words are flagged until the run has the split-half embeddings that give
    `stability_levels`.
    """
    key = f"{name}_list"
    run = runs.get_selected_run() if quotation_source is True else quotation_source

    def handle_quote() -> None:
        if run and (row := st.session_state[key].quoted):
            open_quotations(get_user_state().load_run(run).corpus, [row["word"]])

    def handle_click() -> None:
        if on_click and (row := st.session_state[key].clicked):
            on_click(row["word"])

    def handle_explain() -> None:
        if on_explain and (row := st.session_state[key].why):
            on_explain(row["word"])

    has_split_halves = (
        isinstance(run, Run)
        and count_source is not None
        and get_user_state().load_run(run).split_half_embeddings
    )
    data: dict[str, object] = {
        "rows": rows,
        "texts": texts or [f"{score:.3f}" for _, score in rows],
        "counts": _format_counts(rows, count_source, bool(has_split_halves))
        if count_source
        else None,
        "stability": [  # the English label is the CSS class
            (STABILITY_LABELS[level][1], *map(tr, STABILITY_LABELS[level]))
            for level in stability_levels or ()
        ],
        "explainable": on_explain is not None,
        "baseline": baseline.percentile_95 if baseline else None,
        "quotable": bool(run and run.corpus),
        "clickable": on_click is not None,
        "strings": {
            "count": tr("Count in the text"),
            "rare": tr("rare"),
            "stability": tr("Stability"),
            "quote": tr("Its sentences in the text"),
            "why": tr("Which sentences make them similar?"),
            "quotations": tr("Quotations"),
        },
    }
    component = scripts.create_component(__file__, _STYLE, html='<div class="rows"></div>')
    component(
        key=key,
        data=data,
        on_clicked_change=handle_click,
        on_quoted_change=handle_quote,
        on_why_change=handle_explain,
    )


def _format_counts(
    rows: Sequence[tuple[str, float]], vectors: Vectors, has_split_halves: bool
) -> list[tuple[str, bool]] | None:
    if (counts := vectors.counts) is None:
        return None
    trained_count = len(vectors.lookup.vocabulary or counts)
    return [
        (
            f"{counts[row]:,}×" if row < trained_count else tr("pretrained"),
            has_split_halves or bool(vectors.is_reliable[row]),
        )
        for row in (vectors.lookup.require_row(word) for word, _ in rows)
    ]


def render_probabilities(
    rows: Sequence[tuple[str, float]], name: str, on_click: Callable[[str], None] | None = None
) -> None:
    texts = [f"{probability:.1%}" for _, probability in rows]
    render_word_list(rows, name, on_click, texts=texts, quotation_source=on_click is not None)


def describe_stability_levels() -> str:
    legend = " ".join(f"{symbol} {tr(word)}" for symbol, word, _ in STABILITY_LABELS.values())
    return tr("Split-half stability: {legend}.", legend=legend)


def describe_baseline(baseline: CosineBaseline | None) -> str:
    """Return Markdown that explains the orange ticks, which mark `baseline`."""
    if baseline is None:
        return ""
    return tr(
        "Random pairs: mean {mean:z.2f}, 95th percentile :orange[**{high:z.2f}**] (the tick).",
        mean=baseline.mean,
        high=baseline.percentile_95,
    )


def build_ranking_rows(
    rows: Sequence[tuple[str, float]],
    score: str = "cosine",
    count_source: Vectors | None = None,
    stability_levels: Sequence[str] | None = None,
) -> list[dict[str, object]]:
    records: list[dict[str, object]] = [{"word": word, score: value} for word, value in rows]
    if count_source and count_source.counts:
        for entry, (word, _) in zip(records, rows, strict=True):
            entry["count"] = count_source.counts[count_source.lookup.require_row(word)]
    for entry, stability_level in zip(records, stability_levels or (), strict=False):
        entry["stability"] = STABILITY_LABELS[stability_level][1]
    return records
