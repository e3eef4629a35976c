"""The vocabulary: words by descending count, with pruning and subsampling probabilities."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """All the words of a corpus, most frequent first. Those after the first `size` are pruned.

    A word's id is its index in this order, so the words that have vectors are the ids below `size`.
    """

    all_words: list[str] = field(repr=False)
    all_counts: NDArray[np.int64] = field(repr=False)
    size: int
    min_count: int
    has_pruned_words: bool = True  # False in an exported model, which omits them

    def __len__(self) -> int:
        return self.size

    @cached_property
    def words(self) -> list[str]:
        """The words that were not pruned."""
        return self.all_words[: self.size]

    @property
    def counts(self) -> NDArray[np.int64]:
        """The counts of `words`."""
        return self.all_counts[: self.size]

    def get_count(self, word: str) -> int:
        """Return the corpus count of `word`, even if it was pruned."""
        return int(self.all_counts[self._ids[word]]) if word in self._ids else 0

    def get_id(self, word: str) -> int | None:
        return self._ids.get(word)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.all_words)}

    def compute_keep_probabilities(self, subsample: float) -> NDArray[np.float32]:
        """Return each id's probability of surviving subsampling, which is 0 for pruned words.

        This is the C tool's formula, sqrt(t/f) + t/f for a word of frequency f and t = `subsample`.
        It differs slightly from the one in the paper (Mikolov et al. 2013, arXiv 1310.4546).
        """
        probabilities = np.zeros(len(self.all_words), np.float32)
        ratio = subsample * self.counts.sum() / self.counts
        probabilities[: self.size] = np.minimum(1, np.sqrt(ratio) + ratio) if subsample else 1
        return probabilities


def choose_min_count(token_count: int) -> int:
    """Return the customary 5, or less where that would prune most of a small corpus."""
    return (
        1
        if token_count < 2_000
        else 2
        if token_count < 20_000
        else 3
        if token_count < 60_000
        else 5
    )


def prune_vocabulary(words: list[str], counts: NDArray[np.int64], config: TextConfig) -> Vocabulary:
    """Prune `words` by `config.min_count` and `config.max_words`. `counts` must be descending."""
    min_count = config.min_count or choose_min_count(int(counts.sum()))
    size = min(int((counts >= min_count).sum()), config.max_words or len(words))
    return Vocabulary(words, counts, size, min_count)


def count_ids(ids: NDArray[np.int32], vocabulary_size: int) -> NDArray[np.int64]:
    """Count each id, in chunks, since np.bincount would copy the whole corpus as int64."""
    counts = np.zeros(vocabulary_size, np.int64)
    for chunk in split_into_chunks(ids):
        counts += np.bincount(chunk, minlength=vocabulary_size)
    return counts


def split_into_chunks(ids: NDArray[np.int32]) -> list[NDArray[np.int32]]:
    """Split `ids` into views that are small enough to copy."""
    return np.array_split(ids, 1 + len(ids) // 4_000_000)
