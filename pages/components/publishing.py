"""Publication of the owner's runs to the visitors of a shared server."""

import streamlit as st

from pages.components import dialogs
from pages.components.server import get_user_state, is_classroom_mode
from pages.components.text import report_errors
from pages.language import N_, tr, translate_name
from w2v_core.corpus.samples import get_public_name
from w2v_core.workspace.runs import (
    MAX_NAME_LENGTH,
    PublishedNumber,
    Run,
    find_published_copy,
    publish_run,
)


def get_link_id(run: Run) -> str:
    """Return the ID of `run` in URLs, which is its published number if it is published.

    For a visitor, the owner's run number would refer to the visitor's own run.
    """
    is_published = not get_user_state().limits.is_shared and find_published_copy(
        get_user_state().workspace, run
    )
    return str(PublishedNumber(-run.number) if is_published else run.number)


def render_button(run: Run) -> None:
    """Render the publish button for `run`, if the user is the owner."""
    if not get_user_state().limits.is_shared:
        is_published = find_published_copy(get_user_state().workspace, run)
        label = tr("Published to visitors") if is_published else tr("Publish to visitors")
        st.button(
            label, icon=":material/public:", on_click=_open_dialog, args=(run,), width="stretch"
        )


@dialogs.make_dialog(N_("Publish this run"))
def _open_dialog(run: Run) -> None:
    workspace = get_user_state().workspace
    publication = find_published_copy(workspace, run)
    st.markdown(
        tr(
            "Every visitor will see it as run **{number}**, and cannot change it. Only its "
            "current name, embeddings, hyperparameters, maps and selections are published.",
            number=PublishedNumber(-run.number),
        )
    )
    default = publication.source if publication else get_public_name(run.source)
    typed_text = st.text_input(
        tr("The text's name, for visitors"), translate_name(default), MAX_NAME_LENGTH
    )
    includes_text = bool(run.corpus) and st.toggle(
        tr("Include its text"), bool(publication and publication.corpus)
    )
    st.caption(
        tr(
            "Visitors can read all its sentences, file names, labels and word lists. One who "
            "trains on it keeps a copy."
        )
        if includes_text
        else tr("Visitors get no sentences. They can fine-tune it on their own text.")
    )
    if not is_classroom_mode():
        st.info(tr("Visitors can come once you start the app with `w2v-explorer serve --shared`."))
    with st.container(horizontal=True), report_errors():
        if st.button(tr("Publish it again") if publication else tr("Publish it"), type="primary"):
            source = (
                default if typed_text == translate_name(default) else typed_text
            )  # stored untranslated
            publish_run(workspace, get_user_state().load_run(run), includes_text, source)
            st.toast(tr("It is published. The address of any page now opens it for a visitor."))
            dialogs.close_dialog()
        if publication and st.button(tr("Withdraw it")):
            workspace.unpublish_run(run)
            dialogs.close_dialog()
