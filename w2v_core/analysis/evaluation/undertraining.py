"""Detection of runs that are too undertrained for their neighbours to be reliable."""

from typing import Literal, NamedTuple

from w2v_core.embeddings.queries import compute_cosine_baseline
from w2v_core.embeddings.vectors import Vectors
from w2v_core.word2vec.history import History

_MAX_MEAN_COSINE = 0.8  # above this, the vectors have not yet separated
_MIN_VOCABULARY_SIZE = 10


class Undertraining(NamedTuple):
    symptom: Literal["only_frequencies", "all_alike", "no_whole_epoch"]
    mean_cosine: float | None = None  # of random pairs


def detect_undertraining(vectors: Vectors, history: History | None) -> Undertraining | None:
    if history and history.is_undertrained:
        return Undertraining("only_frequencies")
    pairs = compute_cosine_baseline(vectors)
    if pairs and pairs.mean > _MAX_MEAN_COSINE and len(vectors) >= _MIN_VOCABULARY_SIZE:
        return Undertraining("all_alike", pairs.mean)
    if history and not history.epoch_losses and history.outcome != "finished":
        return Undertraining("no_whole_epoch")
    return None
