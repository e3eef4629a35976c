"""The dimensionality reduction methods (PCA, UMAP and t-SNE) and their settings.

The slow ones run only in the layout process, so each imports its library lazily.
"""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from w2v_core.analysis.maps.geometry import (
    Points,
    compute_neighbour_recall,
    get_iteration_fraction,
    project_pca,
)
from w2v_core.analysis.maps.umap_import import import_umap
from w2v_core.common.config.settings import setting, validate_config
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress
from w2v_core.embeddings.nearest import KnnGraph

MIN_MAP_WORDS = 10  # for any method but PREVIEW_METHOD
# Few epochs at a low rate preserve the initial global structure. Refinement fits local detail.
_UMAP_EPOCHS, _UMAP_LEARNING_RATE, _UMAP_NEGATIVE_SAMPLES = 80, 0.2, 5
_TSNE_EXAGGERATION_STEPS, _TSNE_STEPS, _TSNE_EXAGGERATION = 50, 300, 4
_SIZES = (200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000)
DEFAULT_MAP_SIZE, MAX_MAP_WORDS = 5_000, _SIZES[-1]
_CACHE_VERSION = 3  # increment to invalidate layouts cached by earlier releases


class MapMethod(NamedTuple):
    label: str
    settings: tuple[str, ...]  # the fields of MapConfig that it uses
    project_vectors: Callable[
        [Points, KnnGraph, "MapConfig", Points | None, OnProgress], Points
    ]  # see `_run_umap`


def _run_pca(
    unit: Points,
    nearest: KnnGraph,
    config: "MapConfig",
    previous_points: Points | None,
    on_progress: OnProgress,
) -> Points:
    return project_pca(unit, config.axes, config.component)


def _run_umap(
    unit: Points,
    nearest: KnnGraph,
    config: "MapConfig",
    previous_points: Points | None,
    on_progress: OnProgress,
) -> Points:
    """Run UMAP on `unit`, preserving the global structure of `previous_points` or of PCA."""
    iteration_fraction = get_iteration_fraction(len(unit))
    epochs = round(_UMAP_EPOCHS * iteration_fraction)

    def report_progress(bar: str) -> None:  # UMAP reports progress only through tqdm
        if bar.strip():
            on_progress(int(bar) / epochs)

    # The higher the previous layout's recall, the lower the learning rate, or its clusters drift.
    previous_recall = (
        0
        if previous_points is None
        else float(compute_neighbour_recall(nearest[0], previous_points).mean())
    )
    progress_stream = SimpleNamespace(write=report_progress, flush=lambda: None)
    count = min(config.neighbours + 1, len(unit) - 1)  # UMAP counts the word itself
    with warnings.catch_warnings(action="ignore"):  # about transform() and threads, both unused
        reducer = import_umap()(
            n_components=config.axes,
            n_neighbors=count,
            metric="cosine",
            min_dist=config.min_dist,
            n_epochs=epochs,
            negative_sample_rate=(
                negative_samples := round(_UMAP_NEGATIVE_SAMPLES * iteration_fraction + 0.1)
            ),
            repulsion_strength=_UMAP_NEGATIVE_SAMPLES / negative_samples,
            learning_rate=_UMAP_LEARNING_RATE * max(1 - previous_recall, 0.2) / iteration_fraction,
            init=_compute_initial_points(unit, nearest, config, previous_points),
            random_state=config.map_seed,
            precomputed_knn=tuple(part[:, :count].copy() for part in nearest),
            tqdm_kwds={"disable": False, "file": progress_stream, "bar_format": "{n}"},
        )
        layout: Points = reducer.fit_transform(unit)
    return layout


