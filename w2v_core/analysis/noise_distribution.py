"""The distribution of a model's negative samples, beside the word frequencies of its corpus."""

from typing import NamedTuple

import numpy as np

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.word2vec.noise import compute_log_uniform_probabilities, compute_noise_distribution


class NoisePoint(NamedTuple):
    rank: int  # 1 for the most frequent word
    word: str
    frequency: float  # among the tokens of unpruned words
    noise_probability: float


def compute_noise_points(
    vocabulary: Vocabulary, config: TrainConfig, max_count: int | None = None
) -> list[NoisePoint]:
    """Return a point for every word, or for up to `max_count` logarithmically spaced ranks."""
    counts, size = vocabulary.counts, len(vocabulary)
    frequencies = counts / counts.sum()
    noise = (
        compute_noise_distribution(counts, config.noise_exponent)
        if config.is_setting_used("noise_exponent")
        else compute_log_uniform_probabilities(size)  # NCE's
    )
    ranks = np.geomspace(1, size, max_count).round() if max_count else np.arange(1, size + 1)
    return [
        NoisePoint(row + 1, vocabulary.words[row], float(frequencies[row]), float(noise[row]))
        for row in (np.unique(ranks).astype(int) - 1).tolist()
    ]
