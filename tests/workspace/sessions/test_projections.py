import gc
import os
import threading
import time
import weakref
from functools import partial

import numpy as np
import pytest
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from tests.helpers import import_bytes, run_training, wait_until
from w2v_core import Vectors
from w2v_core.analysis.maps import describe_recall, worker
from w2v_core.analysis.maps.methods import MapConfig
from w2v_core.workspace.jobs import JobQueue
from w2v_core.workspace.scheduler import Computation, Scheduler
from w2v_core.workspace.sessions.layout_process import LayoutProcess
from w2v_core.workspace.sessions.projections import LAYOUT_POOL, ProjectionCache
from w2v_core.workspace.sessions.users import UserRegistry


@pytest.fixture(scope="module")
def layout_process():
    layout_process = LayoutProcess()
    yield layout_process
    layout_process.close()


def create_cache(layout_process):
    return ProjectionCache(
        layout_process,
        Scheduler(JobQueue(), layout_process.queue if layout_process else JobQueue()),
    )


def wait_for_process(layout_process):
    return wait_until(
        lambda: (process := layout_process._worker._process) and process.is_alive() and process
    )


def wait_for_projection(poll_projection):
    wait_until(lambda: not poll_projection().is_pending)
    return poll_projection()


def compute_projection(cache, loaded_run, **settings):
    rows = range(len(loaded_run.vectors))
    return wait_for_projection(
        lambda: cache.get_projection(
            loaded_run.maps_directory, loaded_run.vectors, rows, MapConfig(**settings)
        )
    )


def import_matrix(user, matrix, tmp_path):
    Vectors([f"w{row}" for row in range(len(matrix))], matrix).export(tmp_path / "v.txt")
    return user.load_run(import_bytes(user, "v.txt", (tmp_path / "v.txt").read_bytes()))


def test_projection_falls_back_to_pca_and_restarts_dead_process(layout_process, user, world):
    cache, loaded_run = (
        create_cache(layout_process),
        user.load_run(run_training(user, world, epochs=20).run),
    )
    first = cache.get_projection(
        loaded_run.maps_directory, loaded_run.vectors, range(len(loaded_run.vectors)), MapConfig()
    )
    assert (first.layout.method, first.is_pending) == ("pca", True)
    wait_for_process(layout_process).terminate()
    failed = compute_projection(cache, loaded_run)
    assert (failed.layout.method, bool(failed.error)) == ("pca", True)

    cache._scheduler.discard(failed.task_key)
    layout = compute_projection(cache, loaded_run).layout
    assert layout.method == "umap"
    unit, points = loaded_run.vectors.unit_matrix, layout.points
    true_neighbours, layout_neighbours = (
        NearestNeighbors(n_neighbors=30).fit(x).kneighbors()[1] for x in (unit, points)
    )
    expected_recall = np.mean(
        [len({*a} & {*b}) / 30 for a, b in zip(true_neighbours, layout_neighbours, strict=True)]
    )
    assert layout.wide_recall == pytest.approx(expected_recall, abs=0.002)
    assert f"refined for those; at 30 it is {layout.wide_recall:.0%}" in describe_recall(layout)
    assert trustworthiness(loaded_run.vectors.unit_matrix, layout.points, metric="cosine") > 0.85

    cached = create_cache(None).get_projection(
        loaded_run.maps_directory, loaded_run.vectors, layout.rows, MapConfig()
    )
    np.testing.assert_array_equal(cached.layout.points, layout.points)
    next(loaded_run.directory.glob("maps/*.npy")).write_bytes(b"cut off")
    np.testing.assert_array_equal(
        compute_projection(create_cache(layout_process), loaded_run).layout.points, layout.points
    )


def test_layout_is_pending_until_written_to_disk(layout_process, user, tmp_path, monkeypatch):
    loaded_run, cache = import_matrix(user, np.eye(12), tmp_path), create_cache(layout_process)
    fsync_started, fsync_released = threading.Event(), threading.Event()
    monkeypatch.setattr(
        os, "fsync", lambda file: [fsync_started.set(), fsync_released.wait()]
    )  # simulate a slow disk
    poll_projection = partial(
        cache.get_projection, loaded_run.maps_directory, loaded_run.vectors, range(12), MapConfig()
    )
    wait_until(lambda: poll_projection() and fsync_started.is_set())
    during_write = poll_projection()
    fsync_released.set()
    assert (during_write.is_pending, wait_for_projection(poll_projection).layout.method) == (
        True,
        "umap",
    )
    assert len(list(loaded_run.maps_directory.glob("*.npy"))) == 1


