"""Token spans: the ranges of a corpus within which context windows are built."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.encoder import concatenate_ranges

MAX_SPAN_LENGTH = 1000  # as in the C tool, a longer sentence continues in a new span
_SHUFFLE_BLOCK_WORDS = 128


@dataclass(frozen=True, eq=False)
class TokenSpans:
    """Ranges of `Corpus.ids`. A window never extends beyond its span."""

    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "TokenSpans":
        return TokenSpans(self.starts[index], self.lengths[index])

    @cached_property
    def word_count(self) -> int:
        return int(self.lengths.sum())

    def get_positions(self) -> NDArray[np.int64]:
        """Return the corpus position of every token in the spans."""
        return concatenate_ranges(self.starts, self.lengths)

    def shuffle_blocks(self, rng: np.random.Generator) -> "TokenSpans":
        """Return the spans in random order, with nearby ones left adjacent for cache locality."""
        block_starts = np.flatnonzero(np.diff(self.starts // _SHUFFLE_BLOCK_WORDS, prepend=-1))
        sizes = np.diff(block_starts, append=len(self))
        order = rng.permutation(len(block_starts))
        return self[concatenate_ranges(block_starts[order], sizes[order])]

    def split_by_words(self, group_words: int) -> list["TokenSpans"]:
        """Return consecutive groups of whole spans, of about `group_words` words each."""
        offsets = np.cumsum(self.lengths) - self.lengths
        starts = np.unique(
            np.searchsorted(offsets, np.arange(0, self.word_count, group_words))
        ).tolist()
        ends = [*starts[1:], len(self)]
        return [self[start:end] for start, end in zip(starts, ends, strict=False) if start < end]


def get_corpus_spans(corpus: Corpus) -> TokenSpans:
    """Return a span for each sentence of `corpus`, or several for a very long sentence."""
    starts, lengths = corpus.bounds[:-1], np.diff(corpus.bounds)
    span_counts = -(-lengths // MAX_SPAN_LENGTH)
    span_indices = concatenate_ranges(np.zeros_like(span_counts), span_counts)
    starts = np.repeat(starts, span_counts) + span_indices * MAX_SPAN_LENGTH
    return TokenSpans(starts, np.diff(starts, append=corpus.tokens))
