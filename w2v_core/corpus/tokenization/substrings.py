"""An index of the frequent substrings of a Chinese text, aligned with the dictionary's tokens."""

from collections import Counter, defaultdict
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

SEPARATOR = " "  # between two clauses
MIN_COUNT = 5  # occurrences of an indexed substring

_MAX_LENGTH = 7  # characters of an indexed substring
_POSITION_BITS = 24  # limits the text to 16 million characters
_DICTIONARY_TOKEN_COUNT = 60_000_000  # the sum of the dictionary's frequencies
_MIN_COMMON_FREQUENCY = 300
_INDEPENDENCE_MARGIN = 2

Positions = NDArray[np.intp]


class SubstringIndex:
    """The positions and the statistics of the frequent substrings of a simplified Chinese text."""

    def __init__(self, clauses: list[str]) -> None:
        import rjieba

        self._text = SEPARATOR.join(["", *clauses, ""])
        self._codes = np.frombuffer(self._text.encode("utf-16-le"), np.uint16)
        self.positions = _find_frequent_substrings(self._text, self._codes)
        word_ids: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(word_ids.__getitem__, rjieba.cut(self._text)), np.intp)
        self._words = list(word_ids)
        self.token_counts = dict(zip(self._words, np.bincount(ids).tolist(), strict=True))
        lengths = np.fromiter(map(len, self._words), np.intp)[ids]
        # These describe the token that covers each character of the text.
        self._word_ids = np.repeat(ids, lengths)
        self._token_indices = np.repeat(np.arange(len(ids)), lengths)
        self._is_common = np.fromiter(map(is_common_word, self._words), np.bool_)[self._word_ids]
        free_codes = self._codes[~self._is_common]
        self._free_counts = np.bincount(free_codes, minlength=2**16).tolist()

    def count_occurrences(self, word: str) -> int:
        """Count `word`. A single character is not counted where it is part of a common word."""
        return len(self.positions[word]) if word[1:] else self._free_counts[ord(word)]

    def compute_rate(self, word: str) -> float:
        """Return the occurrences of `word` per character of the text."""
        return len(self.positions[word]) / len(self._text)

    def compute_keyness(self, word: str) -> float:
        """Return the ratio of the rate of `word` to the rate that the dictionary predicts.

        For a string that is not an entry, it multiplies the probabilities of its words.
        """
        import rjieba

        return self.compute_rate(word) * _DICTIONARY_TOKEN_COUNT / rjieba.suggest_freq(word)

    def compute_cohesion(self, word: str) -> float:
        """Return the probability of `word` given its rarer part, at its weakest split.

        Independent parts would give the rate of the other part, so a multiple of it is subtracted.
        """
        splits = ((word[:n], word[n:]) for n in range(1, len(word)))
        part_counts = (sorted(map(self.count_occurrences, parts)) for parts in splits)
        total = self.count_occurrences(word)
        return min(
            total / max(rarer, 1) - _INDEPENDENCE_MARGIN * other / len(self._text)
            for rarer, other in part_counts
        )

    def get_previous_characters(self, word: str) -> str:
        """Return the character before each occurrence of `word`."""
        return self._decode_characters(self.positions[word] - 1)

    def count_tokens(self, word: str) -> Counter[str]:
        """Count the tokens that cover the first character of each occurrence of `word`."""
        return self._count_words(self.positions[word])

    def count_crossing_words(self, word: str) -> Counter[str]:
        """Count the common words that overlap an occurrence of `word` and extend beyond it.

        A word that contains the whole occurrence is not counted.
        """
        first, indices = self.positions[word], self._token_indices
        first = first[indices[first] != indices[first + len(word) - 1]]
        last = first + len(word) - 1
        crossing = np.concatenate(
            [first[indices[first] == indices[first - 1]], last[indices[last] == indices[last + 1]]]
        )
        return self._count_words(crossing[self._is_common[crossing]])

    def get_next_characters(self, word: str) -> str:
        """Return the character after each occurrence of `word`, unless it starts a common word."""
        ends = self.positions[word] + len(word)
        starts_token = self._token_indices[ends] != self._token_indices[ends - 1]
        return self._decode_characters(ends[~(starts_token & self._is_common[ends])])

    def _count_words(self, positions: Positions) -> Counter[str]:
        return Counter(map(self._words.__getitem__, self._word_ids[positions].tolist()))

    def _decode_characters(self, positions: Positions) -> str:
        return self._codes[positions].tobytes().decode("utf-16-le")


def get_dictionary_frequency(word: str) -> int:
    import rjieba

    return rjieba.suggest_freq(word) if rjieba.has_word(word) else 0


def is_common_word(word: str) -> bool:
    """Return whether `word` has several characters and is frequent in the dictionary."""
    return len(word) > 1 and get_dictionary_frequency(word) >= _MIN_COMMON_FREQUENCY


def get_pos_tag(word: str) -> str:
    """Return the part-of-speech tag of `word`: "nr" is a person, and "x" is unknown."""
    import rjieba

    (_, tag), *others = rjieba.tag(word)
    return "x" if others else tag[:2]


def _find_frequent_substrings(text: str, codes: NDArray[np.uint16]) -> dict[str, Positions]:
    """Return the positions of each substring with `MIN_COUNT` occurrences and no separator.

    Each pass extends the frequent substrings of the previous pass by one character.
    """
    substrings = {}
    positions, ids = np.arange(len(codes)), np.zeros(len(codes), np.int64)
    for length in range(1, _MAX_LENGTH + 1):
        next_codes = codes[positions + length - 1]
        keys = (ids << 16 | next_codes) << _POSITION_BITS | positions  # sort is faster than argsort
        keys = np.sort(keys[next_codes != ord(SEPARATOR)])
        starts = np.flatnonzero(np.diff(keys >> _POSITION_BITS, prepend=-1))
        counts = np.diff(starts, append=len(keys))
        positions = keys[np.repeat(counts >= MIN_COUNT, counts)] & (2**_POSITION_BITS - 1)
        counts = counts[counts >= MIN_COUNT]
        ids = np.repeat(np.arange(len(counts)), counts)
        for start, end in pairwise([0, *np.cumsum(counts).tolist()]):
            first = int(positions[start])
            substrings[text[first : first + length]] = positions[start:end]
    return substrings
