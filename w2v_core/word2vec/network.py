"""The word2vec network. Its loss is the definition that every engine is tested against.

There are two matrices and no nonlinearity: look up input rows, combine them into a hidden vector
(the architecture), and compute its logits against some output rows (the output layer). The word
vectors are the input rows or, with subwords, means of them.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from w2v_core.common.config.training import TrainConfig
from w2v_core.embeddings.subwords import Subwords
from w2v_core.word2vec.architectures import TrainingExamples, Windows, create_architecture
from w2v_core.word2vec.huffman import HuffmanTree
from w2v_core.word2vec.inputs import WholeWords, WordsWithSubwords
from w2v_core.word2vec.output_layers import LAYER_BUILDERS
from w2v_core.word2vec.targets import OutputTargets
from w2v_core.word2vec.weights import Weights, create_initial_weights


class Word2Vec(nn.Module):
    """The input matrix W and the output matrix W′, with an architecture and an output layer.

    The parameters share their memory with `weights`, which by default are newly initialized.
    """

    def __init__(
        self,
        config: TrainConfig,
        counts: NDArray[np.int64],
        tree: HuffmanTree,
        subwords: Subwords | None = None,
        weights: Weights | None = None,
    ) -> None:
        super().__init__()
        self.subwords = subwords
        self.input_layer = WordsWithSubwords(subwords) if subwords else WholeWords()
        self.architecture = create_architecture(config)
        self.output_layer = LAYER_BUILDERS[config.output_layer](config, counts, tree)
        weights = weights or create_initial_weights(config, counts, subwords)
        self.input_vectors = nn.Parameter(torch.from_numpy(weights["input_vectors"]))
        self.output_vectors = nn.Parameter(torch.from_numpy(weights["output_vectors"]))
        self.has_biases = config.layer_info.has_biases
        if self.has_biases:
            self.output_biases = nn.Parameter(torch.from_numpy(weights["output_biases"]))

    def forward(self, windows: Windows, generator: torch.Generator | None = None) -> Tensor:
        """Return the summed loss of all the predictions in `windows`."""
        examples = self.architecture.build_examples(windows)
        targets = self.output_layer.build_targets(examples, generator)
        return self.compute_loss(self.look_up_rows(examples, targets), examples, targets)[0]

    def look_up_rows(self, examples: TrainingExamples, targets: OutputTargets) -> dict[str, Tensor]:
        """Return the active rows of each parameter: those that `examples` and `targets` use."""
        return {
            name: torch.embedding(weights, self.get_row_indices(name, examples, targets))
            for name, weights in self.named_parameters()
        }

    def get_row_indices(
        self, name: str, examples: TrainingExamples, targets: OutputTargets
    ) -> Tensor:
        """Return the indices of the active rows of the parameter `name`."""
        return (
            self.input_layer.get_row_indices(examples.inputs)
            if name == "input_vectors"
            else targets.rows
        )

    def compute_hidden(
        self, input_rows: Tensor, examples: TrainingExamples
    ) -> tuple[Tensor, Tensor]:
        """Return the [B, H, D] hidden vectors and their [B, H] mask, from the active rows of W."""
        vectors = self.input_layer.combine_rows(input_rows, examples.inputs)
        slotted = self.architecture.expand_to_slots(vectors, examples.slots)
        return self.architecture.compute_hidden(slotted, examples.mask)

    def compute_loss(
        self, rows: dict[str, Tensor], examples: TrainingExamples, targets: OutputTargets
    ) -> tuple[Tensor, Tensor]:
        """Return the summed loss from the active `rows`, and each example's prediction count."""
        hidden, prediction_mask = self.compute_hidden(rows["input_vectors"], examples)
        logits = self.compute_logits(hidden, rows, targets)
        return (
            self.output_layer.compute_loss(logits, targets) * prediction_mask
        ).sum(), prediction_mask.sum(1)

    def compute_logits(
        self, hidden: Tensor, rows: dict[str, Tensor], targets: OutputTargets
    ) -> Tensor:
        outputs, biases = rows["output_vectors"], rows.get("output_biases")
        return self.output_layer.compute_logits(hidden, outputs, biases, targets)

    def compute_log_probabilities(self, hidden: Tensor) -> Tensor:
        """Map [B, D] to [B, V] over every word: the costly sum that training mostly avoids."""
        biases = self.output_biases[:, 0] if self.has_biases else None
        logits = nn.functional.linear(hidden, self.output_vectors, biases)
        return self.output_layer.compute_log_probabilities(logits)

    def get_word_vectors(self, words: Tensor) -> Tensor:
        return self.input_layer.combine_rows(
            self.input_vectors[self.input_layer.get_row_indices(words)], words
        )
