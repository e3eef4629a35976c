"""The training settings that one browser tab has requested, and the job that it follows."""

import threading
from collections.abc import Mapping
from typing import Any, Literal

from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.training import MACHINE_SETTINGS, TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.plan import list_differences
from w2v_core.workspace.experiments.presets import (
    PRESETS,
    build_config,
    find_overrides,
    get_base_config,
)
from w2v_core.workspace.experiments.preview import get_preview_corpus
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.scheduler import needs_confirmation
from w2v_core.workspace.sessions.training_job import TrainingJob
from w2v_core.workspace.sessions.user_state import UserState

# "temporary" and "pinned" reuse a saved run, and start only a quick one. "whole" always trains.
type DueTraining = Literal["temporary", "pinned", "whole"]


class TrainingRequest:
    """The only owner of a tab's settings. The controls display them, and send edits.

    Only a user's action changes them: an edit, a preset, or choosing a run. A job that ends does
    not.
    """

    def __init__(self) -> None:
        self.overrides: dict[str, Any] = {}
        self.job: TrainingJob | None = None  # displayed live, and its run is then selected
        self.due_training: DueTraining | None = None
        self.restored_run: Run | None = None  # has the settings, and is yet to be selected
        self.config_before_preset: TrainConfig | None = None  # until the next action
        self.error: str | None = None
        self._chosen: tuple[TrainConfig, str | None] | None = None  # and the digest of its corpus
        self._lock = threading.RLock()  # an interrupted script can overlap the next one

    def get_config(self, corpus: Corpus) -> TrainConfig:
        with self._lock:
            if self._chosen and (not self._chosen[1] or is_trained_on(self._chosen[1], corpus)):
                self._copy_config(corpus, self._chosen[0])
            return build_config(corpus, self.overrides)

    def set_overrides(self, overrides: Mapping[str, Any]) -> None:
        with self._lock:
            self._reset_actions()
            self.overrides = dict(overrides)

    def _copy_config(self, corpus: Corpus, config: TrainConfig) -> None:
        """Request the settings of `config`, and keep the machine settings that agree with it."""
        aim = None if config.aim == "classic" else config.aim
        machine_settings = {
            name: value
            for name, value in self.overrides.items()
            if name in MACHINE_SETTINGS and value == getattr(config, name)
        }
        self.overrides = ({"aim": aim} if aim else {}) | find_overrides(corpus, config, aim)
        self.overrides |= machine_settings
        self._chosen = None

    def choose_config(self, config: TrainConfig | None, digest: str | None) -> None:
        """Request a chosen run's `config`, once the text is that of `digest`, or on any text."""
        with self._lock:
            self._reset_actions()
            self._chosen = (config, digest) if config else None

    def set_value(self, corpus: Corpus, name: str, value: Any) -> None:
        """Set `name` to `value`, or to its default for None. An invalid value changes nothing."""
        with self._lock:
            self.get_config(corpus)
            default = getattr(get_base_config(corpus, self.overrides.get("aim")), name)
            value = default if value is None else value
            value = get_settings(TrainConfig)[name].validate_value(name, value)
            others = {key: old for key, old in self.overrides.items() if key != name}
            self.set_overrides(others if value == default else others | {name: value})

    def apply_preset(self, corpus: Corpus, name: str) -> None:
        with self._lock:
            previous_config = self.get_config(corpus)
            machine_settings = {n: v for n, v in self.overrides.items() if n in MACHINE_SETTINGS}
            self.set_overrides(PRESETS[name].overrides | machine_settings)
            self.config_before_preset = previous_config

    def find_preset(self, corpus: Corpus) -> str | None:
        """Return the name of the preset that has the requested settings, or None."""
        requested = find_overrides(corpus, self.get_config(corpus))
        for name, preset in PRESETS.items():
            if find_overrides(corpus, build_config(corpus, preset.overrides)) == requested:
                return name
        return None

    def build_trial(self, corpus: Corpus, is_whole: bool = False) -> Trial:
        return Trial(
            corpus if is_whole else get_preview_corpus(corpus), self.get_config(corpus), {}
        )

    def list_differences(self, corpus: Corpus, trained: TrainConfig) -> list[str]:
        """Return the names of the settings in which `trained` differs from the request."""
        return list_differences(trained, corpus, self.get_config(corpus))

    def start_due_training(self, user: UserState, corpus: Corpus, watched_words: str = "") -> None:
        """Restore or train the due run. It stays due while a job that cannot be replaced runs."""
        with self._lock:
            if not (kind := self.due_training) or not user.trainer.can_start:
                return
            self.due_training = None
            self.unfollow_job()
            trial, whole_trial = self.build_trial(corpus), self.build_trial(corpus, is_whole=True)
            try:
                saved_runs = user.results.find_saved_runs([whole_trial, trial])
                if kind == "whole":
                    self.job = user.trainer.start_trials([whole_trial], False, watched_words)
                elif run := saved_runs[0] or saved_runs[1]:
                    self.restored_run = run
                elif not needs_confirmation(user.trainer.estimate_seconds([trial])):
                    self.job = user.trainer.start_trials([trial], kind != "pinned", watched_words)
            except ExplorerError as error:
                self.error = error.message

    def unfollow_job(self) -> None:
        """Stop following the job, and cancel it if it trains one temporary run."""
        job, self.job = self.job, None
        if job and job.is_temporary and not job.is_series:
            job.stop()

    def _reset_actions(self) -> None:
        self._chosen = self.due_training = self.restored_run = None
        self.config_before_preset = self.error = None


def is_trained_on(digest: str | None, corpus: Corpus) -> bool:
    """Return whether a run on the corpus `digest` was trained on `corpus` or on its sample."""
    return digest in (compute_digest(corpus), compute_digest(get_preview_corpus(corpus)))
