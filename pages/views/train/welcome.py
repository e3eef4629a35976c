"""The Train page's empty state: an introduction, and a button that starts the first run."""

import streamlit as st

from pages.components import current_text, train_form, training
from pages.components.real_vectors import render_real_vectors_offer
from pages.components.text import report_errors
from pages.language import tr
from pages.views.train.diagram import render_diagram
from w2v_core.common.config import TrainConfig
from w2v_core.corpus import Corpus


def render_welcome(corpus: Corpus | None, config: TrainConfig | None) -> None:
    """Render the introduction, and a button that trains on `corpus`."""
    with st.container(key="welcome", horizontal_alignment="center"):
        st.markdown(
            tr(
                "**Word2Vec Explorer** learns word embeddings from a text, and shows you what it "
                "learned and how."
            ),
            width="content",
        )
        label = (
            tr("Train on a sample and watch it learn")
            if current_text.get_current_text().current.sample
            else tr("Train on your text and watch it learn")
        )
        is_clicked = training.render_train_button(
            label, "first", corpus is None, type="primary", icon=":material/play_arrow:"
        )
        render_real_vectors_offer()
        if corpus and config:
            render_diagram(config, len(corpus.vocabulary))
    if is_clicked and corpus and config:
        with report_errors():
            trial = train_form.get_request().build_trial(corpus)
            training.start_training([trial], copies_settings=False)
            current_text.set_current_text(current_text.get_current_text())
            st.rerun()
