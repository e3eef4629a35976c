"""Selection and on-demand loading of a masked language model."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.server import get_users
from pages.components.task_progress import poll_while
from pages.components.text import (
    create_popover_error_container,
    escape_markdown,
    render_error,
    report_errors,
)
from pages.language import tr
from w2v_core.teaching.masked_model import (
    STANDARD_MEGABYTES,
    MaskedModel,
    choose_default_model,
    has_transformers,
)


def render_model_picker(sentence: str) -> tuple[str, DeltaGenerator | None]:
    """Render the heading and picker, and return the model's name and an error container."""
    name, error_container = choose_default_model(sentence), None
    with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
        title = st.empty()
        if not get_users().is_shared and has_transformers():
            with st.popover(tr("Model"), type="tertiary"):
                error_container = create_popover_error_container("bert")
                label = tr("A masked language model: its name on Hugging Face, or a folder")
                # Not in the URL: a link must not select a download or reveal a local path.
                typed_text = st.text_input(
                    label, key="bert", placeholder=name, persist_state="session"
                )
                name = typed_text.strip() or name
    title.markdown(f"**BERT**: {escape_markdown(name.rpartition('/')[2] or name)}")
    return name, error_container


def poll_masked_model(name: str, error_container: DeltaGenerator | None) -> MaskedModel | None:
    """Return the model `name`, or render its progress or how to load it and return None."""
    if not has_transformers():
        st.info(
            tr(
                "For BERT's results, install the `bert` extra and start the app again. In a "
                "checkout: `.venv/bin/pip install -e '.[bert]'`"
            )
        )
        return None

    job = get_users().get_masked_model_task(name)
    if job and not job.wait(0.2):
        message = tr(
            "Loading. A first download can take some minutes, and the other pages still work."
        )
        poll_while(lambda: job.is_active, lambda: st.info(message, icon="spinner"), 1)
    elif job and job.value:
        return job.value
    else:
        if job and job.error:
            render_error(job.error, error_container)
        message = tr("Only BERT's results need it. Your text is not sent anywhere.")
        if size := STANDARD_MEGABYTES.get(name):
            message += tr(" The first load downloads {size} MB from Hugging Face.", size=size)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            is_requested = st.button(tr("Load the model"), type="primary")
            st.caption(message)
        st.space("xxsmall")
        if is_requested:
            with report_errors(error_container):
                get_users().request_masked_model(name)
                st.rerun()
    return None
