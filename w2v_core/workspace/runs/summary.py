"""The settings and history of a run."""

from dataclasses import dataclass
from typing import Any

from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig
from w2v_core.word2vec.history import History, unpack_history


@dataclass(frozen=True)
class RunSummary:
    """A model without its weights."""

    config: TrainConfig
    text_config: TextConfig
    history: History
    vocabulary_size: int
    word_set_hash: int  # distinguishes texts that have the same name

    @property
    def is_finished(self) -> bool:
        return self.history.outcome == "finished"

    @property
    def epochs_trained(self) -> float:
        """The epochs completed, which are fewer than `config.epochs` for an unfinished run."""
        history = self.history
        if self.is_finished:
            return self.config.epochs
        if not history.points:
            return 0
        return round(history.words * history.points[-1].epoch / history.points[-1].words, 2)


def unpack_summary(document: dict[str, Any]) -> RunSummary:
    """Build a summary from the `document` of a model file."""
    return RunSummary(
        TrainConfig(**document["train_config"]),
        TextConfig(**document["text_config"]),
        unpack_history(document["history"]),
        document["kept"],
        hash(frozenset(document["words"])),
    )


def get_loss_settings(config: TrainConfig) -> dict[str, Any]:
    """Return the settings that two runs on one text must share for their losses to compare."""
    names = ["architecture"] * config.architecture_info.pools_targets
    names += ["output_layer", *config.layer_info.settings, "subsample"]
    return {name: getattr(config, name) for name in names}
