"""Run names, built from the model and the settings that differ from the Train page's defaults."""

from collections.abc import Mapping
from typing import Any

from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.training import TrainConfig, list_model_name_parts
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.experiments.presets import find_overrides

_MODEL_SETTINGS = ("architecture", "output_layer", "optimizer", "init", "word_order", "subwords")
_FLAG_LABELS = {
    ("word_order", True): Message("position-aware context"),
    ("word_order", False): Message("no position-aware context"),
    ("subwords", "none"): Message("no subwords"),
}


def format_run_name(corpus: Corpus, config: TrainConfig, varied: Mapping[str, Any]) -> str:
    """Return a name such as "window 10, CBOW, negative sampling".

    The extensions and the changed numbers come first, so that a truncated name still has them.
    """
    architecture, method, *extensions = list_model_name_parts(config)
    numbers = [
        format_setting(name, value)
        for name, value in {**find_overrides(corpus, config), **varied}.items()
        if name not in _MODEL_SETTINGS
    ]
    return ", ".join([*extensions, *numbers, architecture, method])


def format_settings(settings: Mapping[str, Any]) -> str:
    """Format `settings` as in "CBOW, window 10"."""
    return ", ".join(format_setting(name, value) for name, value in settings.items())


def format_setting(name: str, value: Any) -> str:
    if name in _MODEL_SETTINGS and (labels := get_settings(TrainConfig)[name].choices):
        return labels[value]
    return _FLAG_LABELS.get(
        (name, value), f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
    )
