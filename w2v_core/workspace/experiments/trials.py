"""The trials of a sweep: the Cartesian product of the values of the varied settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import regex

from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.config.variants import MODELS
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.tokens import normalize_unicode
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.training.initialization.ppmi_svd import is_approximate
from w2v_core.training.model import Model
from w2v_core.training.plan import resolve_config
from w2v_core.training.training_run import DivergedError

SWEEP_SETTINGS = get_settings(TrainConfig) | {"min_count": get_settings(TextConfig)["min_count"]}
_MAX_RUNS = 1_000


class Variation(NamedTuple):
    name: str
    values: tuple[Any, ...]


class Trial(NamedTuple):
    """One run to train. `varied` has the settings that distinguish it within its series."""

    corpus: Corpus
    config: TrainConfig
    varied: dict[str, Any]
    pretrained_source: PretrainedSource | None = None

    def resolve_config(self) -> TrainConfig:
        """Return `config` with all defaults filled in, or raise if it cannot be trained."""
        corpus, config, _, pretrained_source = self
        return resolve_config(
            corpus,
            pretrained_source.inherit_config(corpus, config) if pretrained_source else config,
        )


def parse_variation(name: str, values_text: str) -> Variation:
    """Parse a setting's `name` and its `values_text`, such as "2, 5, 10"."""
    name = name.strip().removeprefix("--").replace("-", "_")
    if name not in SWEEP_SETTINGS:
        raise ExplorerError(
            "There is no setting {name}; vary one of {variable}.",
            name=name,
            variable=", ".join(SWEEP_SETTINGS),
        )
    setting, values = SWEEP_SETTINGS[name], []
    for token in filter(None, regex.split(r"[\s,;、]", normalize_unicode(values_text))):
        values.append(setting.validate_value(name, setting.parse_value(token)))
    if not values:
        raise ExplorerError(
            "{label} has no values to try; list some, such as 2,5.", label=setting.label
        )
    return Variation(name, tuple(dict.fromkeys(values)))


def build_sweep_trials(
    corpus: Corpus, config: TrainConfig, variations: Sequence[Variation]
) -> list[Trial]:
    names = [variation.name for variation in variations]
    if len(set(names)) < len(names):
        raise ExplorerError("A setting is varied twice; list all its values in one place.")
    if (count := math.prod(len(variation.values) for variation in variations)) > _MAX_RUNS:
        raise ExplorerError(
            "That makes {count:,} runs, and the limit is {most_runs:,}.",
            count=count,
            most_runs=_MAX_RUNS,
        )

    @cache
    def prune_corpus(min_count: int | None) -> Corpus:
        pruned_corpus = (
            corpus.reprune_vocabulary(replace(corpus.config, min_count=min_count))
            if min_count
            else corpus
        )
        if pruned_corpus is None:
            raise ExplorerError("Min count also decides the phrases, so it cannot be varied here.")
        return pruned_corpus

    trials = []
    for values in product(*(variation.values for variation in variations)):
        varied = dict(zip(names, values, strict=True))
        training_settings = {name: value for name, value in varied.items() if name != "min_count"}
        trials.append(
            Trial(
                prune_corpus(varied.get("min_count")), replace(config, **training_settings), varied
            )
        )
    return trials


def find_first_equivalents(trials: Sequence[Trial]) -> list[int]:
    """Return, for each trial, the index of the first trial that trains an identical model."""

    def get_model_key(trial: Trial) -> tuple[object, ...]:
        config = apply_defaults(trial.corpus, trial.config)
        used_settings = (
            item
            for item in vars(config).items()
            if item[0] != "aim" and config.is_setting_used(item[0])
        )
        return (
            len(trial.corpus.vocabulary),
            config.needs_ppmi_svd and is_approximate(config),
            *used_settings,
        )

    first_index_by_key: dict[object, int] = {}
    return [
        first_index_by_key.setdefault(get_model_key(trial), index)
        for index, trial in enumerate(trials)
    ]


def train_allowing_divergence(train_model: Callable[..., Model], *arguments: object) -> Model:
    """Return the model from `train_model`, even if it diverged, which in a sweep is a result."""
    try:
        return train_model(*arguments)
    except DivergedError as error:
        return error.model


def build_hierarchical_trial(corpus: Corpus, config: TrainConfig) -> Trial:
    """Return a hierarchical softmax trial with the shape of `config`, and other defaults."""
    supports_hierarchical = (config.architecture, "hierarchical") in MODELS
    hierarchical_config = TrainConfig(
        architecture=config.architecture if supports_hierarchical else "skipgram",
        output_layer="hierarchical",
        dim=config.dim,
        window=config.window,
    )
    return Trial(corpus, hierarchical_config, {})