def _run_tsne(
    unit: Points,
    nearest: KnnGraph,
    config: "MapConfig",
    previous_points: Points | None,
    on_progress: OnProgress,
) -> Points:
    """Run t-SNE with uniform affinities, for which the neighbour count is the perplexity."""
    from openTSNE import TSNE
    from openTSNE.affinity import Uniform
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    count = min(config.perplexity, (len(unit) - 1) // 3)
    knn_index = PrecomputedNeighbors(*(part[:, 1 : count + 1] for part in nearest))
    initial_points = _compute_initial_points(unit, nearest, config, previous_points).astype(
        np.float64
    )
    steps, reported_steps = _TSNE_EXAGGERATION_STEPS + _TSNE_STEPS, itertools.count(10, 10)
    reducer = TSNE(
        config.axes,
        early_exaggeration=_TSNE_EXAGGERATION,
        early_exaggeration_iter=_TSNE_EXAGGERATION_STEPS,
        n_iter=_TSNE_STEPS,
        negative_gradient_method="auto" if config.axes == 2 else "bh",
        callbacks=lambda *_: on_progress(next(reported_steps) / steps) and None,
        callbacks_every_iters=10,
        random_state=0,
    )
    initial_points *= 1e-4 / initial_points[:, 0].std()  # the scale that t-SNE expects
    affinities = Uniform(knn_index=knn_index, symmetrize="mean")
    return np.array(reducer.fit(affinities=affinities, initialization=initial_points), np.float32)


def _compute_initial_points(
    unit: Points, nearest: KnnGraph, config: "MapConfig", previous_points: Points | None
) -> Points:
    """Return the PCA projection, or the mean of each word's neighbours in `previous_points`.

    The mean keeps a word from staying among its former neighbours. Jitter is added, since duplicate
    vectors can give an axis zero variance.
    """
    start = (
        project_pca(unit, config.axes)
        if previous_points is None
        else previous_points[nearest[0]].mean(1)
    )
    return start + np.random.default_rng(0).normal(0, 1e-4, start.shape).astype(np.float32)


METHODS = {  # the names are in URLs and in the names of cached layouts
    "umap": MapMethod("UMAP", ("neighbours", "min_dist", "map_seed", "sharpen"), _run_umap),
    "pca": MapMethod("PCA", ("component",), _run_pca),
    "tsne": MapMethod("t-SNE", ("perplexity", "sharpen"), _run_tsne),
}
PREVIEW_METHOD = "pca"  # shown while another method is computed


@dataclass(frozen=True, kw_only=True)
class MapConfig:
    """Map settings. Equal settings, vectors and initial points give the same layout."""

    method: str = setting(
        Message("Method"),
        Message("The method of dimensionality reduction."),
        str,
        "umap",
        choices={name: method.label for name, method in METHODS.items()},
    )
    axes: int = setting(
        Message("Axes"), Message("The number of dimensions to project to."), int, 2, low=2, high=3
    )
    neighbours: int = setting(
        Message("Neighbour count"),
        Message(
            "UMAP's n_neighbors. Low values show local structure, and high ones global structure."
        ),
        int,
        10,
        low=2,
        high=100,
    )
    min_dist: float = setting(
        Message("Minimum distance"),
        Message("UMAP's min_dist. Lower packs each cluster tighter."),
        float,
        0.0,
        low=0,
        high=1,
    )
    map_seed: int = setting(
        Message("Seed"),
        Message("Another random seed shows which features of the layout are arbitrary."),
        int,
        0,
        low=0,
        high=2**32 - 1,
    )
    perplexity: int = setting(
        Message("Perplexity"),
        Message("The effective number of nearest neighbours for each word in t-SNE."),
        int,
        10,
        low=2,
        high=100,
    )
    sharpen: bool = setting(
        Message("Refine layout"),
        Message(
            "A last step that raises neighbour recall, by moving each word's nearest neighbours "
            "closer."
        ),
        bool,
        True,
    )
    component: int = setting(
        Message("First component"),
        Message("2 or more skips the leading principal components."),
        int,
        1,
        low=1,
        high=10,
    )

    def __post_init__(self) -> None:
        validate_config(self)

    @property
    def key(self) -> str:
        """The settings that affect this method, as part of a cache file's name."""
        return "-".join(
            map(str, (_CACHE_VERSION, self.method, self.axes, *self._method_settings.values()))
        )

    @property
    def is_refined(self) -> bool:
        return bool(self._method_settings.get("sharpen"))

    @property
    def _method_settings(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in METHODS[self.method].settings}

    def get_effective_settings(self) -> dict[str, object]:
        """Return the method and the settings that affect it."""
        return {"method": self.method, **self._method_settings}


def list_map_sizes(word_count: int) -> tuple[list[int], int]:
    """Return the available map sizes for `word_count` words, and the default size."""
    return sorted({min(size, word_count) for size in _SIZES}), min(DEFAULT_MAP_SIZE, word_count)
