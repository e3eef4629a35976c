"""Selection and upload of evaluation sets."""

import time
from collections.abc import Mapping
from functools import partial

import streamlit as st

from pages.components.file_uploader import render_file_uploader
from pages.components.frame import PageEnded
from pages.components.samples import render_description
from pages.components.server import get_user_state
from pages.components.task_progress import wait_for_result
from pages.components.text import report_errors
from pages.components.widgets import render_choice
from pages.language import tr, translate_labels
from w2v_core.corpus.readers import Upload
from w2v_core.corpus.samples import STANDARD_SETS, is_download_valid
from w2v_core.embeddings import find_sample_by_title
from w2v_core.embeddings.formats import EvaluationSet


def render_set_picker(
    label: str, key: str, source: str, extra_options: Mapping[str, str] | None = None
) -> str:
    """Render a picker, and return the name of an evaluation set or a key of `extra_options`.

    `extra_options` are listed first. If `source` is a sample, its own set is the default.
    """
    sample, options = (
        find_sample_by_title(source),
        {
            **(extra_options or {}),
            **translate_labels(get_user_state().evaluation_sets.get_titles()),
        },
    )
    if st.session_state.setdefault(f"{key}_source", source) != source:
        st.session_state.pop(key, None)
    st.session_state[f"{key}_source"] = source
    return render_choice(label, key, options, default=sample and sample.evaluation_set, width=280)


def require_set(key: str) -> EvaluationSet:
    """Return the set called `key`, or end the page with a button that downloads it."""
    if (standard_set := STANDARD_SETS.get(key)) and not is_download_valid(standard_set.download):
        with st.container(border=True):
            render_description(standard_set)
            label = tr("Download {title}", title=tr(standard_set.title))
            if st.button(label, type="primary", icon=":material/download:", key="download_set"):
                with report_errors():
                    download = partial(get_user_state().limits.fetch_sample, key)
                    wait_for_result(
                        tr("Downloading"), (require_set, key, time.monotonic()), download
                    )
                    st.rerun()
        raise PageEnded
    return get_user_state().evaluation_sets.get_set(key)


def render_set_uploader(key: str) -> None:
    """Render an uploader that selects the uploaded set in the picker `key`."""

    def handle_upload(file: Upload) -> None:
        st.session_state[key] = get_user_state().evaluation_sets.add_upload(file)

    with st.popover(tr("Upload a set"), icon=":material/upload:", key="own_questions"):
        render_file_uploader(
            tr(
                "Analogies (four words a line, with `: section` lines if you like), or rated "
                "pairs (two words and a number a line). Text, CSV or a spreadsheet."
            ),
            "set_file",
            handle_upload,
            max_upload_size=20,
        )
