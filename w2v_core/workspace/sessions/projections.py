"""A user's projections: PCA immediately, replaced by the requested method when its task ends."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from w2v_core.analysis.maps import worker
from w2v_core.analysis.maps.geometry import Points, align_points, project_pca
from w2v_core.analysis.maps.layout import Layout, PreviousLayout, build_layout
from w2v_core.analysis.maps.methods import METHODS, MIN_MAP_WORDS, PREVIEW_METHOD, MapConfig
from w2v_core.embeddings.vectors import Vectors
from w2v_core.workspace.scheduler import Computation, Pool, Resource, Scheduler
from w2v_core.workspace.sessions.layout_process import LayoutProcess, load_cached_layout

_MAX_CACHED_PROJECTIONS = 6
LAYOUT_POOL = Pool(Resource.LAYOUT_PROCESS, _MAX_CACHED_PROJECTIONS, poll_timeout_seconds=5)


class Projection(NamedTuple):
    """The best layout available so far, and the state of the task that will replace it."""

    layout: Layout
    is_pending: bool = False
    queue_position: int = 0
    fraction: float = 0.0  # the pending task's progress
    is_cancelled: bool = False
    has_too_few_words: bool = False  # for the requested method
    error: str | None = None
    task_key: Path | None = None  # for `Scheduler.cancel` and `Scheduler.discard`


class _ProjectionRequest(NamedTuple):
    projection: Projection
    computation: Computation[Points] | None = None  # of the final layout, if this is a preview


class ProjectionCache:
    """One user's recent projections. Finished layouts are also cached in their run's directory."""

    def __init__(self, process: LayoutProcess, scheduler: Scheduler) -> None:
        self._process, self._scheduler = process, scheduler
        self._requests: LRUCache[Path, _ProjectionRequest] = LRUCache(_MAX_CACHED_PROJECTIONS)
        self._last_displayed: LRUCache[str, tuple[Path, PreviousLayout]] = LRUCache(
            _MAX_CACHED_PROJECTIONS
        )  # by config key
        self._lock = threading.Lock()

    def get_projection(
        self, directory: Path, vectors: Vectors, rows: Sequence[int], config: MapConfig
    ) -> Projection:
        """Return the best available projection of `rows`, starting a layout task if necessary.

        If `rows` is a range (the most frequent words), the layout is initialised from that of the
        previously displayed run.
        """
        unique_rows = np.unique(np.asarray(rows, np.intp))
        name = f"{config.key}-{hashlib.sha256(unique_rows.tobytes()).hexdigest()[:16]}"
        path = directory / f"{name}.npy"
        with self._lock:
            for other in [other for other in self._requests if other.parent != directory]:
                if not self._scheduler.is_pending(other):
                    del self._requests[other]  # it would keep another run's vectors in memory
            if (request := self._requests.get(path)) is None:
                previous_directory, previous_layout = self._last_displayed.get(
                    config.key, (directory, None)
                )
                previous_layout = (
                    previous_layout
                    if isinstance(rows, range) and previous_directory != directory
                    else None
                )
                request = self._requests[path] = self._create_request(
                    path, vectors, unique_rows, config, previous_layout
                )
            if request.computation and (task := self._scheduler.submit(request.computation)):
                preview = request.projection._replace(task_key=path)
                if task.is_pending:
                    return preview._replace(
                        is_pending=True, queue_position=task.queue_position, fraction=task.fraction
                    )
                if task.value is None:
                    error = None if task.is_stopped else task.error
                    return preview._replace(error=error, is_cancelled=task.is_stopped)
                layout = build_layout(
                    vectors, unique_rows, task.value, config, preview.layout.previous
                )
                request = self._requests[path] = _ProjectionRequest(Projection(layout))
            if isinstance(rows, range):
                previous_layout = request.projection.layout.to_previous_layout()
                self._last_displayed[config.key] = directory, previous_layout
            return request.projection

    def _create_request(
        self,
        path: Path,
        vectors: Vectors,
        rows: NDArray[np.intp],
        config: MapConfig,
        previous_layout: PreviousLayout | None,
    ) -> _ProjectionRequest:
        unit_vectors = vectors.unit_matrix[rows]
        previous_points = (
            previous_layout.get_initial_points([vectors.words[row] for row in rows], unit_vectors)
            if previous_layout
            else None
        )
        previous_layout = None if previous_points is None else previous_layout
        if (cached_points := load_cached_layout(path)) is not None:
            return _ProjectionRequest(
                Projection(build_layout(vectors, rows, cached_points, config, previous_layout))
            )
        if len(rows) < MIN_MAP_WORDS:
            pca_config = replace(config, method=PREVIEW_METHOD)
            layout = build_layout(
                vectors, rows, worker.compute_layout(unit_vectors, pca_config), pca_config
            )
            return _ProjectionRequest(
                Projection(layout, has_too_few_words=config.method != PREVIEW_METHOD)
            )
        component = config.component if "component" in METHODS[config.method].settings else 1
        pca_points = project_pca(unit_vectors, config.axes, component)
        pca_points = (
            pca_points
            if previous_points is None
            else align_points(pca_points, previous_points, can_rotate=False)
        )
        call = worker.compute_layout, unit_vectors, config, previous_points
        computation = Computation(
            path, partial(self._process.compute_layout, path, call), LAYOUT_POOL
        )
        pca_layout = Layout(vectors, rows, pca_points, PREVIEW_METHOD, previous=previous_layout)
        return _ProjectionRequest(Projection(pca_layout), computation)
