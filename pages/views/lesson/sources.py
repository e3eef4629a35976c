"""The lesson's model: that of the selected run, or an untrained one on a few sentences."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import links, words
from pages.components.frame import PageEnded
from pages.components.runs import require_model, require_run
from pages.components.server import get_user_state
from pages.components.task_progress import poll_result
from pages.components.text import create_popover_error_container, format_word_list, report_errors
from pages.components.widgets import is_user_edited, render_field, render_text_box
from pages.language import get_language, tr
from w2v_core.common.config import ARCHITECTURES, NETWORKS, TrainConfig, get_settings
from w2v_core.embeddings import find_sample_by_title
from w2v_core.teaching.export import build_export_lessons, render_lesson_html
from w2v_core.teaching.lesson import (
    DEFAULT_LESSON_SETTINGS,
    DEFAULT_SENTENCES,
    MAX_TEXT_LENGTH,
    Lesson,
    create_untrained_lesson,
)
from w2v_core.teaching.sentences import (
    build_example_sentence,
    get_unknown_words,
    get_vocabulary_rows,
    parse_sentence,
)
from w2v_core.workspace.scheduler import Computation

_SAVE_KEY = "lesson_saving"


def build_run_lesson(header: DeltaGenerator) -> Lesson:
    loaded_run = require_run()
    if loaded_run.model and not loaded_run.model.parameters:
        label = tr("See how a PPMI-SVD run turns counts into vectors")
        st.page_link("pages/learns.py", label=label, icon=":material/grid_on:")
    model = require_model(
        loaded_run,
        tr("Following an update needs a model's embedding matrix and its context matrix"),
    )

    def is_valid(typed_text: str) -> bool:
        return not get_unknown_words(parse_sentence(model, typed_text))

    words.init_text_boxes(
        loaded_run,
        is_valid,
        sentence=build_example_sentence(loaded_run.corpus, loaded_run.examples.words),
    )
    with header:
        pieces = parse_sentence(
            model, render_text_box(tr("Sentence"), "sentence", label_visibility="collapsed")
        )
    if unknown := get_unknown_words(pieces):
        st.caption(
            tr(
                "Out of vocabulary, so skipped as in training: {unknown}",
                unknown=format_word_list(unknown),
            )
        )
    lesson = get_user_state().get_lesson(
        Lesson, model, (tuple(get_vocabulary_rows(pieces)),), model.config.lr
    )
    is_private = not (
        is_user_edited("sentence")
        or not loaded_run.corpus
        or find_sample_by_title(loaded_run.run.source)
    )
    with _create_save_popover(header):
        exported_lesson = lesson
        if is_private and not st.toggle(
            tr("Include this sentence from the text"), key=f"include_{lesson.key}"
        ):
            st.caption(tr("The saved lesson uses a few common words in its place."))
            rows = get_vocabulary_rows(
                parse_sentence(model, build_example_sentence(None, loaded_run.examples.words))
            )
            exported_lesson = get_user_state().get_lesson(
                Lesson, model, (tuple(rows),), model.config.lr
            )
        _render_download(exported_lesson.key, lambda: [exported_lesson])
    return lesson


def build_untrained_lesson(header: DeltaGenerator) -> Lesson:
    state, setting_specs = st.session_state, get_settings(TrainConfig)
    settings = state.setdefault("lesson_settings", dict(DEFAULT_LESSON_SETTINGS))
    networks = {name: info.label for name, info in NETWORKS.items()}
    setting_specs["architecture"] = replace(setting_specs["architecture"], choices=networks)
    settings |= links.pop_settings(
        {name: setting_specs[name] for name in DEFAULT_LESSON_SETTINGS}, TrainConfig
    )
    if required_layer := ARCHITECTURES[settings["architecture"]].required_layer:
        settings["output_layer"] = required_layer
    for name, value in settings.items():
        links.set_query_param(name, None if value == DEFAULT_LESSON_SETTINGS[name] else value)

    def handle_change(name: str, value: Any) -> None:
        settings[name] = DEFAULT_LESSON_SETTINGS[name] if value is None else value

    with header:
        for name, width, is_disabled in (
            ("architecture", 165, False),
            ("output_layer", 185, bool(required_layer)),
        ):
            widget_options = {
                "label_visibility": "collapsed",
                "width": width,
                "disabled": is_disabled,
            }
            render_field(name, setting_specs[name], settings[name], handle_change, **widget_options)
        with st.popover(tr("Sentences"), key="lesson_form"):
            error_container = create_popover_error_container("lesson_form")
            default_text = tr(DEFAULT_SENTENCES)
            (default_texts := state.setdefault("default_lesson_texts", set())).add(
                default_text
            )  # per language
            if state.get("lesson_text", default_text) in default_texts:
                state["lesson_text"] = default_text
            widget_options = {"height": 215, "max_chars": MAX_TEXT_LENGTH}
            text = render_text_box(
                tr("A sentence a line"), "lesson_text", st.text_area, **widget_options
            )
            links.set_query_param("lesson_text", None if text == default_text else text)
            for column, name in zip(
                st.columns(4), ("dim", "window", "negatives", "lr"), strict=True
            ):
                with column:
                    render_field(name, setting_specs[name], settings[name], handle_change)
    with report_errors(error_container):
        config = TrainConfig(**settings)
        lesson = get_user_state().get_lesson(create_untrained_lesson, text, config)
        with _create_save_popover(header):
            _render_download((text, config), lambda: build_export_lessons(text, config))
        return lesson
    raise PageEnded


def _create_save_popover(header: DeltaGenerator) -> DeltaGenerator:
    return header.popover(tr("Save"), key=_SAVE_KEY, on_change="rerun")


def _render_download(key: Hashable, get_lessons: Callable[[], list[Lesson]]) -> None:
    """Record the lessons, which `key` identifies, once the popover is open, and offer the file."""
    if not st.session_state.get(_SAVE_KEY):
        return
    st.caption(tr("Save this lesson as one web page, which plays offline. It takes a few seconds."))
    language = get_language()  # the computation runs outside the script thread
    computation = Computation(
        ("lesson_html", key, language),
        lambda on_progress: render_lesson_html(get_lessons(), language, on_progress),
    )
    if html := poll_result(tr("Recording the steps"), computation):
        st.download_button(
            tr("Download the lesson"),
            html,
            "lesson.html",
            "text/html",
            key="send_lesson",
            on_click="ignore",
        )
