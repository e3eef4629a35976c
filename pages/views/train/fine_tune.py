"""Fine-tuning of the selected run, on its own corpus or on the current one."""

from typing import Any

import streamlit as st

from pages.components import dialogs, train_form, training
from pages.components.server import get_user_state
from pages.components.text import escape_markdown, report_errors
from pages.language import N_, ngettext, tr, translate_name, translate_run_name
from w2v_core.common.config import TrainConfig, format_model_name, get_settings
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import Trial
from w2v_core.workspace.runs import LoadedRun, compute_digest

_MODEL_SETTINGS = ("architecture", "output_layer", "window", "negatives", "subsample")


def render_buttons(loaded_run: LoadedRun, corpus: Corpus | None) -> None:
    if loaded_run.run.corpus:
        icon = ":material/fast_forward:"
        st.button(tr("Fine-tune"), icon=icon, on_click=_open_dialog, args=(loaded_run, None))
    if corpus and compute_digest(corpus) != loaded_run.run.corpus:
        label, icon = tr("Fine-tune on the current text"), ":material/move_down:"
        st.button(label, icon=icon, on_click=_open_dialog, args=(loaded_run, corpus))


@dialogs.make_dialog(N_("Fine-tune this run"))
def _open_dialog(loaded_run: LoadedRun, corpus: Corpus | None) -> None:
    """Fine-tune on `corpus`, or else on the run's own. The controls choose a missing network."""
    with report_errors():
        corpus = corpus or get_user_state().workspace.load_corpus(loaded_run.run)
        default_config = _build_trial(loaded_run, corpus, {}).resolve_config()
        st.markdown(
            tr(
                "A new run starts from the embeddings of **run {number}**, and trains on "
                "**{name}**. Run {number} stays as it is.",
                number=loaded_run.run.number,
                name=escape_markdown(translate_name(corpus.name)),
            )
        )
        if compute_digest(corpus) != loaded_run.run.corpus:
            st.markdown(
                tr("New words are added. Words that this text lacks keep their embeddings.")
            )
        st.caption(
            ngettext(
                "{model}, with {count} dimension.",
                "{model}, with {count} dimensions.",
                default_config.dim,
                model=translate_run_name(format_model_name(default_config)),
            )
        )
        with st.form("fine_tune", border=False):
            settings: dict[str, Any] = {}
            for column, name in zip(st.columns(2), ("epochs", "lr"), strict=True):
                setting = get_settings(TrainConfig)[name]
                widget_options: dict[str, Any] = {
                    "help": tr(setting.help),
                    "format": "%d" if setting.kind is int else "%g",
                }
                settings[name] = column.number_input(
                    tr(setting.label), value=getattr(default_config, name), **widget_options
                )
            if st.form_submit_button(tr("Start training"), type="primary"):
                training.start_training([_build_trial(loaded_run, corpus, settings)])
                get_user_state().workspace.pin_run(loaded_run.run)  # to reproduce the new run
                dialogs.close_dialog()


def _build_trial(loaded_run: LoadedRun, corpus: Corpus, settings: dict[str, Any]) -> Trial:
    requested = train_form.get_request().get_config(corpus)
    has_network = loaded_run.model and loaded_run.model.parameters
    if not has_network and requested.architecture_info.is_network:
        settings = {name: getattr(requested, name) for name in _MODEL_SETTINGS} | settings
    return Trial(corpus, TrainConfig(**settings), {}, loaded_run.pretrained_source)
