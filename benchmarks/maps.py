"""Compare our projections with umap-learn's and openTSNE's defaults, and print a Markdown table.

All get the unit vectors of a saved model's 5,000 most frequent words. This script does not import
torch, so train the model first with `w2v-explorer train`.
"""

import argparse
import time
import warnings
from collections.abc import Callable

import numpy as np
import openTSNE
from scipy.spatial import KDTree
from scipy.stats import spearmanr
from umap import UMAP

from w2v_core import Vectors
from w2v_core.analysis.maps.geometry import Points
from w2v_core.analysis.maps.methods import DEFAULT_MAP_SIZE, MapConfig
from w2v_core.analysis.maps.worker import compute_layout, warm_up
from w2v_core.embeddings.nearest import find_exact_neighbours

_PAIR_COUNT = 200_000


def create_layout_function(**settings: object) -> Callable[[Points], Points]:
    return lambda unit: compute_layout(unit, MapConfig(**settings))[:, :-1]


def run_umap_learn(unit: Points) -> Points:
    """Run umap-learn with exact neighbours, which are better and save two minutes of JIT time."""
    nearest = find_exact_neighbours(unit, 15)
    return UMAP(metric="cosine", random_state=0, precomputed_knn=nearest).fit_transform(unit)


LAYOUTS: dict[str, Callable[[Points], Points]] = {
    "umap-learn": run_umap_learn,
    "Our UMAP": create_layout_function(),
    "Our UMAP, not sharpened": create_layout_function(sharpen=False),
    "openTSNE": lambda unit: np.asarray(openTSNE.TSNE(random_state=0).fit(unit)),
    "Our t-SNE": create_layout_function(method="tsne"),
}


def compute_neighbour_recall(unit: Points, points: Points, neighbour_count: int) -> float:
    true_neighbours, projected_neighbours = (
        find_exact_neighbours(unit, neighbour_count + 1)[0],
        KDTree(points).query(points, neighbour_count + 1)[1],
    )
    return (true_neighbours[:, 1:, None] == projected_neighbours[:, None]).any(2).mean()


def compute_distance_correlation(unit: Points, points: Points) -> float:
    """Return Spearman's correlation of original and projected distances, over random pairs."""
    first, second = np.random.default_rng(0).integers(len(unit), size=(2, _PAIR_COUNT))
    return spearmanr(*(np.linalg.norm(p[first] - p[second], axis=1) for p in (unit, points)))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    warnings.simplefilter("ignore")
    warm_up()
    print("| Vectors | Layout | Of 10 kept | Of 30 kept | Global | Seconds |\n" + "|---" * 6 + "|")
    for path in parser.parse_args().models:
        unit = Vectors.load(path).unit_matrix[:DEFAULT_MAP_SIZE]
        for name, layout in LAYOUTS.items():
            start_time = time.perf_counter()
            points, seconds = layout(unit), time.perf_counter() - start_time
            recalls = " | ".join(
                f"{compute_neighbour_recall(unit, points, count):.1%}" for count in (10, 30)
            )
            correlation = compute_distance_correlation(unit, points)
            print(
                f"| {path} | {name} | {recalls} | {correlation:.3f} | {seconds:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