@pytest.mark.parametrize("method", ["umap", "tsne", "pca"])
@pytest.mark.parametrize(
    "matrix", [np.ones((1, 3)), np.ones((2, 1)), np.eye(5), np.zeros((12, 4)), np.ones((30, 2))]
)
def test_projection_handles_degenerate_matrices(layout_process, user, tmp_path, matrix, method):
    projection = compute_projection(
        create_cache(layout_process), import_matrix(user, matrix, tmp_path), method=method, axes=3
    )
    assert (projection.layout.points.shape, bool(projection.error)) == ((len(matrix), 3), False)
    assert np.isfinite(projection.layout.points).all()
    assert len(projection.layout.get_regions(8).word_regions) == len(matrix)


def test_layout_preserves_previous_positions_and_colours(layout_process, user, world):
    first, second = (
        user.load_run(run_training(user, world, aim=aim, epochs=26, threads=1).run)
        for aim in ("kind", "topic")
    )
    cache = create_cache(layout_process)

    def get_word_colours(layout):
        regions = layout.get_regions(8)
        return np.take(regions.colours, regions.word_regions)

    def compute_displacement(points):
        previous_points, current_points = (
            (coordinates - coordinates.mean(0)) / coordinates.std(0)
            for coordinates in (previous_layout.points, points)
        )
        return np.linalg.norm(previous_points - current_points, axis=1).mean()

    get_word_colours(previous_layout := compute_projection(cache, first).layout)
    aligned_layout, independent_layout = (
        compute_projection(cache, second).layout,
        worker.compute_layout(second.vectors.unit_matrix, MapConfig()),
    )
    assert compute_displacement(aligned_layout.points) < 0.7 * compute_displacement(
        independent_layout[:, :2]
    )
    assert (get_word_colours(previous_layout) == get_word_colours(aligned_layout)).mean() > 0.8
    assert aligned_layout.neighbour_recall > independent_layout[:, 2].mean() - 0.03


def test_cached_projection_releases_previous_run_vectors(user, tmp_path):
    cache, first = create_cache(None), import_matrix(user, np.eye(3), tmp_path)
    compute_projection(cache, first)
    vectors = weakref.ref(first.vectors)
    del first
    user.load_run.cache_clear()
    compute_projection(cache, import_matrix(user, np.eye(4), tmp_path))
    gc.collect()
    assert vectors() is None


def test_unpolled_layout_is_killed_for_queued_layout(tmp_path):
    layout_process = LayoutProcess()
    scheduler = Scheduler(JobQueue(), layout_process.queue)

    def submit_layout(name, function):
        compute = partial(layout_process.compute_layout, tmp_path / name, (function,))
        return scheduler.submit(Computation(name, compute, LAYOUT_POOL))

    blocking_task = submit_layout("endless.npy", lambda on_progress: time.sleep(600))
    process = wait_for_process(layout_process)
    queued_task = submit_layout("next.npy", lambda on_progress: np.ones((3, 2)))
    wait_until(lambda: queued_task.queue_position == 1)
    blocking_task.polled_at -= 3_600
    wait_until(lambda: not scheduler.get_task("next.npy").is_active)
    layout_process.close()
    assert (blocking_task.is_active, blocking_task.value) == (False, None)
    assert scheduler.get_task("endless.npy") is None  # so no page shows an error
    assert (process.is_alive(), queued_task.value.shape) == (False, (3, 2))
    assert [path.name for path in tmp_path.glob("*.npy")] == ["next.npy"]


def test_layout_reports_progress_and_is_cancellable(user, tmp_path, monkeypatch):
    monkeypatch.setattr(
        worker,
        "compute_layout",
        lambda unit, config, previous_layout, on_progress: [on_progress(0.25), time.sleep(600)],
    )
    layout_process, loaded_run = LayoutProcess(), import_matrix(user, np.eye(12), tmp_path)
    cache = create_cache(layout_process)
    poll_projection = partial(
        cache.get_projection, loaded_run.maps_directory, loaded_run.vectors, range(12), MapConfig()
    )
    wait_until(lambda: poll_projection().fraction == 0.25)
    process = wait_for_process(layout_process)
    cache._scheduler.cancel(poll_projection().task_key)
    wait_until(lambda: not process.is_alive())
    assert (
        poll_projection().is_cancelled,
        poll_projection().is_pending,
        poll_projection().layout.method,
    ) == (True, False, "pca")


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="needs Linux's scheduler")
def test_layout_process_has_priority_of_server(home):
    users = UserRegistry(home, is_shared=False)
    get_priority = lambda: (os.nice(0), os.sched_getscheduler(0))  # noqa: E731
    assert users.layout_process.call(get_priority) == get_priority()
    users.close()
