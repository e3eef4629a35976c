"""The server's state for one user, shared by all of that user's tabs."""

import operator
import threading
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

from cachetools import FIFOCache

from w2v_core.common.config.settings import get_changed_settings
from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.samples.catalogue import DEFAULT_SAMPLE, SAMPLES
from w2v_core.embeddings.formats.evaluation_sets import (
    EvaluationSet,
    get_named_set_titles,
    load_named_set,
    read_evaluation_set,
)
from w2v_core.workspace.experiments.results import ResultCache
from w2v_core.workspace.experiments.series import restore_trials
from w2v_core.workspace.jobs import JobQueue, Task
from w2v_core.workspace.runs.files import DIGEST_PATTERN, Run
from w2v_core.workspace.runs.pending_jobs import LAST_TEXT_JOB_NAME, PendingJob
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.scheduler import Scheduler
from w2v_core.workspace.sessions.current_text import CorpusLoad, CurrentText, needs_download
from w2v_core.workspace.sessions.layout_process import LayoutProcess
from w2v_core.workspace.sessions.limits import Limits
from w2v_core.workspace.sessions.projections import ProjectionCache
from w2v_core.workspace.sessions.retraining import plan_split_halves
from w2v_core.workspace.sessions.trainer import Trainer
from w2v_core.workspace.sessions.training_job import TrainingJob

ABANDONED_SECONDS = 30  # on a shared server; an open page polls its run every second
_MAX_LOADED_RUNS = 3
_MAX_CACHED_LESSONS = 6  # so that a few tabs can each have one
_MAX_UPLOADED_SETS = 5


