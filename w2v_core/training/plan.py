"""Completes a config for a corpus and this machine, or raises if it cannot be trained."""

from dataclasses import replace

from w2v_core.common.config.training import MACHINE_SETTINGS, TrainConfig
from w2v_core.common.errors import ExplorerError, NothingToLearnError
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.backends.hardware import (
    check_memory,
    list_allowed_backends,
    restrict_device_to_cpu,
)
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.initialization.ppmi_svd import estimate_max_pairs, is_approximate

_NGRAMS_PER_WORD = 8  # distinct n-grams, measured on a book's vocabulary
_MAX_PAIRS = 40_000_000  # one pass over a matrix with so many entries takes 1 to 2 s and 1 GB
_MAX_LOGITS = 20_000_000  # likewise, for a single window of a full softmax, which is indivisible


def resolve_config(corpus: Corpus, config: TrainConfig) -> TrainConfig:
    """Validate `config` and apply its defaults. The device and engine are chosen later."""
    _check_corpus(corpus)
    config = apply_defaults(corpus, config)
    vocabulary_size = len(corpus.vocabulary)
    if config.layer_info.has_distinct_noise and config.negatives > vocabulary_size:
        raise ExplorerError(
            "{label} draws {negatives} different noise words, and the vocabulary has only {words}; "
            "lower the negatives.",
            label=config.layer_info.label,
            negatives=config.negatives,
            words=vocabulary_size,
        )
    check_memory(estimate_row_count(corpus, config), config)
    if config.architecture_info.is_network:
        list_allowed_backends(
            restrict_device_to_cpu(config)
        )  # raises for a missing device or engine
    return config


def estimate_row_count(corpus: Corpus, config: TrainConfig) -> int:
    """Return the approximate mean number of rows of `dim` floats in the model's two matrices."""
    inputs = _NGRAMS_PER_WORD if config.subword_lengths else 1
    outputs = config.position_count if config.architecture_info.is_network else 1
    return len(corpus.vocabulary) * (inputs + outputs) // 2


def check_preemptible(corpus: Corpus, config: TrainConfig) -> None:
    """Raise ExplorerError if a run has an uninterruptible operation too long for time slicing."""
    if config.needs_ppmi_svd and estimate_max_pairs(corpus, config) > _MAX_PAIRS:
        raise ExplorerError(
            "That co-occurrence matrix is too large for this server; use a narrower window, turn "
            "off position-aware context, or raise min count."
        )
    is_softmax = config.is_setting_used("output_layer") and config.layer_info.scores_every_word
    predictions = 1 if config.has_one_hidden_vector else 2 * config.window
    if is_softmax and predictions * len(corpus.vocabulary) > _MAX_LOGITS:
        raise ExplorerError(
            "That full softmax is too large for this server; use a narrower window or another "
            "output layer, or raise min count."
        )


def list_differences(trained: TrainConfig, corpus: Corpus, requested: TrainConfig) -> list[str]:
    """Return the settings that matter and differ. Unspecified machine settings match any."""
    unspecified = [n for n in MACHINE_SETTINGS if getattr(requested, n) in (None, "auto")]
    requested = replace(requested, **{name: getattr(trained, name) for name in unspecified})
    requested = apply_defaults(corpus, requested)
    names = [
        name
        for name, value in vars(requested).items()
        if name != "aim" and value != getattr(trained, name) and requested.is_setting_used(name)
    ]
    # Once the defaults are filled in, the aim decides only how PPMI-SVD is computed.
    is_same_ppmi_svd = is_approximate(requested) == is_approximate(trained)
    return names or ["aim"] * (requested.needs_ppmi_svd and not is_same_ppmi_svd)


def matches_config(trained: TrainConfig, corpus: Corpus, requested: TrainConfig) -> bool:
    return not list_differences(trained, corpus, requested)


def _check_corpus(corpus: Corpus) -> None:
    vocabulary = corpus.vocabulary
    if len(vocabulary.all_words) < 2:
        raise ExplorerError("The text has only one distinct word and word2vec needs two; add text.")
    if len(vocabulary) < 2:
        raise ExplorerError(
            "Fewer than two words are seen {min_count:,} times or more; lower min count to "
            "{count:,} or less, or add text.",
            min_count=vocabulary.min_count,
            count=vocabulary.all_counts[1],
        )
    if corpus.sentence_count == corpus.tokens:
        raise NothingToLearnError(
            "Every sentence is a single word, so no word has a context; "
            "add longer sentences, or read line breaks as spaces."
        )
