"""Output layers: the loss of predicting a target word from a hidden vector h.

A full softmax computes a logit for every word. The others make a few binary classifications
instead, each of which takes one output row u and is positive with probability sigmoid(h . u).
Hierarchical softmax and negative sampling are from Mikolov et al. 2013, arXiv 1310.4546. Unlike the
C tool and gensim, nothing here skips a target whose logit is beyond ±6.

Shapes: B examples, H predictions per example, O targets per prediction, K negative samples, V
words.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, log_softmax, logsigmoid

from w2v_core.common.config.training import TrainConfig
from w2v_core.word2vec import log_uniform, noise
from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.huffman import HuffmanTree
from w2v_core.word2vec.targets import (
    BinaryTargets,
    OutputTargets,
    PooledTargets,
    SharedNoiseTargets,
    SoftmaxTargets,
)

_MIN_GROUP_SIZE = 8  # examples that share their negative samples


def select_rows(table: Tensor, rows: Tensor) -> Tensor:
    """Return table[rows], in a third of the time that indexing takes."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, *table.shape[1:])


def split_into_groups(values: Tensor, size: int) -> Tensor:
    """Reshape [B, ...] to [G, size, ...], padding the last group with zeros."""
    if padding := -len(values) % size:
        values = torch.cat([values, values.new_zeros(padding, *values.shape[1:])])
    return values.unflatten(0, (-1, size))


class OutputLayer[TargetsT: OutputTargets](nn.Module):
    """The base layer. A step calls `build_targets`, `compute_logits` and then `compute_loss`."""

    depths: Tensor  # [V] the number of targets for each word

    def __init__(self, row_count: int, depths: Tensor) -> None:
        super().__init__()
        self.row_count = row_count
        self.register_tables(depths=depths)

    def register_tables(self, **tables: Tensor) -> None:
        """Register `tables` as buffers that move to the module's device and are not saved."""
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> TargetsT:
        raise NotImplementedError

    def compute_logits(
        self, hidden: Tensor, rows: Tensor, biases: Tensor | None, targets: TargetsT
    ) -> Tensor:
        """Map [B, H, D] hidden vectors to [B, H, O] logits."""
        return DotProducts.apply(hidden, rows)

    def compute_loss(self, logits: Tensor, targets: TargetsT) -> Tensor:
        """Map [B, H, O] logits to [B, H] losses."""
        raise NotImplementedError

    def compute_log_probabilities(self, logits: Tensor) -> Tensor:
        """Map the [B, row_count] logits of all rows to [B, V] log probabilities of words."""
        return log_softmax(logits, 1)

    def count_row_uses(self, targets: TargetsT, prediction_counts: Tensor) -> Tensor:
        """Return how many predictions update each active row, given [B] `prediction_counts`."""
        raise NotImplementedError

    def get_step_scale(self, targets: TargetsT) -> Tensor | int:
        """Return the factor by which each active row's update exceeds its true gradient."""
        return 1


class BinaryLogisticLayer[BinaryTargetsT: BinaryTargets](OutputLayer[BinaryTargetsT]):
    """A layer in which each target is a logistic regression."""

    def compute_loss(self, logits: Tensor, targets: BinaryTargetsT) -> Tensor:
        """Return the negative log probability of all the labels."""
        signs = targets.signs[:, None, :].to(logits.dtype)
        return -(logsigmoid(signs * logits) * signs.abs()).sum(2)

    def count_row_uses(self, targets: BinaryTargetsT, prediction_counts: Tensor) -> Tensor:
        return targets.signs.abs() * prediction_counts[:, None]


class HierarchicalSoftmax(BinaryLogisticLayer[BinaryTargets]):
    """One binary target at each inner node on the path to the word: positive if the bit is 0."""

    nodes: Tensor
    signs: Tensor

    def __init__(self, tree: HuffmanTree) -> None:
        paths = tree.paths
        super().__init__(tree.leaf_count - 1, torch.from_numpy(paths.lengths))
        self.register_tables(
            nodes=torch.from_numpy(paths.nodes), signs=torch.from_numpy(paths.signs)
        )

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> BinaryTargets:
        target = examples.target
        # Trimming the padding saves time on a CPU. On a GPU, reading the depth would block the
        # host.
        max_depth = int(self.depths[target].max()) if target.is_cpu else None
        nodes, signs = (
            select_rows(table, target)[:, :max_depth] for table in (self.nodes, self.signs)
        )
        return BinaryTargets(nodes.long(), signs)

    def compute_log_probabilities(self, logits: Tensor) -> Tensor:
        """Sum the log probabilities along each word's path. The result is already normalized."""
        branches = logsigmoid(torch.cat([logits, -logits], 1)).T.contiguous()  # [2 (V - 1), B]
        branch_indices = self.nodes + self.row_count * (self.signs < 0)
        on_path = self.signs.abs().to(logits.dtype)
        return embedding_bag(branch_indices, branches, mode="sum", per_sample_weights=on_path).T


