"""The Word Embedding Association Test (Caliskan et al. 2017, arXiv 1608.07187).

A word's association is its mean cosine with the attributes A, minus that with B. The test asks
whether the mean association of the targets X differs from that of Y. That gap is one dot product:
(mean X - mean Y) . (mean A - mean B).

The usual test permutes the targets, which treats the attribute vectors as exact. Here the gap is
compared with the sum of its variances from the targets, the attributes and the training.
docs/benchmarks.md has the false positive rates of both tests.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.axes import Axis, compute_axis
from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.queries import resolve_entries
from w2v_core.embeddings.vectors import Vectors, normalize_rows

_MAX_LIST_LENGTH = 1_000  # words
_PERMUTATION_COUNT = 4_999
_TOLERANCE = 1e-7  # float32 rounding error in a cosine


class WeatLists(NamedTuple):
    """The rows of the targets X and Y and of the attributes A and B."""

    x: list[int]
    y: list[int]
    a: list[int]
    b: list[int]
    attribute_pairs: list[tuple[int | None, int | None]]  # by list position; None has no vector
    missing: list[str]

    @property
    def rows(self) -> list[int]:
        return self.x + self.y + self.a + self.b

    def compute_axis(self, vectors: Vectors) -> Axis:
        """Return the axis from B to A. A word's association is proportional to its cosine."""
        return compute_axis(vectors.unit_matrix[self.b], vectors.unit_matrix[self.a])


class WeatResult(NamedTuple):
    """The effect size is positive if X is nearer to A. Both p-values are two-sided."""

    effect_size: float
    p_value: float | None  # None if a list has one word, so that its noise cannot be estimated
    permutation_p_value: float  # the usual test


class _Variance(NamedTuple):
    value: float
    degrees_of_freedom: int


def resolve_weat_lists(vectors: Vectors, texts: Sequence[str]) -> WeatLists:
    """Look up the word lists X, Y, A and B in `texts`."""
    row_lists, missing = [], []
    for name, text in zip("XYAB", texts, strict=True):
        entries = resolve_entries(vectors, text)
        if len(entries) > _MAX_LIST_LENGTH:
            raise ExplorerError(
                "A list can have {max_words:,} words at most.", max_words=_MAX_LIST_LENGTH
            )
        if all(row is None for row in entries.values()):
            raise ExplorerError(
                'Every word of list {name} is out of vocabulary: "{words}".',
                name=name,
                words=text[:80],
            )
        missing += [word for word, row in entries.items() if row is None]
        row_lists.append([*entries.values()])
    x, y, a, b = ([row for row in dict.fromkeys(rows) if row is not None] for rows in row_lists)
    row, count = Counter(x + y + a + b).most_common(1)[0]
    if count > 1:
        raise ExplorerError(
            '"{word}" is in two lists, which distorts the test; keep it in one.',
            word=vectors.words[row],
        )
    # Two spellings of one word, such as He and he, count once.
    a_entries, b_entries = (
        [row if rows.index(row) == index else None for index, row in enumerate(rows)]
        for rows in row_lists[2:]
    )
    pairs = [pair for pair in zip_longest(a_entries, b_entries) if pair != (None, None)]
    return WeatLists(x, y, a, b, pairs, [*dict.fromkeys(missing)])


def compute_weat(
    vectors: Vectors, lists: WeatLists, split_halves: SplitHalfEmbeddings | None = None
) -> WeatResult:
    """Test `lists`. With `split_halves`, the p-value also allows for noise in the training."""
    unit, axis = vectors.unit_matrix, lists.compute_axis(vectors)
    x, y, a, b = (unit[rows].astype(np.float64) for rows in lists[:4])
    target_direction, attribute_direction = x.mean(0) - y.mean(0), a.mean(0) - b.mean(0)
    gap = float(target_direction @ attribute_direction)
    associations = np.vstack([x, y]) @ attribute_direction
    if np.ptp(unit[lists.x + lists.y] @ axis) < _TOLERANCE:
        return WeatResult(0.0, 1.0, 1.0)
    p_value = None
    if min(map(len, (x, y, a, b))) > 1:
        variances = [
            *(
                _Variance(float(values.var(ddof=1)) / len(values), len(values) - 1)
                for values in np.split(associations, [len(x)])
            ),
            _estimate_attribute_variance(lists, a @ target_direction, b @ target_direction),
            *([_estimate_training_variance(lists, split_halves)] if split_halves else []),
        ]
        p_value = _run_welch_test(gap, variances)
    return WeatResult(
        gap / float(associations.std(ddof=1)), p_value, _permute_targets(associations, len(x))
    )


def _estimate_attribute_variance(
    lists: WeatLists, a_scores: NDArray[np.float64], b_scores: NDArray[np.float64]
) -> _Variance:
    """Return the variance of mean(`a_scores`) - mean(`b_scores`), clustered by attribute pair.

    What father and mother have in common then cancels, as in a paired t-test. The estimate is still
    valid if the lists are not pairs.
    """
    influences: dict[int | None, float] = {None: 0}
    for rows, scores in ((lists.a, a_scores), (lists.b, b_scores)):
        deviations = (scores - scores.mean()) / np.sqrt(len(rows) * (len(rows) - 1))
        influences |= zip(rows, deviations, strict=True)
    return _Variance(
        sum((influences[a] - influences[b]) ** 2 for a, b in lists.attribute_pairs),
        min(len(lists.a), len(lists.b)) - 1,
    )


def _estimate_training_variance(lists: WeatLists, split_halves: SplitHalfEmbeddings) -> _Variance:
    """Return the variance of the gap, from how it differs between the two halves of each split."""
    gaps = []
    for half in split_halves.quantized:
        units = (normalize_rows(half[rows].astype(np.float32)) for rows in lists[:4])
        # A word that is absent from this half has a zero vector.
        x, y, a, b = (unit.sum(0) / max(1, int(unit.any(1).sum())) for unit in units)
        gaps.append(float((x - y) @ (a - b)))
    differences = np.subtract(gaps[::2], gaps[1::2])
    # A half has twice the variance of the whole text, and a difference twice that again.
    return _Variance(float(np.mean(differences**2)) / 4, len(differences))


def _run_welch_test(gap: float, variances: Sequence[_Variance]) -> float:
    """Return the p-value of a t-test of `gap`, with Satterthwaite's degrees of freedom."""
    from scipy.special import stdtr  # scipy is slow to import

    values, degrees = np.array(variances).T
    values += _TOLERANCE**2
    pooled_degrees = values.sum() ** 2 / (values**2 / degrees).sum()
    return float(2 * stdtr(pooled_degrees, -abs(gap) / np.sqrt(values.sum())))


def _permute_targets(associations: NDArray[np.float64], x_count: int) -> float:
    """Return the fraction of random splits of `associations` with at least the real gap."""
    centered = (
        associations - associations.mean()
    )  # so that the sum over X is proportional to the gap
    shuffles = np.random.default_rng(0).permuted(np.tile(centered, (_PERMUTATION_COUNT, 1)), axis=1)
    sums = abs(np.r_[centered[:x_count].sum(), shuffles[:, :x_count].sum(1)])
    return float(np.mean(sums >= sums[0] - _TOLERANCE))
