"""A cache of runs' metadata, validated against the file system on every read.

Another process may change a file at any time, so each read compares the file's `stat` result. Two
changes within one timestamp tick can have equal results, so an entry is trusted only once the file
has been read again after that tick. Git's index has the same problem, known as "racy Git".
"""

import os
from collections.abc import Iterable
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.files import Run

MAX_TICK_SECONDS = 2  # the timestamp resolution of FAT, which is the coarsest in use


class _Entry(NamedTuple):
    run: Run
    signature: tuple[int, ...]
    first_seen_at: float  # by `monotonic`, since a file server's clock may differ from this one
    is_trusted: bool


class MetadataCache:
    """The valid metadata in `runs_directory`. Each entry validates itself, so it needs no lock."""

    def __init__(self, runs_directory: Path) -> None:
        self._runs_directory = runs_directory
        self._entries: dict[str, _Entry] = {}

    def read_run(self, name: str) -> Run:
        """Return the run in the subdirectory `name`, or raise `OSError` or `ExplorerError`."""
        # Joining `Path` objects would cost more than the system call.
        stat = os.stat(f"{self._runs_directory}/{name}/{files.METADATA_FILE}")  # noqa: PTH116
        signature = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        entry = self._entries.get(name)
        if entry and entry.signature != signature:
            entry = None
        if entry and entry.is_trusted:
            return entry.run
        now = monotonic()
        first_seen_at = entry.first_seen_at if entry else now
        run = files.read_metadata(self._runs_directory / name)
        is_trusted = now - first_seen_at > MAX_TICK_SECONDS
        self._entries[name] = _Entry(run, signature, first_seen_at, is_trusted)
        return run

    def retain_entries(self, names: Iterable[str]) -> None:
        """Drop the entries of all subdirectories but `names`."""
        for name in set(self._entries).difference(names):
            self._entries.pop(name, None)
