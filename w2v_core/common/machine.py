"""The home directory, cores and memory available to this process, within container quotas."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from platformdirs import user_data_path

_MAX_DEFAULT_THREADS = 16  # more threads mostly contend for the same rows
_CGROUP = Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the limit file, the usage file, and the memory.stat entry that counts
# reclaimable page cache.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
)


def get_home_directory() -> Path:
    """Return the directory of the owner's workspace."""
    default = user_data_path("word2vec-explorer", appauthor=False)
    return Path(os.environ.get("W2V_EXPLORER_HOME") or default).expanduser()


@cache
def get_default_threads() -> int:
    """Return the number of available cores, up to `_MAX_DEFAULT_THREADS`."""
    from loky import cpu_count  # unlike os.cpu_count, it respects cgroup quotas

    return min(int(cpu_count()), _MAX_DEFAULT_THREADS)


def get_available_memory() -> int:
    """Return the available memory in bytes, within any cgroup limit."""
    available: int = psutil.virtual_memory().available
    for limit_file, usage_file, reclaimable_key in _MEMORY_FILES:
        with suppress(OSError, ValueError):  # no such cgroup, or a limit of "max"
            limit, usage = (int((_CGROUP / name).read_text()) for name in (limit_file, usage_file))
            lines = (_CGROUP / limit_file).with_name("memory.stat").read_text().splitlines()
            usage -= int(dict(map(str.split, lines)).get(reclaimable_key, 0))
            available = min(available, max(limit - usage, 0))
    return available


def lower_priority() -> None:
    """Give this process idle scheduling priority."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    if hasattr(os, "SCHED_IDLE"):  # on Linux, the scheduler then treats its core as idle
        with suppress(OSError):  # some sandboxes refuse it
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


@cache
def hash_source_files(directory: Path) -> str:
    """Return a cache key that changes with any Python file under `directory`."""
    sources = (path.read_bytes() for path in sorted(directory.rglob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:12]
