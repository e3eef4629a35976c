"""The users of one server: its owner or, if it is shared, its visitors."""

import hashlib
import os
import re
import secrets
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_available_memory
from w2v_core.workspace.jobs import JobQueue, Task
from w2v_core.workspace.runs.drafts import recover_workspace
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.scheduler import Computation, Pool, Scheduler
from w2v_core.workspace.sessions.layout_process import LayoutProcess
from w2v_core.workspace.sessions.limits import VISITOR_LIMITS, Limits
from w2v_core.workspace.sessions.user_state import UserState

if TYPE_CHECKING:
    from w2v_core.teaching.masked_model import MaskedModel

# See docs/benchmarks.md. The reserve is for a job that reads text or computes PPMI-SVD.
BYTES_PER_VISITOR, _RESERVED_BYTES = 100_000_000, 1_500_000_000
MAX_STORED_VISITORS = 200  # on disk
MAX_EVICTED_EPHEMERAL_SESSIONS = 40  # still on disk, but no longer in memory
EPHEMERAL_RETENTION_SECONDS = 24 * 3600  # after eviction, in case the page is still open
IDLE_TIMEOUT_SECONDS = 1_800  # then a visitor's run is saved and the session evicted
_IDLE_TIMEOUT_WHEN_FULL_SECONDS = 300
_MASKED_MODEL_POOL = Pool(resource=None, max_tasks=2)


def generate_key() -> str:
    return secrets.token_urlsafe(32)


def is_valid_key(text: str | None) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_-]{43}", text or "") is not None


def compute_max_sessions(free_bytes: int) -> int:
    """Return how many visitor sessions fit in `free_bytes` of memory."""
    return min(max(1, (free_bytes - _RESERVED_BYTES) // BYTES_PER_VISITOR), MAX_STORED_VISITORS)


class UserRegistry:
    """All sessions. They share a training queue, and another for layouts, which cannot yield."""

    def __init__(self, home: Path, is_shared: bool) -> None:
        self.is_shared, self._home = is_shared, home
        self._visitors_directory, self._ephemeral_directory = home / "visitors", home / "passing"
        self._publications = Workspace(home).publications if is_shared else None
        self._queue, self.max_sessions = JobQueue(), compute_max_sessions(get_available_memory())
        self.layout_process = LayoutProcess()
        self._scheduler = Scheduler(self._queue, self.layout_process.queue)  # for all users
        self._sessions: dict[Path, UserState] = {}
        self._evicted_sessions: dict[Task[bool], UserState] = {}  # still being saved
        self._lock = threading.Lock()  # every page takes it, so nothing slow may hold it

    def get_user(self, key: str | None = None, is_ephemeral: bool = False) -> UserState:
        """Return the owner's state or, on a shared server, that of the visitor with `key`.

        An ephemeral session's key is soon lost, so its runs are retained only briefly.
        """
        if self.is_shared and not is_valid_key(key):
            raise ExplorerError(
                "This server identifies your workspace by a cookie; allow it, and reload."
            )
        home = self._get_directory(key, is_ephemeral) if self.is_shared else self._home
        with self._lock:
            if is_new := home not in self._sessions:
                self._evict_idle_sessions()
                self._sessions[home] = self._create_session(home)
            user = self._sessions[home]
            user.last_seen_at = time.monotonic()
        if is_new:
            recover_workspace(user.workspace)
            self._delete_expired_sessions()
        return user

    def get_masked_model_task(self, name: str) -> "Task[MaskedModel] | None":
        """Return the task that loads the model `name`, or None if it was never requested."""
        return self._scheduler.get_task((_MASKED_MODEL_POOL, name))

    def request_masked_model(self, name: str) -> None:
        from w2v_core.teaching.masked_model import STANDARD_MEGABYTES, MaskedModel  # needs torch

        if self.is_shared and name not in STANDARD_MEGABYTES:
            raise ExplorerError("A shared server offers only the standard BERT models.")
        self._scheduler.request(
            Computation((_MASKED_MODEL_POOL, name), lambda _: MaskedModel(name), _MASKED_MODEL_POOL)
        )

    def mark_disconnected(self, key: str) -> None:
        """Make the ephemeral session `key` evictable, because its connection has closed."""
        if user := self._sessions.get(self._get_directory(key, is_ephemeral=True)):
            user.last_seen_at -= _IDLE_TIMEOUT_WHEN_FULL_SECONDS

    def close(self) -> None:
        """Stop all jobs, and wait until every run in training is saved."""
        with self._lock:
            save_tasks = [
                *self._evicted_sessions,
                *(user.stop_jobs() for user in self._sessions.values()),
            ]
        for task in save_tasks:
            task.wait()
        self.layout_process.close()

    def _list_loaded_users(self) -> list[UserState]:
        with self._lock:
            saving = (user for task, user in self._evicted_sessions.items() if task.is_active)
            return [*self._sessions.values(), *saving]

    def _get_directory(self, key: str | None, is_ephemeral: bool) -> Path:
        """Return the directory for `key`, named by its hash so that a listing reveals no key."""
        name = hashlib.sha256((key or "").encode()).hexdigest()[:32]
        return (self._ephemeral_directory if is_ephemeral else self._visitors_directory) / name

    def _is_full(self) -> bool:
        """Return whether a shared server has reached `max_sessions` or is low on memory."""
        is_low_on_memory = bool(self._sessions) and get_available_memory() < _RESERVED_BYTES // 2
        return self.is_shared and (len(self._sessions) >= self.max_sessions or is_low_on_memory)

    def _evict_idle_sessions(self) -> None:
        is_full = self._is_full()
        for directory, user in list(self._sessions.items()):
            if user.idle_seconds > (
                _IDLE_TIMEOUT_WHEN_FULL_SECONDS if is_full else IDLE_TIMEOUT_SECONDS
            ):
                self._evicted_sessions[user.stop_jobs()] = self._sessions.pop(directory)
                with suppress(OSError):  # there is no directory until a run is saved
                    os.utime(directory)
        self._evicted_sessions = {
            task: user for task, user in self._evicted_sessions.items() if task.is_active
        }

    def _create_session(self, home: Path) -> UserState:
        if self._is_full():
            raise ExplorerError(
                "This server has memory for only the {visitor_count} visitors that it has; try "
                "again soon.",
                visitor_count=len(self._sessions),
            )
        directories = {home, *self._visitors_directory.glob("*"), *self._sessions}
        stored = {
            directory for directory in directories if directory.parent == self._visitors_directory
        }
        if home in stored and len(stored) > MAX_STORED_VISITORS:
            raise ExplorerError("This server has no room for new visitors; tell whoever runs it.")
        limits = VISITOR_LIMITS if self.is_shared else Limits()
        workspace = Workspace(home, limits.quota_bytes, self._publications)
        return UserState(workspace, self.layout_process, self._queue, limits)

    def _delete_expired_sessions(self) -> None:
        """Delete old or excess ephemeral directories. Their mtime is the time of eviction."""
        in_use = {user.workspace.home for user in self._list_loaded_users()}
        with suppress(OSError):  # another thread or server may be deleting them too
            directories = self._ephemeral_directory.glob("*") if self.is_shared else ()
            evicted = [(f.stat().st_mtime, f) for f in directories if f not in in_use]
            for newer_count, (evicted_at, directory) in enumerate(sorted(evicted, reverse=True)):
                if (
                    newer_count >= MAX_EVICTED_EPHEMERAL_SESSIONS
                    or time.time() - evicted_at > EPHEMERAL_RETENTION_SECONDS
                ):
                    shutil.rmtree(directory, ignore_errors=True)
