"""The source picker: a sample, uploads, pasted text, or the text of a saved run."""

import streamlit as st

from pages.components import links, samples
from pages.components.current_text import get_current_text, set_current_text
from pages.components.file_uploader import render_file_uploader
from pages.components.runs import get_listed_runs, get_text_names
from pages.components.server import get_user_state
from pages.components.text import escape_markdown, report_errors
from pages.language import N_, tr, translate_labels, translate_name
from w2v_core.corpus import Source
from w2v_core.corpus.readers import PASTED_TEXT_NAME, InlineText, Upload
from w2v_core.workspace.runs import compute_digest
from w2v_core.workspace.sessions import needs_download

_SOURCES = {
    "sample": N_("Sample"),
    "upload": N_("Upload"),
    "paste": N_("Paste"),
    "saved": N_("Saved"),
}
_MAX_LISTED_FILES = 12


def render_source_picker() -> None:
    """Render the source picker. Nothing is loaded until the user acts.

    Each source's render function returns whether it displays the current text.
    """
    first_source = next(iter(get_current_text().current.sources), None)
    kinds = {str: "sample", Upload: "upload", InlineText: "paste"}
    pickers = {
        "sample": _render_sample_picker,
        "upload": _render_uploader,
        "paste": _render_paste_box,
        "saved": _render_saved_text_picker,
    }
    kind_column, picker_column = st.columns([1, 2], vertical_alignment="top")
    state, current_kind = st.session_state, kinds.get(type(first_source), "saved")
    with kind_column:
        has_changed = current_kind not in state.get("sources_in_use", ())  # e.g. on another page
        state.update(
            source_kind=current_kind if has_changed else state.get("source_kind", current_kind)
        )
        # A text that is loading may still fail, and reverting to the previous one is not a change.
        loaded_sources = (get_current_text().last_loaded or get_current_text().current).sources
        state["sources_in_use"] = (
            current_kind,
            kinds.get(type(next(iter(loaded_sources), None)), "saved"),
        )
        kind = st.segmented_control(
            tr("Source"),
            _SOURCES,
            format_func=translate_labels(_SOURCES).__getitem__,
            key="source_kind",
            required=True,
            label_visibility="collapsed",
        )
    with picker_column:
        shows_text_in_use = pickers[kind or "sample"](first_source)
    if not (shows_text_in_use or get_current_text().latest.task.is_active) and (
        corpus := get_current_text().current.corpus
    ):
        name = escape_markdown(translate_name(corpus.name))
        kind_column.markdown(tr(":orange[Still in use:] **{name}**", name=name))


def _load_source(source: Source) -> None:
    with report_errors():
        set_current_text(get_current_text().with_sources([source]))


def _render_sample_picker(current: Source | None) -> bool:
    """Render the sample picker. A sample that needs a download requires a second click."""

    def handle_change() -> None:
        # A slow browser can send a title from before a download, which is no longer an option.
        if (name := st.session_state["sample"]) and name not in available_samples:
            return
        if name and not needs_download(name):
            _load_source(name)
        links.get_page_state()["sample"] = name

    def download_sample(name: str) -> None:
        _load_source(name)
        links.get_page_state()["sample"] = name  # so that the download can be retried

    available_samples, latest = (
        get_user_state().limits.get_allowed_samples(),
        get_current_text().latest,
    )
    pending_sample = links.get_page_state().get("sample")
    name = pending_sample if pending_sample and needs_download(pending_sample) else current
    st.session_state["sample"] = name if isinstance(name, str) else None
    # A title changes when its download ends, so format each one once for this rerun.
    titles = {name: samples.format_title(sample) for name, sample in available_samples.items()}
    st.selectbox(
        tr("Sample"),
        titles,
        index=None,
        format_func=titles.__getitem__,
        key="sample",
        placeholder=tr("Choose a sample"),
        label_visibility="collapsed",
        on_change=handle_change,
    )
    if isinstance(name, str):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            samples.render_description(available_samples[name])
            if needs_download(name) and latest.task.is_active and name in latest.sources:
                st.button(tr("Cancel"), on_click=latest.task.stop)
                links.get_page_state()["was_downloading"] = True
            elif needs_download(name):
                st.button(tr("Download"), type="primary", on_click=download_sample, args=(name,))
    return isinstance(name, str) and name == current


