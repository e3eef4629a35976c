"""Skip-gram's dot products against their optimum, the shifted PMI (Levy and Goldberg 2014).

A pair that is a positive example a times and a negative sample b times has the loss
-a ln σ(s) - b ln σ(-s), which is least at s = W[w]·W′[c] = ln(a / b). Here a = n(w, c), and
b = k n(w) P(c) for k negative samples drawn from P. So s = ln(P(c | w) / P(c)) - ln k.

The counts follow the run's sampling: its validation split, subsampling and random radius. The
engines skip a negative sample that equals the target, so b has n(w) - n(w, c) in place of n(w).

Shapes: S snapshots, P pairs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.cooccurrence import iterate_window_positions
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.dynamics import sample_frequent_pairs
from w2v_core.training.model import Model
from w2v_core.word2vec.history import Snapshots
from w2v_core.word2vec.noise import compute_noise_distribution
from w2v_core.word2vec.validation import split_validation

Floats = NDArray[np.float64]

_CHUNK_WORDS = 500_000
_SIMULATED_WORDS, _MAX_SIMULATED_EPOCHS = 2_000_000, 200


@dataclass(frozen=True, eq=False)
class Factorization:
    """The dot products of some word pairs at each snapshot, and their optimal values."""

    pairs: list[list[int]]  # word and context ids
    positive_counts: Floats  # [P] expected per epoch
    negative_counts: Floats  # [P]
    epochs: list[float] | None  # None if only the final weights are known
    dot_products: Floats  # [S, P]

    @property
    def shifted_pmi(self) -> Floats:
        """The optimal dot product of each pair, in nats."""
        return np.log(self.positive_counts / self.negative_counts)

    def compute_correlations(self) -> list[float | None]:
        """Return Pearson's r for each snapshot, or None where either variable is constant."""
        optimum = self.shifted_pmi
        return [
            float(np.corrcoef(values, optimum)[0, 1]) if np.ptp(values) * np.ptp(optimum) else None
            for values in self.dot_products
        ]

    def compute_rms_residuals(self) -> list[float]:
        """Return the root mean square distance from the optimum at each snapshot, in nats."""
        return np.sqrt(((self.dot_products - self.shifted_pmi) ** 2).mean(1)).tolist()


def compute_factorization(
    corpus: Corpus,
    model: Model,
    snapshots: Snapshots | None,
    on_progress: OnProgress = ignore_progress,
) -> Factorization:
    """Compare the recorded dot products, or else the final ones of `model`, with their optimum.

    Pairs with no finite optimum are omitted, and so are snapshots that overflowed.
    """
    config, epochs = model.config, None
    if snapshots and (dynamics := snapshots.dynamics) and dynamics["pairs"]:
        pairs, dot_products = np.array(dynamics["pairs"]), np.array(dynamics["dot_products"])
        is_finite = np.isfinite(dot_products).all(1)
        epochs, dot_products = np.compress(is_finite, snapshots.epochs), dot_products[is_finite]
    else:
        pairs = np.array(sample_frequent_pairs(corpus, config), int).reshape(-1, 2)
        outputs = model.network.output_vectors.detach().numpy()[pairs[:, 1]]
        dot_products = np.einsum("ij,ij->i", model.matrix[pairs[:, 0]], outputs, dtype=float)[None]
    positive_counts, other_counts = estimate_pair_counts(corpus, config, pairs, on_progress)
    noise = compute_noise_distribution(corpus.vocabulary.counts, config.noise_exponent)
    negative_counts = config.negatives * noise[pairs[:, 1]] * other_counts
    has_optimum = (positive_counts > 0) & (negative_counts > 0)
    return Factorization(
        pairs[has_optimum].tolist(),
        positive_counts[has_optimum],
        negative_counts[has_optimum],
        None if epochs is None else epochs.tolist(),
        dot_products[:, has_optimum],
    )


def estimate_pair_counts(
    corpus: Corpus,
    config: TrainConfig,
    pairs: NDArray[np.int64],
    on_progress: OnProgress = ignore_progress,
) -> tuple[Floats, Floats]:
    """Return the expected n(w, c) and n(w) - n(w, c) of one epoch, for the [P, 2] `pairs`.

    Subsampling moves words closer together, so it is simulated, repeatedly on a small corpus.
    """
    spans, rng = split_validation(corpus, config.holdout)[0], np.random.default_rng(0)
    keep_probabilities = corpus.vocabulary.compute_keep_probabilities(config.subsample)
    epoch_count = int(np.clip(_SIMULATED_WORDS // spans.word_count, 1, _MAX_SIMULATED_EPOCHS))
    repeated_spans = spans[np.tile(np.arange(len(spans)), epoch_count)]

    # Each word of `pairs` has its own row and column. All other words share index 0.
    words = np.unique(pairs)
    index_by_id = np.zeros(len(keep_probabilities), np.int64)
    index_by_id[words] = np.arange(1, size := len(words) + 1)
    is_center = np.isin(np.arange(size), index_by_id[pairs[:, 0]])
    counts = np.zeros(size * size)
    for chunk in iter_with_progress(repeated_spans.split_by_words(_CHUNK_WORDS), on_progress):
        ids = corpus.ids[chunk.get_positions()]
        kept_positions = np.flatnonzero(rng.random(len(ids)) < keep_probabilities[ids])
        indices = index_by_id[ids[kept_positions]]
        bounds = kept_positions.searchsorted(np.append(0, chunk.lengths.cumsum()))
        for distance, centers, contexts in iterate_window_positions(
            bounds, np.flatnonzero(is_center[indices]), config.window
        ):
            weight = 1 - (distance - 1) / config.window  # P(radius >= distance)
            np.add.at(counts, indices[centers] * size + indices[contexts], weight)
    matrix, (rows, columns) = counts.reshape(size, size) / epoch_count, index_by_id[pairs.T]
    return matrix[rows, columns], matrix.sum(1)[rows] - matrix[rows, columns]
