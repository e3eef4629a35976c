"""Records how W and W′ develop during a run: the scale of W, and the dot products of word pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.training_run import Training
from w2v_core.word2vec.history import Dynamics

_PAIR_COUNT = 300
_DRAW_COUNT = 60_000


def is_pmi_factorization(config: TrainConfig) -> bool:
    """Return whether W·W′ has the shifted PMI matrix as its optimum (Levy and Goldberg 2014)."""
    model = config.architecture, config.output_layer
    return model == ("skipgram", "negative") and not config.word_order


def sample_frequent_pairs(corpus: Corpus, config: TrainConfig) -> list[list[int]]:
    """Return [word, context] pairs that are among the most frequent in training.

    It counts only a seeded sample of positions, so its time is independent of the corpus size.
    """
    rng, size = np.random.default_rng(0), len(corpus.vocabulary)
    starts = np.sort(rng.integers(corpus.tokens, size=_DRAW_COUNT))
    # The minimum of two uniform distances favours near words, as the random radius does.
    ends = starts + 1 + rng.integers(config.window, size=(2, _DRAW_COUNT)).min(0)
    is_in_sentence = ends < corpus.bounds[corpus.find_sentences(starts) + 1]
    first, second = (corpus.ids[positions[is_in_sentence]] for positions in (starts, ends))
    keys = np.minimum(first, second).astype(np.int64) * size + np.maximum(first, second)
    keys, draw_counts = np.unique(keys[np.maximum(first, second) < size], return_counts=True)
    pairs = np.stack(np.divmod(keys, size), 1)
    keep_probabilities = corpus.vocabulary.compute_keep_probabilities(config.subsample)
    # Rank by a lower confidence bound, since a pair that is drawn only a few times may be rare.
    min_draw_counts = draw_counts - 2 * np.sqrt(draw_counts)
    frequencies = min_draw_counts * keep_probabilities[pairs].prod(1)
    pairs = pairs[np.argsort(-frequencies)[:_PAIR_COUNT]]
    return rng.permuted(pairs, axis=1).tolist()  # either word can be the context


class DynamicsRecorder:
    """A recorder of `Dynamics`, which `SnapshotRecorder` calls for each of its snapshots."""

    def __init__(self, training: Training) -> None:
        self._training, config = training, training.config
        self._pairs = (
            sample_frequent_pairs(training.corpus, config) if is_pmi_factorization(config) else []
        )
        self._words = [word for word, _ in self._pairs]
        self._contexts = [context for _, context in self._pairs]
        self._scales: dict[float, float] = {}  # by epoch
        self._dot_products: dict[float, list[float]] = {}

    def record_snapshot(self, epoch: float, vectors: NDArray[np.float32]) -> None:
        """Record the scale of the snapshot's `vectors`, and the pairs' current dot products."""
        self._scales[epoch], self._dot_products[epoch] = float(np.abs(vectors).max()), []
        if self._pairs:
            inputs = self._training.get_word_vectors(self._words)
            outputs = self._training.get_output_vectors(self._contexts)
            dot_products = np.einsum("ij,ij->i", inputs, outputs, dtype=np.float64)
            self._dot_products[epoch] = dot_products.round(3).tolist()

    def get_dynamics(self, epochs: Sequence[float]) -> Dynamics:
        """Return the measurements of the snapshots at `epochs`."""
        return Dynamics(
            scales=[self._scales[epoch] for epoch in epochs],
            pairs=self._pairs,
            dot_products=[self._dot_products[epoch] for epoch in epochs],
        )
