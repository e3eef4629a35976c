"""Corpus sentences that contain a word: as a list, as a concordance and in a dialog."""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pages.components import dialogs, links, runs
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.tables import render_csv_button
from pages.components.text import escape_markdown, report_errors
from pages.figures import BLUE, HOVER_TEXT, NO_AXIS, ORANGE, Figure, escape_label
from pages.language import N_, ngettext, tr, translate_name
from w2v_core.analysis.evidence import Concordance, Quotation, parse_word_ids
from w2v_core.corpus import Corpus
from w2v_core.corpus.samples import SAMPLES
from w2v_core.workspace.runs import LoadedRun

NO_SOURCE_TEXT = N_(
    "A random sample, or a text from an earlier release, has only tokens, so these sentences are "
    "tokenized and have no sources. Open the text again and train on all of it to get quotations."
)
_COLOURS = (BLUE, ORANGE)  # for the first word, and for the others
_PAGE_SIZE = 6
_BIN_COUNT = 150
_MAX_DOWNLOAD_ROWS = 20_000


def explain_missing_text() -> str:
    """Return the untranslated reason that the selected run has no text."""
    if runs.is_text_withheld():
        return N_("This needs the text, and this run was published without it.")
    return N_("This needs the text, which imported embeddings lack. Choose a run trained here.")


def format_quotation(quotation: Quotation, colours: Sequence[str] = _COLOURS) -> str:
    """Return `quotation` as HTML, in a bidi isolate that its direction controls cannot escape."""
    text, parts, offset = quotation.text.replace("\u2069", "\u200b"), [], 0
    for start, end, word in quotation.highlights:
        style = f"background:{colours[min(word, len(colours) - 1)]}40;border-radius:3px"
        parts += [
            html.escape(text[offset:start]),
            f'<b style="{style}">{html.escape(text[start:end])}</b>',
        ]
        offset = end
    return "".join(["<bdi>", *parts, html.escape(text[offset:]), "</bdi>"])


def format_source(quotation: Quotation) -> str:
    """Return the source of `quotation`, translating only a sample's title and "row 12"."""
    source = quotation.source
    titles = (sample.title for sample in SAMPLES.values() if source.startswith(sample.title))
    text = next(titles, source.partition(", ")[0])
    location = re.sub(
        r"(?<=^, )row (\d+)$", lambda row: tr("row {row}", row=row[1]), source.removeprefix(text)
    )
    return translate_name(text) + location


def render_quotations(
    quotations: Sequence[Quotation],
    notes: Sequence[str] = (),
    height: int | None = None,
    colours: Sequence[str] = _COLOURS,
) -> None:
    lines = (
        f'<p style="margin:0;padding:.3rem 0;line-height:1.35;border-top:1px solid #8884">'
        f"{format_quotation(quotation, colours)} "
        f'<small style="opacity:.7">—&nbsp;{html.escape(format_source(quotation) + note)}'
        "</small></p>"
        for quotation, note in zip(quotations, notes or [""] * len(quotations), strict=True)
    )
    style = f"height:{height}px;overflow:auto" if height else ""
    st.html(
        f'<div class="quotations" style="{style};overflow-wrap:anywhere">{"".join(lines)}</div>'
    )


def render_concordance(
    corpus: Corpus, words: Sequence[str], key: str, height: int, document_mask: Any = None
) -> None:
    """Render the sentences that contain all of `words`, in the documents of `document_mask`."""
    state, concordance = (
        st.session_state,
        Concordance(corpus, parse_word_ids(corpus, words), document_mask),
    )
    if not len(concordance):
        words = escape_markdown(tr(" and ").join(concordance.words))
        st.info(tr("No sentence has {words} together.", words=words))
        return
    if state.setdefault(f"{key}_of", concordance.words) != concordance.words:
        state.update({f"{key}_of": concordance.words, key: 1})
    page_count = -(-len(concordance) // _PAGE_SIZE)
    page = links.sync_int_param(key, 1, 1, page_count)

    def set_page(page_number: int) -> None:
        state[key] = page_number

    if corpus.documents is None:
        st.caption(f":orange[{tr(NO_SOURCE_TEXT)}]")
    render_plot(
        _build_dispersion_plot(concordance),
        f"{key}_strip",
        62,
        lambda sentence_index: set_page(1 + sentence_index // _PAGE_SIZE),
    )
    render_quotations(
        list(concordance.iterate_quotations(slice((page - 1) * _PAGE_SIZE, page * _PAGE_SIZE))),
        (),
        height,
    )
    with create_row():
        for name, step in ((tr("Earlier"), -1), (tr("Later"), 1)):
            is_out_of_range = not 1 <= page + step <= page_count
            st.button(
                name,
                f"{key}_page{step}",
                on_click=set_page,
                args=(page + step,),
                disabled=is_out_of_range,
            )
        limit_note = tr(
            " The download has the first {max_rows:,}.", max_rows=_MAX_DOWNLOAD_ROWS
        ) * (len(concordance) > _MAX_DOWNLOAD_ROWS)
        page_summary = ngettext(
            "{count:,} sentence with **{words}**.",
            "{count:,} sentences with **{words}**, page {page:,} of {pages:,}.",
            len(concordance),
            words=escape_markdown(" + ".join(concordance.words)),
            page=page,
            pages=page_count,
        )
        st.caption(
            page_summary
            + tr(" The bars count it along the whole text; click one to go there.")
            + limit_note
        )
        render_csv_button(lambda: concordance.build_records(_MAX_DOWNLOAD_ROWS), key)


def _build_dispersion_plot(concordance: Concordance) -> Figure:
    sources, counts, start_indices = zip(*concordance.compute_dispersion(_BIN_COUNT), strict=True)
    bars = {
        "type": "bar",
        "x": list(range(len(counts))),
        "y": counts,
        "customdata": start_indices,
        "hovertext": [f"{escape_label(s)}: {n:,}" for s, n in zip(sources, counts, strict=True)],
        "hovertemplate": HOVER_TEXT,
        "marker": {"color": BLUE},
    }
    layout = {
        "xaxis": {"showticklabels": False, "ticks": "", "showline": True, "fixedrange": True},
        "yaxis": NO_AXIS | {"fixedrange": True},
        "margin": dict.fromkeys("lrtb", 2),
        "hovermode": "x",
        "bargap": 0.1,
        "uirevision": None,
    }
    return {"data": [bars], "layout": layout, "config": {"displayModeBar": False}}


@dialogs.make_dialog(N_("Quotations"), width="large")
def open_quotations(corpus: Corpus | None, words: Sequence[str], document_mask: Any = None) -> None:
    if corpus is None:
        st.info(tr(explain_missing_text()))
        return
    with report_errors():
        render_concordance(corpus, words, "quoted", 360, document_mask)
    links.set_query_param("quoted", None)


def make_pair_click_handler(loaded_run: LoadedRun) -> Callable[[Sequence[str]], None] | None:
    """Return a click handler that opens a word pair's quotations, or None without a corpus."""
    return (
        (lambda words: open_quotations(loaded_run.corpus, words)) if loaded_run.run.corpus else None
    )


def render_quote_button(
    loaded_run: LoadedRun, words: Sequence[str], key: str, text: str = ""
) -> None:
    if loaded_run.run.corpus:
        st.button(
            text,
            f"{key}_quotations",
            None if text else tr("Its sentences in the text"),
            lambda: open_quotations(loaded_run.corpus, words),
            icon=":material/format_quote:",
            type="secondary" if text else "tertiary",
        )
