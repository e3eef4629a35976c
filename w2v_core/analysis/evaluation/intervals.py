"""Standard errors and 95% confidence intervals of scores."""

from collections.abc import Iterable
from math import atanh, sqrt, tanh

import numpy as np
from numpy.typing import NDArray

type Interval = tuple[float, float]

_Z_95 = 1.96


def compute_clustered_error(values: NDArray[np.floating], clusterings: Iterable[NDArray]) -> float:
    """Return the standard error of the mean of `values`, which are clustered in two ways.

    Each clustering has a key for each value (Cameron, Gelbach and Miller 2011).
    """
    residuals = values - values.mean()
    sums = [np.bincount(np.unique(keys, return_inverse=True)[1], residuals) for keys in clusterings]
    first, second, unclustered = (float(part @ part) for part in (*sums, residuals))
    return sqrt(max(first + second - unclustered, first, second)) / len(values)


def compute_accuracy_interval(is_correct: NDArray[np.bool_], pair_keys: NDArray) -> Interval:
    """Return Wilson's interval for the effective number of questions.

    `pair_keys`, of shape (2, questions), identifies the two word pairs of each analogy. Analogies
    that share a pair, on either side, are correlated (Aronow, Samii and Assenova 2015).
    """
    accuracy, count = float(is_correct.mean()), float(len(is_correct))
    keys, key_indices = np.unique(pair_keys.ravel(), return_inverse=True)
    if 0 < accuracy < 1:
        residuals = is_correct - accuracy
        sums = np.bincount(key_indices, np.tile(residuals, 2))
        count /= max(1, float(sums @ sums / (residuals @ residuals)) - 1)
    else:
        count = min(count, len(keys) / 2)
    center = (accuracy * count + _Z_95**2 / 2) / (count + _Z_95**2)
    margin = _Z_95 * sqrt(count * accuracy * (1 - accuracy) + _Z_95**2 / 4) / (count + _Z_95**2)
    return max(center - margin, 0.0), min(center + margin, 1.0)


def compute_spearman_interval(correlation: float, pair_count: int) -> Interval:
    """Return the interval on Fisher's z scale, with Bonett and Wright's (2000) standard error."""
    # A perfect ranking would give an empty interval, so it counts as having two ranks swapped.
    limit = 1 - 12 / (pair_count**3 - pair_count)
    center = atanh(min(max(correlation, -limit), limit))
    margin = _Z_95 * sqrt((1 + correlation**2 / 2) / (pair_count - 3))
    return min(tanh(center - margin), correlation), max(tanh(center + margin), correlation)