class NoiseSamplingLayer[BinaryTargetsT: BinaryTargets](BinaryLogisticLayer[BinaryTargetsT]):
    """A layer that draws negative samples in proportion to count ** `noise_exponent`."""

    keep_probability: Tensor
    alias: Tensor
    log_noise: Tensor

    def __init__(self, counts: NDArray[np.int64], negatives: int, noise_exponent: float) -> None:
        super().__init__(len(counts), torch.full((len(counts),), 1 + negatives))
        self.negatives = negatives
        probabilities = noise.compute_noise_distribution(counts, noise_exponent)
        table = noise.build_alias_table(probabilities)
        self.register_tables(
            keep_probability=torch.from_numpy(table.keep_probability),
            alias=torch.from_numpy(table.alias),
        )
        self.register_tables(log_noise=torch.from_numpy(probabilities).log().float())

    def append_negatives(self, target: Tensor, generator: torch.Generator | None) -> Tensor:
        """Follow each `target` by K negative samples of its shape: [B, ...] -> [B, 1 + K, ...]."""
        shape, device = (len(target), self.negatives, *target.shape[1:]), target.device
        slots = torch.randint(self.row_count, shape, generator=generator, device=device)
        is_slot_used = torch.rand(shape, generator=generator, device=device) < select_rows(
            self.keep_probability, slots
        )
        return torch.cat(
            [target[:, None], torch.where(is_slot_used, slots, select_rows(self.alias, slots))], 1
        )

    def compute_log_probabilities(self, logits: Tensor) -> Tensor:
        """Add ln P_n first, since a logit learns the log ratio of a word's probability to P_n."""
        return log_softmax(logits + self.log_noise, 1)


class NegativeSampling(NoiseSamplingLayer[BinaryTargets]):
    """A positive target for the true word, and negative targets for K noise words."""

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> BinaryTargets:
        rows = self.append_negatives(examples.target, generator)
        signs = -(rows != rows[:, :1]).to(torch.int8)  # a sample equal to the target is skipped
        signs[:, 0] = 1
        return BinaryTargets(rows, signs)


class PooledNegativeSampling(NoiseSamplingLayer[PooledTargets]):
    """Negative sampling on weighted means: of the true window, and of windows of noise words.

    That takes K C negative samples per window, so a few consecutive windows share theirs.
    """

    group_size = _MIN_GROUP_SIZE

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> PooledTargets:
        assert examples.pooling is not None
        target = examples.target
        drawn = self.append_negatives(target[:: self.group_size], generator)[:, 1:]  # [G, K, C]
        rows = torch.cat(
            [target[:, None], drawn.repeat_interleave(self.group_size, 0)[: len(target)]], 1
        )
        signs = torch.full(rows.shape[:2], -1, dtype=torch.int8, device=rows.device)
        signs[:, 0] = 1
        return PooledTargets(rows, signs, examples.pooling)

    def compute_logits(
        self, hidden: Tensor, rows: Tensor, biases: Tensor | None, targets: PooledTargets
    ) -> Tensor:
        # The logit of a mean is the mean of the logits, which are far fewer numbers.
        logits = DotProducts.apply(hidden, rows.flatten(1, 2)).view(targets.rows.shape)
        return (logits * targets.pooling[:, None]).sum(2)[:, None]

    def count_row_uses(self, targets: PooledTargets, prediction_counts: Tensor) -> Tensor:
        return (targets.pooling > 0)[:, None].expand_as(targets.rows)

    def get_step_scale(self, targets: PooledTargets) -> Tensor:
        """Leave the error undivided, as in CBOW, which this is with the two matrices swapped."""
        return (targets.pooling > 0).sum(1)[:, None, None]


class FullSoftmax(OutputLayer[SoftmaxTargets]):
    """A softmax over the logits of all words, which the other layers approximate."""

    def __init__(self, word_count: int) -> None:
        super().__init__(word_count, torch.ones(word_count, dtype=torch.int32))

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> SoftmaxTargets:
        target, weights = examples.target, examples.pooling
        if weights is None:
            weights = torch.ones(len(target), 1, device=target.device)
        return SoftmaxTargets(torch.arange(self.row_count, device=target.device), target, weights)

    def compute_logits(
        self, hidden: Tensor, rows: Tensor, biases: Tensor | None, targets: SoftmaxTargets
    ) -> Tensor:
        return nn.functional.linear(hidden, rows)

    def compute_loss(self, logits: Tensor, targets: SoftmaxTargets) -> Tensor:
        words = targets.words[:, None].expand(-1, logits.shape[1], -1)
        return -(log_softmax(logits, 2).gather(2, words) * targets.weights[:, None]).sum(2)

    def count_row_uses(self, targets: SoftmaxTargets, prediction_counts: Tensor) -> Tensor:
        """Count only uses as the target, since a row's negative updates about equal those."""
        uses = (targets.weights * prediction_counts[:, None]).flatten()
        return uses.new_zeros(self.row_count).index_add_(0, targets.words.flatten(), uses)


