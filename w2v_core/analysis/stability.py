"""Split-half stability: whether a neighbour recurs in models trained on half of the corpus.

Changing only the seed is not a sufficient test, as the model sees the same sentences.
docs/benchmarks.md reports how often each level holds on unseen text.

Shapes: H halves, V words, D dimensions, N query words, K neighbours of each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.embeddings.expressions import Term
from w2v_core.embeddings.nearest import Floats, find_exact_neighbours
from w2v_core.embeddings.vectors import Ranking, Vectors, normalize_rows

STABILITY_LEVELS = LOW_STABILITY, MEDIUM_STABILITY, HIGH_STABILITY = "luck", "unsure", "steady"
SPLIT_COUNT = 3  # each divides the corpus into two halves
NEIGHBOUR_COUNT = 10
_MIN_COSINE_MARGIN = 0.045  # above the cosine of the tenth nearest neighbour
_QUANTIZATION_SCALE = 127  # int8 quantization changes a cosine by about 0.003

Rows = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class SplitHalfEmbeddings:
    """A run's unit vectors from each half of its corpus, with zeros for words that a half lacks."""

    quantized: NDArray[np.int8]  # [H, V, D]
    has_grouped_duplicates: bool = True  # False in version 1 of the file

    @staticmethod
    def quantize_matrix(matrix: Floats) -> NDArray[np.int8]:
        return np.rint(_QUANTIZATION_SCALE * normalize_rows(matrix)).astype(np.int8)

    def compute_query_stability(
        self,
        vectors: Vectors,
        terms: Sequence[Term],
        ranking: Ranking,
        among: Sequence[int] | None = None,
    ) -> list[str] | None:
        """Return the stability level of each word in `ranking`, the result of the query `terms`.

        Return None if a query word is not in the vocabulary, and so has only a subword vector.
        """
        if not all(word in vectors for _, word in terms):
            return None
        query_rows = [vectors.lookup.require_row(word) for _, word in terms]
        candidates = np.setdiff1d(np.arange(len(vectors)) if among is None else among, query_rows)
        if not ranking:
            return []
        signs = np.array([sign for sign, _ in terms], np.float32)
        directions = normalize_rows(signs @ self.quantized[:, query_rows])  # [H, D]
        cosines = np.einsum("hvd,hd->hv", self.quantized, directions) / _QUANTIZATION_SCALE
        cutoff_rank = _get_cutoff_rank(len(candidates))
        cutoffs = np.partition(cosines[:, candidates], -cutoff_rank)[:, -cutoff_rank, None]
        cosines = cosines[:, [vectors.lookup.require_row(word) for word, _ in ranking]]
        return [STABILITY_LEVELS[level] for level in _classify_stability(cosines, cutoffs)]

    def compute_neighbour_stability(
        self,
        rows: Rows,
        neighbour_rows: Rows,
        among: Rows | slice,
        on_progress: OnProgress,
    ) -> NDArray[np.intp]:
        """Return [N, K] indices into `STABILITY_LEVELS`, one for each neighbour.

        `rows` and `neighbour_rows` are indices into `among`.
        """
        cosines, cutoffs = [], []
        for half in iter_with_progress([*self.quantized], on_progress):
            unit = half[among] / np.float32(_QUANTIZATION_SCALE)
            cutoff_rank = _get_cutoff_rank(len(unit) - 1)
            cutoff_rows = find_exact_neighbours(
                unit, cutoff_rank + 1, query_rows=rows.astype(np.intp)
            )[0][:, -1:]
            all_cosines = np.einsum(
                "nd,nkd->nk", unit[rows], unit[np.hstack([neighbour_rows, cutoff_rows])]
            )
            cosines.append(all_cosines[:, :-1])
            cutoffs.append(all_cosines[:, -1:])
        return _classify_stability(np.array(cosines), np.array(cutoffs))


class Neighbours(NamedTuple):
    """[N, K] arrays, nearest first. `stability_levels` is None without split-half embeddings."""

    rows: NDArray[np.int32]
    cosines: Floats
    stability_levels: NDArray[np.intp] | None

    @property
    def is_stable(self) -> NDArray[np.bool_]:
        return np.broadcast_to(
            self.stability_levels == np.intp(STABILITY_LEVELS.index(HIGH_STABILITY)),
            self.rows.shape,
        )


def find_neighbours(
    vectors: Vectors,
    rows: Rows,
    split_halves: SplitHalfEmbeddings | None,
    among: Rows | slice = slice(None),
    on_progress: OnProgress = ignore_progress,
) -> Neighbours:
    """Find the `NEIGHBOUR_COUNT` nearest neighbours of `rows`. All rows index into `among`."""
    unit = vectors.unit_matrix[among]
    neighbour_rows, distances = find_exact_neighbours(
        unit, min(NEIGHBOUR_COUNT + 1, len(unit)), query_rows=rows.astype(np.intp)
    )
    levels = (
        split_halves.compute_neighbour_stability(rows, neighbour_rows[:, 1:], among, on_progress)
        if split_halves and unit[1:].size
        else None
    )
    return Neighbours(neighbour_rows[:, 1:], 1 - distances[:, 1:], levels)


def _get_cutoff_rank(candidate_count: int) -> int:
    """Return the rank that a stable neighbour must reach: 10, or less in a small vocabulary."""
    return min(NEIGHBOUR_COUNT, max(1, candidate_count // 4))


def _classify_stability(cosines: Floats, cutoffs: Floats) -> NDArray[np.intp]:
    """Return each neighbour's level, from the number of halves in which it reaches `cutoffs`.

    Any four of the six halves include both halves of some split, which share no sentence.
    """
    hit_counts = ((cosines >= cutoffs) & (cosines > 0)).sum(0)
    has_margin = (cosines - cutoffs).mean(0) >= _MIN_COSINE_MARGIN
    levels: NDArray[np.intp] = np.where(
        (hit_counts >= 2 * SPLIT_COUNT - 1) & has_margin, 2, hit_counts > SPLIT_COUNT
    )
    return levels
