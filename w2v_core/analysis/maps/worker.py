"""The functions that run in the layout process.

UMAP has its own process because it takes seconds to import (minutes, the first time), and because
it and torch crash each other on macOS. Nothing here may import torch.
"""

import threading
from collections.abc import Callable

import numpy as np
from tqdm import tqdm

from w2v_core.analysis.maps.geometry import (
    RECALL_K,
    Points,
    align_points,
    compute_neighbour_recall,
    project_pca,
)
from w2v_core.analysis.maps.methods import METHODS, PREVIEW_METHOD, MapConfig
from w2v_core.common.progress import OnProgress, ignore_progress, scale_progress
from w2v_core.embeddings.nearest import find_exact_neighbours


def run_task[Value](function: Callable[..., Value], *args: object) -> Value:
    """Return `function(*args)`, in a child process that may be killed."""
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed process leaks
    return function(*args)


def warm_up() -> None:
    """Import UMAP and compile its kernels before the first real layout."""
    points = np.random.default_rng(0).normal(size=(60, 8)).astype(np.float32)
    compute_layout(points / np.linalg.norm(points, axis=1, keepdims=True), MapConfig())


def compute_layout(
    unit_vectors: Points,
    config: MapConfig,
    previous_points: Points | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Points:
    """Return one row per unit vector: its coordinates, followed by its neighbour recall.

    The layout is initialised from `previous_points` and aligned with them, or else from PCA.
    """
    method = METHODS[config.method]
    neighbour_settings = (
        getattr(config, name) for name in ("neighbours", "perplexity") if name in method.settings
    )
    neighbour_count = max(RECALL_K, *neighbour_settings, 0)
    nearest = find_exact_neighbours(
        unit_vectors,
        min(neighbour_count + 1, len(unit_vectors)),
        scale_progress(on_progress, 0, 0.15),
    )
    points = method.project_vectors(
        unit_vectors, nearest, config, previous_points, scale_progress(on_progress, 0.15, 0.85)
    )
    if config.is_refined:
        from w2v_core.analysis.maps.refinement import refine_layout  # imports numba

        points = refine_layout(points, nearest[0], scale_progress(on_progress, 0.85, 1))
    if previous_points is not None:
        points = align_points(points, previous_points, can_rotate=config.method != PREVIEW_METHOD)
    elif config.axes == 2 and config.method != PREVIEW_METHOD:
        points = project_pca(points)  # make the long axis horizontal, to fit a screen
    return np.column_stack([points, compute_neighbour_recall(nearest[0], points)])
