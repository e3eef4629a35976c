"""Relations: whether word pairs share an offset, as in france -> paris and italy -> rome.

Shapes: N pairs, D dimensions, R resamples.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.expressions import parse_pairs
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet
from w2v_core.embeddings.nearest import Floats
from w2v_core.embeddings.queries import Answers, rank_answers
from w2v_core.embeddings.vectors import Vectors, normalize_rows

RowPairs = Sequence[tuple[int, int]]

MIN_TESTABLE_PAIRS = 4  # fewer have under 20 pairings, so the p-value cannot be under 0.05
_RESAMPLE_COUNT = 1_999
_MIN_RANDOM_PAIRS = 500
_TOLERANCE = 1e-5  # float32 rounding error, below which two results are a tie


class ResolvedPairs(NamedTuple):
    pairs: list[tuple[int, int]]  # the rows of each distinct pair whose words both have vectors
    missing: list[str]


class RelationConsistency(NamedTuple):
    """The mean cosine between the offsets of the pairs, in the full space, and its baselines."""

    consistency: float
    shuffled_consistency: float  # of the same words, with every pair wrong
    random_consistency: float  # of as many pairs of random words
    p_value: float


def resolve_pairs(vectors: Vectors, text: str) -> ResolvedPairs:
    """Parse the pairs in `text`, and look up their words."""
    pairs, missing = [], []
    for words in parse_pairs(text):
        start, end = rows = [vectors.lookup.find_row_ignoring_case(word) for word in words]
        if start is None or end is None:
            missing += [word for word, row in zip(words, rows, strict=True) if row is None]
        elif np.array_equal(vectors.unit_matrix[start], vectors.unit_matrix[end]):
            raise ExplorerError(
                '"{first}" and "{second}" have the same embedding, so they have no offset.',
                first=words[0],
                second=words[1],
            )
        else:
            pairs.append((start, end))
    return ResolvedPairs([*dict.fromkeys(pairs)], [*dict.fromkeys(missing)])


def list_section_pairs(analogies: EvaluationSet) -> dict[str, str]:
    """Return the distinct pairs in each section of `analogies`, as text for `resolve_pairs`."""
    pairs: dict[str, list[str]] = defaultdict(list)
    for section, (a, b, c, d) in zip(analogies.sections, analogies.words, strict=True):
        pairs[section] += f"{a}:{b}", f"{c}:{d}"
    return {section: ", ".join(dict.fromkeys(entries)) for section, entries in pairs.items()}


def compute_offsets(vectors: Vectors, pairs: RowPairs) -> Floats:
    """Return [N, D] each pair's second unit vector minus its first."""
    starts, ends = np.array(pairs).T
    return vectors.unit_matrix[ends] - vectors.unit_matrix[starts]


def compute_offset_cosine(
    vectors: Vectors, first: tuple[int, int], second: tuple[int, int]
) -> float:
    return float(np.dot(*normalize_rows(compute_offsets(vectors, [first, second]))))


def compute_consistency(vectors: Vectors, pairs: RowPairs) -> RelationConsistency:
    """Return how parallel the offsets of `pairs` are. The p-value is the larger of two tests.

    Any words of two classes beat random pairs, and any pairs of synonyms beat their shuffles. Only
    a relation beats both.
    """
    if len(pairs) < 2:
        raise ExplorerError("A relation needs two or more pairs of words from the vocabulary.")
    rng, identity = np.random.default_rng(0), np.arange(len(pairs))
    if math.factorial(len(pairs)) <= _RESAMPLE_COUNT:
        orders = np.array([*permutations(identity)])
    else:
        shuffles = rng.permuted(np.tile(identity, (_RESAMPLE_COUNT, 1)), axis=1)
        orders = np.vstack([identity, shuffles])
    shuffled = _score_pairings(vectors, pairs, orders)  # the first is the given pairing
    random = _score_random_pairs(vectors, len(pairs), rng)
    threshold = shuffled[0] - _TOLERANCE
    return RelationConsistency(
        float(shuffled[0]),
        float(shuffled[(orders != identity).all(1)].mean()),
        float(random.mean()),
        float(max(np.mean(shuffled >= threshold), np.mean(np.r_[True, random >= threshold]))),
    )


def _score_pairings(vectors: Vectors, pairs: RowPairs, orders: NDArray[np.intp]) -> Floats:
    """Return [R] the consistency if start i is paired with end `orders[r, i]`."""
    starts, ends = (vectors.unit_matrix[rows] for rows in np.array(pairs).T)
    lengths = np.array([np.linalg.norm(ends - start, axis=1) for start in starts])  # [N, N]
    scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    start_weights = scales[np.arange(len(pairs)), orders]  # [R, N]
    end_weights = np.take_along_axis(start_weights, orders.argsort(1), 1)
    return _compute_mean_cosines(end_weights @ ends - start_weights @ starts, start_weights)


def _score_random_pairs(vectors: Vectors, pair_count: int, rng: np.random.Generator) -> Floats:
    """Return [R] the consistency of `pair_count` pairs of random words."""
    pool = rng.integers(len(vectors), size=(max(_MIN_RANDOM_PAIRS, 3 * pair_count), 2))
    offsets = normalize_rows(compute_offsets(vectors, pool.tolist()))
    is_drawn = np.tile(np.arange(len(pool)) < pair_count, (_RESAMPLE_COUNT, 1))
    weights = (rng.permuted(is_drawn, axis=1) & offsets.any(1)).astype(np.float32)
    return _compute_mean_cosines(weights @ offsets, weights)


def _compute_mean_cosines(sums: Floats, weights: Floats) -> Floats:
    """Return the mean pairwise cosine of each resample's unit offsets, from their [R, D] `sums`.

    For n unit vectors, |sum|² = n + the sum of their n (n - 1) cosines. A zero in `weights` marks
    an offset that is absent or has no direction.
    """
    counts = np.count_nonzero(weights, axis=1)
    return (np.square(sums).sum(1) - counts) / np.maximum(counts * (counts - 1), 1)


def apply_relation(
    vectors: Vectors,
    pairs: RowPairs,
    row: int,
    top: int = 10,
    candidate_rows: Sequence[int] | None = None,
) -> Answers:
    """Rank words by their cosine with the word in `row` plus the mean offset of `pairs`."""
    query = vectors.unit_matrix[row] + compute_offsets(vectors, pairs).mean(0)
    cosines = vectors.unit_matrix @ normalize_rows(query[None])[0]
    return rank_answers(vectors, cosines, [row], top, candidate_rows)


def project_relation(vectors: Vectors, pairs: RowPairs, rows: Sequence[int]) -> Floats:
    """Return the 2D positions of `rows`, with x along the mean offset of `pairs`.

    y is the first principal component of what remains. This view makes any offsets look parallel,
    so the consistency is never measured in it.
    """
    axis = normalize_rows(compute_offsets(vectors, pairs).mean(0, keepdims=True))[0]
    points = vectors.unit_matrix[list(rows)]
    points = points - points.mean(0)
    residuals = points - np.outer(points @ axis, axis)
    variances, components = np.linalg.eigh(residuals @ residuals.T)  # there are few points
    y = components[:, -1] * np.sqrt(abs(variances[-1]))
    return np.column_stack([points @ axis, y if y[0] >= 0 else -y])
