"""The interface that every engine implements."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from w2v_core.word2vec.loop import LossSum
from w2v_core.word2vec.spans import TokenSpans
from w2v_core.word2vec.weights import Weights

if TYPE_CHECKING:  # these import torch
    from w2v_core.word2vec.architectures import Windows
    from w2v_core.word2vec.targets import OutputTargets

MIN_PAIRED_WINDOWS = 200  # for a win rate to be meaningful

# A computation that advances while it is iterated. At each point where it can be suspended, it
# yields the approximate number of words processed since the last one. It returns their loss.
StepGenerator = Generator[float, None, LossSum]


class Engine(Protocol):
    """A trainer of a working copy of a network's weights, in the memory layout that suits it.

    `TrainingDriver` copies the weights back while they are finite.
    """

    words_per_step: int  # the preferred step size: usually a fraction of a second of computation

    def train_step(
        self, spans: TokenSpans, first_rate: float, last_rate: float, seed: int
    ) -> StepGenerator:
        """Subsample `spans`, build their windows and train on each."""

    def compute_loss(self, spans: TokenSpans, seed: int) -> StepGenerator:
        """Compute the loss of `spans` without updating the weights."""

    def train_window(
        self, window: "Windows", targets: "OutputTargets", learning_rate: float
    ) -> float:
        """Train on one `window` with the given `targets`, for a check, and return its loss."""

    def get_weights(self) -> Weights:
        """Return the working weights in the host's memory. They may be views."""

    def get_rows(self, name: str, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        """Return `get_weights()[name][rows]`, without transferring the whole matrix."""

    def close(self) -> None:
        """Release the engine's threads."""


@runtime_checkable
class PairedLossEngine(Protocol):
    """An engine that evaluates single windows, which otherwise takes the torch module."""

    def compute_paired_losses(self, spans: TokenSpans) -> NDArray[np.floating]:
        """Return [B, 2] the losses of some windows, with their own inputs and with others'."""
