"""The Train page's defaults and presets. A user's settings are stored as overrides of these.

Unlike in `apply_defaults`, no default depends on another setting, so one control changes one value.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.training import MACHINE_SETTINGS, NO_SUBWORDS, TrainConfig
from w2v_core.common.config.variants import ARCHITECTURES
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.sampling import SampledCorpus
from w2v_core.training.defaults import LARGE_CORPUS_TOKENS, Settings, apply_defaults

_TRAINED_TOKENS = 2_000_000  # over all the epochs on a novel, which take about a second
_CONVENTIONAL_CORPUS_TOKENS = 5_000_000
_VALIDATION_TOKENS, _MIN_HOLDOUT, _MAX_HOLDOUT = 8_000, 0.01, 0.04
_C_TOOL_SETTINGS = {"dim": 100, "window": 5, "subsample": 1e-3, "epochs": 5}
_base_configs: WeakKeyDictionary[Corpus, dict[str | None, TrainConfig]] = WeakKeyDictionary()


class Preset(NamedTuple):
    label: str
    overrides: Settings


PRESETS = {
    "plain": Preset(Message("Plain word2vec"), {}),
    "kind": Preset(Message("Tuned for similarity"), {"aim": "kind"}),
    "topic": Preset(Message("Tuned for relatedness"), {"aim": "topic"}),
    "c-cbow": Preset(
        Message("Original C tool: CBOW"), {"architecture": "cbow", **_C_TOOL_SETTINGS}
    ),
    "c-skipgram": Preset(Message("Original C tool: skip-gram"), {"lr": 0.025, **_C_TOOL_SETTINGS}),
    "tensorflow": Preset(
        Message("TensorFlow tutorial"),
        {"output_layer": "nce", "negatives": 64, "optimizer": "adam", "init": "tensorflow"},
    ),
}


def get_base_config(corpus: Corpus, aim: str | None = None) -> TrainConfig:
    """Return the defaults of `aim`, or plain skip-gram with negative sampling, for `corpus`.

    A sample has the defaults of the whole text. The machine settings are left automatic.
    """
    configs = _base_configs.setdefault(corpus, {})
    if aim not in configs:
        configs[aim] = _build_base_config(corpus, aim)
    return configs[aim]


def _build_base_config(corpus: Corpus, aim: str | None) -> TrainConfig:
    token_count = corpus.source_tokens if isinstance(corpus, SampledCorpus) else corpus.tokens
    holdout = min(max(round(_VALIDATION_TOKENS / token_count, 2), _MIN_HOLDOUT), _MAX_HOLDOUT)
    plain_settings: Settings = {
        "architecture": "skipgram",
        "output_layer": "negative",
        "epochs": min(max(round(_TRAINED_TOKENS / token_count), 5), 300),
    }
    if token_count >= LARGE_CORPUS_TOKENS:
        plain_settings["dim"] = 100
        is_conventional = token_count >= _CONVENTIONAL_CORPUS_TOKENS
        plain_settings |= {"window": 5, "subsample": 1e-4} if is_conventional else {}
        plain_settings |= {} if is_conventional else {"window": 3, "subsample": 1e-3}
    settings = {"aim": aim} if aim else plain_settings
    config = apply_defaults(corpus, TrainConfig(holdout=holdout, **settings))
    automatic_settings: Settings = {"threads": None}
    return replace(config, **automatic_settings)


def build_config(corpus: Corpus, overrides: Mapping[str, Any]) -> TrainConfig:
    """Return the base config with `overrides`, except those that the model cannot have."""
    settings = vars(get_base_config(corpus, overrides.get("aim"))) | dict(overrides)
    architecture = ARCHITECTURES[settings["architecture"]]
    settings["output_layer"] = architecture.required_layer or settings["output_layer"]
    for name, disabled_value in ("word_order", False), ("subwords", NO_SUBWORDS):
        if name in architecture.ignored_settings:
            settings[name] = disabled_value
    config = TrainConfig(**settings)
    is_supported = config.engine in config.list_supported_engines()
    return config if is_supported else replace(config, engine="auto")


def find_overrides(corpus: Corpus, config: TrainConfig, aim: str | None = None) -> Settings:
    """Return the used settings of `config` that differ from the base config of `aim`."""
    base = get_base_config(corpus, aim)
    return {
        name: getattr(config, name)
        for name in get_settings(TrainConfig)
        if name not in ("aim", *MACHINE_SETTINGS)
        and getattr(config, name) != getattr(base, name)
        and config.is_setting_used(name)
    }
