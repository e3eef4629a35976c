"""Intrinsic scores: how well a word's ten nearest neighbours predict its validation contexts.

They need only neighbours, so any two models of a corpus are comparable, unlike their losses.

"kind" (similarity): predict the adjacent words from those adjacent to the neighbours in the
training set. The score is the gain in bits over the unigram distribution.

"topic" (relatedness): the fraction of neighbours that occur within 50 words, minus the fraction
expected under independence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import comb
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evaluation.intervals import compute_clustered_error
from w2v_core.corpus.corpus import Corpus
from w2v_core.embeddings.nearest import find_exact_neighbours
from w2v_core.embeddings.vectors import normalize_rows
from w2v_core.word2vec.history import MAX_SCORED_WORDS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from w2v_core.word2vec.spans import TokenSpans

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]

MEASURES = ("kind", "topic")
_NEIGHBOUR_COUNT = 10
_SKIPPED_TOP_WORDS = 100  # the most frequent words dominate the counts and are uninformative
_MAX_SCORED_TOKENS, _MAX_COUNTED_TOKENS = 40_000, 4_000_000
_MIN_SPANS = 20
_RARE_COUNT = 5  # rarer words are predicted as one class, regardless of min_count
_INTERPOLATION_WEIGHT = 0.25  # of the neighbours' distribution; the rest is unigram smoothing
_TOPIC_WINDOW, _SYNTAX_WINDOW = 50, 2  # radii; the inner window reflects syntax, and is excluded
_Z_99, _TAIL_99 = 2.6, 0.005  # the standard errors and the probability on each side of an interval


class Estimate(NamedTuple):
    value: float
    error: float  # standard error

    @property
    def margin(self) -> float:
        return _Z_99 * self.error

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

    @property
    def sign(self) -> int:
        """The sign of a difference, or 0 if its 99% interval includes zero."""
        return int(np.sign(self.value)) if abs(self.value) > self.margin else 0


@dataclass(frozen=True, eq=False)
class NeighbourScore:
    """The score of each validation token, for each of `MEASURES`."""

    positions: Indices  # in the corpus, ascending
    cluster_keys: Indices  # [2, n] each token's span start and word index
    token_scores: dict[str, Floats]

    def estimate_mean(self, measure: str = "kind") -> Estimate:
        """Return the mean of `measure`, with its standard error clustered by span and by word."""
        token_scores = self.token_scores[measure]
        return Estimate(
            float(token_scores.mean()), compute_clustered_error(token_scores, self.cluster_keys)
        )

    def select_positions(self, positions: Indices) -> "NeighbourScore":
        is_selected = np.isin(self.positions, positions)
        token_scores = {
            measure: values[is_selected] for measure, values in self.token_scores.items()
        }
        return NeighbourScore(
            self.positions[is_selected], self.cluster_keys[:, is_selected], token_scores
        )

    def estimate_difference(self, other: "NeighbourScore", measure: str = "kind") -> Estimate:
        """Return the mean paired difference from `other`, which must have the same `positions`.

        Pairing by token gives a much smaller standard error than either score has.
        """
        differences = {measure: self.token_scores[measure] - other.token_scores[measure]}
        return NeighbourScore(self.positions, self.cluster_keys, differences).estimate_mean(measure)


class _AdjacentWords(NamedTuple):
    """The words on one side of the validation tokens, and the training set's counts for it."""

    targets: NDArray[np.int32]
    pair_counts: "csr_array"  # [word, adjacent word]
    word_counts: Indices
    unigram_probabilities: Floats  # of `targets`

    def compute_bits_gained(self, neighbour_rows: NDArray[np.int32]) -> Floats:
        counts = self.pair_counts[neighbour_rows.ravel(), self.targets.repeat(_NEIGHBOUR_COUNT)]
        probabilities = counts.reshape(neighbour_rows.shape) / self.word_counts[neighbour_rows]
        ratios = probabilities.mean(1) / self.unigram_probabilities
        bits: Floats = np.log2(1 - _INTERPOLATION_WEIGHT + _INTERPOLATION_WEIGHT * ratios)
        return bits


class _ValidationTokens(NamedTuple):
    """The part of a score that all runs on a corpus share."""

    positions: Indices
    cluster_keys: Indices
    rows: Indices  # the distinct words
    sides: list[_AdjacentWords]


_validation_cache: WeakKeyDictionary[Corpus, tuple[object, _ValidationTokens | None]] = (
    WeakKeyDictionary()
)


def select_common_tokens(scores: Sequence[NeighbourScore]) -> list[NeighbourScore]:
    """Restrict `scores` to the tokens that all have. Return [] for fewer than `_MIN_SPANS` spans.

    The runs must share a corpus, but their vocabularies and validation fractions may differ.
    """
    positions = reduce(np.intersect1d, (score.positions for score in scores)) if scores else None
    common = [score.select_positions(positions) for score in scores if positions is not None]
    return common if common and len(set(common[0].cluster_keys[0])) >= _MIN_SPANS else []


