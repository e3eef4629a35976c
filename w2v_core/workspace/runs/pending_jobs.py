"""Unfinished training jobs, stored on disk so that they survive a restart.

A job with no trials only records the text that the user selected last.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from w2v_core.common.atomic import rename_with_retry
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.store import FileStore, create_owned_name, has_live_owner
from w2v_core.workspace.runs.texts import CorpusStore

PENDING_JOB_VERSION = 1
LAST_TEXT_JOB_NAME = "text"  # the name of the job that records the last text


@dataclass(frozen=True)
class PendingJob:
    text: str  # the digest of a stored corpus, or the name of a sample
    source: str = ""  # the display name of that text
    options: dict[str, Any] = field(default_factory=dict)  # the text options, for a sample
    trials: list[dict[str, Any]] = field(default_factory=list)  # `config`, `varied` and `start`
    name: str = field(default_factory=create_owned_name)  # the stem of its file name


class PendingJobStore:
    def __init__(self, store: FileStore, corpus_store: CorpusStore) -> None:
        self.directory, self._store, self._corpus_store = (
            store.home / "requests",
            store,
            corpus_store,
        )

    def save_job(self, pending_job: PendingJob, corpus: Corpus | None = None) -> None:
        with self._store.lock_for_writing():
            if corpus:
                self._corpus_store.save_corpus(corpus)
            self.directory.mkdir(exist_ok=True)
            document = {"version": PENDING_JOB_VERSION, **asdict(pending_job)}
            del document["name"]
            self._store.write_file(
                self._get_path(pending_job.name), json.dumps(document, indent=2).encode()
            )

    def release_job(self, name: str) -> None:
        """Remove this process's ownership from the file name, as if the process had exited."""
        with suppress(OSError):
            rename_with_retry(self._get_path(name), self._get_path(name.rpartition("-")[2]))

    def delete_job(self, name: str) -> None:
        with suppress(OSError):
            self._get_path(name).unlink()

    def list_unowned_jobs(self) -> list[PendingJob]:
        """Return the jobs that no running process owns, newest first."""
        timed_jobs = []
        for path in self.directory.glob("*.json"):
            with suppress(ExplorerError, OSError, ValueError, LookupError, TypeError):
                if not has_live_owner(path.stem):
                    pending_job = PendingJob(
                        **files.parse_versioned_json(
                            path.read_bytes(), PENDING_JOB_VERSION, path.name
                        )
                    )
                    timed_jobs.append(
                        (path.stat().st_mtime_ns, replace(pending_job, name=path.stem))
                    )
        return [pending_job for _, pending_job in sorted(timed_jobs, key=lambda pair: -pair[0])]

    def _get_path(self, name: str) -> Path:
        return self.directory / f"{name}.json"
