"""CBOW and skip-gram: which words are the input, and which word is the target.

From Mikolov et al. 2013, arXiv 1301.3781. Word order (position-aware context) is from Ling et al.
2015, ACL N15-1142.

Shapes: B examples, C context slots, H predictions per example, D dimensions.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from w2v_core.common.config.training import TrainConfig


class Windows(NamedTuple):
    """Center words with their contexts. The slots are at the offsets -1, +1, -2, +2 and so on."""

    center: Tensor  # [B]
    context: Tensor  # [B, C]
    mask: Tensor  # [B, C] False for slots beyond the radius or the sentence

    def get_words(self, index: int) -> Tensor:
        """Return the center of the window at `index`, followed by its context words."""
        return torch.cat([self.center[index, None], self.context[index, self.mask[index]]])


class TrainingExamples(NamedTuple):
    """Input words, and the target word that they predict."""

    inputs: Tensor  # [B, C]
    mask: Tensor  # [B, C] whether each input is used, or by how many predictions
    target: Tensor  # [B], or [B, C] where a whole window is the target
    pooling: Tensor | None = None  # [B, C] the weights of such a window, which sum to 1
    # [B, C] each input's slot relative to the target, if not its column
    slots: Tensor | None = None


class Architecture:
    """The base architecture, in which each input word makes its own prediction."""

    has_random_radius = True  # drawn for each window, to give near words more weight

    def __init__(self, window: int, word_order: bool = False) -> None:
        self.window, self.word_order = window, word_order

    def build_examples(self, windows: Windows) -> TrainingExamples:
        """Return the examples in `windows`, as the architecture defines them."""
        raise NotImplementedError

    def build_training_examples(self, windows: Windows) -> TrainingExamples:
        """Return the same predictions as `build_examples`, grouped as the engines make them."""
        return self.build_examples(windows)

    def expand_to_slots(self, vectors: Tensor, slots: Tensor | None) -> Tensor:
        """With word order, map [B, C, D] to [B, C, 2 window x D], zero outside each word's slot.

        An output row is then equally wide, and each slot multiplies a separate block of it.
        """
        if not self.word_order:
            return vectors
        all_slots = torch.arange(2 * self.window, device=vectors.device)
        is_own_slot = (all_slots[: vectors.shape[1]] if slots is None else slots)[
            ..., None
        ] == all_slots
        return (is_own_slot[..., None] * vectors[:, :, None]).flatten(2)

    def compute_hidden(self, rows: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the [B, H, D] hidden vectors and their [B, H] mask, from [B, C, D] `rows`."""
        return rows, mask

    def get_input_step_scale(self, mask: Tensor) -> Tensor:
        """Return the factor by which each input word's update exceeds its true gradient."""
        return mask


class Cbow(Architecture):
    """The mean of the context predicts the center word."""

    def build_examples(self, windows: Windows) -> TrainingExamples:
        return TrainingExamples(windows.context, windows.mask, windows.center)

    def compute_hidden(self, rows: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        weights = mask.to(rows.dtype) / mask.sum(1, keepdim=True).clamp(min=1)
        return (weights[:, :, None] * rows).sum(1, keepdim=True), mask.any(1, keepdim=True)

    def get_input_step_scale(self, mask: Tensor) -> Tensor:
        """Return n for n context words, since word2vec gives each of them the whole error."""
        return mask * mask.sum(1, keepdim=True)


class SkipGram(Architecture):
    """The center word predicts each context word, one at a time."""

    def build_examples(self, windows: Windows) -> TrainingExamples:
        center = windows.center[:, None].expand_as(windows.context)[windows.mask]
        mask = windows.mask[windows.mask]
        slots = windows.mask.nonzero()[:, 1:] ^ 1  # relative to the target, left and right swap
        return TrainingExamples(
            center[:, None], mask[:, None], windows.context[windows.mask], slots=slots
        )

    def build_training_examples(self, windows: Windows) -> TrainingExamples:
        """Return the same pairs grouped by target word, so that a group shares its output rows.

        This is equivalent because a is in b's window as often as b is in a's. The C tool does the
        same.
        """
        return TrainingExamples(windows.context, windows.mask, windows.center)


class SoftmaxSkipGram(SkipGram):
    """Skip-gram for a full softmax, where the center's one softmax serves all its context words."""

    def build_training_examples(self, windows: Windows) -> TrainingExamples:
        """Return one example for each window: n predictions, each with the mean of their losses."""
        center, context, mask = windows
        prediction_counts = mask.sum(1, keepdim=True)
        pooling = mask / prediction_counts.clamp(min=1)
        return TrainingExamples(center[:, None], prediction_counts, context, pooling)

    def get_input_step_scale(self, mask: Tensor) -> Tensor:
        return mask > 0


class PooledSkipGram(Architecture):
    """The center word predicts its whole window at once, as one weighted mean."""

    has_random_radius = False  # the pooling weights replace it

    def build_examples(self, windows: Windows) -> TrainingExamples:
        center, context, mask = windows
        distances = 1 + torch.arange(context.shape[1], device=context.device) // 2
        weights = mask * (self.window - distances + 1)  # as often as skip-gram would use each
        pooling = weights / weights.sum(1, keepdim=True).clamp(min=1)
        return TrainingExamples(center[:, None], mask.any(1, keepdim=True), context, pooling)


ARCHITECTURE_CLASSES = {"cbow": Cbow, "skipgram": SkipGram, "skipgram-pooled": PooledSkipGram}


def create_architecture(config: TrainConfig) -> Architecture:
    if config.architecture == "skipgram" and config.has_one_hidden_vector:
        return SoftmaxSkipGram(config.window)
    return ARCHITECTURE_CLASSES[config.architecture](config.window, config.word_order)
