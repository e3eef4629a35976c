"""Transformations of a stream of word ids: the word list, numbers, phrases and stop words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.tokenization.encoder import BREAK_ID
from w2v_core.corpus.tokenization.stop_words import build_stop_words
from w2v_core.corpus.tokenization.tokens import FRACTIONS, join_words, tokenize_query
from w2v_core.corpus.tokenization.word_list import parse_word_list
from w2v_core.corpus.vocabulary import choose_min_count, count_ids

Ids = NDArray[np.int32]
_SequenceMap = dict[tuple[int, ...], int]

NUMBER_TOKEN = "#"  # replaces every number when numbers="merge"
is_number = regex.compile(rf"[\d{FRACTIONS}][\d{FRACTIONS}.,-]*").fullmatch

_DELETED_ID = -2
_PAIRS_PER_CHUNK = 8_000_000


def normalize_query(query: str, config: TextConfig) -> str:
    """Return `query` as the corpus would spell it: "New York" -> new_york, "Lizzy" -> elizabeth."""
    words = tokenize_query(query, config)
    word = parse_word_list(config).rewrites.get(tuple(words), join_words(words))
    return NUMBER_TOKEN if config.numbers == "merge" and is_number(word) else word


def rewrite_tokens(
    ids: Ids, bounds: NDArray[np.int64], words: list[str], config: TextConfig
) -> tuple[Ids, NDArray[np.int64], dict[str, int]]:
    """Apply `config`, and return the new ids, the new bounds and each word list entry's count.

    New words are appended to `words`. A sentence may become empty.
    """
    if not (config.words or config.phrases or config.numbers != "keep" or build_stop_words(config)):
        return ids, bounds, {}
    stream, entry_counts = _rewrite_stream(np.insert(ids, bounds, BREAK_ID), words, config)
    breaks = np.flatnonzero(stream == BREAK_ID)
    return stream[stream != BREAK_ID], breaks - np.arange(len(breaks)), entry_counts


def _rewrite_stream(
    stream: Ids, words: list[str], config: TextConfig
) -> tuple[Ids, dict[str, int]]:
    """Rewrite `stream`, which has BREAK_ID before, between and after its sentences."""
    ids = {word: index for index, word in enumerate(words)}

    def get_or_add_id(word: str) -> int:
        if word not in ids:
            ids[word] = len(words)
            words.append(word)
        return ids[word]

    rewrites = parse_word_list(config).rewrites.items()
    id_rewrites = ((tuple(map(ids.get, variant)), name) for variant, name in rewrites)
    replacements: Any = {
        variant: get_or_add_id(name) for variant, name in id_rewrites if None not in variant
    }
    stream, match_counts = _replace_sequences(stream, replacements)
    entry_counts = {
        join_words([words[i] for i in entry]): count for entry, count in match_counts.items()
    }
    if config.numbers != "keep":
        number = get_or_add_id(NUMBER_TOKEN) if config.numbers == "merge" else _DELETED_ID
        stream = _replace_words(stream, words, is_number, number)
    if config.phrases:
        stream = _join_phrases(stream, words, get_or_add_id, config)
    return _replace_words(
        stream, words, build_stop_words(config).__contains__, _DELETED_ID
    ), entry_counts


def _replace_words(
    stream: Ids, words: list[str], predicate: Callable[[str], object], new_id: int
) -> Ids:
    table = [new_id if predicate(word) else index for index, word in enumerate(words)]
    stream = np.array([*table, BREAK_ID], np.int32)[stream]  # BREAK_ID is -1, the last entry
    return stream[stream != _DELETED_ID]


def _replace_sequences(stream: Ids, sequences: _SequenceMap) -> tuple[Ids, _SequenceMap]:
    """Replace `sequences` in `stream`, and return the new stream and the count of each.

    Longer sequences match first, so "Lady Catherine de Bourgh" takes precedence over "Catherine".
    """
    match_counts: _SequenceMap = {}
    if not sequences:
        return stream, match_counts
    starts = np.flatnonzero(np.isin(stream, [sequence[0] for sequence in sequences]))
    starts = starts[np.argsort(stream[starts], kind="stable")]
    first_ids = stream[starts]
    is_replaced = np.zeros(len(stream), np.bool_)
    for sequence in sorted((s for s in sequences if s[1:]), key=len, reverse=True):
        positions = starts[slice(*np.searchsorted(first_ids, [sequence[0], sequence[0] + 1]))]
        for offset, word in enumerate(sequence):  # the stream's final break bounds the index
            positions = positions[
                (stream[positions + offset] == word) & ~is_replaced[positions + offset]
            ]
        positions = _remove_overlaps(positions, len(sequence))
        match_counts[sequence] = len(positions)
        for offset in range(len(sequence)):
            stream[positions + offset] = _DELETED_ID if offset else sequences[sequence]
            is_replaced[positions + offset] = True
    singles = {sequence[0]: name for sequence, name in sequences.items() if not sequence[1:]}
    positions = starts[~is_replaced[starts]]
    names = np.arange(max(sequence[0] for sequence in sequences) + 1, dtype=np.int32)
    names[list(singles)] = list(singles.values())
    counts = np.bincount(stream[positions], minlength=len(names)).tolist()
    stream[positions] = names[stream[positions]]
    return stream[stream != _DELETED_ID], match_counts | {(word,): counts[word] for word in singles}


def _join_phrases(
    stream: Ids, words: list[str], get_or_add_id: Callable[[str], int], config: TextConfig
) -> Ids:
    """word2phrase: join a and b where (count(ab) - min_count) / (count(a) count(b)) is high.

    From Mikolov et al. 2013, arXiv 1310.4546. The score is scaled by the length of the text.
    """
    counts = count_ids(stream[stream != BREAK_ID], len(words))
    total, size = int(counts.sum()), len(words)
    min_count = config.min_count or choose_min_count(total)
    is_frequent = np.append(counts >= min_count, False)
    chunk_starts = range(0, len(stream) - 1, _PAIRS_PER_CHUNK)

    def find_pairs(start: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        chunk = stream[start : start + _PAIRS_PER_CHUNK + 1]
        positions = np.flatnonzero(is_frequent[chunk[:-1]] & is_frequent[chunk[1:]])
        return start + positions, chunk[positions].astype(np.int64) * size + chunk[positions + 1]

    chunk_counts = [np.unique(find_pairs(start)[1], return_counts=True) for start in chunk_starts]
    pairs, pair_indices = np.unique(
        np.concatenate([pair for pair, _ in chunk_counts]), return_inverse=True
    )
    pair_counts = np.bincount(pair_indices, np.concatenate([count for _, count in chunk_counts]))
    scores = (pair_counts - min_count) / counts[pairs // size] / counts[pairs % size] * total
    phrases = pairs[scores > config.phrase_threshold]
    names = (join_words([words[pair // size], words[pair % size]]) for pair in phrases.tolist())
    phrase_ids = np.array([get_or_add_id(name) for name in names], np.int32)

    matches = [
        positions[np.isin(keys, phrases)] for positions, keys in map(find_pairs, chunk_starts)
    ]
    positions = _remove_overlaps(np.concatenate(matches), 2)
    keys = stream[positions].astype(np.int64) * size + stream[positions + 1]
    stream[positions], stream[positions + 1] = (
        phrase_ids[np.searchsorted(phrases, keys)],
        _DELETED_ID,
    )
    return stream[stream != _DELETED_ID]


def _remove_overlaps(positions: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    """Return the match `positions` without overlaps of `length` tokens, preferring the leftmost."""
    if not (np.diff(positions) < length).any():
        return positions
    selected: list[int] = []
    for position in positions.tolist():
        if not selected or position >= selected[-1] + length:
            selected.append(position)
    return np.array(selected, np.int64)
