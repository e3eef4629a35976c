"""Damping as in `word2vec.step`, for kernels, which have no batch in which to count row uses."""

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.word2vec.huffman import HuffmanTree
from w2v_core.word2vec.noise import compute_noise_distribution


def estimate_row_uses(
    tree: HuffmanTree, vocabulary: Vocabulary, config: TrainConfig
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the expected predictions per window that update each input and each output row."""
    counts = vocabulary.counts
    subsampled_counts = counts * vocabulary.compute_keep_probabilities(config.subsample)[
        : len(counts)
    ].astype(float)
    frequencies = subsampled_counts / subsampled_counts.sum()
    if config.layer_info.uses_tree:
        on_path = np.abs(tree.paths.signs) * frequencies[:, None]
        output_uses = np.bincount(tree.paths.nodes.ravel(), on_path.ravel(), tree.leaf_count - 1)
    else:
        noise_probabilities = compute_noise_distribution(counts, config.noise_exponent)
        output_uses = frequencies + config.negatives * noise_probabilities
    context_words = config.window + 1
    predictions = 1.0 if config.architecture_info.is_pooled else context_words
    return context_words * frequencies, output_uses.astype(np.float64) * predictions
