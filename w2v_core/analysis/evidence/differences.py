"""A permutation test for words whose use differs between groups of documents.

A word's use in a group is the mean of its context vectors there, all from one model (Khodak et al.
2018; Rodriguez, Spirling and Stewart 2023, conText). The distance between the means is studentized
by the within-group variance, which keeps the test valid for groups of long and of short documents
(Chung and Romano 2013). The null distribution comes from permuting the units.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import inf, lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from w2v_core.analysis.evidence.effect_size import (
    GroupMoments,
    compute_squared_distance,
    compute_swap_distances,
    estimate_detectable_distance,
)
from w2v_core.analysis.evidence.groups import Grouping, Ints
from w2v_core.analysis.evidence.sentence_search import compute_sif_vectors, sum_span_vectors
from w2v_core.analysis.evidence.units import build_units
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.embeddings.vectors import Ranking, Vectors, normalize_rows

FALSE_DISCOVERY_RATE = 0.05
_NOISE_UPPER_BOUND = 1.5  # times its RMS: the 95th percentile of a norm with 5 degrees of freedom
MIN_GROUP_COUNT = 10  # occurrences of a word in each group
MAX_TESTED_WORDS = 3_000
_WINDOW = np.r_[-5:0, 1:6]
_MAX_OCCURRENCES = 3_000  # sampled per word
_PERMUTATIONS_PER_STAGE = (100, 300, 600, 3_000, 12_000, 48_000, 192_000)  # for undecided words
_SHRINKAGE_SCALE = 0.2  # of the mean document variance; directions below it barely shrink
_MAX_EXCEEDANCES = 10  # permutations with at least the observed statistic; then p is final
_P_VALUE_FACTOR = 2  # corrects for optional stopping, which biases p downward
_BATCH_SIZE = 1_000
_MAX_CACHED_WORDS = 1_000  # words whose context sums stay in memory between stages

Floats = NDArray[np.float32]


class Difference(NamedTuple):
    word: str
    effect: float  # 1 equals swapping the word for another in one group
    q: float  # the lowest false discovery rate at which it passes
    counts: tuple[int, ...]  # in each group, without duplicate sentences
    detectable_effect: float  # a smaller effect could be missed; may be infinite


class Trend(NamedTuple):
    """Each period's mean context, projected on the line between the two `endpoint_periods`."""

    endpoint_periods: tuple[int, int]
    positions: list[float]
    margins: list[float]  # two standard errors


class _ContextSums(NamedTuple):
    """The sum of a word's context vectors, and its count, in each unit that contains it."""

    groups: NDArray[np.int8]
    sums: Floats  # (units, dim)
    counts: Floats


