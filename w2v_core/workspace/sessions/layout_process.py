"""Computing map layouts in a child process, and caching them in the run's directory."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from w2v_core.analysis.maps import worker
from w2v_core.analysis.maps.geometry import Points
from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.processes import WorkerProcess, send_item
from w2v_core.common.progress import OnProgress
from w2v_core.workspace.jobs import JobQueue

_MAX_CACHED_LAYOUTS = 24  # per run


class LayoutProcess:
    """The server's one layout process, and the queue of jobs that wait for it."""

    def __init__(self) -> None:
        self.queue = JobQueue(is_preemptive=False)
        self._worker, self._lock = WorkerProcess(), threading.Lock()
        self._warm_up_thread: threading.Thread | None = None

    def warm_up(self) -> None:
        """Import and compile UMAP in the background."""

        def run_warm_up() -> None:
            with suppress(Exception):  # the first layout will report the same error
                self.call(worker.warm_up)

        self._warm_up_thread = threading.Thread(target=run_warm_up, daemon=True)
        self._warm_up_thread.start()

    def compute_layout(self, path: Path, call: tuple[Any, ...], on_progress: OnProgress) -> Points:
        """Run `call`, a function and its arguments, and cache the resulting points at `path`.

        A progress callback is appended to the arguments. If `on_progress` raises, the process is
        killed.
        """
        fraction = 0.0

        def set_fraction(new_fraction: float) -> None:
            nonlocal fraction
            fraction = new_fraction or fraction

        while self._warm_up_thread and self._warm_up_thread.is_alive():
            on_progress(0)
            self._warm_up_thread.join(0.1)
        try:
            points: Points = self.call(
                *call, send_item, on_item=set_fraction, on_poll=lambda: on_progress(fraction)
            )
        except Exception as error:
            cause = type(error).__name__
            raise ExplorerError("The layout failed ({cause}).", cause=cause) from error
        if not np.isfinite(points).all():
            raise ExplorerError(
                "The layout failed ({cause}).", cause=Message("its coordinates are not finite")
            )
        _cache_layout(path, points)
        return points

    def call(self, *call: Any, **callbacks: Any) -> Any:
        """Run `WorkerProcess.call`, after any call that is in progress."""
        with self._lock:
            return self._worker.call(worker.run_task, *call, **callbacks)

    def close(self) -> None:
        """Kill the process, even during a call. The next call starts a new one."""
        self._worker.close()


def load_cached_layout(path: Path) -> Points | None:
    with suppress(OSError, ValueError, EOFError):
        return np.load(path, allow_pickle=False)
    return None


def _cache_layout(path: Path, points: Points) -> None:
    with suppress(OSError, ExplorerError):  # only a cache, and the run may have been deleted
        path.parent.mkdir(exist_ok=True)
        with write_atomically(path) as file:
            np.save(file, points)
        by_age = sorted(
            path.parent.glob("*.npy"), key=lambda cached_path: cached_path.stat().st_mtime
        )
        for old in by_age[:-_MAX_CACHED_LAYOUTS]:
            old.unlink()
