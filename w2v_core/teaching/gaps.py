"""Sentences with a gap, and the context window that word2vec gets for it."""

import math
import random
from dataclasses import dataclass, replace
from typing import NamedTuple

import regex
from torch import Tensor

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.tokenization.tokens import normalize_unicode
from w2v_core.teaching.prediction import (
    Context,
    compute_output_probabilities,
    compute_word_probabilities,
)
from w2v_core.teaching.sentences import (
    GAP,
    SentencePart,
    get_unknown_words,
    get_vocabulary_rows,
    parse_sentence,
)
from w2v_core.training.model import Model

_GAP = regex.compile(r"(?i)_{2,}|(?<![A-Za-z\d])_(?![A-Za-z\d])|\[mask\]|<mask>|\[ ?\]|\( ?\)")


class PredictionExample(NamedTuple):
    """A training example: the token at `position`, predicted from `context_positions`."""

    position: int
    context_positions: list[int]
    loss: float | None = None
    center: int | None = None  # of the window, if that is the input and not the target


@dataclass(frozen=True)
class GappedSentence:
    """A sentence with one gap. `gap` and `window` are indices into `pieces`."""

    pieces: list[SentencePart]
    gap: int
    window: list[int]

    @property
    def context(self) -> Context:
        return _build_context(self.pieces, self.gap, self.window)

    @property
    def bag_of_words(self) -> list[str]:
        """The window's words, sorted alphabetically."""
        return sorted(self.pieces[index].text for index in self.window)

    @property
    def words_with_offsets(self) -> list[tuple[int, str]]:
        """The window's words, each with its offset from the gap."""
        return list(zip(self.context, (self.pieces[i].text for i in self.window), strict=True))

    @property
    def sides(self) -> tuple[str, str]:
        """The text before the gap, and after it."""
        texts = [piece.text for piece in self.pieces]
        return "".join(texts[: self.gap]), "".join(texts[self.gap + 1 :])

    @property
    def can_shuffle(self) -> bool:
        return len(set(self.context.values())) > 1

    def shuffle_window(self, seed: int) -> "GappedSentence":
        """Return a copy with a random cyclic permutation of the window, so every word moves."""
        order = random.Random(seed).sample(self.window, len(self.window))
        pieces = list(self.pieces)
        for position, source in zip(order, [*order[1:], *order[:1]], strict=True):
            pieces[position] = self.pieces[source]
        return replace(self, pieces=pieces)

    def fill_gap(self, word: SentencePart) -> list[SentencePart]:
        return [*self.pieces[: self.gap], word, *self.pieces[self.gap + 1 :]]


def parse_gapped_sentence(model: Model, text: str) -> GappedSentence:
    sides = _GAP.split(normalize_unicode(text))
    if len(sides) != 2:
        gap_description = (
            Message("no gap") if len(sides) == 1 else Message("{sides} gaps", sides=len(sides) - 1)
        )
        raise ExplorerError(
            "The sentence has {gaps}; put {gap} in place of one word.",
            gaps=gap_description,
            gap=GAP,
        )
    before, after = (parse_sentence(model, side) for side in sides)
    pieces = [*before, SentencePart(GAP, None, True), *after]
    window = _find_window(pieces, len(before), model.config.window)
    if not window:
        raise ExplorerError("No word around the gap is in the vocabulary; use words from the text.")
    return GappedSentence(pieces, len(before), window)


def parse_context(model: Model, text: str) -> tuple[Context, list[str]]:
    """Return the context in `text`, and its unknown words. Only word order requires a gap."""
    pieces = parse_sentence(model, _GAP.sub(" ", normalize_unicode(text)))
    if model.config.word_order and get_vocabulary_rows(pieces):
        return parse_gapped_sentence(model, text).context, get_unknown_words(pieces)
    return dict(enumerate(get_vocabulary_rows(pieces), 1)), get_unknown_words(pieces)


def build_window_examples(model: Model, pieces: list[SentencePart]) -> list[PredictionExample]:
    """Return the examples of each word's window, with the loss -ln p(target | input).

    Skip-gram has one for each context word, and a pooled model has one for the centre word.
    """
    examples = []
    for center, piece in enumerate(pieces):
        if piece.row is None or not (window := _find_window(pieces, center, model.config.window)):
            continue
        context = _build_context(pieces, center, window)
        if model.config.architecture_info.is_pooled:
            loss = _compute_loss(compute_word_probabilities(model, context), piece.row)
            examples.append(PredictionExample(center, window, loss))
            continue
        probabilities = None
        for position, (offset, target) in zip(window, context.items(), strict=True):
            if probabilities is None or model.config.word_order:
                probabilities = compute_output_probabilities(model, {-offset: piece.row})
            loss = _compute_loss(probabilities, target)
            examples.append(PredictionExample(position, [center], loss, center))
    return examples


def _compute_loss(probabilities: Tensor, target: int) -> float:
    return -math.log(max(probabilities[target].item(), 1e-30))


def _find_window(pieces: list[SentencePart], center: int, radius: int) -> list[int]:
    """Return the indices within `radius` of `center`, skipping unknown words as training does."""
    in_vocabulary = [index for index, piece in enumerate(pieces) if piece.row is not None]
    return [i for i in in_vocabulary if i < center][-radius:] + [
        i for i in in_vocabulary if i > center
    ][:radius]


def _build_context(pieces: list[SentencePart], center: int, window: list[int]) -> Context:
    before = sum(index < center for index in window)
    distances = [*range(-before, 0), *range(1, len(window) - before + 1)]
    return {d: pieces[index].row or 0 for d, index in zip(distances, window, strict=True)}
