"""The saved runs in a directory: listing, loading, renaming and deleting them."""

import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from w2v_core.common.atomic import rename_with_retry
from w2v_core.common.container import Container, CorruptFileError, read_document, report_corruption
from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_home_directory
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.runs import files, recovery
from w2v_core.workspace.runs.files import PublishedNumber, Run
from w2v_core.workspace.runs.metadata_cache import MetadataCache
from w2v_core.workspace.runs.pending_jobs import LAST_TEXT_JOB_NAME, PendingJobStore
from w2v_core.workspace.runs.store import FileStore, has_live_owner
from w2v_core.workspace.runs.summary import RunSummary, unpack_summary
from w2v_core.workspace.runs.texts import CorpusStore

MAX_TEMPORARY_RUNS = 8
_UNLIMITED_QUOTA_BYTES = 2**62  # any quota keeps absolute paths out of messages
# By tab. It outlives a `Workspace`, which is dropped when its user is idle.
_open_directories: WeakKeyDictionary[object, set[Path]] = WeakKeyDictionary()
_open_directories_lock = threading.Lock()


class Corruption(NamedTuple):
    part: Literal["run", "text", "lists"]
    run_number: int
    detail: str  # the name of the file or, for a whole run, the error


class RunListing(NamedTuple):
    runs: list[Run]  # newest first, followed by the published runs
    corruptions: list[Corruption]  # of the runs that are omitted


