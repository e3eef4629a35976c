"""Words as bags of character n-grams (Bojanowski et al. 2017, arXiv 1607.04606).

The input matrix has a row for each word, followed by a row for each n-gram. A word's vector is the
mean of its own row and its n-grams' rows. fastText hashes the n-grams into a fixed table. Here each
has its own row, so there are no collisions, and an unseen n-gram is known to be missing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.container import Container

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MIN_KNOWN_NGRAM_FRACTION = 0.2
_MAX_NGRAMS_PER_WORD = 47  # a longer word's n-grams are sampled at a regular stride
_MAX_NGRAMS = 2_000_000  # the size of fastText's hash table


def extract_ngrams(word: str, lengths: range) -> list[str]:
    """Return the distinct n-grams of `word`, with < and > marking its start and end."""
    delimited = f"<{word}>"
    all_ngrams = (
        delimited[start : start + n] for n in lengths for start in range(len(delimited) - n + 1)
    )
    ngrams = [ngram for ngram in dict.fromkeys(all_ngrams) if ngram not in ("<", ">", delimited)]
    return ngrams[:: -(-len(ngrams) // _MAX_NGRAMS_PER_WORD) or 1]


@dataclass(frozen=True, eq=False)
class Subwords:
    words: Sequence[str]
    lengths: range
    ngrams: list[str]

    @classmethod
    def from_words(cls, words: Sequence[str], lengths: range) -> "Subwords":
        ngram_counts = Counter(ngram for word in words for ngram in extract_ngrams(word, lengths))
        return cls(words, lengths, [ngram for ngram, _ in ngram_counts.most_common(_MAX_NGRAMS)])

    @cached_property
    def row_by_ngram(self) -> dict[str, int]:
        """Each n-gram's row of the input matrix."""
        return {ngram: row for row, ngram in enumerate(self.ngrams, len(self.words))}

    def get_ngram_rows(self, word: str) -> list[int]:
        """Return the input matrix rows of the known n-grams of `word`."""
        return [
            self.row_by_ngram[n]
            for n in extract_ngrams(word, self.lengths)
            if n in self.row_by_ngram
        ]

    @cached_property
    def row_table(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each word's rows [V, P], with its own first and as padding, and its row count [V]."""
        ngram_rows = [self.get_ngram_rows(word) for word in self.words]
        row_counts = np.array([1 + len(rows) for rows in ngram_rows], np.int32)
        table = np.repeat(np.arange(len(ngram_rows), dtype=np.int32)[:, None], row_counts.max(), 1)
        for padded, rows in zip(table, ngram_rows, strict=True):
            padded[1 : 1 + len(rows)] = rows
        return table, row_counts

    @cached_property
    def mean_matrix(self) -> "csr_array":
        """The sparse [V, rows] matrix that maps the input matrix to the word vectors."""
        from scipy.sparse import csr_array  # slow to import, and no query needs it

        table, row_counts = self.row_table
        rows = table[np.arange(table.shape[1]) < row_counts[:, None]]
        fractions = np.repeat(1 / row_counts, row_counts).astype(np.float32)
        shape = len(self.words), len(self.words) + len(self.ngrams)
        return csr_array((fractions, rows, np.r_[0, row_counts.cumsum()]), shape)

    def compute_rows(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return an input matrix that gives the words the [V, D] `vectors`.

        Each n-gram is the mean of its words, so that it generalizes to unseen words.
        """
        membership = self.mean_matrix.sign().T
        rows: NDArray[np.float32] = membership @ vectors / membership.sum(1)[:, None].clip(1)
        rows[: len(vectors)] += (vectors - self.mean_matrix @ rows) * self.row_table[1][:, None]
        return rows

    def infer_vector(self, word: str, weights: NDArray[np.float32]) -> NDArray[np.float32] | None:
        """Return the mean of the n-gram rows of `word`, or None if too few n-grams are known."""
        rows = self.get_ngram_rows(word)
        has_enough_ngrams = rows and len(rows) >= _MIN_KNOWN_NGRAM_FRACTION * len(
            extract_ngrams(word, self.lengths)
        )
        return weights[rows].mean(0) if has_enough_ngrams else None


def unpack_subwords(container: Container, words: Sequence[str]) -> Subwords | None:
    if "ngrams" not in container.document:
        return None
    lengths = TrainConfig(**container.document["train_config"]).subword_lengths
    ngrams = container.document["ngrams"]
    if not lengths or len(container.arrays["input_vectors"]) != len(words) + len(ngrams):
        raise ValueError("the n-grams and their rows disagree")
    return Subwords(words, lengths, ngrams)