class UserState:
    """One user's session. Construction is fast and does no file I/O."""

    def __init__(
        self, workspace: Workspace, layouts: LayoutProcess, queue: JobQueue, limits: Limits
    ) -> None:
        self.workspace, self.limits, self.last_seen_at = workspace, limits, time.monotonic()
        self._initial_text: CurrentText | None = None
        self._selected_text: CurrentText | None = None
        self._save_task: Task[bool] | None = None
        self._save_lock = threading.Lock()
        self.trainer = Trainer(workspace, queue, limits, self._is_abandoned)
        self.scheduler = Scheduler(queue, layouts.queue, self._is_abandoned)
        self.results = ResultCache(workspace)
        self.load_run = lru_cache(_MAX_LOADED_RUNS)(self.results.load_run)
        self.projections = ProjectionCache(layouts, self.scheduler)
        self.evaluation_sets = EvaluationSetRegistry()
        # `get_lesson(create, *arguments)`. The caller supplies `create`, which imports torch.
        self.get_lesson = lru_cache(_MAX_CACHED_LESSONS)(operator.call)

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self.last_seen_at

    @property
    def text(self) -> CurrentText:
        """The text last selected in any tab, or else the one restored from the last session."""
        if self.is_access_revoked(self._selected_text or self._initial_text):
            self._selected_text = self._initial_text = None
        if self._selected_text is None and self._initial_text is None:
            self._initial_text = self._restore_last_text() or CurrentText.from_source(
                self.limits, DEFAULT_SAMPLE
            )
        return self._selected_text or cast(CurrentText, self._initial_text)

    @text.setter
    def text(self, selected: CurrentText) -> None:
        """Select the text, and save it as soon as it has loaded, in case the server is killed."""

        def save_text(_: OnProgress) -> bool:
            selected.latest.task.wait()
            with self._save_lock:
                if self._selected_text is selected:
                    self._save_last_text(selected.last_loaded)
            return True

        self._selected_text, self._initial_text = selected, None
        self._save_task = Task(save_text).start()

    def is_access_revoked(self, text: CurrentText | None) -> bool:
        """Return whether `text` came from a published run that no longer grants access to it."""
        loads = filter(None, (text.latest, text.previous)) if text else ()
        digests = {load.published_digest for load in loads}
        return not all(map(self.workspace.can_read_text, filter(None, digests)))

    def open_stored_text(self, digest: str) -> CurrentText:
        text = CurrentText.from_source(self.limits, self.workspace.load_text(digest))
        if not self.workspace.has_text(digest) and not text.latest.sources:
            text.latest = text.latest._replace(published_digest=digest)
        return text

    def resolve_linked_text(self, name: str, **options: Any) -> CurrentText | None:
        """Return the text whose `link_id` is `name`, or None. `options` apply only to samples."""
        latest = self.text.current
        has_same_options = name not in SAMPLES or latest.config == TextConfig(**options)
        return (
            self.text
            if name == latest.link_id and has_same_options
            else self._open_text(name, options)
        )

    def handle_run_selected(self, run: Run) -> None:
        """Submit the split-half training of `run`, which the user has chosen to explore."""
        with suppress(ExplorerError):  # reported by the page that loads the run
            if run.corpus and (computation := plan_split_halves(self.load_run(run))):
                self.scheduler.submit(computation)

    def find_unfinished_job(self) -> PendingJob | None:
        """Return the latest job that the server interrupted or never started."""
        return next(
            (
                pending_job
                for pending_job in self.workspace.pending_jobs.list_unowned_jobs()
                if pending_job.trials
            ),
            None,
        )

    def resume_job(self, pending_job: PendingJob) -> TrainingJob | None:
        job = self.trainer.start_trials(restore_trials(pending_job, self.workspace))
        self.workspace.pending_jobs.delete_job(pending_job.name)
        return job

    def dismiss_job(self, pending_job: PendingJob) -> None:
        self.workspace.pending_jobs.delete_job(pending_job.name)
        self.workspace.delete_unused_texts()

    def stop_jobs(self) -> Task[bool]:
        """Stop all jobs, and return a task that ends when the run and the text are saved."""
        self.scheduler.discard_all()
        if job := self.trainer.job:
            job.interrupt()

        def wait_until_saved(_: OnProgress) -> bool:
            if text := self._selected_text or self._initial_text:
                text.latest.task.stop()
            if job:
                job.wait()
            if self._save_task:
                self._save_task.wait()
            return True

        return Task(wait_until_saved).start()

    def _save_last_text(self, load: CorpusLoad | None) -> None:
        name = load and load.link_id
        if not (load and name) or load.published_digest:
            return
        options = get_changed_settings(load.config) if load.sample else {}
        pending_job = PendingJob(name, options=options, name=LAST_TEXT_JOB_NAME)
        self.workspace.pending_jobs.save_job(pending_job, None if load.sample else load.corpus)
        self.workspace.delete_unused_texts()

    def _restore_last_text(self) -> CurrentText | None:
        texts = [
            (pending_job.text, pending_job.options)
            for pending_job in self.workspace.pending_jobs.list_unowned_jobs()
        ]
        texts += [(run.corpus, {}) for run in self.workspace.list_runs() if run.corpus]
        return next(filter(None, (self._open_text(*text) for text in texts)), None)

    def _open_text(self, name: str, options: dict[str, Any]) -> CurrentText | None:
        with suppress(ExplorerError):
            if name in self.limits.get_allowed_samples() and not needs_download(
                name
            ):  # a link never downloads
                return CurrentText.from_source(self.limits, name, **options)
            if DIGEST_PATTERN.fullmatch(name):
                return self.open_stored_text(name)
        return None

    def _is_abandoned(self) -> bool:
        return self.limits.is_shared and self.idle_seconds > ABANDONED_SECONDS


class EvaluationSetRegistry:
    """The built-in evaluation sets and a user's uploaded ones."""

    def __init__(self) -> None:
        self._uploaded: FIFOCache[str, EvaluationSet] = FIFOCache(_MAX_UPLOADED_SETS)

    def add_upload(self, file: Upload) -> str:
        """Parse `file`, keep the set in memory, and return its key."""
        self._uploaded[key := f"file:{file.name}"] = read_evaluation_set(file)
        return key

    def get_titles(self) -> dict[str, str]:
        return get_named_set_titles() | {
            key: evaluation_set.name for key, evaluation_set in list(self._uploaded.items())
        }

    def get_set(self, key: str) -> EvaluationSet:
        return self._uploaded.get(key) or load_named_set(key)
