"""Import and export of embeddings and models."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st

from pages.components import dialogs, publishing, samples
from pages.components.server import get_user_state, is_classroom_mode
from pages.components.task_progress import render_task_progress
from pages.components.text import escape_markdown, report_errors
from pages.language import N_, tr, translate_name
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.readers import Upload
from w2v_core.corpus.samples import DEFAULT_WORD_LIMIT, HUB_PREFIX, Sample, find_cached_model
from w2v_core.workspace.jobs import Task
from w2v_core.workspace.runs import Run
from w2v_core.workspace.sessions import (
    bundle_uploads,
    export_run,
    import_hub_model,
    import_run,
    import_sample,
    needs_download,
)

_EXPORT_FORMATS = {  # format -> (label, file extension)
    "model": (N_("Word2Vec Explorer file, to import here again"), ".w2v"),
    "text": (N_("word2vec text"), ".txt"),
    "binary": (N_("word2vec binary"), ".bin"),
    "csv": (N_("CSV, for a spreadsheet"), ".csv"),
    "projector": (N_("Embedding Projector (two TSV files, zipped)"), ".zip"),
}


def poll_imported_run() -> Run | None:
    """Return the run of a completed import, or render its progress if its dialog was closed."""
    task = None if dialogs.is_open() else st.session_state.get("importing")
    if task and task.is_active:
        render_task_progress(tr("Importing"), task)
    elif task:
        with report_errors():
            return st.session_state.pop("importing").get_result()
    return None


def render_buttons(run: Run | None) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        st.button(tr("Import"), icon=":material/upload:", on_click=open_import_dialog)
        if run:
            st.button(
                tr("Export"), icon=":material/download:", on_click=_open_export_dialog, args=(run,)
            )
    if run and is_classroom_mode():
        publishing.render_button(run)


@dialogs.make_dialog(N_("Import embeddings or a model"))
def open_import_dialog() -> None:
    is_busy = "importing" in st.session_state and st.session_state["importing"].is_active
    limits = get_user_state().limits
    tabs: dict[str, Callable[[bool], None]] = {tr("A file"): _render_file_tab}
    if published := limits.get_allowed_samples(is_pretrained=True):
        tabs[tr("Pretrained embeddings")] = partial(_render_catalogue_tab, published)
    if models := limits.list_allowed_models():
        tabs[tr("Language model")] = partial(_render_model_tab, models)
    containers = st.tabs([*tabs]) if len(tabs) > 1 else [st.container()]
    for container, render_tab in zip(containers, tabs.values(), strict=True):
        with container:
            render_tab(is_busy)
    if (task := st.session_state.get("importing")) and not task.wait(0.4):
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            render_task_progress(st.session_state["importing_label"], task)
            st.button(tr("Cancel"), on_click=_cancel_import)
    elif task:
        with report_errors():
            task.get_result()
            dialogs.close_dialog()
        del st.session_state["importing"]


def _start_import(import_function: Callable[[OnProgress], Run], label: str) -> None:
    st.session_state.update(importing=Task(import_function).start(), importing_label=label)


def _cancel_import() -> None:
    if task := st.session_state.pop("importing", None):
        task.stop()


def _render_file_tab(is_busy: bool) -> None:
    files = st.file_uploader(
        tr(
            "word2vec text or binary, GloVe, fastText .vec, CSV, JSON, Parquet, or a .w2v file "
            "from this app. It may be compressed."
        ),
        help=tr(
            "Choose these together: a NumPy array and its list of words, the Projector's two TSV "
            "files, or a language model's tokenizer.json and safetensors files."
        ),
        accept_multiple_files=True,
        disabled=is_busy,
    )
    limit = st.number_input(
        tr("Word limit"),
        min_value=1,
        value=None,
        step=10_000,
        placeholder=tr("no limit"),
    )
    if (
        st.button(tr("Open the file"), type="primary", disabled=not files or is_busy)
        and not is_busy
    ):
        upload = bundle_uploads([Upload(file.name, file.getvalue()) for file in files])
        import_function = partial(
            import_run,
            get_user_state().workspace,
            get_user_state().limits,
            upload,
            limit,
        )
        _start_import(import_function, tr("Reading {name}", name=escape_markdown(upload.name)))


def _render_catalogue_tab(published: Mapping[str, Sample], is_busy: bool) -> None:
    titles = {name: samples.format_title(sample) for name, sample in published.items()}
    name = st.selectbox(tr("Embeddings"), titles, format_func=titles.__getitem__, key="published")
    samples.render_description(sample := published[name])
    assert sample.shape
    max_words = get_user_state().limits.get_max_words(sample.shape)
    word_limit = st.number_input(
        tr("Number of most frequent words to keep, up to {max_words:,}", max_words=max_words),
        1,
        max_words,
        min(DEFAULT_WORD_LIMIT, max_words),
        step=10_000,
    )
    label = tr("Download and open") if needs_download(name) else tr("Open the embeddings")
    if st.button(label, "open_pretrained", type="primary", disabled=is_busy) and not is_busy:
        import_function = partial(
            import_sample, get_user_state().workspace, get_user_state().limits, name, word_limit
        )
        status_text = N_("Downloading {name}") if needs_download(name) else N_("Reading {name}")
        _start_import(
            import_function, tr(status_text, name=escape_markdown(translate_name(sample.title)))
        )


def _render_model_tab(models: Sequence[str], is_busy: bool) -> None:
    workspace, limits = get_user_state().workspace, get_user_state().limits
    st.markdown(tr(samples.EMBEDDING_LAYER_NOTE))
    titles = {name: samples.format_model_title(name) for name in models}
    selected = st.selectbox(
        tr("Model"),
        titles,
        format_func=lambda name: titles.get(name, name),
        key="language_model",
        accept_new_options=not limits.is_shared,
        help=None
        if limits.is_shared
        else tr("You can type the name of any model on Hugging Face, such as google-t5/t5-small."),
    )
    name = HUB_PREFIX + (selected or "").strip().removeprefix(HUB_PREFIX)
    samples.render_model_description(name)
    has_pieces = st.checkbox(
        tr("Include subword pieces"),
        help=tr("Besides whole words, add tokens such as ##ing, which continue a word."),
    )
    label = tr("Open the embeddings") if find_cached_model(name) else tr("Download and open")
    if st.button(label, "open_language_model", type="primary", disabled=is_busy) and not is_busy:
        status_text = N_("Reading {name}") if find_cached_model(name) else N_("Downloading {name}")
        _start_import(
            partial(import_hub_model, workspace, limits, name, has_pieces),
            tr(status_text, name=escape_markdown(name.removeprefix(HUB_PREFIX))),
        )


@dialogs.make_dialog(N_("Export this run"))
def _open_export_dialog(run: Run) -> None:
    with report_errors():
        loaded_run = get_user_state().load_run(
            run
        )  # report a corrupt run here, not during a download
        for format, (label, extension) in _EXPORT_FORMATS.items():
            data = partial(export_run, get_user_state().workspace, loaded_run, format)
            name = f"run-{run.number}{extension}"
            st.download_button(tr(label), data, name, on_click="ignore", width="stretch")
        if not is_classroom_mode():  # otherwise the button is in the sidebar
            publishing.render_button(run)
