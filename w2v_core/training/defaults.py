"""Default training settings, which depend on the aim and on the corpus size.

docs/benchmarks.md has the measurements behind them.
"""

from dataclasses import asdict
from typing import Any

from w2v_core.common.config.training import NO_SUBWORDS, TrainConfig
from w2v_core.common.config.variants import ARCHITECTURES, ENGINES, OUTPUT_LAYERS
from w2v_core.common.machine import get_default_threads
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.tokens import is_unspaced

Settings = dict[str, Any]

_TINY_CORPUS_TOKENS = 2_000
LARGE_CORPUS_TOKENS, _MAX_PPMI_SVD_TOKENS = 1_000_000, 5_000_000
DEFAULT_DIMENSIONS = _LARGE_DIM, _SMALL_DIM, _TINY_DIM = 100, 50, 16


def apply_defaults(corpus: Corpus, config: TrainConfig) -> TrainConfig:
    """Return `config` with each None replaced by its default for `corpus`."""
    token_count = corpus.tokens
    explicit = {name: value for name, value in asdict(config).items() if value is not None}
    aim = config.aim or ("classic" if config.architecture or config.output_layer else "kind")
    aim_defaults = _AIM_DEFAULTS[aim](token_count, config.init in (None, "counts"))
    defaults = _get_classic_defaults(token_count) | aim_defaults | {"aim": aim}
    if token_count < _TINY_CORPUS_TOKENS:
        defaults |= {"dim": _TINY_DIM, "subsample": 0.0}
    if config.engine in ENGINES and not ENGINES[config.engine].has_extensions:
        defaults["word_order"] = False

    architecture = ARCHITECTURES[config.architecture or defaults["architecture"]]
    defaults["output_layer"] = architecture.required_layer or defaults["output_layer"]
    layer = OUTPUT_LAYERS[config.output_layer or defaults["output_layer"]]
    defaults["lr"] = 0.01 if config.optimizer == "adam" else defaults.get("lr", layer.default_lr)
    settings: Settings = defaults | explicit
    settings |= {
        name: disabled
        for name, disabled in _DISABLED_VALUES.items()
        if name in architecture.ignored_settings
    }
    if settings["subwords"] == "auto":
        settings["subwords"] = _choose_subword_lengths(corpus)
    return TrainConfig(**settings)


def _get_classic_defaults(token_count: int) -> Settings:
    """Return the defaults of plain word2vec, which the other aims override.

    The conventional settings are for billions of words, and leave a novel's vectors nearly
    parallel. A small corpus needs fewer dimensions, a narrow window and many more epochs.
    """
    large = {"output_layer": "negative", "dim": _LARGE_DIM, "window": 5, "subsample": 1e-4}
    small = {"output_layer": "hierarchical", "dim": _SMALL_DIM, "window": 2, "subsample": 1e-3}
    return (large if token_count >= LARGE_CORPUS_TOKENS else small) | {
        "architecture": "cbow",
        "word_order": False,
        "subwords": NO_SUBWORDS,
        "init": "word2vec",
        "epochs": _round_and_clamp(max(3.5e6 / token_count, min(20, 4e7 / token_count)), 5, 300),
        "holdout": round(min(0.02, 5_000 / token_count), 6),
        "threads": get_default_threads(),
    }


def _get_kind_defaults(token_count: int, can_use_ppmi_svd: bool) -> Settings:
    """Return the defaults for similarity, which a word's immediate context determines.

    Subwords are off, since they favour words that are merely spelled alike. A large corpus has no
    word order, which there loses more relatedness than it gains similarity. As `token_count` grows,
    the settings approach the conventional ones, and finally PPMI-SVD initialization is dropped.
    """
    if token_count < LARGE_CORPUS_TOKENS:
        position_aware = {
            "architecture": "skipgram",
            "output_layer": "negative",
            "word_order": True,
        }
        aim_defaults = position_aware | {"dim": _LARGE_DIM, "window": 3, "lr": 0.025}
        ppmi_svd_defaults: Settings = {"epochs": _round_and_clamp(7e5 / token_count, 7, 100)}
    else:
        aim_defaults = {
            "window": 3 + (token_count >= 3 * LARGE_CORPUS_TOKENS),
            "subsample": _round_and_clamp(2e7 / token_count, 3, 10) / 10_000,
            "lr": 0.04,
            "epochs": _round_and_clamp(4e7 / token_count, 5, 15),
        }
        # a low rate preserves more of the initialization
        learning_rate = _round_and_clamp(4 + token_count / LARGE_CORPUS_TOKENS, 5, 8) / 200
        ppmi_svd_defaults = {
            "lr": learning_rate,
            "epochs": _round_and_clamp(4e7 / token_count, 5, 10),
        }
    return (
        aim_defaults | ppmi_svd_defaults | {"init": "counts"}
        if can_use_ppmi_svd and token_count < _MAX_PPMI_SVD_TOKENS
        else aim_defaults
    )


def _get_topic_defaults(token_count: int, can_use_ppmi_svd: bool) -> Settings:
    """Return the defaults for relatedness: a wide, unordered window and strong subsampling."""
    wide = {"architecture": "skipgram", "output_layer": "hierarchical", "window": 10}
    if token_count >= LARGE_CORPUS_TOKENS:
        return wide | {"epochs": _round_and_clamp(1.5e7 / token_count, 5, 15)}
    ppmi_svd_defaults = {"init": "counts", "epochs": _round_and_clamp(1e6 / token_count, 15, 100)}
    return wide | {"subsample": 2e-4} | (ppmi_svd_defaults if can_use_ppmi_svd else {})


# With random initialization, a small corpus needs as many epochs as the classic defaults have.
_AIM_DEFAULTS = {
    "kind": _get_kind_defaults,
    "topic": _get_topic_defaults,
    "classic": lambda token_count, can_use_ppmi_svd: {},
}
# For settings that an architecture lacks, so that a stored config is accurate.
_DISABLED_VALUES: Settings = {
    "word_order": False,
    "subwords": NO_SUBWORDS,
    "init": "word2vec",
    "optimizer": "sgd",
    "subsample": 0.0,
    "epochs": 1,
}


def _round_and_clamp(value: float, minimum: int, maximum: int) -> int:
    return min(max(round(value), minimum), maximum)


def _choose_subword_lengths(corpus: Corpus) -> str:
    """Return "1-2" for a mostly unspaced vocabulary, and otherwise "3-5".

    Most Chinese words have two characters, and each character has a meaning.
    """
    words = corpus.vocabulary.words[:1_000]
    return "1-2" if 2 * len([*filter(is_unspaced, words)]) > len(words) else "3-5"
