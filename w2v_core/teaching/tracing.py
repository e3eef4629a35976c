"""Training on one example at a time, with a trace of the forward pass, backward pass and update.

These are the formulas that the lesson displays, in NumPy: for a single example, torch's overhead is
many times the arithmetic. As with the engines, tests hold them to the network and autograd.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.step import Adam, Optimizer, train_batch
from w2v_core.word2vec.targets import (
    BinaryTargets,
    OutputTargets,
    PooledTargets,
    SharedNoiseTargets,
    SoftmaxTargets,
)

Array = NDArray[np.float32]

MAX_FULL_MATRIX_ROWS = 16  # a matrix this small is traced in full


class WeightChange(NamedTuple):
    """The update of a matrix's active rows, sorted, or of all rows if the matrix is small.

    Adam can also update other rows.
    """

    rows: list[int]
    before: Array
    after: Array
    updated_row_count: int
    moments: tuple[Array, Array] | None  # Adam's bias-corrected m and sqrt(v)


@dataclass(frozen=True)
class Trace:
    """The intermediate values of one update.

    Shapes: C input words, N dimensions, and O outputs, each a row of W' or (pooled) a mean of rows.
    With word order, the hidden vector and the rows of W' have N values for each slot.
    """

    inputs: list[int]  # [C]
    slots: list[int]  # [C] each input's slot, for the offsets -1, +1, -2, +2 and so on
    input_rows: list[list[int]]  # [C] each input's rows of W: its own, and its subwords'
    input_vectors: Array  # [C, N]
    hidden: Array  # [N]
    outputs: list[list[int]]  # [O] each output's rows of W'
    output_vectors: Array  # [O, N]
    pooling: Array | None  # [P] the weights of each output's rows
    log_expected: Array | None  # [O] NCE's ln Q
    scores: Array  # [O]
    labels: Array  # [O] 1 for positive and 0 for negative
    probabilities: Array  # [O]
    losses: Array  # [O]
    loss: float
    errors: Array  # [O] the gradient of the loss with respect to each score
    hidden_gradient: Array  # [N]
    changes: dict[str, WeightChange]  # by parameter name
    loss_after: float


class Prediction:
    """An example and its targets as row indices and labels, with the shapes of `Trace`."""

    def __init__(
        self, network: Word2Vec, example: TrainingExamples, targets: OutputTargets
    ) -> None:
        self.example, self.targets = example, targets
        mask, rows = example.mask.numpy(), targets.rows.numpy()
        self.inputs = example.inputs.numpy()[mask]
        self.slots = mask.nonzero()[1] if example.slots is None else example.slots.numpy()[0]
        self.input_rows, self.row_counts = self.inputs, np.ones(len(self.inputs), int)
        if network.subwords:
            parts, self.row_counts = (table[self.inputs] for table in network.subwords.row_table)
            is_used = np.arange(parts.shape[1]) < self.row_counts[:, None]
            self.input_rows = parts[is_used]
        # The block of h that each input row feeds. Without word order, there is only one.
        self.row_blocks = (self.slots * network.architecture.word_order).repeat(self.row_counts)

        self.pooling = self.log_expected = None
        if isinstance(targets, SoftmaxTargets):
            self.output_rows, self.labels = rows, (rows == targets.target.item()).astype(np.float32)
            return
        assert isinstance(targets, BinaryTargets)
        signs = targets.signs.numpy()[0]
        is_active = signs != 0
        self.labels = (signs[is_active] > 0).astype(np.float32)
        self.output_rows = (rows if rows.ndim == 1 else rows[0])[is_active]  # [O], or [O, P]
        if isinstance(targets, PooledTargets):
            pooling = targets.pooling.numpy()[0]
            self.pooling, self.output_rows = pooling[pooling > 0], self.output_rows[:, pooling > 0]
        if isinstance(targets, SharedNoiseTargets):
            self.log_expected = targets.log_expected.numpy()[0]


class _Activations(NamedTuple):
    input_vectors: Array
    hidden: Array
    output_vectors: Array
    scores: Array
    probabilities: Array
    losses: Array
    errors: Array
    hidden_gradient: Array


class ExampleTrainer:
    """A trainer that updates the weights of `network` in place, from one prediction at a time."""

    def __init__(self, network: Word2Vec, optimizer: Optimizer, learning_rate: float) -> None:
        self.network, self.optimizer, self._learning_rate = network, optimizer, learning_rate
        self._parameters = dict(network.named_parameters())
        self._weights = {name: weights.numpy() for name, weights in self._parameters.items()}

    def train_step(self, prediction: Prediction) -> float:
        """Take one step on `prediction`, and return its loss."""
        activations = self._compute_activations(prediction)
        self._update_weights(prediction, activations)
        return float(activations.losses.sum())

    def trace_step(self, prediction: Prediction) -> Trace:
        """Take one step on `prediction`, and return all intermediate values."""
        activations = self._compute_activations(prediction)
        before = {name: weights.copy() for name, weights in self._weights.items()}
        self._update_weights(prediction, activations)
        rows, ends = prediction.input_rows.tolist(), prediction.row_counts.cumsum().tolist()
        return Trace(
            **activations._asdict(),
            inputs=prediction.inputs.tolist(),
            slots=prediction.slots.tolist(),
            input_rows=[rows[start:end] for start, end in pairwise([0, *ends])],
            outputs=prediction.output_rows.reshape(len(prediction.labels), -1).tolist(),
            pooling=prediction.pooling,
            log_expected=prediction.log_expected,
            labels=prediction.labels,
            loss=float(activations.losses.sum()),
            changes={name: self._build_change(name, before[name], prediction) for name in before},
            loss_after=float(self._compute_activations(prediction).losses.sum()),
        )

    def _compute_activations(self, prediction: Prediction) -> _Activations:
        """Run the forward and backward passes. The names are those of reference.py."""
        W, W_prime = self._weights["input_vectors"], self._weights["output_vectors"]
        E, u = W.take(prediction.input_rows, 0), W_prime.take(prediction.output_rows, 0)
        if self.network.subwords:
            counts = prediction.row_counts
            E = np.add.reduceat(E, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
        if self.network.architecture.word_order:
            h = np.zeros(W_prime.shape[1], np.float32)
            h.reshape(-1, W.shape[1])[prediction.slots] = E / len(E)
        else:
            h = E.sum(0) / len(E)
        if prediction.pooling is not None:
            u = prediction.pooling @ u
        s, y = u @ h, prediction.labels
        if (biases := self._weights.get("output_biases")) is not None:
            s += biases[prediction.output_rows, 0]
        if prediction.log_expected is not None:
            s -= prediction.log_expected
        if isinstance(prediction.targets, SoftmaxTargets):
            shifted = s - s.max()
            surprisals = np.log(np.exp(shifted).sum()) - shifted  # -ln p
            losses = y * surprisals
        else:
            surprisals = np.logaddexp(0, -s)
            losses = np.where(y, surprisals, np.logaddexp(0, s))
        p = np.exp(-surprisals)
        e = np.where(y, np.expm1(-surprisals), p)  # p - y, without cancellation
        return _Activations(E, h, u, s, p, losses, e, e @ u)

    def _update_weights(self, prediction: Prediction, activations: _Activations) -> None:
        if isinstance(self.optimizer, Adam):
            example, targets = prediction.example, prediction.targets
            train_batch(self.network, self.optimizer, example, targets, self._learning_rate)
            return
        W, W_prime = self._weights["input_vectors"], self._weights["output_vectors"]
        eta, rows = self._learning_rate, prediction.output_rows
        # Each row of a mean gets the whole gradient, undivided.
        steps = eta * activations.hidden_gradient.reshape(-1, W.shape[1])
        np.subtract.at(W, prediction.input_rows, steps.take(prediction.row_blocks, 0))
        steps = eta * activations.errors[:, None]
        if (pooling := prediction.pooling) is not None:
            steps = (steps * pooling * len(pooling))[..., None]
        if isinstance(prediction.targets, SoftmaxTargets):
            W_prime -= steps * activations.hidden  # much faster than indexing every row
        else:
            np.subtract.at(W_prime, rows, steps * activations.hidden)
        if (biases := self._weights.get("output_biases")) is not None:
            np.subtract.at(biases, rows, steps)

    def _build_change(self, name: str, before: Array, prediction: Prediction) -> WeightChange:
        after = self._weights[name]
        active_rows = prediction.input_rows if name == "input_vectors" else prediction.output_rows
        is_small = len(after) <= MAX_FULL_MATRIX_ROWS
        rows = np.arange(len(after)) if is_small else np.unique(active_rows)
        moments = None
        if isinstance(self.optimizer, Adam):
            mean, root_mean_square = self.optimizer.get_moments(self._parameters[name])
            moments = mean.numpy()[rows], root_mean_square.numpy()[rows]
        updated_count = int(np.count_nonzero((after != before).any(1)))
        return WeightChange(rows.tolist(), before[rows], after[rows], updated_count, moments)
