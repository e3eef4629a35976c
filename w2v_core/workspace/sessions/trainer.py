"""Starting a user's training jobs, one at a time and within the user's limits."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_default_threads
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.duration import estimate_training_seconds
from w2v_core.training.initialization.ppmi_svd import PpmiSvdCache
from w2v_core.training.plan import check_preemptible, estimate_row_count
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.jobs import JobQueue
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.limits import Limits
from w2v_core.workspace.sessions.training_job import TrainingJob

BUSY_MESSAGE = Message(
    "That training did not start, because another of yours is going on, perhaps from another tab. "
    "Wait for it to end, or stop it on the Train page."
)
_PPMI_SVD_CACHE_SIZE = 4_000_000  # matrix elements
_STORED_BYTES_PER_WEIGHT = 15  # W and W′ as float32, and seven snapshots of W as bytes
_EXTENDED_SIZE_FACTOR = 2  # multiplies the size limit for word order and subwords


class _PpmiSvdLruCache(LRUCache[object, Any]):
    def __setitem__(self, key: object, value: Any) -> None:
        with suppress(ValueError):  # larger than the whole cache
            super().__setitem__(key, value)


class Trainer:
    """The owner of a user's training job, which leaves the queue while `is_abandoned()` is true."""

    def __init__(
        self,
        workspace: Workspace,
        queue: JobQueue,
        limits: Limits,
        is_abandoned: Callable[[], bool],
    ) -> None:
        self.job: TrainingJob | None = None
        self._workspace, self._queue = workspace, queue
        self._limits, self._is_abandoned = limits, is_abandoned
        self._lock = threading.Lock()
        self._ppmi_svd_cache: PpmiSvdCache = _PpmiSvdLruCache(
            _PPMI_SVD_CACHE_SIZE, lambda entry: entry[0].size
        )
        self._duration_ratios: dict[object, tuple[float, ...]] = {}  # actual / estimated

    @property
    def is_busy(self) -> bool:
        return self.job is not None and self.job.is_active

    @property
    def can_start(self) -> bool:
        """Whether a run can start now. A temporary run does not block it, and is cancelled."""
        return not (self.job and self.job.is_active and not self.job.is_temporary)

    def cancel_temporary_run(self) -> None:
        if (job := self.job) and job.is_active and job.is_temporary:
            job.stop()

    def estimate_seconds(self, trials: Sequence[Trial]) -> float:
        """Estimate the duration of `trials`, calibrated by the user's last two runs of each kind.

        It uses the faster of the two, since the machine may have been busy during one.
        """
        seconds = 0.0
        for trial in trials:
            config = trial.resolve_config()
            ratios = self._duration_ratios.get(_get_workload_key(config), (1.0,))
            seconds += min(ratios) * estimate_training_seconds(trial.corpus, config)
        return seconds

    def _record_duration(self, corpus: Corpus, config: TrainConfig, seconds: float) -> None:
        key, ratio = _get_workload_key(config), seconds / estimate_training_seconds(corpus, config)
        self._duration_ratios[key] = self._duration_ratios.get(key, (1.0,))[-1], ratio

    def start_trials(
        self, trials: Sequence[Trial], is_temporary: bool = False, watched_words: str = ""
    ) -> TrainingJob | None:
        """Start `trials`, or raise why they cannot start. `watched_words` are animated too."""
        limits = self._limits
        if len(trials) > limits.max_series_runs:
            raise ExplorerError(
                "That makes {trials:,} runs, and the limit is {series_runs}.",
                trials=len(trials),
                series_runs=limits.max_series_runs,
            )
        for trial in trials:
            config = trial.resolve_config()
            word_count = max(
                len(trial.corpus.vocabulary),
                len(trial.pretrained_source.vectors) if trial.pretrained_source else 0,
            )
            limits.check_model_size(word_count, config.dim)
            row_count = max(word_count, estimate_row_count(trial.corpus, config))
            if row_count * config.dim > _EXTENDED_SIZE_FACTOR * limits.max_matrix_size:
                raise ExplorerError(
                    "With position-aware context or subwords, that model is too large for this "
                    "server; use a narrower window or fewer dimensions."
                )
            self._workspace.store.check_quota(_STORED_BYTES_PER_WEIGHT * row_count * config.dim)
            if limits.is_shared:
                check_preemptible(trial.corpus, config)
            if limits.is_shared and config.threads > get_default_threads():
                raise ExplorerError(
                    "This server limits Threads to {default_threads}.",
                    default_threads=get_default_threads(),
                )
        with self._lock:
            if not self.can_start:
                raise ExplorerError(BUSY_MESSAGE)
            if not trials:
                return None
            self.cancel_temporary_run()
            job = TrainingJob(
                trials,
                self._workspace,
                self._queue,
                self._is_abandoned,
                is_temporary,
                watched_words,
                self._ppmi_svd_cache,
                self._record_duration,
            )
            self.job = job.start()
            return job


def _get_workload_key(config: TrainConfig) -> object:
    """Return a key that is equal for runs whose duration estimates have a similar error."""
    engine = config.list_supported_engines()[0] if config.engine == "auto" else config.engine
    return engine, config.layer_info.scores_every_word
