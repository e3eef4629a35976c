"""Controls that train a variant of the selected run."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.components import training
from pages.components.server import get_user_state
from pages.components.text import format_duration, report_errors
from pages.language import tr
from w2v_core.common.config import TrainConfig, get_settings
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import Trial

_SLIDER_VALUES = {
    "negatives": (1, 2, 5, 10, 20, 30),
    "dim": (2, 5, 10, 20, 50, 100, 200),
    "noise_exponent": (0, 0.25, 0.5, 0.75, 1),
    "lr": (0.003, 0.005, 0.01, 0.025, 0.05),
}
_AUTOMATIC_HARDWARE: dict[str, Any] = {"threads": None, "device": "auto", "engine": "auto"}


def render_sliders(config: TrainConfig, *names: str) -> TrainConfig:
    """Render a slider for each setting in `names`, and return `config` with their values."""
    values = {}
    for name in names:
        setting, value = get_settings(TrainConfig)[name], getattr(config, name)
        values[name] = st.select_slider(
            tr(setting.label),
            sorted({*map(setting.kind, _SLIDER_VALUES[name]), value}),
            value,
            format_func="{:g}".format,
            key=f"retrain_{name}_{value}",  # so that a run with another value resets it
            help=tr(setting.help),
        )
    return replace(config, **values)


def render_train_button(label: str, corpus: Corpus, config: TrainConfig) -> None:
    """Render a button that trains `config` on `corpus`, with the estimated duration."""
    with report_errors():
        trials = [Trial(corpus, replace(config, **_AUTOMATIC_HARDWARE), {})]
        duration = format_duration(get_user_state().trainer.estimate_seconds(trials))
        label = tr("{action} (about {time})", action=label, time=duration)
        if training.render_train_button(label, "retrain", type="primary"):
            training.start_training(trials)
            st.rerun()


def render_skipgram_button(corpus: Corpus, config: TrainConfig) -> None:
    """Render a button that trains plain skip-gram, with the dimensions and window of `config`."""
    skipgram_config = TrainConfig(
        architecture="skipgram",
        output_layer="negative",
        word_order=False,
        init="word2vec",
        dim=config.dim,
        window=config.window,
    )
    render_train_button(tr("Train skip-gram with negative sampling"), corpus, skipgram_config)
