"""A dialog with the sentences in which a word and a context co-occur."""

from collections.abc import Sequence

import streamlit as st

from pages.components import dialogs
from pages.components.quotations import render_quotations
from pages.components.text import escape_markdown
from pages.language import N_, ngettext, tr
from w2v_core.analysis.cooccurrence import quote_cooccurrences
from w2v_core.corpus import Corpus

_MAX_QUOTATIONS = 30
_QUOTATION_MARGIN = 120  # characters


@dialogs.make_dialog(N_("Quotations"), width="large")
def open_pair_quotations(corpus: Corpus, window: int, pair: Sequence[int]) -> None:
    word, context = pair
    result = quote_cooccurrences(corpus, word, context, window, _MAX_QUOTATIONS)
    summary = ngettext(
        "**{context}** occurs {count:,} time in the ±{window} window of **{word}**.",
        "**{context}** occurs {count:,} times in the ±{window} window of **{word}**.",
        result.pair_count,
        word=escape_markdown(corpus.vocabulary.all_words[word]),
        context=escape_markdown(corpus.vocabulary.all_words[context]),
        window=window,
    )
    limit_note = tr(" These are the first {max_count}.", max_count=_MAX_QUOTATIONS)
    st.markdown(summary + limit_note * (not result.is_complete))
    quotations = [quotation.truncate_text(_QUOTATION_MARGIN) for quotation in result.quotations]
    render_quotations(quotations, height=400 if len(quotations) > 8 else None)
