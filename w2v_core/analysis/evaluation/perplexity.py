"""Normalised perplexity on the validation set, which is comparable across output layers."""

from collections.abc import Hashable
from math import exp
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evaluation.intervals import compute_clustered_error
from w2v_core.analysis.evaluation.neighbour_score import Estimate
from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus

if TYPE_CHECKING:
    from w2v_core.training.model import Model

FIXED_WINDOW = 2  # independent of the training window, so that all runs get the same examples
_MAX_EXAMPLES = 5_000
_BLOCK_LENGTH = 50  # examples, which is more than most spans give
_SCORES_PER_BATCH = 4_000_000


def get_examples_key(config: TrainConfig) -> Hashable | None:
    """Return a key shared by runs with the same validation examples, or None if there are none."""
    architecture = config.architecture_info
    if architecture.pools_targets or not (architecture.is_network and config.holdout):
        return None
    if config.word_order and config.window < FIXED_WINDOW:  # no weights for the outer slots
        return None
    return config.architecture, config.subsample, config.holdout


def compute_perplexity(model: "Model", corpus: Corpus) -> float | None:
    """Return exp(mean validation loss) of `model`, or None if that is unavailable."""
    losses = compute_losses(model, corpus)
    return None if losses is None else exp(losses.mean())


def estimate_mean_loss(losses: NDArray[np.float64]) -> Estimate:
    """Return the mean of `losses`, or of their differences. Adjacent examples share a sentence."""
    indices = np.arange(len(losses))
    error = compute_clustered_error(losses, [indices // _BLOCK_LENGTH, indices])
    return Estimate(float(losses.mean()), error)


def compute_losses(model: "Model", corpus: Corpus) -> NDArray[np.float64] | None:
    """Return -ln p(target) for each validation example, in the order of the spans."""
    # Imported here, because the rest of this package serves commands that start without torch.
    import torch

    from w2v_core.word2vec.architectures import ARCHITECTURE_CLASSES, TrainingExamples
    from w2v_core.word2vec.validation import split_validation
    from w2v_core.word2vec.windows import build_evaluation_windows

    config = model.config
    validation_spans = split_validation(
        corpus, config.holdout, model.history.saw_validation_copies
    )[1]
    if get_examples_key(config) is None or not len(validation_spans):
        return None
    network, architecture = model.network, ARCHITECTURE_CLASSES[config.architecture](FIXED_WINDOW)
    windows = build_evaluation_windows(
        corpus, validation_spans, config.subsample, architecture, use_full_radius=True
    )
    if not len(windows.center):
        return None
    examples = architecture.build_examples(windows)
    examples = TrainingExamples._make(
        part if part is None else part[:_MAX_EXAMPLES] for part in examples
    )
    batch_size = max(1, _SCORES_PER_BATCH // len(model.vocabulary))
    with torch.no_grad():
        rows = network.input_vectors[network.input_layer.get_row_indices(examples.inputs)]
        hidden = network.compute_hidden(rows, examples)[0][:, 0]
        log_probabilities = [
            network.compute_log_probabilities(batch).gather(1, words[:, None])
            for batch, words in zip(
                hidden.split(batch_size), examples.target.split(batch_size), strict=True
            )
        ]
    losses = torch.cat(log_probabilities).double().neg().flatten()
    return losses.numpy() if losses.mean().exp().isfinite() else None
