"""Batched analogy search by 3CosAdd.

x · (b - a + c) is x · b - x · a + x · c, and the questions of a set share few words: the 19,544
Google analogies have 905. So each cosine between such a word and a candidate x is computed once,
and scoring x for a question takes two additions.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from w2v_core.common.progress import OnProgress
from w2v_core.embeddings.vectors import RowIndices

_COSINES_PER_BATCH = 2_000_000
_TILE_SIZE = 256  # candidates; a tile of cosines stays in the CPU cache for all questions

Floats = NDArray[np.float32]


def find_best_answers(
    unit: Floats, question_rows: RowIndices, canonical_rows: RowIndices, on_progress: OnProgress
) -> tuple[RowIndices, Floats]:
    """Return the best row (or -1) and its score for each (a, b, c) in [Q, 3] `question_rows`.

    `canonical_rows` maps each row to the first with the same word. Case variants of a, b and c are
    excluded.
    """
    best_rows, best_scores = (
        np.full(len(question_rows), -1, np.intp),
        np.full(len(question_rows), -np.inf, np.float32),
    )
    words, word_indices = np.unique(question_rows, return_inverse=True)
    step = max(_TILE_SIZE, _COSINES_PER_BATCH // max(1, len(words)))
    for start in range(0, len(unit), step):
        on_progress(start / len(unit))
        cosines = unit[words] @ unit[start : start + step].T
        _update_best_answers(
            cosines,
            start,
            word_indices.reshape(question_rows.shape),
            question_rows,
            canonical_rows,
            best_rows,
            best_scores,
        )
    return best_rows, best_scores


@njit(nogil=True, cache=True)
def _update_best_answers(
    cosines: Floats,
    start: int,
    word_indices: RowIndices,
    question_rows: RowIndices,
    canonical_rows: RowIndices,
    best_rows: RowIndices,
    best_scores: Floats,
) -> None:
    for first in range(0, cosines.shape[1], _TILE_SIZE):
        for question in range(len(question_rows)):
            a = cosines[word_indices[question, 0], first : first + _TILE_SIZE]
            b = cosines[word_indices[question, 1], first : first + _TILE_SIZE]
            c = cosines[word_indices[question, 2], first : first + _TILE_SIZE]
            best, has_better = best_scores[question], False
            for x in range(len(a)):  # branch-free, so it compiles to SIMD instructions
                has_better |= b[x] - a[x] + c[x] > best
            for x in range(len(a) if has_better else 0):
                score, row = b[x] - a[x] + c[x], start + first + x
                if (
                    score > best_scores[question]
                    and canonical_rows[row] not in question_rows[question]
                ):
                    best_rows[question], best_scores[question] = row, score
