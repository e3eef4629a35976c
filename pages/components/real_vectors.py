"""One click to embeddings that can answer an analogy, and from there to its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from pages.components import current_text, runs, samples, training, words
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while, render_task_progress
from pages.components.text import escape_markdown, report_errors
from pages.language import get_language, tr
from w2v_core.common.config import TrainConfig
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.samples import DEFAULT_WORD_LIMIT, ENGLISH_MODEL, MULTILINGUAL_MODEL
from w2v_core.workspace.experiments import Trial
from w2v_core.workspace.jobs import Task
from w2v_core.workspace.runs import Run
from w2v_core.workspace.sessions import TrainingJob, import_hub_model, import_sample

_TEXT = "sample:text8"
_ENGLISH_ANALOGY, _CHINESE_ANALOGY = "king - man + woman", "国王 - 男人 + 女人"


@dataclass
class _PendingAnswer:
    """A query that waits for an import, or for a text to load and then for its training `job`."""

    query: str
    task: Task[Any]
    import_label: str | None = None
    job: TrainingJob | None = None


def render_real_vectors_offer(query: str = "") -> None:
    """Render a row of buttons for the routes that this user may take, with their download sizes.

    Each ends on the answer to `query` or, if the new run lacks its words, to the classic analogy.
    """
    workspace, limits = get_user_state().workspace, get_user_state().limits
    is_pending = "pending_answer" in st.session_state
    text, models = limits.get_allowed_samples().get(_TEXT), limits.list_allowed_models()
    pretrained = limits.get_allowed_samples(is_pretrained=True)
    if not query and (text or models or pretrained):
        st.caption(tr("For analogies such as king − man + woman:"), width="content")
    with st.container(horizontal=True, gap="xsmall", width="content"):
        if text:
            st.button(
                tr("Train on {title}", title=samples.format_title(text)),
                "real_vectors_train",
                tr("Watch word2vec learn from 17 million tokens of English Wikipedia."),
                on_click=_load_text,
                args=(query,),
                icon=":material/model_training:",
                disabled=is_pending or not get_user_state().trainer.can_start,
            )

        def render_import_button(
            key: str, title: str, help_text: str, import_function: Callable[[OnProgress], Run]
        ) -> None:
            st.button(
                tr("Open {title}", title=escape_markdown(title)),
                key,
                help_text,
                on_click=_start_import,
                args=(query, title, import_function),
                icon=":material/download:",
                disabled=is_pending,
            )

        for name, sample in [*pretrained.items()][:1]:
            assert sample.shape
            word_count = min(DEFAULT_WORD_LIMIT, limits.get_max_words(sample.shape))
            render_import_button(
                "real_vectors_pretrained",
                samples.format_title(sample),
                escape_markdown(tr(sample.description)),
                partial(import_sample, workspace, limits, name, word_count),
            )
        preferred = MULTILINGUAL_MODEL if get_language() == "zh" else ENGLISH_MODEL
        for name in sorted(models, key=lambda name: name != preferred)[:1]:
            render_import_button(
                "real_vectors_model",
                samples.format_model_title(name),
                tr(samples.EMBEDDING_LAYER_NOTE),
                partial(import_hub_model, workspace, limits, name, False),
            )


def advance_pending_answer(page: str) -> None:
    """Take the next step of the chosen route, if any. Call this before the script of `page`."""
    state = st.session_state
    if not (pending := state.get("pending_answer")):
        return
    if state.pop("opens_train_page", False) and page != "train":
        st.switch_page("pages/train.py")
    if pending.task.is_active and pending.import_label:
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            render_task_progress(pending.import_label, pending.task)
            st.button(tr("Cancel"), "real_vectors_cancel", on_click=_cancel_import)
    elif pending.task.is_active:
        poll_while(lambda: pending.task.is_active, lambda: None)  # the Train page shows progress
    elif not (pending.job and (pending.job.is_active or pending.job is runs.get_live_job())):
        del state["pending_answer"]
        with report_errors():
            _finish_step(pending, page)


def _load_text(query: str) -> None:
    current_text.set_current_text(text := current_text.get_current_text().with_sources([_TEXT]))
    st.session_state.update(
        pending_answer=_PendingAnswer(query, text.latest.task), opens_train_page=True
    )


def _start_import(query: str, title: str, import_function: Callable[[OnProgress], Run]) -> None:
    if "pending_answer" not in st.session_state:  # a double click
        label = tr("Opening {title}", title=escape_markdown(title))
        task = Task(import_function).start()
        st.session_state["pending_answer"] = _PendingAnswer(query, task, label)


def _cancel_import() -> None:
    if pending := st.session_state.pop("pending_answer", None):
        pending.task.stop()


def _finish_step(pending: _PendingAnswer, page: str) -> None:
    if pending.import_label:
        _show_answer(pending.task.get_result(), pending.query)
    elif job := pending.job:
        if job.run and not job.is_stopped and page == "train":  # otherwise the user has moved on
            _show_answer(job.run, pending.query)
    elif pending.task is current_text.get_current_text().latest.task and (
        corpus := pending.task.value
    ):
        training.start_training([Trial(corpus, TrainConfig(init="word2vec"), {})])
        pending.job = get_user_state().trainer.job
        st.session_state["pending_answer"] = pending
        st.rerun()


def _show_answer(run: Run, query: str) -> None:
    loaded_run = get_user_state().load_run(run)
    analogies = [_ENGLISH_ANALOGY, _CHINESE_ANALOGY][:: -1 if get_language() == "zh" else 1]
    if answerable := [*filter(loaded_run.vectors.can_parse_expression, [query, *analogies])]:
        words.fill_text_boxes(loaded_run, query=answerable[0])
        words.pop_new_selection("query")  # a word selected earlier must not replace the query
    st.session_state["queries"] = "neighbours"
    runs.select_run(run)
    st.switch_page("pages/queries.py")
