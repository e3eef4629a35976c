"""The background job that trains one run, or a series, and saves it to the workspace."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from w2v_core.analysis.maps.animation import MapAnimation
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.serialization import strip_private_words
from w2v_core.embeddings.vectors import Vectors
from w2v_core.training.driver import Progress
from w2v_core.training.initialization.ppmi_svd import PpmiSvdCache
from w2v_core.training.model import Model, pack_model
from w2v_core.training.training_run import DivergedError, Training
from w2v_core.word2vec.history import History, Snapshots
from w2v_core.workspace.experiments.naming import format_run_name
from w2v_core.workspace.experiments.series import build_pending_job
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.jobs import Job, JobQueue
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.drafts import commit_draft, open_draft, write_draft
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.live_animation import LiveAnimation

CHECKPOINT_SECONDS = 10.0
_MAX_CHECKPOINT_TIME_FRACTION = 0.02


class _StoppedEarlyError(Exception):
    """A stop with nothing to save: before the first step, or in a temporary run."""


class _RemainingTrials:
    """The last `count` trials of a job, stored so that they can be resumed after a restart."""

    def __init__(self, workspace: Workspace, trials: Sequence[Trial]) -> None:
        self.count = len(trials)
        self._workspace, self._corpus = workspace, trials[0].corpus
        self._pending_job = build_pending_job(trials)

    def save(self) -> None:
        remaining = replace(self._pending_job, trials=self._pending_job.trials[-self.count :])
        with suppress(ExplorerError):  # saving the run will report the same error
            self._workspace.pending_jobs.save_job(remaining, self._corpus)

    def close(self, is_resumable: bool) -> None:
        """Delete the stored job, unless `is_resumable` is true and trials remain."""
        if is_resumable and self.count:
            self._workspace.pending_jobs.release_job(self._pending_job.name)
        else:
            self._workspace.pending_jobs.delete_job(self._pending_job.name)
        self._workspace.delete_unused_texts()


class _RunWriter:
    """The writer of one run's checkpoints and final model, in the directory `draft`."""

    def __init__(
        self,
        workspace: Workspace,
        draft: Path,
        name: str,
        training: Training,
        markers: list[str],
    ) -> None:
        self._workspace, self._draft, self._markers = workspace, draft, markers
        self._name, self._corpus, self._training = name, training.corpus, training
        self._next_checkpoint_at = 0.0

    @property
    def is_checkpoint_due(self) -> bool:
        return time.monotonic() > self._next_checkpoint_at

    def save_checkpoint(self, animation: LiveAnimation) -> None:
        """Save the model as interrupted, and schedule the next checkpoint."""
        started_at = time.monotonic()
        with suppress(ExplorerError):  # the final save will report the same error
            self._write_draft(
                _mark_interrupted(self._training.get_model()), animation.get_snapshots()
            )
        interval = (time.monotonic() - started_at) / _MAX_CHECKPOINT_TIME_FRACTION
        self._next_checkpoint_at = started_at + max(CHECKPOINT_SECONDS, interval)

    def publish_run(self, model: Model, snapshots: Snapshots) -> Run:
        self._write_draft(model, snapshots)
        return commit_draft(self._workspace, self._draft)

    def _write_draft(self, model: Model, snapshots: Snapshots) -> None:
        parts = pack_model(model), self._corpus, snapshots, self._markers
        write_draft(self._workspace, self._draft, self._name, self._corpus.name, *parts)


