"""The losses of windows with their own inputs and with another's, from the torch module."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.engines.interface import MIN_PAIRED_WINDOWS
from w2v_core.training.engines.torch.batches import (
    estimate_window_elements,
    estimate_window_products,
)
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.spans import TokenSpans
from w2v_core.word2vec.targets import OutputTargets
from w2v_core.word2vec.windows import build_evaluation_windows

_SAMPLE_FRACTION = 0.002  # of the words that were trained on
_MIN_COST, _MAX_COST = 30_000_000, 100_000_000  # tensor elements; the maximum takes under 1 s
_BATCH_COST, _MIN_BATCH_SIZE = 4_000_000, 16
_PRODUCTS_PER_ELEMENT = 40  # multiplications of a matrix product, in the time of one element copy


@torch.no_grad()
def compute_paired_losses(
    parameters: NetworkParameters, corpus: Corpus, spans: TokenSpans, trained_words: int
) -> NDArray[np.floating]:
    """Return [B, 2] losses, for as many windows as cost little beside a run of `trained_words`."""
    network, config = parameters.network, parameters.config
    windows = build_evaluation_windows(corpus, spans, config.subsample, network.architecture)
    window_cost, generator = (
        _estimate_window_cost(config, len(corpus.vocabulary)),
        torch.Generator(),
    )
    sampled = torch.randperm(len(windows.center), generator=generator.manual_seed(0))
    max_windows = (
        np.clip(_SAMPLE_FRACTION * trained_words * window_cost, _MIN_COST, _MAX_COST) // window_cost
    )
    if len(sampled := sampled[: int(max_windows)]) < MIN_PAIRED_WINDOWS:
        return np.zeros((0, 2))
    losses, batch_size = [], max(_MIN_BATCH_SIZE, _BATCH_COST // window_cost)
    for batch in sampled.tensor_split(-(-len(sampled) // batch_size)):
        examples = network.architecture.build_training_examples(
            Windows(*(w[batch] for w in windows))
        )
        targets = network.output_layer.build_targets(examples, generator)
        rows = network.look_up_rows(examples, targets)
        vectors = network.input_layer.combine_rows(rows["input_vectors"], examples.inputs)
        pair = [
            _compute_example_losses(
                network, vectors.roll(shift, 0), examples.mask.roll(shift, 0), rows, targets
            )
            for shift in (0, 1)
        ]
        losses.append(torch.stack(pair, 1))
    return torch.cat(losses).numpy()


def _compute_example_losses(
    network: Word2Vec,
    vectors: Tensor,
    mask: Tensor,
    rows: dict[str, Tensor],
    targets: OutputTargets,
) -> Tensor:
    """Return the [B] mean losses of the examples' predictions, from [B, C, D] input `vectors`."""
    architecture = network.architecture
    if architecture.word_order:
        # The module pads each vector with zeros to the width of all the slots. Here each is
        # multiplied by its own block only, and CBOW's mean is taken of the logits, which is
        # equivalent.
        blocks = rows["output_vectors"].split(vectors.shape[2], -1)
        by_slot = [
            network.compute_logits(vector, rows | {"output_vectors": block}, targets)
            for vector, block in zip(vectors.split(1, 1), blocks, strict=True)
        ]
        logits, prediction_mask = architecture.compute_hidden(torch.cat(by_slot, 1), mask)
    else:
        hidden, prediction_mask = architecture.compute_hidden(vectors, mask)
        logits = network.compute_logits(hidden, rows, targets)
    return (network.output_layer.compute_loss(logits, targets) * prediction_mask).sum(
        1
    ) / prediction_mask.sum(1)


def _estimate_window_cost(config: TrainConfig, vocabulary_size: int) -> int:
    """Return a window's cost in tensor elements. With word order, each slot costs one window."""
    slot_config = replace(
        config, word_order=False, window=1 if config.word_order else config.window
    )
    products = estimate_window_products(slot_config, vocabulary_size) // _PRODUCTS_PER_ELEMENT
    return config.position_count * (
        estimate_window_elements(slot_config, vocabulary_size) + products
    )
