"""A network's weights as NumPy arrays, so that a run on the numba engine never imports torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.embeddings.subwords import Subwords
from w2v_core.word2vec.huffman import HuffmanTree
from w2v_core.word2vec.weights import Weights, create_initial_weights

if TYPE_CHECKING:
    from w2v_core.word2vec.network import Word2Vec


@dataclass(frozen=True, eq=False)
class NetworkParameters:
    """The `weights` of a network, and what their rows stand for."""

    config: TrainConfig
    counts: NDArray[np.int64]
    tree: HuffmanTree
    subwords: Subwords | None
    weights: Weights

    @cached_property
    def network(self) -> "Word2Vec":
        """The torch module, which shares its memory with `weights`."""
        from w2v_core.word2vec.network import Word2Vec

        return Word2Vec(self.config, self.counts, self.tree, self.subwords, self.weights)

    def get_word_vectors(self) -> NDArray[np.float32]:
        """Return the [V, D] word vectors. Without subwords they are W itself, and not a copy."""
        inputs = self.weights["input_vectors"]
        return self.subwords.mean_matrix @ inputs if self.subwords else inputs

    def assign_word_vectors(self, vectors: NDArray[np.float32]) -> None:
        """Set the word vectors, and zero W′.

        Zero output rows backpropagate no error, so they adapt to `vectors` before changing them.
        """
        inputs = self.subwords.compute_rows(vectors) if self.subwords else vectors
        self.weights["input_vectors"][:], self.weights["output_vectors"][:] = inputs, 0


def create_parameters(
    config: TrainConfig, vocabulary: Vocabulary, tree: HuffmanTree
) -> NetworkParameters:
    lengths = config.subword_lengths
    subwords = Subwords.from_words(vocabulary.words, lengths) if lengths else None
    weights = create_initial_weights(config, vocabulary.counts, subwords)
    return NetworkParameters(config, vocabulary.counts, tree, subwords, weights)
