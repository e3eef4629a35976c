"""Input layers: a word's vector is one row of W or, with subwords, the mean of several.

Shapes: V words, P rows per word, D dimensions.
"""

import torch
from torch import Tensor, nn

from w2v_core.embeddings.subwords import Subwords


class WholeWords(nn.Module):
    """The input layer in which each word is one row of W."""

    def get_row_indices(self, words: Tensor) -> Tensor:
        """Return the indices of the rows of W that `words` use."""
        return words

    def combine_rows(self, row_values: Tensor, words: Tensor) -> Tensor:
        """Return a vector for each of `words`, from the `row_values` at its row indices."""
        return row_values

    def expand_to_rows(self, word_values: Tensor, words: Tensor) -> Tensor:
        """Repeat each of `word_values` for every row of its word."""
        return word_values

    def get_step_scale(self, words: Tensor) -> Tensor | int:
        """Return the factor by which the update of a word's rows exceeds their true gradient."""
        return 1


class WordsWithSubwords(WholeWords):
    """The input layer in which a word is the mean of its own row and its n-grams' rows."""

    parts: Tensor  # [V, P]
    part_weights: Tensor  # [V, P] 1 / n for each of a word's n rows, and 0 for the padding

    def __init__(self, subwords: Subwords) -> None:
        super().__init__()
        parts, sizes = map(torch.from_numpy, subwords.row_table)
        part_weights = (torch.arange(parts.shape[1]) < sizes[:, None]) / sizes[:, None]
        self.register_buffer("parts", parts, persistent=False)
        self.register_buffer("part_weights", part_weights, persistent=False)

    def get_row_indices(self, words: Tensor) -> Tensor:
        return self.parts[words].long()

    def combine_rows(self, row_values: Tensor, words: Tensor) -> Tensor:
        return (self.part_weights[words][..., None].to(row_values.dtype) * row_values).sum(-2)

    def expand_to_rows(self, word_values: Tensor, words: Tensor) -> Tensor:
        return word_values[..., None] * (self.part_weights[words] > 0)

    def get_step_scale(self, words: Tensor) -> Tensor:
        """Return n for a word of n rows: as in fastText, each row gets the whole error."""
        return 1 / self.part_weights[words][..., :1]