class TrainingJob(Job):
    """A job that trains `trials` in order, and exposes its status to pages.

    Each run is checkpointed, and saved when it finishes, is stopped or diverges. Remaining trials
    are stored as a `PendingJob`. Temporary runs take seconds, so they have no periodic checkpoints
    or `PendingJob`, and are discarded if stopped. `corpus`, `config`, `history` and `progress`
    describe the current run.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        workspace: Workspace,
        queue: JobQueue,
        is_abandoned: Callable[[], bool],
        is_temporary: bool = False,
        watched_words: str = "",
        ppmi_svd_cache: PpmiSvdCache | None = None,
        on_finished: Callable[[Corpus, TrainConfig, float], None] = lambda *_: None,
    ) -> None:
        super().__init__(queue)
        self.trials, self.is_temporary = trials, is_temporary
        self._watched_words, self._ppmi_svd_cache = watched_words, ppmi_svd_cache
        self._on_finished = (
            on_finished  # receives the seconds of each run that is long enough to time
        )
        self._animation: LiveAnimation | None = None
        self._configs = [trial.resolve_config() for trial in trials]
        self.corpus, self.config = trials[0].corpus, self._configs[0]
        self.progress: Progress | None = None  # None until the engine is ready
        self.runs: list[Run] = []
        self.unsaved_model: Model | None = None  # set if saving failed
        self.is_paused = False
        self.fallback_note: str | None = None  # why the preferred backend was not used
        self._workspace, self._is_abandoned = workspace, is_abandoned
        self._training: Training | None = None
        self.vectors: Vectors | None = None  # a view of the weights, which checkpoints overwrite
        self._started_at, self._is_choosing_backend, self._is_interrupted = 0.0, False, False

    @property
    def is_series(self) -> bool:
        return bool(self.trials[0].varied)

    @property
    def run(self) -> Run | None:
        """The saved run, unless this job is a series."""
        return self.runs[0] if self.runs and not self.is_series else None

    @property
    def run_name(self) -> str:
        """The name under which the current run will be saved."""
        index = min(len(self.runs), len(self.trials) - 1)
        corpus, _, varied, source = self.trials[index]
        origin = [Message("fine-tuned from {name}", name=source.name)] if source else []
        return ", ".join([*origin, format_run_name(corpus, self._configs[index], varied)])

    @property
    def fraction(self) -> float:
        """The completed fraction of the whole series."""
        done = len(self.runs) + (self.progress.fraction if self.progress else 0)
        return min(1.0, done / len(self.trials))

    @property
    def is_checking_backend(self) -> bool:
        """Whether it is waiting for a GPU's self-check."""
        return self._is_choosing_backend and time.monotonic() - self._started_at > 1

    @property
    def is_computing_ppmi_svd(self) -> bool:
        return self.config.needs_ppmi_svd and self._training is not None and self.vectors is None

    @property
    def is_compiling(self) -> bool:
        """Whether start-up is slow, which suggests that a kernel is being compiled."""
        is_slow = self._training is not None and time.monotonic() - self._started_at > 1
        return is_slow and self.progress is None and self.config.engine != "torch"

    @property
    def history(self) -> History:
        return training.history if (training := self._training) else History()

    def get_animation(self) -> MapAnimation | None:
        """Return the current run's animation so far, or None if no run is training."""
        return animation.render_frames() if (animation := self._animation) else None

    def get_progress_update(self, run_index: int, first_frame: int) -> dict[str, object] | None:
        """Return the frames from `first_frame` and the loss curve, or None if `run_index` ended."""
        animation, curve = self.get_animation(), self.history.get_loss_curve()
        if len(self.runs) != run_index or not self.is_active:
            return None
        return {
            "animation": animation
            and animation._replace(frames=animation.frames[first_frame:])._asdict(),
            "curve": curve,
        }

    def serialize_unsaved_model(self) -> bytes:
        assert self.unsaved_model
        return strip_private_words(pack_model(self.unsaved_model)).to_bytes()

    def is_subset_of(self, trials: Sequence[Trial]) -> bool:
        """Return whether every trial of this job is in `trials` and has no pretrained source."""
        trial_keys = {(compute_digest(trial.corpus), trial.config) for trial in trials}
        return all(
            (compute_digest(t.corpus), t.config) in trial_keys and not t.pretrained_source
            for t in self.trials
        )

    def interrupt(self) -> None:
        """Stop the job on the server's initiative, leaving its `PendingJob` to be resumed."""
        self._is_interrupted = not self._stop_event.is_set()
        self.stop()

    def pause(self) -> None:
        self.is_paused = True

    def resume(self) -> None:
        self.is_paused = False

    def _is_idle(self) -> bool:
        return self.is_paused or self._is_abandoned()

    def _yield_time_slice(self, _: float) -> None:
        if not self._wait_for_time_slice():
            raise _StoppedEarlyError

    def _run_job(self) -> None:
        remaining = _RemainingTrials(self._workspace, self.trials)
        try:
            for trial, config in zip(self.trials, self._configs, strict=True):
                if not self.is_temporary:
                    remaining.save()
                if not self._wait_for_time_slice():
                    return
                self.corpus, self.config, self._started_at = trial.corpus, config, time.monotonic()
                with open_draft(self._workspace) as draft:
                    try:
                        if self._run_trial(trial, draft) == "interrupted":
                            return
                    except _StoppedEarlyError:
                        return
                    finally:
                        self._training = self.vectors = self.progress = self._animation = None
                remaining.count -= 1
        finally:
            remaining.close(is_resumable=self._is_interrupted)

    def _run_trial(self, trial: Trial, draft: Path) -> str:
        """Train `trial`, save it through the directory `draft`, and return its outcome."""
        self._is_choosing_backend = True
        self._training = training = Training(
            self.corpus,
            self.config,
            None,
            trial.pretrained_source,
            self._yield_time_slice,
            self._ppmi_svd_cache,
        )
        self.config, self._is_choosing_backend = training.config, False
        self.vectors = vectors = training.get_model().vocabulary_vectors
        self._animation = animation = LiveAnimation(
            training, vectors, self._watched_words, self.corpus.name
        )
        # A series is kept, even if a newer job may replace it while it trains.
        markers = [files.SERIES_MARKER_FILE] * self.is_series
        markers = markers or [files.TEMPORARY_MARKER_FILE] * self.is_temporary
        writer = _RunWriter(self._workspace, draft, self.run_name, training, markers)

        self._run_steps(training, animation, writer)
        if self.is_temporary and self._stop_event.is_set():
            raise _StoppedEarlyError
        model = training.get_model()
        if self._is_interrupted and model.history.outcome == "stopped":
            model = _mark_interrupted(model)
        if model.history.outcome == "finished" and model.history.seconds > 1:
            self._on_finished(self.corpus, self.config, model.history.seconds)
        self.unsaved_model = model
        self.runs.append(writer.publish_run(model, animation.get_snapshots()))
        self.unsaved_model = None
        if self.is_temporary:
            self._workspace.evict_temporary_runs()
        return model.history.outcome

    def _run_steps(self, training: Training, animation: LiveAnimation, writer: _RunWriter) -> None:
        """Step `training` until it finishes, diverges or is stopped, yielding to the queue."""
        try:
            with closing(training.run_steps()) as steps:
                for self.progress in steps:
                    self.config, self.fallback_note = training.config, training.fallback_message
                    animation.record_step(self.progress.epoch)
                    if (writer.is_checkpoint_due and not self.is_temporary) or self._is_idle():
                        writer.save_checkpoint(animation)
                    if not self._wait_for_time_slice():
                        break
        except DivergedError as error:
            self.error = None if self.is_series else error.message


def _mark_interrupted(model: Model) -> Model:
    return replace(model, history=replace(model.history, outcome="interrupted"))
