"""Prediction of a word from its context with a trained network."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from w2v_core.embeddings.vectors import Ranking
from w2v_core.training.model import Model
from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.output_layers import NegativeSampling

Context = Mapping[int, int]  # each word's row, by offset from the gap: -1 is the previous word


class Branch(NamedTuple):
    """One binary decision on a word's path in the Huffman tree."""

    bit: int
    probability: float
    product: float  # of the probabilities so far


@torch.no_grad()
def compute_word_probabilities(model: Model, context: Context) -> Tensor:
    """Return [V] the probability of each word, given `context`.

    Skip-gram predicts the context from a word, so Bayes' rule reverses it: a word's probability is
    its prior times the likelihood ratio of the context. Only an unordered model with negative
    sampling scores that ratio directly. The others average the context's vectors, as CBOW does.
    """
    network, config = model.network, model.config
    architecture = config.architecture_info
    is_plain_skip_gram = not (architecture.is_pooled or config.word_order)
    if architecture.pools_targets or (is_plain_skip_gram and config.output_layer == "negative"):
        scores = torch.from_numpy(model.matrix) @ network.output_vectors[[*context.values()]].mean(
            0
        )
        if is_plain_skip_gram:
            scores *= _get_evidence_scale(context)
        counts = model.vocabulary.counts  # the prior is the frequency after subsampling
        prior = (
            counts * model.vocabulary.compute_keep_probabilities(config.subsample)[: len(counts)]
        )
        return torch.softmax(scores + torch.from_numpy(prior).log(), 0)
    return compute_output_probabilities(model, context)


@torch.no_grad()
def compute_output_probabilities(model: Model, inputs: Context) -> Tensor:
    """Return [V] the network's normalized output for `inputs`, at their offsets from the target."""
    return model.network.compute_log_probabilities(_compute_hidden(model, inputs))[0].exp()


def predict_top_words(model: Model, context: Context, top: int = 10) -> list[tuple[str, float]]:
    return model.vocabulary_vectors.rank_words(
        compute_word_probabilities(model, context).float().numpy(), top
    )


def is_same_ranking(first: Ranking, second: Ranking) -> bool:
    """Return whether the rankings agree within the rounding error of reordered float sums."""
    second_probabilities = dict(second)
    return all(
        math.isclose(probability, second_probabilities.get(word, -1), rel_tol=1e-4)
        for word, probability in first
    )


@torch.no_grad()
def compute_path_branches(model: Model, context: Context, word: int) -> list[Branch]:
    """Return the branches on the tree path to `word`, whose product is its probability."""
    network, unused = model.network, torch.empty(0)
    path = network.output_layer.build_targets(
        TrainingExamples(unused, unused, torch.tensor([word]))
    )
    scores = _compute_hidden(model, context)[0] @ network.output_vectors[path.rows[0]].T
    probabilities = torch.sigmoid((path.signs[0] * scores).double())
    steps = zip(
        model.tree.get_code(word),
        probabilities.tolist(),
        probabilities.cumprod(0).tolist(),
        strict=True,
    )
    return [Branch(int(bit), probability, product) for bit, probability, product in steps]


def _compute_hidden(model: Model, context: Context) -> Tensor:
    slots = torch.tensor([[2 * (abs(distance) - 1) + (distance > 0) for distance in context]])
    vectors = model.network.get_word_vectors(torch.tensor([[*context.values()]]))
    mean = model.network.architecture.expand_to_slots(vectors, slots).mean(1)
    config, is_negative_sampling = (
        model.config,
        isinstance(model.network.output_layer, NegativeSampling),
    )
    is_additive = (
        is_negative_sampling and config.word_order and not config.architecture_info.is_pooled
    )
    return mean * _get_evidence_scale(context) if is_additive else mean


def _get_evidence_scale(context: Context) -> float:
    """Return the factor for the mean of the negative sampling scores of the words in `context`.

    Independent evidence would be summed and duplicate evidence averaged. This is between the two.
    """
    return math.sqrt(len(context))
