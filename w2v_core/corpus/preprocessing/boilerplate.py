"""Detection of boilerplate that no reader removed: markup, times, ids and repeated lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS
from w2v_core.corpus.tokenization.tokens import LINK, PIECE_END, replace_links

_PATTERN_SOURCES = {
    "markup": r"""
        </?[A-Za-z|][^<>\n\x01]{0,200}> | \[/?[a-z*]{1,12}(?:=[^\]\n\x01]{0,200})?\]
      | \{\{[^{}\x01]{0,500}\}\} | \{[%\\][^{}\n\x01]{0,200}\} | \\[A-Za-z]+ | "\w+"[ ]?:
      | \b[A-Za-z_][\w-]{0,30}=(?:"[^"\n\x01]{0,200}"|[^\s\x01<>]{0,200})
      | \b[a-z]+(?:-[a-z]+){0,3}:[ ]?[^\s;\x01]{1,40};(?=\s*(?:[a-z-]+:|\}))
      | (?<=\w)_(?:NN|VB|JJ|RB|DT|IN|PRP|CC|TO|CD|MD)[A-Z$]{0,2}\b
      | \b(?:https?|www|nbsp|href|quot|[BI]-[A-Z]{2,5}|NN[PS]{0,2}|VB[DGNPZ]|[LR]RB|NaN)\b""",
    "times": r"""
        \b\d{4}-\d\d-\d\d(?:T[\d:.+-]+Z?)? | \b\d\d?[/.]\d\d?[/.]\d{2,4}\b | \b\d{4}/\d\d?/\d\d?
      | \b\d{1,3}:\d\d?(?:[:.,]\d+)*(?:[ ]?[AP]M\b)?""",
    "ids": r"""
        (?<![\w-]) (?=[\w-]{0,40}\d[\w-]{0,40}\d[\w-]{0,40}\d) (?=[\w-]{0,40}[A-Za-z])
        (?!\d+-?[a-z-]+\b) [\w-]{6,} | \b\d{7,}\b | (?<![\w@])@\w{2,}""",
}
_PATTERNS = {
    kind: re.compile(shape, re.VERBOSE | re.ASCII) for kind, shape in _PATTERN_SOURCES.items()
}
_NUMBER = re.compile(r"(?<![\w.,])\d[\d.,]*\b", re.ASCII)
_WORD = regex.compile(rf"(?V1)[{UNSPACED_SCRIPTS}]{{1,2}}|[\w--[{UNSPACED_SCRIPTS}]]+")
_WARNING_FRACTIONS = {"markup": 0.02, "times": 0.03, "ids": 0.02, "numbers": 0.3}  # of the words
_MIN_MATCHES = 5
_MAX_SAMPLE_CHARACTERS = 120_000
_SLICE_CHARACTERS = 4_000

REPEAT_SEARCH_WORDS = 2_000_000
_SHORT_SENTENCE_WORDS = 8  # up to this length, all numbers are equal, as in "Page 3 of 90"


class Boilerplate(NamedTuple):
    kind: str  # markup, times, ids, numbers or repeats
    fraction: float  # of the words
    example: str

    @property
    def suggested_option(self) -> tuple[str, object]:
        """The name and value of the option that removes this boilerplate."""
        return ("numbers", "drop") if self.kind == "numbers" else ("drop_residue", True)


class BoilerplateSampler:
    """A sample of evenly spaced slices from a text of unknown length."""

    def __init__(self) -> None:
        self._slices: list[str] = []
        self._step, self._next_offset, self._sample_size = _SLICE_CHARACTERS, 0, 0

    def add_text(self, text: str) -> None:
        start = self._next_offset
        while start < len(text):
            self._slices.append(text[max(0, start) : start + _SLICE_CHARACTERS])
            self._sample_size += len(self._slices[-1])
            if start + _SLICE_CHARACTERS > len(text):  # this slice continues in the next text
                break
            start += self._step
            if self._sample_size > _MAX_SAMPLE_CHARACTERS:
                self._slices, self._step = self._slices[::2], 2 * self._step
                self._sample_size = sum(map(len, self._slices))
        self._next_offset = start - len(text)

    def find_boilerplate(self) -> list[Boilerplate]:
        text, detected = _strip_and_count_links("\n".join(self._slices))[0], []
        word_count = max(1, len(_WORD.findall(text)))
        for kind, pattern in (_PATTERNS | {"numbers": _NUMBER}).items():
            matches = pattern.findall(text)
            fraction = len(_WORD.findall(" ".join(matches))) / word_count
            if len(matches) >= _MIN_MATCHES and fraction >= _WARNING_FRACTIONS[kind]:
                detected.append(
                    Boilerplate(kind, fraction, Counter(matches).most_common(1)[0][0][:60])
                )
                text = pattern.sub(" ", text)
        return detected


def _strip_and_count_links(text: str) -> tuple[str, int]:
    """Return `text` without links, whose parts would look like boilerplate, and their count."""
    text = replace_links(text.replace(" ", " " + PIECE_END)).replace(PIECE_END, "")
    return text.replace(LINK, " "), text.count(LINK)


def strip_boilerplate(text: str, removed: Counter[str]) -> str:
    text, link_count = _strip_and_count_links(text)
    removed["links"] += link_count
    for kind, pattern in _PATTERNS.items():
        text, match_count = pattern.subn(" ", text)
        removed[kind] += match_count
    return text


def find_repeated_sentences(
    ids: NDArray[np.int32], bounds: NDArray[np.int64], words: Sequence[str], should_search_all: bool
) -> NDArray[np.int64]:
    """Return the indices of sentences frequent enough to be boilerplate. None may be empty.

    They are detected in the middle of a long text and then, if `should_search_all`, matched in the
    rest.
    """
    middle = len(ids) // 2
    first, last = np.searchsorted(bounds, middle + np.array([-1, 1]) * REPEAT_SEARCH_WORDS // 2)
    sample_bounds = bounds[first : last + 1]
    if len(sample_bounds) <= _MIN_MATCHES:
        return np.zeros(0, np.int64)
    keys = np.random.default_rng(0).integers(2**63, size=(2, len(words)), dtype=np.uint64)
    keys[1] = np.where([word[0].isdigit() for word in words], 1, keys[0])
    hashes = _hash_sentences(ids, sample_bounds, keys)
    distinct, example, counts = np.unique(hashes, return_index=True, return_counts=True)
    lengths, fraction = np.diff(sample_bounds)[example], counts / len(hashes)
    is_outlier = counts >= max(_MIN_MATCHES, 4 * np.median(counts))
    is_common = is_outlier & (fraction >= np.where(lengths > 2, 0.02, 0.06))
    is_long = is_outlier & (lengths > 3) & (fraction >= 0.002)  # these count together
    if (counts * lengths)[is_long].sum() >= 0.02 * (sample_bounds[-1] - sample_bounds[0]):
        is_common |= is_long
    if should_search_all and is_common.any():
        hashes, first = _hash_sentences(ids, bounds, keys), 0
    return first + np.flatnonzero(np.isin(hashes, distinct[is_common]))


def _hash_sentences(
    ids: NDArray[np.int32], bounds: NDArray[np.int64], keys: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Hash each sentence as the sum of its words' random `keys`."""
    parts = []
    for first, last in pairwise([*range(0, len(bounds) - 1, 100_000), len(bounds) - 1]):
        batch_bounds = bounds[first : last + 1]
        exact, ignoring_numbers = (
            np.add.reduceat(
                k[ids[batch_bounds[0] : batch_bounds[-1]]], batch_bounds[:-1] - batch_bounds[0]
            )
            for k in keys
        )
        parts.append(
            np.where(np.diff(batch_bounds) > _SHORT_SENTENCE_WORDS, exact, ignoring_numbers)
        )
    return np.concatenate(parts)
