"""Tokenization of an input sentence, preserving its spelling and punctuation for display."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.segmentation import create_segmenter, detect_segmentation
from w2v_core.corpus.tokenization.tokens import (
    find_words_with_offsets,
    is_unspaced,
    normalize_unicode,
)
from w2v_core.corpus.tokenization.word_list import parse_word_list
from w2v_core.training.model import Model

GAP = "___"

MAX_SENTENCE_CHARACTERS = 500
_MAX_PHRASE_WORDS = 4
_MAX_SEARCHED_SENTENCES = 2_000


class SentencePart(NamedTuple):
    """A word, or the text between two words. `row` is None unless the word has a vector."""

    text: str
    row: int | None = None
    is_word: bool = False


def parse_sentence(model: Model, raw_text: str) -> list[SentencePart]:
    """Split `raw_text` into parts whose concatenation is the normalized sentence."""
    if len(raw_text) > MAX_SENTENCE_CHARACTERS:
        raise ExplorerError(
            "A sentence can have {max_length} characters at most.",
            max_length=MAX_SENTENCE_CHARACTERS,
        )
    text, config, lookup = (
        normalize_unicode(raw_text),
        model.text_config,
        model.vocabulary_vectors.lookup,
    )
    chinese = "characters" if config.chinese == "characters" else "segment"
    segment = create_segmenter(
        detect_segmentation(text, replace(config, chinese=chinese, as_is=True)),
        parse_word_list(config).protected_words,
    )
    spans = []
    for start, run in find_words_with_offsets(text):
        is_whole_word = not is_unspaced(run) or lookup.find_row(run) is not None
        for word in [run] if is_whole_word else segment(run):
            spans.append((start, start := start + len(word)))

    pieces, parsed_end = [], 0
    while spans:
        start = spans[0][0]
        candidates = (
            (end, lookup.find_row(text[start:end])) for _, end in spans[:_MAX_PHRASE_WORDS][::-1]
        )
        end, row = next(
            ((end, row) for end, row in candidates if row is not None), (spans[0][1], None)
        )
        pieces += [SentencePart(text[parsed_end:start]), SentencePart(text[start:end], row, True)]
        spans, parsed_end = [span for span in spans if span[0] >= end], end
    return [piece for piece in [*pieces, SentencePart(text[parsed_end:])] if piece.text]


def get_vocabulary_rows(pieces: list[SentencePart]) -> list[int]:
    return [piece.row for piece in pieces if piece.row is not None]


def get_unknown_words(pieces: list[SentencePart]) -> list[str]:
    return [piece.text for piece in pieces if piece.is_word and piece.row is None]


def find_short_sentence(corpus: Corpus, row: int) -> list[str]:
    """Return the tokens of a short corpus sentence that contains the word in `row`."""
    positions = (corpus.ids == row).nonzero()[0][:_MAX_SEARCHED_SENTENCES]
    sentences = corpus.bounds.searchsorted(positions, side="right") - 1
    starts, ends = corpus.bounds[sentences], corpus.bounds[sentences + 1]
    is_at_boundary = (positions == starts) | (positions == ends - 1)
    context_positions = (positions[:, None] + np.arange(-8, 9)).clip(
        starts[:, None], ends[:, None] - 1
    )
    has_pruned_words = (corpus.ids[context_positions] >= len(corpus.vocabulary)).any(1)
    best = (abs(ends - starts - 9) + 5 * is_at_boundary + 8 * has_pruned_words).argmin()
    ids = corpus.ids[max(starts[best], positions[best] - 8) : min(ends[best], positions[best] + 9)]
    return [corpus.vocabulary.all_words[word] for word in ids]


def format_sentence(words: list[str]) -> str:
    """Join `words` with spaces, except between Chinese characters."""
    return regex.sub(r"(?<=\p{Han}) (?=\p{Han})", "", " ".join(words))


def build_example_sentence(
    corpus: Corpus | None, words: Sequence[str], gap: str | None = None
) -> str:
    """Return a sentence that contains `words[0]`, or `words` joined if `corpus` is None.

    If `gap` is given, it replaces that word.
    """
    sentence = (
        find_short_sentence(corpus, corpus.vocabulary.words.index(words[0])) if corpus else [*words]
    )
    if gap:
        sentence[sentence.index(words[0])] = gap
    return format_sentence(sentence)