def compare_with_best(scores: Sequence[NeighbourScore], measure: str) -> dict[int, Estimate]:
    """Return how far the best of `scores` is above each, by index and best first.

    The best is chosen among all the pairs, so the errors have a Bonferroni correction for those.
    """
    order = sorted(range(len(scores)), key=lambda i: -scores[i].token_scores[measure].mean())
    pair_count = max(1, comb(len(scores), 2))
    correction = NormalDist().inv_cdf(_TAIL_99 / pair_count) / NormalDist().inv_cdf(_TAIL_99)
    differences = {i: scores[order[0]].estimate_difference(scores[i], measure) for i in order}
    return {i: Estimate(value, error * correction) for i, (value, error) in differences.items()}


def compute_neighbour_score(
    corpus: Corpus, holdout: float, matrix: NDArray[np.float32], unique_only: bool = False
) -> NeighbourScore | None:
    """Score `matrix` on the validation set of `corpus`, or return None if that is too small."""
    word_count = min(len(matrix), MAX_SCORED_WORDS)
    key = holdout, unique_only, word_count
    cached_key, tokens = _validation_cache.get(corpus, (None, None))
    if cached_key != key:
        tokens = _prepare_validation_tokens(corpus, *key)
        _validation_cache[corpus] = key, tokens
    if tokens is None:
        return None
    neighbour_rows = find_exact_neighbours(
        normalize_rows(matrix[:word_count]), _NEIGHBOUR_COUNT + 1, query_rows=tokens.rows
    )[0][tokens.cluster_keys[1], 1:]
    token_scores = {
        "kind": np.mean([side.compute_bits_gained(neighbour_rows) for side in tokens.sides], 0),
        "topic": _compute_excess_cooccurrence(corpus, neighbour_rows, tokens.positions),
    }
    return NeighbourScore(tokens.positions, tokens.cluster_keys, token_scores)


def _prepare_validation_tokens(
    corpus: Corpus, holdout: float, unique_only: bool, word_count: int
) -> _ValidationTokens | None:
    from w2v_core.word2vec.validation import split_validation  # imports torch

    training_spans, validation_spans = split_validation(corpus, holdout, unique_only)
    positions = validation_spans.get_positions()
    span_starts = validation_spans.starts.repeat(validation_spans.lengths)
    ids = corpus.ids[positions]
    is_scored = (ids >= min(_SKIPPED_TOP_WORDS, word_count // 10)) & (ids < word_count)
    indices = np.flatnonzero(is_scored)[:_MAX_SCORED_TOKENS]
    indices = indices[np.argsort(positions[indices])]
    if len(set(span_starts[indices])) < _MIN_SPANS or word_count <= 2 * _NEIGHBOUR_COUNT:
        return None
    rows, row_indices = np.unique(ids[indices].astype(np.intp), return_inverse=True)
    counted_spans = training_spans[:: -(-training_spans.word_count // _MAX_COUNTED_TOKENS)]
    sides = [
        _count_adjacent_words(corpus, counted_spans, validation_spans, indices, side)
        for side in (-1, 1)
    ]
    cluster_keys = np.stack([span_starts[indices], row_indices])
    return _ValidationTokens(positions[indices], cluster_keys, rows, sides)


def _count_adjacent_words(
    corpus: Corpus,
    counted_spans: "TokenSpans",
    validation_spans: "TokenSpans",
    scored_indices: Indices,
    side: int,
) -> _AdjacentWords:
    from scipy.sparse import csr_array

    rare_id = int((corpus.vocabulary.all_counts >= _RARE_COUNT).sum())
    boundary_id = rare_id + 1  # pads both ends of a span

    def get_adjacent_ids(spans: "TokenSpans") -> NDArray[np.int32]:
        words = np.roll(np.minimum(corpus.ids[spans.get_positions()], rare_id), -side)
        ends = np.cumsum(spans.lengths)
        words[ends - 1 if side > 0 else ends - spans.lengths] = boundary_id
        return words

    first, second = corpus.ids[counted_spans.get_positions()], get_adjacent_ids(counted_spans)
    targets = get_adjacent_ids(validation_spans)[scored_indices]
    shape = len(corpus.vocabulary.all_counts), boundary_id + 1
    pair_counts = csr_array((np.ones(len(first), np.int32), (first, second)), shape)
    unigram_probabilities = np.bincount(second, minlength=shape[1])[targets].clip(1) / len(second)
    return _AdjacentWords(targets, pair_counts, pair_counts.sum(1).clip(1), unigram_probabilities)


def _compute_excess_cooccurrence(
    corpus: Corpus, neighbour_rows: NDArray[np.int32], positions: Indices
) -> Floats:
    offsets = np.r_[-_TOPIC_WINDOW:-_SYNTAX_WINDOW, _SYNTAX_WINDOW + 1 : _TOPIC_WINDOW + 1]
    context_ids = corpus.ids.take(positions[:, None] + offsets, mode="wrap")
    is_in_context = (context_ids[:, :, None] == neighbour_rows[:, None]).any(1)
    expected = 1 - (1 - corpus.vocabulary.all_counts[neighbour_rows] / corpus.tokens) ** len(
        offsets
    )
    fractions: Floats = (is_in_context - expected).mean(1)
    return fractions
