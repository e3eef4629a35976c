"""Estimates of the duration of a run."""

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.backends.checks import load_cached_check
from w2v_core.training.backends.cpu_time import estimate_cpu_seconds
from w2v_core.training.backends.forecast import forecast_device
from w2v_core.training.backends.hardware import list_allowed_backends
from w2v_core.training.initialization.ppmi_svd import estimate_max_pairs, is_approximate

_SLOW_SECONDS = 60
_NS_PER_PAIR, _NS_PER_APPROXIMATE_PAIR = 15, 0.5  # of PPMI-SVD, per dimension; fitted to a novel


def estimate_training_seconds(corpus: Corpus, config: TrainConfig) -> float:
    ns_per_pair = _NS_PER_APPROXIMATE_PAIR if is_approximate(config) else _NS_PER_PAIR
    ppmi_svd_seconds = (
        config.needs_ppmi_svd * estimate_max_pairs(corpus, config) * config.dim * ns_per_pair / 1e9
    )
    if not config.architecture_info.is_network:
        return ppmi_svd_seconds
    speedup = forecast_device(corpus, config).speedup
    return ppmi_svd_seconds + estimate_cpu_seconds(corpus, config) / speedup


def get_slow_softmax_warning(corpus: Corpus, config: TrainConfig) -> str | None:
    """Return a warning if `config` has a slow full softmax and no GPU has passed its check.

    Pages call this, so it reads only cached checks and initializes no GPU.
    """
    vocabulary_size = len(corpus.vocabulary)
    if (
        not config.layer_info.scores_every_word
        or vocabulary_size < 2
        or not config.is_setting_used("output_layer")
    ):
        return None
    checks = (
        load_cached_check(backend)
        for backend in list_allowed_backends(config)
        if backend.device != "cpu"
    )
    if any(check and check.passed for check in checks):
        return None
    if (seconds := estimate_training_seconds(corpus, config)) < _SLOW_SECONDS:
        return None
    time_needed = (
        Message("{minutes:.0f} min", minutes=seconds / 60)
        if seconds < 7200
        else Message("{hours:.0f} hours", hours=seconds / 3600)
    )
    return Message(
        "A full softmax scores all {words:,} words for every prediction, so this will take about "
        "{time_needed}; cap the vocabulary, lower the epochs or use another layer.",
        words=vocabulary_size,
        time_needed=time_needed,
    )
