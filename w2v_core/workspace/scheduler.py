"""The scheduler: it deduplicates, prioritises, cancels and evicts keyed background computations."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any

from w2v_core.common.progress import OnProgress
from w2v_core.workspace.jobs import JobQueue, Task

CONFIRMATION_SECONDS = 20
BACKGROUND_DELAY_SECONDS = 1  # leaves the cores to a local browser while it renders the page
_RUNNING_TIMEOUT_FACTOR = 3  # restarting is slow, so a running task gets longer to finish


def needs_confirmation(estimated_seconds: float) -> bool:
    """Return whether work of `estimated_seconds` must wait for the user to request it."""
    return estimated_seconds >= CONFIRMATION_SECONDS


class Priority(IntEnum):
    BACKGROUND = auto()  # runs only while every queue is otherwise empty, most recently used first
    FOREGROUND = auto()


class Resource(Enum):
    """What a task queues for. Each resource runs one task at a time."""

    USER_CORE = auto()  # one per user, so that no user occupies every core
    TRAINING = auto()  # one per server, shared with training jobs
    LAYOUT_PROCESS = auto()  # one per server


@dataclass(frozen=True, eq=False)
class Pool:
    """A class of tasks that share a resource and memory limits."""

    resource: Resource | None  # None for tasks that never queue
    max_tasks: int  # active or ended
    max_active_tasks: float = math.inf
    poll_timeout_seconds: float = math.inf  # a task that is not looked up for longer is discarded


ANALYSIS_POOL = Pool(Resource.USER_CORE, max_tasks=12)


@dataclass(frozen=True)
class Computation[Value]:
    """A description of work. `key` must cover every input of `function`."""

    key: Hashable
    function: Callable[[OnProgress], Value]
    pool: Pool = ANALYSIS_POOL
    priority: Priority = Priority.FOREGROUND
    estimated_seconds: float = 0


class _ScheduledTask[Value](Task[Value]):
    def __init__(
        self,
        computation: Computation[Value],
        priority: Priority,
        queue: JobQueue | None,
        should_wait: Callable[[Any], bool],
    ) -> None:
        super().__init__(computation.function, queue)
        self.key, self.pool, self.priority = computation.key, computation.pool, priority
        self.polled_at, self._should_wait = time.monotonic(), should_wait

    @property
    def is_expired(self) -> bool:
        """Whether its poll timeout has passed. A running task expires only if others are queued."""
        elapsed, timeout = time.monotonic() - self.polled_at, self.pool.poll_timeout_seconds
        if self._queue.get_position(self) != 0:
            return elapsed > timeout
        return elapsed > _RUNNING_TIMEOUT_FACTOR * timeout and self._queue.has_other_jobs(self)

    def _run_job(self) -> None:
        if self.priority is Priority.BACKGROUND:
            self._stop_event.wait(BACKGROUND_DELAY_SECONDS)
        super()._run_job()

    def _is_idle(self) -> bool:
        return self._should_wait(self)


class Scheduler:
    """One user's tasks by key. A task keeps its result or error until it is evicted.

    Tasks that need `Resource.TRAINING` pause while `is_abandoned()` is true.
    """

    def __init__(
        self,
        training_queue: JobQueue,
        layout_queue: JobQueue,
        is_abandoned: Callable[[], bool] = lambda: False,
    ) -> None:
        self._queues: dict[Resource | None, JobQueue] = {
            Resource.USER_CORE: JobQueue(),
            Resource.TRAINING: training_queue,
            Resource.LAYOUT_PROCESS: layout_queue,
        }
        self._tasks: dict[Hashable, _ScheduledTask[Any]] = {}  # the most recently used is last
        self._is_abandoned, self._lock = is_abandoned, threading.RLock()

    def get_task(self, key: Hashable) -> Task[Any] | None:
        """Return the task for `key`, if any, and mark it as used. This never starts one."""
        with self._lock:
            if task := self._tasks.pop(key, None):
                self._tasks[key], task.polled_at = task, time.monotonic()
            return task

    def is_pending(self, key: Hashable) -> bool:
        """Return whether the task for `key` is queued or running, without marking it as used."""
        return (task := self._tasks.get(key)) is not None and task.is_pending

    def submit[Value](self, computation: Computation[Value]) -> Task[Value] | None:
        """Return the task for `computation`, or None if starting it needs confirmation.

        A task that failed or was cancelled is returned as it is.
        """
        with self._lock:
            if computation.key in self._tasks or not needs_confirmation(
                computation.estimated_seconds
            ):
                return self._get_or_start_task(computation, computation.priority)
            return None

    def request[Value](self, computation: Computation[Value]) -> Task[Value]:
        """Submit `computation` in the foreground whatever its estimate, retrying any failure."""
        with self._lock:
            if (task := self._tasks.get(computation.key)) and task.has_failed:
                self.discard(computation.key)
            return self._get_or_start_task(computation, Priority.FOREGROUND)

    def cancel(self, key: Hashable) -> None:
        """Stop the task for `key`. It stays cancelled until it is requested or discarded."""
        if task := self.get_task(key):
            task.stop()

    def discard(self, key: Hashable) -> None:
        """Stop and forget the task for `key`, unless it has a result."""
        with self._lock:
            if (task := self._tasks.get(key)) and task.value is None:
                self._tasks.pop(key).stop()

    def discard_all(self) -> None:
        with self._lock:
            for key in list(self._tasks):
                self.discard(key)

    def _get_or_start_task[Value](
        self, computation: Computation[Value], priority: Priority
    ) -> Task[Value]:
        if self.get_task(computation.key) is None:
            self._evict_tasks(computation.pool)
            queue = self._queues.get(computation.pool.resource)
            task = _ScheduledTask(computation, priority, queue, self._should_wait)
            self._tasks[computation.key] = task.start()
        task = self._tasks[computation.key]
        task.priority = max(task.priority, priority)
        return task

    def _evict_tasks(self, pool: Pool) -> None:
        """Free a slot in `pool`, evicting the least recently used task among equals."""
        tasks = [task for task in self._tasks.values() if task.pool is pool]
        active_tasks = [task for task in tasks if task.is_pending]
        if len(active_tasks) >= pool.max_active_tasks:
            self._tasks.pop(min(active_tasks, key=lambda task: task.priority).key).stop()
        elif len(tasks) >= pool.max_tasks:
            self._tasks.pop(min(tasks, key=lambda task: not task.has_failed).key).stop()

    def _should_wait(self, task: _ScheduledTask[Any]) -> bool:
        """Return whether `task` must leave its queue for now, and discard it if it has expired."""
        with self._lock:
            if task.is_expired and self._tasks.get(task.key) is task:
                self.discard(task.key)
                return True
            if task.pool.resource is Resource.TRAINING and self._is_abandoned():
                return True
            if task.priority is Priority.FOREGROUND:
                return False
            newest_task = next((t for t in reversed(self._tasks.values()) if t.is_pending), task)
            return newest_task is not task or any(
                queue.has_other_jobs(task) for queue in self._queues.values()
            )
