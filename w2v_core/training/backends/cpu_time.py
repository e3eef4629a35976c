"""An estimate of a network's training time on this machine's CPU."""

import timeit
from functools import cache
from math import log2
from statistics import median

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.config.variants import LayerSizes
from w2v_core.corpus.corpus import Corpus

# Nanoseconds on one thread, fitted to a novel. They are accurate to a factor of about two.
_NS_PER_WORD, _NS_PER_ROW, _NS_PER_PRODUCT, _NS_FOR_SUBWORDS = 100, 50, 0.1, 600
_WORD_ORDER_SLOWDOWN, _TORCH_SLOWDOWN = 2, 8
_THREAD_SCALING_EXPONENT = 0.8  # n threads give a speedup of n to this power


def estimate_cpu_seconds(corpus: Corpus, config: TrainConfig) -> float:
    """Return the duration of all the epochs. `config` must have its defaults filled in."""
    vocabulary, vocabulary_size = corpus.vocabulary, len(corpus.vocabulary)
    window_count = config.epochs * float(
        vocabulary.all_counts @ vocabulary.compute_keep_probabilities(config.subsample)
    )
    slots = min(config.window + 1, corpus.tokens / corpus.sentence_count)
    predictions = 1 if config.has_one_hidden_vector else slots
    if config.layer_info.scores_every_word:
        return (
            window_count * predictions * vocabulary_size * config.dim * _measure_seconds_per_logit()
        )
    rows = config.layer_info.cost(
        LayerSizes(vocabulary_size, config.negatives, round(log2(vocabulary_size)))
    )
    products = config.dim * (
        _WORD_ORDER_SLOWDOWN * config.position_count if config.word_order else predictions
    )
    ns_per_window = _NS_PER_WORD + rows * (_NS_PER_ROW + products * _NS_PER_PRODUCT)
    ns_per_window += _NS_FOR_SUBWORDS * bool(config.subword_lengths)
    ns_per_window *= (
        _TORCH_SLOWDOWN if "torch" in (config.engine, config.list_supported_engines()[0]) else 1
    )
    return window_count * ns_per_window / 1e9 / float(config.threads**_THREAD_SCALING_EXPONENT)


@cache
def _measure_seconds_per_logit() -> float:
    """Return the seconds per logit and dimension, by timing a full softmax on a small batch."""
    import torch

    hidden, columns, logits = torch.zeros(200, 64), torch.zeros(64, 5_000), torch.zeros(200, 5_000)
    rows = columns.T.contiguous()

    def run_step() -> None:  # its three products and its softmax
        probabilities = torch.mm(hidden, columns, out=logits).softmax(1)
        torch.mm(probabilities, rows, out=hidden)
        columns.addmm_(hidden.T, probabilities)

    return median(timeit.repeat(run_step, number=1, repeat=3)) / (len(hidden) * columns.numel())
