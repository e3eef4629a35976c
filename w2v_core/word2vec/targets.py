"""The targets of an output layer for some examples: the active rows of W′, and their labels.

Shapes: B examples, O targets per prediction, K negative samples, C context slots, V words.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class OutputTargets:
    rows: Tensor

    def to(self, device: torch.device) -> Self:
        return type(self)(**{name: part.to(device) for name, part in vars(self).items()})


@dataclass(frozen=True)
class BinaryTargets(OutputTargets):
    """A binary label for each of the [B, O] rows."""

    signs: Tensor  # [B, O] +1 for a positive, -1 for a negative, 0 for padding


@dataclass(frozen=True)
class PooledTargets(BinaryTargets):
    """Targets whose rows are [B, 1 + K, C]: the true window, then windows of negative samples."""

    pooling: Tensor  # [B, C] the weights within a window


@dataclass(frozen=True)
class SharedNoiseTargets(BinaryTargets):
    """Targets whose rows are [B + G K]: the true words, then the negative samples of G groups.

    The signs are [1, 1 + K], the same for every example.
    """

    log_expected: Tensor  # [B, 1 + K] ln Q, where Q is each row's expected count in the sample


@dataclass(frozen=True)
class SoftmaxTargets(OutputTargets):
    """Class labels among all the [V] rows: one for each example, or those of a whole window."""

    target: Tensor  # [B] or [B, C]
    weights: Tensor  # [B, 1] or [B, C], which sum to 1

    @property
    def words(self) -> Tensor:
        """`target`, in the shape of `weights`."""
        return self.target.view_as(self.weights)
