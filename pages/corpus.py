"""The Corpus page: the source of the training text, its vocabulary and its proper names."""

import streamlit as st

from pages.components import train_form
from pages.components.frame import render_heading, render_view_picker
from pages.components.text import report_errors
from pages.language import N_, tr
from pages.views.corpus import names, overview, vocabulary

VIEWS = {
    "": (N_("Text"), overview.render_view),
    "vocabulary": (N_("Vocabulary"), vocabulary.render_view),
    "names": (N_("Names"), names.render_view),
}

header = render_heading(tr("Corpus"))
render_view = render_view_picker(header, "corpus", VIEWS)
if header.button(tr(":blue[Train on this text]"), type="tertiary", icon=":material/arrow_forward:"):
    train_form.get_request().due_training = "pinned"
    st.switch_page("pages/train.py")
with report_errors():
    render_view()
