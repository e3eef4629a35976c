"""The tab's requested training settings, and their URL parameters."""

from typing import Any

import streamlit as st

from pages.components import links
from pages.components.text import report_errors
from pages.components.widgets import render_field
from w2v_core.common.config import TrainConfig, get_settings
from w2v_core.corpus import Corpus
from w2v_core.training.backends import list_allowed_backends
from w2v_core.workspace.experiments import get_base_config
from w2v_core.workspace.sessions import TrainingRequest

_SETTING_SPECS = get_settings(TrainConfig)


def get_request() -> TrainingRequest:
    if "training_request" not in st.session_state:
        st.session_state["training_request"] = TrainingRequest()
    return st.session_state["training_request"]


def get_config(corpus: Corpus) -> TrainConfig:
    """Return the requested config, and write it to the URL. A link's settings replace it."""
    request = get_request()
    if link_settings := links.pop_settings(
        _SETTING_SPECS, lambda **settings: list_allowed_backends(TrainConfig(**settings))
    ):
        request.set_overrides(link_settings)
    config = request.get_config(corpus)
    for name in _SETTING_SPECS:
        links.set_query_param(name, request.overrides.get(name))
    return config


def render_setting_field(corpus: Corpus, name: str, **widget_options: Any) -> None:
    """Render a box for the number `name`, outside the Train page. Empty means the default."""
    request = get_request()

    def handle_change(name: str, value: Any) -> None:
        with report_errors():
            request.set_value(corpus, name, value)

    default = getattr(get_base_config(corpus, request.overrides.get("aim")), name)
    value = request.overrides.get(name)
    render_field(name, _SETTING_SPECS[name], value, handle_change, default, **widget_options)
