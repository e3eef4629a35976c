"""A sample's or language model's title, description, licence and download size."""

import streamlit as st

from pages.components.text import escape_markdown
from pages.language import N_, tr, translate_name
from w2v_core.corpus.samples import (
    HUB_PREFIX,
    LANGUAGE_MODELS,
    Sample,
    StandardSet,
    find_cached_model,
    is_downloaded,
)

EMBEDDING_LAYER_NOTE = N_(
    "word2vec's **W** is the embedding layer of every language model: a table with one vector for "
    "each token. This opens a model's table as a run."
)


def render_description(sample: Sample | StandardSet) -> None:
    facts = [escape_markdown(tr(sample.description))]
    if download := sample.download:
        facts.append(tr("Licence: {licence}.", licence=escape_markdown(tr(download.licence))))
        if not is_downloaded(download):
            facts.append(
                tr(
                    "It is a download of **{megabytes} MB** from [this address]({address}).",
                    megabytes=download.megabytes,
                    address=download.url,
                )
            )
        elif isinstance(sample, Sample) and sample.word_list:
            facts.append(tr("The names of its main characters are kept whole."))
    st.caption(" ".join(facts))


def format_title(sample: Sample) -> str:
    if sample.download and not is_downloaded(sample.download):
        return tr(
            "{title} ({megabytes} MB to download)",
            title=translate_name(sample.title),
            megabytes=sample.download.megabytes,
        )
    return translate_name(sample.title)


def render_model_description(name: str) -> None:
    if model := LANGUAGE_MODELS.get(name):
        facts = (
            escape_markdown(tr(model.description)),
            tr("Licence: {licence}.", licence=model.licence),
        )
        st.caption(" ".join(facts))


def format_model_title(name: str) -> str:
    """Return the title of the model `name`, "hf:NAME", with its size if it is not downloaded."""
    if not (model := LANGUAGE_MODELS.get(name)):
        return name.removeprefix(HUB_PREFIX)
    if find_cached_model(name):
        return translate_name(model.title)
    return tr(
        "{title} ({megabytes} MB to download)",
        title=translate_name(model.title),
        megabytes=model.megabytes,
    )
