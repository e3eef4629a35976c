"""Effect sizes of differences in use, scaled so that swapping the word for another gives 1.

Shapes: W words by descending frequency, G groups, D dimensions, P partners of a word.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]

_PARTNER_COUNT = 20  # words of about the same frequency, with which each word is swapped
_MIN_RELATIVE_SCALE = 0.25  # of the median; a floor for words whose swap distance is mostly noise
_DETECTION_MARGIN = (
    1.8  # times the critical distance, where about four in five planted changes pass
)


class GroupMoments(NamedTuple):
    """A word's context statistics in each group. Arrays may have leading axes, such as [W]."""

    counts: Floats  # [G]
    means: Floats  # [G, D]
    variances: Floats  # [G] of the means

    @property
    def fractions(self) -> Floats:
        fractions: Floats = self.counts / self.counts.sum(-1, keepdims=True)
        return fractions

    @property
    def noise(self) -> Floats:
        """The squared distance between the means that their variances alone would give."""
        weights = self.fractions * (1 - self.fractions)
        noise: Floats = 2 * (weights * self.variances).sum(-1) / weights.sum(-1)
        return noise


def compute_squared_distance(moments: GroupMoments) -> Floats:
    """Return the squared distance between the groups' means, less what noise adds to it.

    With more than two groups, it is a weighted mean over the pairs.
    """
    fractions, means = moments.fractions, moments.means
    offsets = means - (fractions[..., None] * means).sum(-2, keepdims=True)
    between_variance = (fractions * np.square(offsets).sum(-1)).sum(-1)
    squared: Floats = 2 * between_variance / (fractions * (1 - fractions)).sum(-1) - moments.noise
    return squared


def compute_swap_distances(moments: GroupMoments) -> Floats:
    """Return [W] the median squared distance of each word when it is swapped with a partner.

    A swap gives the word its partner's uses in the later half of the groups.
    """
    word_count, group_count = moments.counts.shape
    words, size = np.arange(word_count), min(_PARTNER_COUNT + 1, word_count)
    first_partners = np.clip(words - size // 2, 0, word_count - size)
    groups, distances = np.arange(group_count), []
    for offset in range(size - 1):
        partners = first_partners + (words - first_partners + 1 + offset) % size
        sources = np.where(groups < group_count // 2, words[:, None], partners[:, None])  # [W, G]
        swapped = GroupMoments(*(part[sources, groups] for part in moments))
        distances.append(compute_squared_distance(swapped))
    if not distances:  # a single word can only be compared with an empty context
        return np.square(moments.means).sum(-1).mean(-1)
    medians = np.median(distances, 0)
    floor = max(_MIN_RELATIVE_SCALE * float(np.median(medians)), 1e-12)
    return np.maximum(medians, floor)


def estimate_detectable_distance(null_ratios: Floats, noise: float, p_value: float) -> float:
    """Return the squared distance at which a word would usually reach `p_value`.

    `null_ratios` are its test statistics, distance over `noise`, under some permutations. They are
    too few to reach that far into the tail, so it is extrapolated with a log-normal distribution.
    """
    from scipy.special import ndtri  # scipy is slow to import

    logs = np.log(np.maximum(null_ratios, 1e-6))
    critical_ratio = np.exp(logs.mean() - ndtri(p_value) * logs.std())
    return float(_DETECTION_MARGIN * noise * max(critical_ratio - 1, 0))
