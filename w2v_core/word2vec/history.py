"""The record of a training run."""

from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.messages import Message

MAX_SCORED_WORDS = 30_000
UNDERTRAINED_WARNING = Message(
    "This run has learned little more than word frequencies, so its nearest neighbours are mostly "
    "noise; train for more epochs, or with a higher learning rate."
)


@dataclass(frozen=True)
class LossPoint:
    """The mean loss per prediction, in nats, since the previous point."""

    words: int  # corpus words processed so far, before subsampling
    epoch: float
    seconds: float
    loss: float
    heldout_loss: float | None


@dataclass(frozen=True)
class History:
    """Losses and timing. `outcome` is "finished", "stopped", "diverged" or "interrupted"."""

    points: tuple[LossPoint, ...] = ()
    epoch_losses: tuple[float, ...] = ()
    words: int = 0
    seconds: float = 0.0  # counting and all epochs, excluding reading, compiling and pauses
    outcome: str = "stopped"
    # The fraction of windows whose own input words give a lower loss than another window's.
    context_use: float | None = None
    started_from: str | None = None  # the name of the run or file that it was fine-tuned from
    # True of models before version 6, and of models fine-tuned from them.
    saw_validation_copies: bool = False

    def get_loss_curve(self) -> dict[str, list[Any]]:
        """Return the loss points as lists of rounded numbers, for plotting."""
        return {
            "epoch": [round(point.epoch, 3) for point in self.points],
            "seconds": [round(point.seconds, 3) for point in self.points],
            "training": [round(point.loss, 4) for point in self.points],
            "validation": [p.heldout_loss and round(p.heldout_loss, 4) for p in self.points],
        }

    @property
    def is_undertrained(self) -> bool:
        """Whether `context_use` is low: 0.54 to 0.65 for random neighbours, 0.75+ for good runs."""
        return self.context_use is not None and self.context_use < 2 / 3


def unpack_history(stored: dict[str, Any]) -> History:
    """Rebuild a `History` from its `asdict` form."""
    points = tuple(LossPoint(**point) for point in stored["points"])
    return replace(History(**stored), points=points, epoch_losses=tuple(stored["epoch_losses"]))


class Dynamics(TypedDict):
    """The measurements of each snapshot that the What it learns page plots."""

    scales: list[float]  # [snapshots] the divisor of each snapshot's vectors
    pairs: list[list[int]]  # [pairs, 2] word and context ids; only for plain skip-gram
    dot_products: list[list[float]]  # [snapshots, pairs] W[word] · W′[context]


@dataclass(frozen=True, eq=False)
class Snapshots:
    """The vectors of some words at several points in training, each snapshot scaled as a whole."""

    epochs: list[float]
    vectors: NDArray[np.float16]  # [snapshots, words, dimensions]
    rows: list[int]  # the vocabulary indices of those words
    start_score: list[float] | None = None  # of the initial vectors; stored only up to version 3
    # The first `MAX_SCORED_WORDS` rows of W at a few epochs, each row scaled to fill a byte.
    matrix_epochs: list[float] = field(default_factory=list)
    matrices: NDArray[np.int8] = field(default_factory=lambda: np.zeros((0, 0, 0), np.int8))
    dynamics: Dynamics | None = None  # None in the runs of older releases