class NoiseContrastive(BinaryLogisticLayer[SharedNoiseTargets]):
    """NCE as in TensorFlow's `nce_loss`, where exp(logit + bias) learns to be a probability.

    There, a whole batch shares K negative samples. Here a small group of examples does, because
    with a batch of 1,000, most words would be sampled only a few times in a run, each time with
    1,000 times the weight. A sample that equals the target is not removed, which is TensorFlow's
    default.
    """

    noise_probabilities: Tensor
    signs: Tensor

    def __init__(self, word_count: int, negatives: int) -> None:
        super().__init__(word_count, torch.ones(word_count, dtype=torch.int32))
        self.negatives, self.group_size = negatives, max(_MIN_GROUP_SIZE, negatives)
        self._max_draws = log_uniform.estimate_max_draws(word_count, negatives)
        self.register_tables(
            noise_probabilities=torch.from_numpy(
                noise.compute_log_uniform_probabilities(word_count)
            ).float()
        )
        self.register_tables(signs=torch.tensor([[1] + [-1] * negatives]))

    def build_targets(
        self, examples: TrainingExamples, generator: torch.Generator | None = None
    ) -> SharedNoiseTargets:
        target = examples.target
        shape = (-(-len(target) // self.group_size), self._max_draws)
        drawn = log_uniform.sample_log_uniform(self.row_count, shape, generator, target.device)
        words, draw_counts = log_uniform.find_first_distinct(drawn, self.negatives)  # [G, K], [G]
        rows = torch.cat([target, words.flatten()])
        probability = self._expand_to_examples(self.noise_probabilities[rows], len(target))
        draw_counts = draw_counts.repeat_interleave(self.group_size)[: len(target), None]
        with_repeats = -torch.expm1(draw_counts * torch.log1p(-probability))
        expected = torch.where(
            draw_counts == self.negatives, draw_counts * probability, with_repeats
        )
        return SharedNoiseTargets(rows, self.signs, expected.log())

    def compute_logits(
        self, hidden: Tensor, rows: Tensor, biases: Tensor | None, targets: SharedNoiseTargets
    ) -> Tensor:
        assert biases is not None
        example_count, prediction_count, dim = hidden.shape
        target_rows, noise_rows = rows.split([example_count, len(rows) - example_count])
        positive_logits = (hidden * target_rows[:, None]).sum(2, keepdim=True)  # [B, H, 1]
        size = min(
            self.group_size, example_count
        )  # or a wide model's small batch would be mostly padding
        groups = split_into_groups(hidden, size).flatten(1, 2)  # [G, size x H, D]
        negative_logits = DotProducts.apply(groups, noise_rows.view(-1, self.negatives, dim))
        negative_logits = negative_logits.view(-1, prediction_count, self.negatives)[
            :example_count
        ]  # [B, H, K]
        offsets = self._expand_to_examples(biases[:, 0], example_count) - targets.log_expected
        return torch.cat([positive_logits, negative_logits], 2) + offsets[:, None]

    def count_row_uses(self, targets: SharedNoiseTargets, prediction_counts: Tensor) -> Tensor:
        noise_uses = (
            split_into_groups(prediction_counts, self.group_size)
            .sum(1)
            .repeat_interleave(self.negatives)
        )
        return torch.cat([prediction_counts, noise_uses])

    def _expand_to_examples(self, row_values: Tensor, example_count: int) -> Tensor:
        """Map [B + G K] to [B, 1 + K]: the target's value, then those of its group's negatives."""
        shared = (
            row_values[example_count:]
            .view(-1, self.negatives)
            .repeat_interleave(self.group_size, 0)
        )
        return torch.cat([row_values[:example_count, None], shared[:example_count]], 1)


def _build_negative_sampling(
    config: TrainConfig, counts: NDArray[np.int64], _: HuffmanTree
) -> OutputLayer:
    layer = PooledNegativeSampling if config.architecture_info.pools_targets else NegativeSampling
    return layer(counts, config.negatives, config.noise_exponent)


# The factory of each output layer that `config.variants` names.
LAYER_BUILDERS: dict[str, Callable[[TrainConfig, NDArray[np.int64], HuffmanTree], OutputLayer]] = {
    "negative": _build_negative_sampling,
    "hierarchical": lambda config, counts, tree: HierarchicalSoftmax(tree),
    "softmax": lambda config, counts, tree: FullSoftmax(len(counts)),
    "nce": lambda config, counts, tree: NoiseContrastive(len(counts), config.negatives),
}


class DotProducts(torch.autograd.Function):
    """h . u for every hidden vector h and output row u: [B, H, D] and [B, O, D] -> [B, H, O].

    This is `hidden @ rows.mT`. Autograd's own gradient of that is transposed, and making it
    contiguous takes a quarter of the torch engine's time on a CPU.
    """

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, rows: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, rows)
        return _compute_matmul(hidden, rows.mT)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        hidden, rows = ctx.saved_tensors
        return _compute_matmul(gradient, rows), _compute_matmul(gradient.mT, hidden)


def _compute_matmul(left: Tensor, right: Tensor) -> Tensor:
    """Return left @ right, with an outer product computed by broadcasting.

    On CUDA, torch 2.13 dispatches an outer product to Triton, which needs a C compiler.
    """
    return left * right if left.shape[-1] == 1 else left @ right
