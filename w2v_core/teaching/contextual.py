"""A word's contextual embeddings in each layer of BERT, projected to two dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v_core.analysis.evidence.quotations import Quotation
from w2v_core.analysis.maps.geometry import Points, align_points
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.embeddings.vectors import normalize_rows
from w2v_core.teaching.masked_model import MaskedModel


class LayerProjection(NamedTuple):
    indices: list[int]  # of the quotations that have a point
    points: Points
    self_similarity: float  # the mean cosine of two occurrences (Ethayarajh, arXiv 1909.00512)


def project_layers(
    model: MaskedModel, quotations: Sequence[Quotation], on_progress: OnProgress = ignore_progress
) -> list[LayerProjection]:
    """Project the highlighted word of `quotations`, from the static table to the last layer.

    Each layer has its own PCA of unit vectors. It is rotated to match the next layer's, and not
    scaled, so that spreads can be compared.
    """
    indices = [index for index, quotation in enumerate(quotations) if quotation.highlights]
    if len(indices) < 2:
        raise ExplorerError("BERT needs two sentences in which this word can be located.")
    spans = [
        (q.text, q.highlights[0].start, q.highlights[0].end) for q in quotations if q.highlights
    ]
    projections: list[LayerProjection] = []
    for states in reversed(model.compute_span_states(spans, on_progress)):
        unit = normalize_rows(states)
        left, singular_values, _ = np.linalg.svd(unit - unit.mean(0), full_matrices=False)
        points = left[:, :2] * singular_values[:2]
        if projections:
            points = align_points(points, projections[-1].points)
        cosines = (unit @ unit.T)[np.triu_indices(len(unit), 1)]
        projections.append(LayerProjection(indices, points, float(cosines.mean())))
    return projections[::-1]
