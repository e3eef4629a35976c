"""Data for a heatmap of the vectors in a query, with one column for each dimension."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from w2v_core.embeddings.expressions import Term
from w2v_core.embeddings.vectors import Ranking, Vectors

_MAX_UNRELATED_CANDIDATES = 1_000  # the most frequent words
_COLOUR_LIMIT_QUANTILE = 0.95  # so that a few outliers do not compress the colour scale


class HeatmapRow(NamedTuple):
    role: Literal["added", "subtracted", "sum", "answer", "unrelated"]
    word: str
    values: list[float]  # unit length, as a query uses them


class VectorHeatmap(NamedTuple):
    rows: list[HeatmapRow]
    colour_limit: float  # the absolute value at which the colour saturates
    sorted_dimensions: list[int]  # by descending value in the query vector


def build_vector_heatmap(
    vectors: Vectors, terms: Sequence[Term], answers: Ranking, is_additive: bool
) -> VectorHeatmap:
    """Return a heatmap of the `terms`, their sum if `is_additive`, and the best of `answers`.

    A single-word query also gets the word with the median cosine, as an unrelated baseline.
    """

    def get_unit_vector(word: str) -> list[float]:
        values: list[float] = vectors.compute_direction([Term(1, word)]).tolist()
        return values

    direction = vectors.compute_direction(terms)
    rows = [
        HeatmapRow("added" if sign > 0 else "subtracted", word, get_unit_vector(word))
        for sign, word in terms
    ]
    is_arithmetic = len(terms) > 1 or terms[0].sign < 0
    if is_arithmetic and is_additive:
        rows.append(HeatmapRow("sum", "", direction.tolist()))
    rows += [HeatmapRow("answer", word, get_unit_vector(word)) for word, _ in answers[:1]]
    if not is_arithmetic:
        by_cosine = np.argsort(
            vectors.unit_matrix[:_MAX_UNRELATED_CANDIDATES] @ direction, kind="stable"
        )
        median_word = vectors.words[by_cosine[len(by_cosine) // 2]]
        if median_word not in (terms[0].word, *dict(answers)):
            rows.append(HeatmapRow("unrelated", median_word, get_unit_vector(median_word)))
    colour_limit = float(np.quantile(np.abs([row.values for row in rows]), _COLOUR_LIMIT_QUANTILE))
    return VectorHeatmap(rows, colour_limit or 1.0, np.argsort(-direction, kind="stable").tolist())
