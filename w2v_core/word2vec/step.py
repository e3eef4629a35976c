"""One training step: autograd computes the gradients, and an optimizer updates the weights.

Start at `train_batch`. The engines do the same faster, and are tested against autograd.
"""

import torch
from torch import Tensor

from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.targets import OutputTargets

ROW_RATE_LIMIT = 2.5  # the maximum sum of one row's rates in a batch: 50 uses at 0.05
_CURVATURE_LIMIT = 8.0  # of rate x curvature; 1 is exact if it all lies in one direction
_MIN_DIRECTIONS = 48  # for that limit; it is scaled down for fewer words or dimensions


def train_batch(
    network: Word2Vec,
    optimizer: "Optimizer",
    examples: TrainingExamples,
    targets: OutputTargets,
    learning_rate: float,
) -> Tensor:
    """Take one step on a batch, and return its summed loss and its prediction count."""
    # Differentiating with respect to the active rows only keeps the gradients small.
    looked_up = network.look_up_rows(examples, targets)
    rows = {name: values.requires_grad_(learning_rate > 0) for name, values in looked_up.items()}
    loss, prediction_counts = network.compute_loss(rows, examples, targets)
    if learning_rate > 0:
        gradients = dict(zip(rows, torch.autograd.grad(loss, list(rows.values())), strict=True))
        optimizer.step(gradients, examples, targets, prediction_counts, learning_rate)
    return torch.stack([loss.detach(), prediction_counts.sum()])


class GradientDescent:
    """word2vec's update rule: every prediction takes a full step, whatever the batch size."""

    def __init__(self, network: Word2Vec) -> None:
        self._network = network

    def step(
        self,
        gradients: dict[str, Tensor],
        examples: TrainingExamples,
        targets: OutputTargets,
        prediction_counts: Tensor,
        learning_rate: float,
    ) -> None:
        network, output_layer = self._network, self._network.output_layer
        input_layer, words, mask = network.input_layer, examples.inputs, examples.mask
        if network.architecture.word_order:  # each prediction updates its own block of the row
            prediction_counts = prediction_counts.clamp(max=1)
        for name, weights in network.named_parameters():
            rows = network.get_row_indices(name, examples, targets)
            scale: Tensor | int
            if name == "input_vectors":
                use_counts = input_layer.expand_to_rows(mask, words)
                scale = input_layer.expand_to_rows(
                    network.architecture.get_input_step_scale(mask), words
                )
                scale = scale * input_layer.get_step_scale(words)
            else:
                use_counts, scale = (
                    output_layer.count_row_uses(targets, prediction_counts),
                    output_layer.get_step_scale(targets),
                )
            gradient_norms = torch.linalg.vector_norm(gradients[name], dim=-1) * scale
            shape = (len(weights), network.input_vectors.shape[1])
            rates = compute_damped_rates(
                learning_rate, rows, use_counts, gradient_norms, shape, len(prediction_counts)
            )
            add_to_rows(weights, rows, gradients[name].mul_((-rates * scale)[..., None]))


class Adam:
    """torch's Adam on the true gradient of a batch's mean loss.

    As in TensorFlow it is dense: momentum updates every row at every step, so the cost of a step is
    proportional to the vocabulary size.
    """

    def __init__(self, network: Word2Vec) -> None:
        self._network = network
        self._adam = torch.optim.Adam(network.parameters(), fused=True)

    def step(
        self,
        gradients: dict[str, Tensor],
        examples: TrainingExamples,
        targets: OutputTargets,
        prediction_counts: Tensor,
        learning_rate: float,
    ) -> None:
        for name, weights in self._network.named_parameters():
            weights.grad = (
                torch.zeros_like(weights) if weights.grad is None else weights.grad.zero_()
            )
            mean = gradients[name].div_(prediction_counts.sum().clamp(min=1))
            add_to_rows(weights.grad, self._network.get_row_indices(name, examples, targets), mean)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()

    def get_moments(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return the last step's bias-corrected mean and root mean square of the gradient."""
        state, (beta1, beta2) = self._adam.state[weights], self._adam.defaults["betas"]
        step_count = state["step"].item()
        mean, mean_square = state["exp_avg"], state["exp_avg_sq"]
        return mean / (1 - beta1**step_count), (mean_square / (1 - beta2**step_count)).sqrt()


Optimizer = GradientDescent | Adam
OPTIMIZERS: dict[str, type[Optimizer]] = {"sgd": GradientDescent, "adam": Adam}


def add_to_rows(matrix: Tensor, rows: Tensor, updates: Tensor) -> None:
    """Do matrix[rows] += updates, accumulating the updates of a repeated row."""
    matrix.index_add_(0, rows.flatten(), updates.reshape(-1, matrix.shape[1]))


def compute_damped_rates(
    learning_rate: float,
    rows: Tensor,
    use_counts: Tensor,
    gradient_norms: Tensor,
    shape: tuple[int, int],
    window_count: int,
) -> Tensor:
    """Return the learning rate for each entry of `rows`, which index a matrix of `shape`.

    word2vec computes each step from the weights that the previous step left. A batch sums steps
    that are all computed from the same weights. For a row such as the root of the tree, that is
    thousands of steps in one direction, which would overshoot. So such a row gets a lower rate.

    `use_counts` is not enough, because a step changes a logit in proportion to the vectors in the
    other matrix, and those grow. The sum of a row's squared `gradient_norms` follows that growth:
    it is the standard estimate of the curvature of the loss (the trace of the Fisher information).

    The mean of the windows' steps is as stable as one of them, so no rate is below `learning_rate /
    window_count`. A single window is thus never damped, and a rate that is too high diverges as it
    would in word2vec.
    """
    slots, (by_uses, by_curvature) = rows.flatten(), torch.zeros(2, shape[0], device=rows.device)
    limit = max(_CURVATURE_LIMIT * min(min(shape) / _MIN_DIRECTIONS, 1), 1)
    by_uses.index_add_(0, slots, use_counts.flatten() / ROW_RATE_LIMIT)
    by_curvature.index_add_(0, slots, gradient_norms.flatten().square() / limit)
    max_rates = (
        torch.maximum(by_uses, by_curvature).index_select(0, slots).view_as(rows).reciprocal()
    )
    return max_rates.clamp(learning_rate / window_count, learning_rate)