class DifferenceTest:
    """The test's results, sorted by a lower bound on the effect.

    `tested` has each word that is frequent enough, and `significant` those that pass.
    """

    def __init__(
        self,
        corpus: Corpus,
        vectors: Vectors,
        grouping: Grouping,
        unit: str | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> None:
        """Run the test. `unit` is a label or `EACH_DOCUMENT`, and is inferred if None."""
        assert corpus.documents, "a grouping is of documents"
        self.grouping, self._vectors = grouping, vectors
        self.units = build_units(corpus, grouping, unit)
        self._corpus, self._document_starts = self.units.corpus, self.units.document_starts
        self._positions, counts = self._sample_occurrences()
        if not counts:
            raise ExplorerError(
                "No word occurs {min_count} times in each group and in more than one permutation "
                "unit, so there is too little text to compare.",
                min_count=MIN_GROUP_COUNT,
            )
        with threadpool_limits(1, "blas"):  # the products are too small to gain from threads
            self._word_vectors = self._shrink_document_directions(
                compute_sif_vectors(corpus, vectors)
            )
            p, moments, detectable = self._run_permutation_test(on_progress)
        means = np.einsum("wg,wgd->wd", moments.counts, moments.means)
        means /= moments.counts.sum(1, keepdims=True)
        self._scale = float(np.sqrt(2 * means.var(0).sum())) or 1.0
        swap_distances = compute_swap_distances(moments)
        squared, noise = np.maximum(compute_squared_distance(moments), 0), moments.noise
        effects, limits = (
            np.sqrt(squared / swap_distances).tolist(),
            np.sqrt(detectable / swap_distances).tolist(),
        )
        tested = [
            Difference(corpus.vocabulary.words[word], effect, q, tuple(counts[word]), limit)
            for word, effect, q, limit in zip(
                counts, effects, _compute_q_values(p).tolist(), limits, strict=True
            )
        ]
        # A rare word's effect is uncertain, so sort by a lower bound on it.
        margins = _NOISE_UPPER_BOUND * np.sqrt(noise)
        lower_bounds = (np.sqrt(squared + noise) - margins) / np.sqrt(swap_distances)
        self.tested = {tested[n].word: tested[n] for n in np.argsort(-lower_bounds, kind="stable")}
        self.significant = [d for d in self.tested.values() if d.q < FALSE_DISCOVERY_RATE]
        # "A la carte": ridge regression from a word's mean context to its vector.
        targets = vectors.unit_matrix[list(counts)] - vectors.unit_matrix[
            : len(corpus.vocabulary)
        ].mean(0)
        gram = means.T @ means
        ridge = 0.01 * (np.trace(gram) / len(gram) + 1e-9) * np.eye(len(gram))
        self._induction_matrix = np.linalg.solve(gram + ridge, means.T @ targets)

    @property
    def has_too_few_units(self) -> bool:
        """Whether there are too few permutations for a single word to be significant alone."""
        return not _can_reach_p_value(self.units.groups, _get_strictest_p_value(len(self.tested)))

    @property
    def sensitivity(self) -> str:
        """A sentence on the largest effect that the test could have missed."""
        limits = np.array([difference.detectable_effect for difference in self.tested.values()])
        undetectable_fraction, median = float((limits > 1).mean()), float(np.median(limits))
        if median > 1:
            return Message(
                "For {fraction:.0%} of the words, even a swap for another word could have been "
                "missed.",
                fraction=undetectable_fraction,
            )
        return Message(
            "For the median word, an effect under {median:.2f} could have been missed, where 1 is "
            "a swap for another word. For {fraction:.0%} of the words, even that could.",
            median=median,
            fraction=undetectable_fraction,
        )

    def find_group_neighbours(self, word: str, top: int = 6) -> list[Ranking]:
        """Return, for each group, the `top` frequent words nearest to `word` as used there."""
        vocabulary, row = self._corpus.vocabulary, self._get_row(word)
        candidate_count = max(
            int((vocabulary.counts >= 2 * MIN_GROUP_COUNT).sum()), min(len(vocabulary), 50)
        )
        unit = self._vectors.unit_matrix[: len(vocabulary)]
        induced_vectors = normalize_rows(
            self._compute_group_means(self._sum_contexts(row)) @ self._induction_matrix
        )
        cosines = induced_vectors @ normalize_rows(unit[:candidate_count] - unit.mean(0)).T
        return [
            [
                (vocabulary.words[n], float(group_cosines[n]))
                for n in np.argsort(-group_cosines)[: top + 1]
                if n != row
            ][:top]
            for group_cosines in cosines
        ]

    def compute_trend(self, word: str) -> Trend:
        """Project the contexts of `word` in each period on the line between the farthest two.

        Each unit is projected on a leave-one-out line, since noise would otherwise look like
        change.
        """
        contexts = self._sum_contexts(self._get_row(word))
        groups, (counts, means, variances) = contexts.groups, self._compute_group_moments(contexts)
        squared_distances = (
            np.square(means[:, None] - means).sum(2) - variances[:, None] - variances
        )
        first, last = max(combinations(range(len(means)), 2), key=squared_distances.__getitem__)

        def compute_leave_one_out_means(group: int) -> Floats:
            is_in = groups == group
            remaining_counts = (counts[group] - is_in * contexts.counts)[:, None]
            return (
                means[group] * counts[group] - is_in[:, None] * contexts.sums
            ) / remaining_counts

        early, late = compute_leave_one_out_means(first), compute_leave_one_out_means(last)
        offsets = contexts.sums - contexts.counts[:, None] * (early + late) / 2
        projections = (offsets * normalize_rows(late - early)).sum(1) / self._scale
        positions = np.bincount(groups, projections) / counts
        squares = np.bincount(groups, (projections - contexts.counts * positions[groups]) ** 2)
        margins = 2 * np.sqrt(squares / (counts**2 - np.bincount(groups, contexts.counts**2)))
        return Trend((first, last), positions.tolist(), margins.tolist())

    def _get_row(self, word: str) -> int:
        return self._vectors.lookup.require_row(word)

    def _shrink_document_directions(self, rows: Floats) -> Floats:
        """Shrink `rows` along directions of high between-document variance, such as style.

        Those would mask a word's own change. One invertible linear map applies to all documents, so
        equal sentences stay equal, and a change along any direction is still detectable.
        """
        lengths = np.diff(self._document_starts)
        second_moment, total = np.zeros((rows.shape[1],) * 2), np.zeros(rows.shape[1])
        for first in range(0, len(lengths), _BATCH_SIZE):
            batch = slice(first, first + _BATCH_SIZE)
            sums = sum_span_vectors(
                self._corpus.ids, self._document_starts[first : batch.stop + 1], rows
            ).astype(float)
            second_moment += (sums.T / lengths[batch].clip(1)) @ sums
            total += sums.sum(0)
        variances, axes = np.linalg.eigh(second_moment - np.outer(total, total) / lengths.sum())
        variances = np.maximum(variances, 1e-9)
        shrunk = axes / np.sqrt(1 + variances / (_SHRINKAGE_SCALE * variances.mean()))
        return rows @ shrunk.astype(np.float32)

    def _sample_occurrences(self) -> tuple[dict[int, NDArray[np.int64]], dict[int, list[int]]]:
        """Return sampled positions and per-group counts for each word that is frequent enough."""
        ids, size = self._corpus.ids, len(self._corpus.vocabulary)
        groups = np.repeat(
            self.grouping.document_groups.astype(np.int8), np.diff(self._document_starts)
        )
        counts = np.stack(
            [
                np.bincount(ids[groups == n], minlength=size)[:size]
                for n in range(len(self.grouping.names))
            ],
            1,
        )
        common = np.flatnonzero(counts.min(1) >= MIN_GROUP_COUNT)
        is_number = np.array([self._corpus.vocabulary.words[n][0].isdigit() for n in common], bool)
        words = (common if 2 * is_number.sum() > len(common) else common[~is_number])[
            :MAX_TESTED_WORDS
        ]
        is_tested = np.zeros(len(self._corpus.vocabulary.all_words), np.bool_)
        is_tested[words] = True
        positions = np.flatnonzero(is_tested[ids] & (groups >= 0))
        positions = positions[
            np.argsort(np.searchsorted(words, ids[positions]).astype(np.int16), kind="stable")
        ]
        samples, rng = {}, np.random.default_rng(0)
        for word, word_positions in zip(
            words.tolist(), np.split(positions, np.cumsum(counts[words].sum(1))), strict=False
        ):
            step = min(
                -(-len(word_positions) // _MAX_OCCURRENCES), counts[word].min() // MIN_GROUP_COUNT
            )
            # Sample randomly, since a fixed stride could alias with a repeated template.
            sample = np.sort(rng.choice(word_positions, len(word_positions) // step, replace=False))
            unit_groups = self.units.groups[np.unique(self._find_units(sample))]
            if (
                np.bincount(unit_groups, minlength=counts.shape[1]).min() > 1
            ):  # a variance needs two
                samples[word] = sample
        return samples, {word: counts[word].tolist() for word in samples}

    def _find_units(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.units.document_units[
            np.searchsorted(self._document_starts, positions, side="right") - 1
        ]

    def _sum_contexts(self, word: int) -> _ContextSums:
        corpus, positions = self._corpus, self._positions[word]
        units = self._find_units(positions)
        order = np.argsort(units, kind="stable")
        positions, (units, unit_starts, counts) = (
            positions[order],
            np.unique(units[order], True, False, True),
        )
        sentences, context_positions = (
            corpus.find_sentences(positions)[:, None],
            positions[:, None] + _WINDOW,
        )
        is_in_sentence = (context_positions >= corpus.bounds[sentences]) & (
            context_positions < corpus.bounds[sentences + 1]
        )
        bounds = np.r_[0, np.cumsum(np.add.reduceat(is_in_sentence.sum(1), unit_starts))]
        sums = sum_span_vectors(
            corpus.ids[context_positions[is_in_sentence]], bounds, self._word_vectors
        )
        return _ContextSums(
            self.units.groups[units].astype(np.int8), sums, counts.astype(np.float32)
        )

    def _compute_group_means(self, contexts: _ContextSums) -> Floats:
        is_in = contexts.groups == np.arange(len(self.grouping.names))[:, None]
        return is_in @ contexts.sums / (is_in @ contexts.counts)[:, None]

    def _compute_group_moments(self, contexts: _ContextSums) -> GroupMoments:
        counts, _, variances = (
            moment[:, 0] for moment in _compute_moments(contexts, contexts.groups[None])
        )
        return GroupMoments(counts, self._compute_group_means(contexts), variances)

    def _run_permutation_test(
        self, on_progress: OnProgress
    ) -> tuple[NDArray[np.float64], GroupMoments, list[float]]:
        """Return each word's p-value, its moments, and its smallest detectable squared distance.

        A word gets more permutations only while it could still pass (Besag and Clifford 1991).
        """
        words, rng = list(self._positions), np.random.default_rng(0)
        permutation_counts, exceedances = np.zeros((2, len(words)))
        is_undecided = np.ones(len(words), np.bool_)
        cached: dict[int, _ContextSums] = {}
        moments, detectable = [], []
        for stage, count in enumerate(_PERMUTATIONS_PER_STAGE):
            for permutations in _generate_permutations(
                len(self.units.groups), count if is_undecided.any() else 0, rng
            ):
                for n in np.flatnonzero(is_undecided).tolist():
                    contexts = cached.pop(n, None) or self._sum_contexts(words[n])
                    between, noise = _compute_statistics(contexts, permutations)
                    statistics = between / (between + noise)
                    exceedances[n] += (statistics[1:] >= statistics[0] - 1e-5).sum()
                    permutation_counts[n] += len(permutations) - 1
                    if exceedances[n] < _MAX_EXCEEDANCES and len(cached) < _MAX_CACHED_WORDS:
                        cached[n] = contexts
                    if not stage:
                        moments.append(self._compute_group_moments(contexts))
                        detectable.append(
                            self._estimate_word_sensitivity(contexts, between / noise, noise[0])
                        )
                    on_progress(0.5 + 0.08 * (stage - 1) if stage else 0.5 * n / len(words))
                p = np.minimum(_P_VALUE_FACTOR * (exceedances + 1) / (permutation_counts + 1), 1)
                is_undecided &= (exceedances < _MAX_EXCEEDANCES) & (
                    _compute_q_values(p) >= 0.8 * FALSE_DISCOVERY_RATE
                )
                if not is_undecided.any():
                    break
        return p, GroupMoments(*map(np.stack, zip(*moments, strict=True))), detectable

    def _estimate_word_sensitivity(
        self, contexts: _ContextSums, ratios: Floats, noise: float
    ) -> float:
        """Estimate a word's detectable squared distance, if it is the only one that differs."""
        p_value = _get_strictest_p_value(len(self._positions))
        if not _can_reach_p_value(contexts.groups, p_value):
            return inf
        return estimate_detectable_distance(ratios[1:], noise, p_value)


def _get_strictest_p_value(word_count: int) -> float:
    return FALSE_DISCOVERY_RATE / (_P_VALUE_FACTOR * word_count)


def _can_reach_p_value(groups: NDArray[np.integer], p_value: float) -> bool:
    """Return whether units in `groups` have enough distinct permutations to give `p_value`."""
    sizes = np.bincount(groups).tolist()
    symmetry_sizes = [*sizes, *Counter(sizes).values()]  # equal-sized groups are interchangeable
    return lgamma(sum(sizes) + 1) - sum(lgamma(size + 1) for size in symmetry_sizes) > -log(p_value)


def _generate_permutations(unit_count: int, count: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Yield batches of shape (1 + permutations, `unit_count`). Row 0 is the identity."""
    for first in range(0, count, _BATCH_SIZE):
        permutations = np.tile(np.arange(unit_count), (1 + min(_BATCH_SIZE, count - first), 1))
        rng.permuted(permutations[1:], axis=1, out=permutations[1:])
        yield permutations


def _compute_statistics(contexts: _ContextSums, permutations: Ints) -> tuple[Floats, Floats]:
    """Return the squared distance between group means, and its noise, for all `permutations`.

    With more than two groups, both are means over the pairs (Brown and Forsythe 1974). Only the
    units that contain the word are permuted, so its frequency in each group has no effect.
    """
    size = len(contexts.groups)
    permuted_groups = contexts.groups[permutations.compress(permutations.ravel() < size)].reshape(
        -1, size
    )
    counts, offsets, variances = _compute_moments(contexts, permuted_groups)
    weights = counts * (1 - counts / contexts.counts.sum())
    between = 2 * (counts * offsets).sum(0) / weights.sum(0)
    noise = 2 * (weights * variances).sum(0) / weights.sum(0)
    rounding = (
        1e-6 * np.vdot(contexts.sums, contexts.sums) / (contexts.counts @ contexts.counts) + 1e-30
    )
    return between, noise + rounding


def _compute_moments(
    contexts: _ContextSums, permuted_groups: NDArray[np.int8]
) -> tuple[Floats, Floats, Floats]:
    """Return the count, |group mean - overall mean|², and the variance of the group mean.

    Each has shape (groups, permutations). The variance is estimated from that group's own units.
    """
    sums = contexts.sums - contexts.counts[:, None] * (contexts.sums.sum(0) / contexts.counts.sum())
    terms = np.stack(
        [np.ones_like(contexts.counts), contexts.counts, contexts.counts**2, np.vecdot(sums, sums)],
        1,
    )
    last, rest, group_totals = (
        contexts.groups.max(),
        np.zeros(permuted_groups.shape, np.float32),
        [],
    )
    for group in range(last + 1):
        is_in = (permuted_groups == group).astype(np.float32)
        # Each unit's dot product with the group's sum. The groups' sums add up to 0.
        products = np.linalg.multi_dot([is_in, sums, sums.T]) if group < last else rest
        rest = rest - products if group < last else rest
        group_totals.append([terms.T @ is_in.T, terms.T @ (is_in * products).T])
    (_, counts, squared_counts, squares), (plain, weighted, _, _) = np.transpose(
        group_totals, (1, 2, 0, 3)
    )
    offsets = plain / counts**2
    # The sum over a group's units of |sum - count * group mean|², expanded.
    residuals = squares - 2 * weighted / counts + squared_counts * offsets
    return counts, offsets, np.maximum(residuals, 0) / np.maximum(counts**2 - squared_counts, 1)


def _compute_q_values(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the Benjamini-Hochberg q-values of `p`."""
    from scipy.stats import false_discovery_control  # scipy is slow to import

    return np.atleast_1d(false_discovery_control(p))
