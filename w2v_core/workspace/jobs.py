"""Background jobs that outlive a page, and their queue. Nothing here is specific to word2vec."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from w2v_core.common.errors import OUT_OF_MEMORY, ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress

TIME_SLICE_SECONDS = 2


class JobQueue:
    """A cooperative queue, in which only the first job runs. It is round-robin if preemptive."""

    def __init__(self, is_preemptive: bool = True) -> None:
        self._is_preemptive = is_preemptive
        self._jobs: list[object] = []
        self._time_slice_started_at = 0.0
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._jobs)

    def get_position(self, job: object) -> int | None:
        """Return the number of jobs ahead of `job`, or None if it is not queued."""
        with self._lock:
            return self._jobs.index(job) if job in self._jobs else None

    def has_other_jobs(self, job: object) -> bool:
        with self._lock:
            return any(other is not job for other in self._jobs)

    def try_acquire(self, job: object) -> bool:
        """Enqueue `job` if necessary, and return whether it is first.

        A job that has used up its time slice moves to the back, so that no run starves the others.
        """
        with self._lock:
            if (
                self._is_preemptive
                and self.get_position(job) == 0
                and time.monotonic() - self._time_slice_started_at > TIME_SLICE_SECONDS
            ):
                self.remove_job(job)
            if job not in self._jobs:
                self._jobs.append(job)
                if len(self) == 1:
                    self._time_slice_started_at = time.monotonic()
            return self.get_position(job) == 0

    def remove_job(self, job: object) -> None:
        with self._lock:
            if self.get_position(job) == 0:
                self._time_slice_started_at = time.monotonic()
            if job in self._jobs:
                self._jobs.remove(job)


class Job:
    """A background thread. Any exception becomes a message in `error`, for a page to display."""

    def __init__(self, queue: JobQueue | None = None) -> None:
        self.error: str | None = None
        self._queue = JobQueue() if queue is None else queue
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_and_catch_errors, daemon=True)

    def start(self) -> Self:
        self._thread.start()
        return self

    @property
    def is_active(self) -> bool:
        return self._thread.is_alive()

    @property
    def queue_position(self) -> int:
        """The number of jobs ahead of this one in the queue."""
        return self._queue.get_position(self) or 0

    def wait(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` seconds, and return whether the job has ended."""
        self._thread.join(timeout)
        return not self.is_active

    @property
    def is_stopped(self) -> bool:
        return self._stop_event.is_set()

    def stop(self) -> None:
        self._stop_event.set()

    def _run_job(self) -> None:
        raise NotImplementedError

    def _is_idle(self) -> bool:
        """Return whether the job should leave the queue for now."""
        return False

    def _wait_for_time_slice(self) -> bool:
        """Block until the job is first in the queue. Return False if it was stopped instead."""
        while not self._stop_event.is_set():
            if self._is_idle():
                self._queue.remove_job(self)
            elif self._queue.try_acquire(self):
                return True
            self._stop_event.wait(0.05)
        return False

    def _run_and_catch_errors(self) -> None:
        try:
            self._run_job()
        except ExplorerError as error:
            self.error = error.message
        except MemoryError:
            self.error = OUT_OF_MEMORY
        except Exception as error:
            logging.getLogger(__name__).exception("Background work failed")
            self.error = Message(
                "The task failed with {name}: {error}", name=type(error).__name__, error=str(error)
            )
        finally:
            self._queue.remove_job(self)


class Task[Value](Job):
    """A job that computes `function(on_progress)`. It can wait or stop at each progress call."""

    def __init__(
        self, function: Callable[[OnProgress], Value], queue: JobQueue | None = None
    ) -> None:
        super().__init__(queue)
        self.fraction = 0.0
        self.value: Value | None = None
        self._pending_functions = [function]  # popped, so that a finished task frees the closure

    @property
    def has_failed(self) -> bool:
        """Whether it raised or was stopped. Its thread may not have exited yet."""
        return self.value is None and (self.error is not None or self.is_stopped)

    @property
    def is_pending(self) -> bool:
        return self.value is None and not self.has_failed

    def get_result(self) -> Value:
        """Wait for the value and return it, or raise the task's error."""
        self.wait()
        if self.value is None:
            raise ExplorerError(self.error or Message("The task was stopped."))
        return self.value

    def _run_job(self) -> None:
        function = self._pending_functions.pop()
        self._report_progress(0)
        self.value = function(self._report_progress)

    def _report_progress(self, fraction: float) -> None:
        if not self._wait_for_time_slice():
            raise ExplorerError("The task was stopped.")
        self.fraction = min(fraction, 1.0)
