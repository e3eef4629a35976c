"""The noise distributions that negative samples are drawn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class AliasTable(NamedTuple):
    """The table of Walker's alias method, which samples in constant time.

    Draw a word uniformly; accept it with `keep_probability[word]`, or else take `alias[word]`.
    """

    keep_probability: NDArray[np.float32]
    alias: NDArray[np.int32]


def compute_noise_distribution(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """Return each word's probability of being drawn, from its count before subsampling.

    An `exponent` below 1 flattens the counts, so rare words are drawn more (arXiv 1310.4546).
    """
    weights = counts.astype(np.float64) ** exponent
    return weights / float(weights.sum())


def build_alias_table(probabilities: NDArray[np.float64]) -> AliasTable:
    """Fill each slot that has less than the mean probability from one that has more."""
    scaled: list[float] = (probabilities * len(probabilities)).tolist()
    alias = list(range(len(scaled)))
    underfull = [word for word in alias if scaled[word] < 1]
    overfull = [word for word in alias if scaled[word] >= 1]
    while underfull and overfull:
        small, large = underfull.pop(), overfull[-1]
        alias[small] = large
        scaled[large] -= 1 - scaled[small]
        if scaled[large] < 1:
            underfull.append(overfull.pop())
    return AliasTable(np.array(scaled, np.float32), np.array(alias, np.int32))


def compute_log_uniform_probabilities(word_count: int) -> NDArray[np.float64]:
    """Return TensorFlow's noise distribution for NCE, which assumes Zipf's law over the ids."""
    return np.diff(np.log1p(np.arange(word_count + 1))) / np.log1p(word_count)
