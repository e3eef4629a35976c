"""One gradient descent step for the most common models, with closed-form gradients.

It equals `word2vec.step.train_batch`, which the tests check, and is faster on a CPU. For a target
with a sign s and a logit x, the loss is -log sigmoid(s x), so the step along x is g = s sigmoid(-s
x). The update of the output row is then g h, and that of the hidden vector is g u.

Shapes: B examples, C context slots, O targets, K rows per example, D dimensions.
"""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import embedding_bag, logsigmoid

from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.output_layers import PooledNegativeSampling, split_into_groups
from w2v_core.word2vec.step import compute_damped_rates
from w2v_core.word2vec.targets import BinaryTargets, PooledTargets, SoftmaxTargets

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")

_SOFTMAX_CHUNK_SIZE = 96  # examples for each thread, whose logits then stay in its cache


def train_cbow(
    network: Word2Vec, examples: TrainingExamples, targets: BinaryTargets, learning_rate: float
) -> Tensor:
    """Take one step, and return the summed loss and the prediction count."""
    inputs, outputs = network.input_vectors, network.output_vectors
    words, mask, signs = examples.inputs, examples.mask.float(), targets.signs.float()
    hidden = compute_weighted_sums(inputs, words, mask / mask.sum(1, keepdim=True))  # [B, D]
    loss, steps = _compute_loss_and_steps(
        compute_dots(outputs, targets.rows, hidden), signs
    )  # [B, O]
    if learning_rate > 0:
        errors = compute_weighted_sums(
            outputs, targets.rows, steps
        )  # [B, D]; each word gets all of it
        _update_rows(outputs, targets.rows, steps, hidden, signs.abs(), learning_rate)
        _update_rows(inputs, words, mask, errors, mask, learning_rate)
    return torch.stack([loss, torch.tensor(len(words))])


def train_skipgram(
    network: Word2Vec, examples: TrainingExamples, targets: BinaryTargets, learning_rate: float
) -> Tensor:
    inputs, outputs = network.input_vectors, network.output_vectors
    words, mask, signs = examples.inputs, examples.mask.float(), targets.signs.float()
    hidden = torch.embedding(inputs, words)  # [B, C, D]
    rows = targets.rows.repeat_interleave(words.shape[1], 0)  # [B C, O]
    logits = compute_dots(outputs, rows, hidden.flatten(0, 1)).unflatten(
        0, words.shape
    )  # [B, C, O]
    loss, steps = _compute_loss_and_steps(logits, mask[:, :, None] * signs[:, None])
    if learning_rate > 0:
        errors = compute_weighted_sums(outputs, rows, steps.flatten(0, 1))  # [B C, D]
        updates = (steps.mT @ hidden).flatten(0, 1)  # [B O, D]
        use_counts = signs.abs() * mask.sum(1, keepdim=True)
        _update_slots(outputs, targets.rows, updates, use_counts, learning_rate, len(words))
        _update_slots(inputs, words, errors, mask, learning_rate, len(words))
    return torch.stack([loss, mask.sum()])


def train_pooled(
    network: Word2Vec, examples: TrainingExamples, targets: PooledTargets, learning_rate: float
) -> Tensor:
    """Take one step, in which each of G groups of examples shares K windows of negative samples."""
    inputs, outputs, size = (
        network.input_vectors,
        network.output_vectors,
        PooledNegativeSampling.group_size,
    )
    words, pooling, target_rows = examples.inputs, targets.pooling, targets.rows[:, 0]
    noise, count = targets.rows[::size, 1:].flatten(1), len(words)  # [G, K C]
    hidden = torch.embedding(inputs, words[:, 0])  # [B, D]
    grouped, noise_rows = split_into_groups(hidden, size), torch.embedding(outputs, noise)
    negative_logits = (grouped @ noise_rows.mT).view(-1, *targets.rows[0, 1:].shape)[
        :count
    ]  # [B, K, C]
    logits = (
        torch.cat([compute_dots(outputs, target_rows, hidden)[:, None], negative_logits], 1)
        * pooling[:, None]
    )
    loss, steps = _compute_loss_and_steps(logits.sum(2), targets.signs.float())  # [B, 1 + K]
    if learning_rate > 0:
        steps, used = steps[:, :, None] * pooling[:, None], (pooling > 0).float()
        undivided = steps * used.sum(1)[:, None, None]
        errors = (split_into_groups(steps[:, 1:].flatten(1), size) @ noise_rows).flatten(0, 1)[
            :count
        ]
        errors += compute_weighted_sums(outputs, target_rows, steps[:, 0].contiguous())
        updates = split_into_groups(undivided[:, 1:].flatten(1), size).mT @ grouped  # [G, K C, D]
        use_counts = split_into_groups(used, size).sum(1).repeat(1, steps.shape[1] - 1)
        _update_rows(outputs, target_rows, undivided[:, 0], hidden, used, learning_rate)
        _update_slots(outputs, noise, updates.flatten(0, 1), use_counts, learning_rate, count)
        _update_slots(inputs, words, errors, examples.mask.float(), learning_rate, count)
    return torch.stack([loss, torch.tensor(count)])


