"""A workspace's directory: its lock, its quota, and the display of its paths in messages.

Every change is made under one lock, shared by all the processes that use the directory.
"""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock

from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message


class FileStore:
    """A directory with a lock. With `quota_bytes`, messages show only relative paths."""

    def __init__(self, home: Path, quota_bytes: int | None) -> None:
        self.home, self._quota_bytes = home, quota_bytes
        self._lock, self._lock_file = threading.RLock(), FileLock(home / "lock")

    def format_path(self, path: Path) -> str:
        return str(path if self._quota_bytes is None else path.relative_to(self.home))

    def check_quota(self, required_bytes: int) -> None:
        if self._quota_bytes is None:
            return
        used_bytes = 0
        for path in self.home.rglob("*"):
            with suppress(OSError):  # a cache file may be deleted during the scan
                used_bytes += path.stat().st_size
        if used_bytes + required_bytes > self._quota_bytes:
            raise ExplorerError(
                "That would exceed your quota of {quota_megabytes:,.0f} MB on this server; delete "
                "some runs on the Compare page.",
                quota_megabytes=self._quota_bytes / 1000000.0,
            )

    def write_file(self, path: Path, data: bytes) -> None:
        self.check_quota(len(data) - (path.stat().st_size if path.exists() else 0))
        with write_atomically(path) as file:
            file.write(data)

    @contextmanager
    def lock_for_writing(self) -> Iterator[None]:
        try:
            with self._lock, self._lock_file:
                yield
        except (OSError, ExplorerError) as error:
            cause = error if isinstance(error, OSError) else error.__cause__
            if not isinstance(cause, OSError):
                raise
            remedy = Message(
                "free some space in {home}, or set W2V_EXPLORER_HOME to another directory",
                home=self.home,
            )
            raise ExplorerError(
                "The run could not be saved ({strerror}); {remedy}.",
                strerror=cause.strerror,
                remedy=remedy
                if self._quota_bytes is None
                else Message("tell whoever runs this server"),
            ) from error


def create_owned_name() -> str:
    """Return a unique name that identifies this process, for `has_live_owner`."""
    return f"{_get_process_key(os.getpid())}-{secrets.token_hex(4)}"


def has_live_owner(name: str) -> bool:
    """Return whether `name` ends in a `create_owned_name` result whose process is running."""
    *_, pid, start_time, _ = "", "", *name.split("-")
    return pid.isdecimal() and _get_process_key(int(pid)) == f"{pid}-{start_time}"


def _get_process_key(pid: int) -> str | None:
    """Return "PID-START_TIME", since PIDs are reused, or None if the process has exited."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid}-{process.create_time():.0f}"
    return None
