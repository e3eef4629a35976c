"""The group of documents, or the period, with the highest rate of each word.

N is the number of words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from w2v_core.analysis.evidence.groups import Grouper, Grouping, Ints
from w2v_core.analysis.evidence.units import find_unit_codes, split_units
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.subsets import remove_duplicates

_PERIOD_COUNT, _MAX_GROUPS = 5, 8
_MIN_Z_SCORE = 3  # gives false positives for a few percent of words
_TOKENS_PER_BATCH = 4_000_000
NO_GROUP = -1


class Usage(NamedTuple):
    names: tuple[str, ...]
    has_periods: bool
    top_groups: NDArray[np.intp]  # for each word of the vocabulary, its group or NO_GROUP


def compute_usage(corpus: Corpus, label: str, on_progress: OnProgress = ignore_progress) -> Usage:
    """Find each word's top group by `label`, if its rate is significantly above the others'.

    The variance is estimated across units, as in the permutation test, so that one author or the
    duplicates of one document cannot decide a group's result.
    """
    grouper = Grouper(corpus, label)
    has_periods = (
        grouper.has_order and not grouper.is_ambiguous and len(grouper.sizes) > _PERIOD_COUNT
    )
    grouping = (
        grouper.group_by_periods(grouper.compute_period_starts(_PERIOD_COUNT))
        if has_periods
        else grouper.group_by_values([*grouper.sizes][:_MAX_GROUPS])
    )
    counts, lengths, groups = _count_by_unit(corpus, grouping, on_progress)
    members = [groups == group for group in range(len(grouping.names))]
    rates, z_scores = [], []
    for in_group in members:
        in_other_groups = np.any(members, 0) & ~in_group
        if not (in_group.any() and in_other_groups.any()):  # one side has only duplicates
            rates.append(np.zeros(counts.shape[1]))
            z_scores.append(rates[-1])
            continue
        (rate, variance), (other_rate, other_variance) = (
            _estimate_rates(counts[d], lengths[d]) for d in (in_group, in_other_groups)
        )
        pooled_rate = (
            counts[in_group | in_other_groups].sum(0) / lengths[in_group | in_other_groups].sum()
        )
        # Floor the variance at the Poisson value, since a single unit gives no estimate.
        min_variance = pooled_rate * (
            1 / lengths[in_group].sum() + 1 / lengths[in_other_groups].sum()
        )
        rates.append(rate)
        z_scores.append(
            (rate - other_rate)
            / np.sqrt(np.maximum(variance + other_variance, min_variance) + 1e-30)
        )
    highest = np.argmax(rates, 0)
    is_significant = np.take_along_axis(np.array(z_scores), highest[None], 0)[0] >= _MIN_Z_SCORE
    return Usage(grouping.names, has_periods, np.where(is_significant, highest, NO_GROUP))


def _count_by_unit(
    corpus: Corpus, grouping: Grouping, on_progress: OnProgress
) -> tuple[sparse.csr_array, NDArray[np.float64], Ints]:
    """Return each unit's word counts, its length and its group."""
    text, starts = remove_duplicates(corpus, grouping.document_groups >= 0)
    documents, vocabulary_size = np.flatnonzero(np.diff(starts)), len(corpus.vocabulary)
    codes = find_unit_codes(corpus, grouping, documents)[1]
    units, groups = split_units(codes, grouping.document_groups[documents])
    counts = sparse.csr_array((len(groups), vocabulary_size))
    for first in iter_with_progress(range(0, text.tokens, _TOKENS_PER_BATCH), on_progress):
        positions = first + np.flatnonzero(
            text.ids[first : first + _TOKENS_PER_BATCH] < vocabulary_size
        )
        cells = (
            units[np.searchsorted(starts[documents], positions, "right") - 1],
            text.ids[positions],
        )
        counts += sparse.csr_array((np.ones(len(positions)), cells), counts.shape)
    return counts, np.bincount(units, np.diff(starts)[documents]).astype(np.float64), groups


def _estimate_rates(
    counts: sparse.csr_array, lengths: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return [N] each word's relative frequency, and its variance estimated across the units."""
    total, unit_count = lengths.sum(), len(lengths)
    rate = counts.sum(0) / total
    squares = counts.power(2).sum(0) - 2 * rate * (lengths @ counts) + rate**2 * (lengths @ lengths)
    return rate, squares / total**2 * unit_count / max(unit_count - 1, 1)
