import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from w2v_core.analysis.maps.geometry import compute_neighbour_recall, project_pca
from w2v_core.analysis.maps.layout import pack_rows, unpack_rows
from w2v_core.analysis.maps.methods import MapConfig
from w2v_core.analysis.maps.refinement import refine_layout
from w2v_core.analysis.maps.worker import compute_layout
from w2v_core.embeddings.nearest import find_exact_neighbours
from w2v_core.embeddings.vectors import normalize_rows


def test_pca_matches_scikit_learn(model):
    expected = PCA(4).fit_transform(model.vectors.unit_matrix)
    np.testing.assert_allclose(
        abs(project_pca(model.vectors.unit_matrix)), abs(expected[:, :2]), atol=1e-3
    )
    np.testing.assert_allclose(
        abs(project_pca(model.vectors.unit_matrix, 3, 2)), abs(expected[:, 1:]), atol=1e-3
    )


def test_exact_neighbours_match_scikit_learn(model):
    unit = model.vectors.unit_matrix
    expected, _ = NearestNeighbors(n_neighbors=5, metric="cosine").fit(unit).kneighbors(unit)
    rows, distances = find_exact_neighbours(unit, 5)
    np.testing.assert_allclose(distances, expected, atol=1e-5)
    assert rows[:, 0].tolist() == list(range(len(unit)))


@pytest.mark.parametrize("axes", [2, 3])
def test_tsne_is_trustworthy_and_reports_correct_recall(model, axes):
    unit = model.vectors.unit_matrix
    result = compute_layout(unit, MapConfig(method="tsne", axes=axes))
    points, recalls = result[:, :-1], result[:, -1]
    assert points.shape == (len(unit), axes)
    assert trustworthiness(unit, points, metric="cosine") > 0.85

    true_neighbours, map_neighbours = (
        NearestNeighbors().fit(p).kneighbors(None, 10, False) for p in (unit, points)
    )
    expected = [
        len(set(a) & set(b)) / 10 for a, b in zip(true_neighbours, map_neighbours, strict=True)
    ]
    assert recalls.mean() == pytest.approx(np.mean(expected), abs=0.002)


def test_refinement_raises_recall_and_preserves_global_structure():
    rng = np.random.default_rng(0)
    clusters = rng.normal(size=(8, 12)).repeat(50, 0) + rng.normal(0, 0.6, (400, 12))
    unit = normalize_rows(clusters.astype(np.float32))
    true_neighbours, before = find_exact_neighbours(unit, 11)[0], project_pca(unit)
    after = refine_layout(before, true_neighbours)
    assert (
        compute_neighbour_recall(true_neighbours, after).mean()
        > 1.5 * compute_neighbour_recall(true_neighbours, before).mean()
    )
    assert np.corrcoef(pdist(before), pdist(after))[0, 1] > 0.95


@given(st.sets(st.integers(0, 60_000), min_size=1), st.text())
def test_packed_rows_round_trip_and_tolerate_invalid_input(rows, invalid_text):
    assert unpack_rows(pack_rows(list(rows)), 50_000) == sorted(r for r in rows if r < 50_000)
    assert all(row < 9 for row in unpack_rows(invalid_text, 9))