class Workspace:
    """A directory of runs. With `quota_bytes`, messages show only relative paths.

    A visitor's workspace also lists the runs of the `published` workspace, read-only.
    """

    def __init__(
        self,
        home: Path | None = None,
        quota_bytes: int | None = None,
        published: "Workspace | None" = None,
    ) -> None:
        self.home, self.published = home or get_home_directory(), published
        self.store = FileStore(self.home, quota_bytes)
        self.corpus_store, self.runs_directory = CorpusStore(self.store), self.home / "runs"
        self.pending_jobs = PendingJobStore(self.store, self.corpus_store)
        self._metadata_cache = MetadataCache(self.runs_directory)

    def list_runs(self) -> list[Run]:
        """Return the runs, newest first, rebuilding corrupt metadata where possible."""
        return self.scan_runs().runs

    def get_owner_workspace(self, run: Run) -> "Workspace":
        """Return the workspace that has the files of `run`."""
        return self.published if self.published and run.is_published else self

    def get_writable_directory(self, run: Run) -> Path:
        """Return the directory of `run`, or raise if the run is published or deleted."""
        if run.is_published:
            raise ExplorerError(
                "Run {number} is published, so it cannot be changed. You can fine-tune it as a "
                "new run.",
                number=run.number,
            )
        return files.require_run_directory(self.get_run_directory(run))

    def has_text(self, digest: str) -> bool:
        return self.corpus_store.get_path(digest).exists()

    def can_read_text(self, digest: str) -> bool:
        """Return whether the text is in this workspace, or a published run grants access to it."""
        published_digests = (
            (run.corpus for run in self.published.list_runs()) if self.published else ()
        )
        return self.has_text(digest) or digest in published_digests

    def load_text(self, digest: str) -> Corpus:
        """Read a text of this workspace, or one that a published run grants."""
        is_published = not self.has_text(digest) and self.can_read_text(digest)
        owner = self.published if self.published and is_published else self
        return owner.corpus_store.read_corpus(digest, digest)

    def get_default_run(self) -> Run | None:
        """Return the newest run, preferring one that is not part of a series."""
        runs = self.list_runs()
        standalone_runs = (
            run
            for run in runs
            if not (self.get_run_directory(run) / files.SERIES_MARKER_FILE).exists()
        )
        return next(standalone_runs, runs[0] if runs else None)

    def get_run_directory(self, run: Run) -> Path:
        return self.get_owner_workspace(run).runs_directory / str(abs(run.number))

    def format_file_path(self, run: Run, file: str) -> str:
        """Return the path of `file` in the directory of `run`, as displayed in messages."""
        return self.get_owner_workspace(run).store.format_path(self.get_run_directory(run) / file)

    def read_model_container(self, run: Run) -> Container:
        """Read the model or vectors file of `run`."""
        path, display_name = (
            self.get_run_directory(run) / files.MODEL_FILE,
            self.format_file_path(run, files.MODEL_FILE),
        )
        return files.read_container(path, display_name, ("model", "vectors"))

    def read_summary(self, run: Run) -> RunSummary | None:
        """Read the summary without the weights. Return None for vectors or a corrupt file."""
        with suppress(ExplorerError, OSError), report_corruption(files.MODEL_FILE):
            container = read_document(
                self.get_run_directory(run) / files.MODEL_FILE, files.MODEL_FILE, ("model",)
            )
            return unpack_summary(container.document)
        return None

    def load_corpus(self, run: Run) -> Corpus:
        """Load the corpus that `run` was trained on."""
        owner = self.get_owner_workspace(run)
        file = owner.store.format_path(owner.corpus_store.get_path(run.corpus or ""))
        return owner.corpus_store.read_corpus(
            run.corpus or "",
            Message("The text of run {number} ({file})", number=run.number, file=file),
        )

    def rename_run(self, run: Run, name: str) -> None:
        with self.store.lock_for_writing():
            metadata = files.serialize_metadata(replace(run, name=files.validate_name(name)))
            self.store.write_file(self.get_writable_directory(run) / files.METADATA_FILE, metadata)
            self.pin_run(run)

    def is_temporary(self, run: Run) -> bool:
        """Return whether `run` is unpinned, so that newer temporary runs can evict it."""
        return (self.get_run_directory(run) / files.TEMPORARY_MARKER_FILE).exists()

    def pin_run(self, run: Run) -> None:
        if self.is_temporary(run):
            with self.store.lock_for_writing():
                (
                    files.require_run_directory(self.get_run_directory(run))
                    / files.TEMPORARY_MARKER_FILE
                ).unlink(missing_ok=True)

    def touch_run(self, run: Run) -> None:
        """Mark a temporary run as recently used, so that it is evicted last."""
        with suppress(OSError):
            os.utime(self.get_run_directory(run) / files.TEMPORARY_MARKER_FILE)

    def set_open_runs(self, tab: object, runs: Iterable[Run]) -> None:
        """Exempt `runs` from eviction, until `tab` sets others or is garbage collected."""
        with _open_directories_lock:
            _open_directories[tab] = {self.get_run_directory(run) for run in runs}

    def evict_temporary_runs(self) -> None:
        with suppress(OSError, ExplorerError), self.store.lock_for_writing():
            markers = self.runs_directory.glob(f"[0-9]*/{files.TEMPORARY_MARKER_FILE}")
            newest_first = sorted(markers, key=lambda marker: -marker.stat().st_mtime_ns)
            with _open_directories_lock:
                open_directories = set[Path]().union(*_open_directories.values())
            for marker in newest_first[MAX_TEMPORARY_RUNS:]:
                if marker.parent not in open_directories:
                    self.delete_run(self.load_run_metadata(marker.parent))

    @cached_property
    def publications(self) -> "Workspace":
        """The workspace that holds only the published copies of this workspace's runs."""
        return Workspace(self.home / "published", _UNLIMITED_QUOTA_BYTES)

    def unpublish_run(self, run: Run) -> None:
        if (publications := self.publications).get_run_directory(run).exists():
            publications.delete_run(run)
        self.delete_stale_publications()

    def delete_stale_publications(self) -> None:
        """Delete the files left by a process that was killed while publishing a run."""
        for draft in self.publications.runs_directory.glob(".draft-*"):
            if not has_live_owner(draft.name):
                shutil.rmtree(draft, ignore_errors=True)
        self.publications.delete_unused_texts()

    def delete_run(self, run: Run) -> None:
        """Delete a run, its published copy, and its text if no other run uses that."""
        with self.store.lock_for_writing():
            directory, marker = (
                self.get_writable_directory(run),
                self.runs_directory / f"{run.number}.deleted",
            )
            self.unpublish_run(run)
            with suppress(OSError):
                marker.touch()  # first, so that a kill cannot free the number for reuse
            deleted_directory = rename_with_retry(
                directory, self.runs_directory / f".deleted-{run.number}"
            )
            shutil.rmtree(deleted_directory, ignore_errors=True)
            marker.touch()  # again, as the disk may have been full
            for other_marker in self.runs_directory.glob("[0-9]*.deleted"):
                if other_marker.stem.isdecimal() and int(other_marker.stem) < run.number:
                    other_marker.unlink()
            for pending_job in self.pending_jobs.list_unowned_jobs():
                if (pending_job.name, pending_job.text) == (LAST_TEXT_JOB_NAME, run.corpus):
                    self.pending_jobs.delete_job(LAST_TEXT_JOB_NAME)
            self.delete_unused_texts()

    def delete_unused_texts(self) -> None:
        """Delete the corpora that no run, draft or pending job references."""
        with suppress(ExplorerError, OSError):
            if self._find_unused_texts():  # rare, so the common case takes no lock
                with self.store.lock_for_writing():
                    self.corpus_store.delete_corpora(self._find_unused_texts())

    def _find_unused_texts(self) -> set[str]:
        self.list_runs()  # rebuilds corrupt metadata, so that it references its corpus again
        referrer_paths = [
            *self.runs_directory.glob(f"*/{files.METADATA_FILE}*"),
            *self.pending_jobs.directory.glob("*.json"),
        ]
        referrer_bytes = b"".join(path.read_bytes() for path in referrer_paths)
        return {
            digest
            for digest in self.corpus_store.list_digests()
            if digest.encode() not in referrer_bytes
        }

    def scan_runs(self) -> RunListing:
        """Return the metadata of each readable run, and the error for each other run."""
        runs, corruptions, names = [], [], []
        with suppress(OSError):  # there is no directory until a run is saved
            names = [*filter(str.isdecimal, os.listdir(self.runs_directory))]  # noqa: PTH208
        for name in sorted(names, key=int, reverse=True):
            try:
                runs.append(self._metadata_cache.read_run(name))
            except (ExplorerError, OSError):
                try:
                    if (directory := self.runs_directory / name).is_dir():
                        runs.append(self.load_run_metadata(directory))
                except ExplorerError as error:
                    corruptions.append(Corruption("run", int(name), error.message))
                except OSError:  # deleted concurrently
                    pass
        self._metadata_cache.retain_entries(names)
        owner_runs = self.published.list_runs() if self.published else []
        runs += (replace(run, number=PublishedNumber(-run.number)) for run in owner_runs)
        return RunListing(runs, corruptions)

    def load_run_metadata(self, directory: Path) -> Run:
        with suppress(CorruptFileError):
            return files.read_metadata(
                directory, self.store.format_path(directory / files.METADATA_FILE)
            )
        corpus_paths = self.corpus_store.directory.glob("*.corpus")
        run = recovery.rebuild_metadata(
            directory, self.store.format_path(directory / files.MODEL_FILE), corpus_paths
        )
        with (
            suppress(ExplorerError),
            self.store.lock_for_writing(),
        ):  # listed even on a read-only disk
            with suppress(CorruptFileError):
                return files.read_metadata(directory)  # another process repaired it first
            recovery.back_up_corrupt_file(directory / files.METADATA_FILE)
            self.store.write_file(directory / files.METADATA_FILE, files.serialize_metadata(run))
        return run