def _render_uploader(current: Source | None) -> bool:
    """Render the uploader. New files replace the listed ones, unless the add toggle is on."""

    def add_files(*files: Upload) -> None:
        is_adding = st.session_state.get("add_uploads")
        set_current_text(
            get_current_text().with_uploads(
                added=files, removed=() if is_adding else get_current_text().uploads
            )
        )

    def remove_files(*files: Upload) -> None:
        set_current_text(get_current_text().with_uploads(removed=files))

    files = get_current_text().uploads
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            key = "directory" if st.session_state.get("is_directory_upload") else "uploads"
            upload_mode = "directory" if key == "directory" else True
            render_file_uploader(
                tr("Text files"),
                key,
                add_files,
                accept_multiple_files=upload_mode,
                label_visibility="collapsed",
            )
            with st.container(gap=None, width="content"):
                st.toggle(tr("A folder"), key="is_directory_upload")
                if files:
                    st.toggle(tr("Add to these files"), key="add_uploads")
        with st.container(horizontal=True, key="uploaded"):
            for index, file in enumerate(files[-_MAX_LISTED_FILES:]):
                st.button(
                    escape_markdown(file.name),
                    f"remove_{index}",
                    on_click=remove_files,
                    args=(file,),
                    icon=":material/close:",
                    type="tertiary",
                )
            if len(files) > 1:
                st.button(
                    tr("Remove all {files:,}", files=len(files)),
                    on_click=remove_files,
                    args=files,
                    type="tertiary",
                )
    return isinstance(current, Upload) and bool(files) and not get_current_text().error


def _render_paste_box(current: Source | None) -> bool:
    """Render a text area whose content is loaded as soon as it loses focus."""

    def load_pasted_text() -> None:
        latest = next(iter(get_current_text().latest.sources), None)
        pasted = InlineText(PASTED_TEXT_NAME, st.session_state["pasted"])
        if pasted.text.strip() and pasted != latest:
            _load_source(pasted)

    if isinstance(current, InlineText) and st.session_state.get("pasted_in_use") != hash(current):
        st.session_state.update(pasted=current.text, pasted_in_use=hash(current))
    st.session_state.setdefault("pasted", "")
    st.text_area(
        tr("Your text"),
        key="pasted",
        placeholder=tr("Paste or type a few sentences, or a whole book."),
        label_visibility="collapsed",
        persist_state="session",
        on_change=load_pasted_text,
    )
    st.button(tr("Use this text"), on_click=load_pasted_text)
    return current == InlineText(PASTED_TEXT_NAME, st.session_state["pasted"])


def _render_saved_text_picker(current: Source | None) -> bool:
    runs = {run.corpus: run for run in get_listed_runs() if run.corpus}
    names = get_text_names(list(runs.values()))

    def handle_change() -> None:
        if (digest := st.session_state["saved_text"]) in runs:
            with report_errors():
                set_current_text(get_user_state().open_stored_text(digest))

    current_digest = (
        compute_digest(corpus) if (corpus := get_current_text().current.corpus) else None
    )
    st.session_state["saved_text"] = current_digest if current_digest in runs else None
    st.selectbox(
        tr("Saved text"),
        runs,
        index=None,
        format_func=lambda digest: tr(
            "{name} (run {number})", name=names[runs[digest]], number=runs[digest].number
        ),
        key="saved_text",
        placeholder=tr("Choose the text of an earlier run") if runs else tr("No run is saved yet"),
        label_visibility="collapsed",
        on_change=handle_change,
    )
    return current_digest in runs