def train_softmax(
    network: Word2Vec, examples: TrainingExamples, targets: SoftmaxTargets, learning_rate: float
) -> Tensor:
    """Take one step of a full softmax, where the step along the logits is y - p.

    The dense part, p, is computed for a few examples at a time. The labels y are sparse.
    """
    inputs, outputs = network.input_vectors, network.output_vectors
    words, is_used, labels = examples.inputs, (examples.mask > 0).float(), targets.words
    hidden, counts = network.architecture.compute_hidden(
        torch.embedding(inputs, words), examples.mask
    )
    hidden, counts = hidden[:, 0], counts.float()  # [B, D], and [B, 1] predictions
    weights, scaled_hidden = counts * targets.weights, counts * hidden

    size = _SOFTMAX_CHUNK_SIZE * torch.get_num_threads()
    columns, buffer = outputs.T.contiguous(), torch.empty(size, len(outputs))
    gradient, expected_rows = torch.zeros_like(columns), torch.empty_like(hidden)
    label_probabilities = torch.empty_like(weights)
    for start in range(0, len(hidden), size):
        chunk = slice(start, start + size)
        logits = torch.mm(hidden[chunk], columns, out=buffer[: len(hidden) - start])  # [size, V]
        probabilities = torch.softmax(logits, 1, out=logits)
        label_probabilities[chunk] = probabilities.gather(1, labels[chunk])
        if learning_rate > 0:
            torch.mm(probabilities, outputs, out=expected_rows[chunk])
            gradient.addmm_(scaled_hidden[chunk].T, probabilities)
    log_probabilities = label_probabilities.log()
    if not label_probabilities.all():  # one has underflowed, as when a run is about to diverge
        log_probabilities = torch.log_softmax(hidden @ columns, 1).gather(1, labels)

    if learning_rate > 0:
        errors = compute_weighted_sums(outputs, labels, weights) - counts * expected_rows
        updates = gradient.T.neg().contiguous()  # [V, D]
        add_scaled_vectors(updates, labels, weights, hidden)
        use_counts = network.output_layer.count_row_uses(targets, counts[:, 0])
        _update_slots(outputs, targets.rows, updates, use_counts, learning_rate, len(words))
        _update_rows(inputs, words, is_used, errors, examples.mask.float(), learning_rate)
    return torch.stack([-(weights * log_probabilities).sum(), counts.sum()])


def _compute_loss_and_steps(logits: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
    """Return the summed loss and the steps g, overwriting `logits`. A sign of 0 is padding."""
    margins = logits.mul_(signs)
    return -(logsigmoid(margins) * signs.abs()).sum(), margins.neg_().sigmoid_().mul_(signs)


def _update_rows(
    matrix: Tensor,
    rows: Tensor,
    weights: Tensor,
    vectors: Tensor,
    use_counts: Tensor,
    learning_rate: float,
    window_count: int | None = None,
) -> None:
    gradient_norms = weights * vector_norm(vectors, dim=1, keepdim=True)
    shape = (len(matrix), matrix.shape[1])
    rates = compute_damped_rates(
        learning_rate, rows, use_counts, gradient_norms, shape, window_count or len(rows)
    )
    add_scaled_vectors(matrix, rows, weights * rates, vectors)


def _update_slots(
    matrix: Tensor,
    rows: Tensor,
    updates: Tensor,
    use_counts: Tensor,
    learning_rate: float,
    window_count: int,
) -> None:
    """Add a separate row of `updates` to `matrix` for each entry of `rows`, with damping."""
    rows = rows.reshape(-1, 1)
    _update_rows(
        matrix, rows, torch.ones(rows.shape), updates, use_counts, learning_rate, window_count
    )


STEP_FUNCTIONS: dict[tuple[str, str], Callable[..., Tensor]] = {
    ("skipgram-pooled", "negative"): train_pooled,
    ("cbow", "negative"): train_cbow,
    ("cbow", "hierarchical"): train_cbow,
    ("skipgram", "negative"): train_skipgram,
    ("skipgram", "hierarchical"): train_skipgram,
    ("cbow", "softmax"): train_softmax,
    ("skipgram", "softmax"): train_softmax,
}


# These three copy no rows out of the matrix. On a CPU that would cost more than the arithmetic.
def compute_weighted_sums(matrix: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """Return [B, D]: the sum over k of weights[b, k] x matrix[rows[b, k]]."""
    return embedding_bag(rows, matrix, mode="sum", per_sample_weights=weights)


def compute_dots(matrix: Tensor, rows: Tensor, vectors: Tensor) -> Tensor:
    """Return [B, K]: vectors[b] . matrix[rows[b, k]]."""
    if rows.shape[1] > len(matrix):  # a sparse result cannot hold more than the dense one
        return (vectors @ matrix.T).gather(1, rows)
    starts = torch.arange(0, rows.numel() + 1, rows.shape[1])
    shape, zeros = (len(rows), len(matrix)), torch.zeros(rows.numel())
    sampled = torch.sparse_csr_tensor(starts, rows.flatten(), zeros, shape, check_invariants=False)
    torch.sparse.sampled_addmm(sampled, vectors, matrix.T, out=sampled)
    return sampled.values().view(rows.shape)


def add_scaled_vectors(matrix: Tensor, rows: Tensor, weights: Tensor, vectors: Tensor) -> None:
    """Do matrix[rows[b, k]] += weights[b, k] x vectors[b]."""
    indices = torch.stack([rows, torch.arange(len(rows))[:, None].expand_as(rows)]).flatten(1)
    shape = (len(matrix), len(rows))
    sparse = torch.sparse_coo_tensor(indices, weights.flatten(), shape, check_invariants=False)
    matrix.addmm_(sparse, vectors)
