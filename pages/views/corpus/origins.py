"""A summary of how the text was parsed, and warnings about it."""

import streamlit as st

from pages.components import characters
from pages.components.text import escape_markdown
from pages.language import N_, ngettext, tr, translate_name
from pages.views.corpus import text_form
from w2v_core.corpus import (
    MIN_TOKENS_FOR_ANALOGIES,
    MIN_TOKENS_FOR_NEIGHBOURS,
    Corpus,
    format_boilerplate_warning,
    get_detected_names,
    is_text_altered,
)
from w2v_core.corpus.readers import SKIPPED_KIND
from w2v_core.embeddings import find_sample_by_title

_LINE_MODE_LABELS = {"split": N_("one sentence a line"), "join": N_("lines joined")}
_SEGMENTATION_LABELS = {
    "spaces": N_("already segmented"),
    "characters": N_("Chinese by characters"),
    "japanese": N_("segmented as Japanese"),
    "traditional": N_("traditional Chinese"),
    "turkish": N_("Turkish capitals"),
    **dict.fromkeys(("fr", "it", "ca"), N_("words split at apostrophes")),
    "ids": N_("sequences of ids"),
}
_MAX_INLINE_NOTES, _MAX_LISTED_NOTES = 4, 500


def describe_parsing(corpus: Corpus) -> str:
    """Return Markdown with the file types, encodings and segmentation of `corpus`."""
    origins = [origin for origin in corpus.origins if origin.kind != SKIPPED_KIND]
    kinds = [origin.kind for origin in origins if origin.kind not in ("text", "sample")]
    facts = [
        *(tr(kind) if kind.islower() else kind for kind in kinds),  # "Word" is a product name here
        *(origin.encoding for origin in origins),
        *(tr('column "{column}"', column=origin.column) for origin in origins if origin.column),
        *(tr(_LINE_MODE_LABELS[origin.lines]) for origin in origins),
        *(tr(_SEGMENTATION_LABELS.get(origin.segmentation, "")) for origin in origins),
    ]
    distinct = list(dict.fromkeys(filter(None, facts)))[:8]
    return (
        f"**{escape_markdown(translate_name(corpus.name))}**: "
        f"{escape_markdown(tr(', ').join(distinct))}"
    )


def render_advice(corpus: Corpus) -> None:
    if corpus.boilerplate:
        _render_boilerplate_warning(corpus)
    notes = list(map(tr, corpus.notes))
    if len(notes) > _MAX_INLINE_NOTES:
        with st.expander(tr("{notes:,} notes on how the files were read", notes=len(notes))):
            st.text("\n".join(notes[:_MAX_LISTED_NOTES]))
        notes = []
    if not find_sample_by_title(corpus.name) and (size := _get_size_advice(corpus.tokens)):
        notes.append(size)
    if notes:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(escape_markdown(" ".join(notes)), icon=":material/info:")
            is_altered = corpus.config.as_is or is_text_altered(corpus.origins, corpus.removed)
            if get_detected_names(corpus.config):
                with st.container(horizontal=True, width=310, gap="xsmall"):
                    characters.render_map_button(corpus, "characters")
                    text_form.render_dictionary_button()
                    if is_altered:
                        text_form.render_as_is_button(corpus.config.as_is)
            elif is_altered:
                text_form.render_as_is_button(corpus.config.as_is)


def _render_boilerplate_warning(corpus: Corpus) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.warning(
            escape_markdown(
                " ".join(
                    tr(format_boilerplate_warning(boilerplate))
                    for boilerplate in corpus.boilerplate
                )
            ),
            icon=":material/mop:",
        )
        suggested_options = dict(boilerplate.suggested_option for boilerplate in corpus.boilerplate)
        st.button(
            tr("Drop them"),
            type="primary",
            on_click=text_form.set_options,
            args=(suggested_options,),
        )


def _get_size_advice(token_count: int) -> str | None:
    if token_count < MIN_TOKENS_FOR_NEIGHBOURS:
        return ngettext(
            "One token is too few for reliable nearest neighbours or analogies.",
            "{count:,} tokens are too few for reliable nearest neighbours or analogies. It will "
            "train, but neighbours need about {min_tokens:,} tokens and analogies millions.",
            token_count,
            min_tokens=MIN_TOKENS_FOR_NEIGHBOURS,
        )
    if token_count < MIN_TOKENS_FOR_ANALOGIES:
        return tr(
            "This text is long enough for the nearest neighbours of its frequent words, but too "
            "short for analogies, which need {min_tokens:,} tokens.",
            min_tokens=MIN_TOKENS_FOR_ANALOGIES,
        )
    return None
