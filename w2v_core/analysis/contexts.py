"""The contexts that a trained network predicts for a word, from its output matrix W′.

Shapes: C context slots, V words, D dimensions.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.queries import rank_answers
from w2v_core.embeddings.vectors import Ranking
from w2v_core.training.model import Model


def predict_contexts(
    model: Model, word: str, top: int = 10, candidate_rows: Sequence[int] | None = None
) -> Ranking:
    """Return the `top` most probable context words of `word`, from `candidate_rows` or from all."""
    probabilities = compute_context_probabilities(model, word)
    rows = candidate_rows and [row for row in candidate_rows if row < len(probabilities)]
    return rank_answers(model.vocabulary_vectors, probabilities, (), top, rows).ranking


@torch.no_grad()
def compute_context_probabilities(model: Model, word: str) -> NDArray[np.float32]:
    """Return [V] the probability of each word near `word`, which is the network's only input.

    CBOW predicts the center from its context, but a is near b as often as b is near a.
    """
    network, config = model.network, model.config
    if word in model.vectors and word not in model.vocabulary_vectors:
        raise ExplorerError(
            '"{word}" has a frozen pretrained embedding, so this network has no contexts for it.',
            word=word,
        )
    # With word order, each slot has its own prediction. The random radius favours the near ones.
    slots = torch.arange(config.position_count)
    slot_weights = (network.architecture.window - slots // 2).float()
    inputs = torch.tensor(model.vectors.get_vector(word)).expand(1, len(slots), -1)
    hidden = network.architecture.expand_to_slots(inputs, slots[None])[0]  # [C, C x D]
    probabilities = network.compute_log_probabilities(hidden).exp()  # [C, V]
    return (slot_weights / slot_weights.sum() @ probabilities).numpy()
