"""The training loop: epochs, learning rate decay, the loss curve and divergence checks.

`step` shows the weight update in its plainest form.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import NothingToLearnError
from w2v_core.corpus.corpus import Corpus
from w2v_core.word2vec.history import History, LossPoint
from w2v_core.word2vec.spans import TokenSpans
from w2v_core.word2vec.validation import split_validation

_MIN_RATE_FRACTION = 1e-4  # as a fraction of the initial learning rate, as in the C tool
_POINT_COUNT = (
    100  # on the loss curve; a long run gets one at least every _MAX_STEPS_PER_POINT steps
)
_MAX_STEPS_PER_POINT = 3
_MAX_VALIDATION_WORDS = 4_000  # words evaluated at each point
_MIN_TRAINING_TO_VALIDATION_RATIO = (
    4  # in words; with fewer, validation would dominate a short or slow run
)
_DIVERGED_LOSS = 1e4  # nats per prediction, far above the loss of any untrained model


class TrainingStep(NamedTuple):
    """A part of an epoch, over which the learning rate decays from `first_rate` to `last_rate`."""

    spans: TokenSpans
    first_rate: float
    last_rate: float
    seed: int  # for subsampling, window radii and negative samples
    end_word: int  # the number of words trained on after this step, over all epochs


class LossSum(NamedTuple):
    """A summed loss and its prediction count, from which means can be combined exactly."""

    loss: float = 0.0
    prediction_count: int = 0

    def add_loss(self, other: "LossSum") -> "LossSum":
        return LossSum(self.loss + other.loss, self.prediction_count + other.prediction_count)

    @property
    def mean(self) -> float | None:
        return self.loss / self.prediction_count if self.prediction_count else None


@dataclass
class _Interval:
    """The word count and loss of consecutive steps."""

    word_count: int = 0
    loss_sum: LossSum = field(default_factory=LossSum)

    def add_step(self, step: TrainingStep, loss_sum: LossSum) -> None:
        self.word_count += step.spans.word_count
        self.loss_sum = self.loss_sum.add_loss(loss_sum)


class Loop:
    """The steps of `config.epochs` passes over a corpus, and the `history` of their losses.

    The caller supplies the arithmetic:

        for step in loop.generate_steps(max_step_words):
            loop.record_step(step, train_step(step))
            if (loss := loop.pop_point_loss()) is not None:
                loop.add_point(loss, compute_loss(loop.validation_spans))
        loop.finish_run()
    """

    def __init__(self, corpus: Corpus, config: TrainConfig) -> None:
        self._config = config
        self.training_spans, validation = split_validation(corpus, config.holdout)
        self.validation_spans = next(iter(validation.split_by_words(_MAX_VALIDATION_WORDS)), None)
        self.total_words = config.epochs * self.training_spans.word_count
        self.history = History()
        self._epoch, self._since_point, self._point_spacing = _Interval(), _Interval(), 0.0

    @property
    def is_complete(self) -> bool:
        return self.history.words == self.total_words

    def generate_steps(self, max_step_words: int) -> Iterator[TrainingStep]:
        """Yield the steps of every epoch. Call `record_step` on each before taking the next."""
        point_words = min(
            math.ceil(self.total_words / _POINT_COUNT), _MAX_STEPS_PER_POINT * max_step_words
        )
        step_words = math.ceil(point_words / math.ceil(point_words / max_step_words))
        self._point_spacing = point_words - step_words / 2

        rng = np.random.default_rng(self._config.seed)
        for _ in range(self._config.epochs):
            # The C tool reads in order. After shuffling, the end of the corpus has no more
            # influence than the rest, and changes of topic do not show in the loss curve.
            for spans in self.training_spans.shuffle_blocks(rng).split_by_words(step_words):
                seed = int(rng.integers(2**63))
                yield self._create_step(spans, seed)

    def _create_step(self, spans: TokenSpans, seed: int) -> TrainingStep:
        start, end = self.history.words, self.history.words + spans.word_count
        return TrainingStep(
            spans, self._compute_learning_rate(start), self._compute_learning_rate(end), seed, end
        )

    def _compute_learning_rate(self, trained_words: int) -> float:
        """Return the learning rate after `trained_words`. It decays linearly to almost 0."""
        return self._config.lr * max(_MIN_RATE_FRACTION, 1 - trained_words / self.total_words)

    def record_step(self, step: TrainingStep, loss_sum: LossSum) -> None:
        """Add the loss of `step` to the history. Raise FloatingPointError if it has diverged."""
        self.update_history(words=step.end_word)
        if not (loss_sum.mean or 0) < _DIVERGED_LOSS:  # also true of NaN
            raise FloatingPointError
        self._since_point.add_step(step, loss_sum)
        self._epoch.add_step(step, loss_sum)
        if self._epoch.word_count == self.training_spans.word_count:
            self.update_history(
                epoch_losses=(*self.history.epoch_losses, self._epoch.loss_sum.mean or 0.0)
            )
            self._epoch = _Interval()

    def pop_point_loss(self) -> float | None:
        """Return and reset the mean loss since the last point, or None if no point is due."""
        if self._since_point.word_count <= self._point_spacing and not self.is_complete:
            return None
        interval, self._since_point = self._since_point, _Interval()
        validation_words = self.validation_spans.word_count if self.validation_spans else 0
        self._point_spacing = max(
            self._point_spacing, _MIN_TRAINING_TO_VALIDATION_RATIO * validation_words
        )
        return interval.loss_sum.mean

    def add_point(self, loss: float, validation_loss: float | None) -> None:
        """Extend the loss curve. Raise FloatingPointError if `validation_loss` is not finite."""
        if not math.isfinite(validation_loss or 0):
            raise FloatingPointError
        words, seconds = self.history.words, self.history.seconds
        point = LossPoint(
            words, words / self.training_spans.word_count, seconds, loss, validation_loss
        )
        self.update_history(points=(*self.history.points, point))

    def finish_run(self) -> None:
        """Mark the run as finished. Raise NothingToLearnError if it made no prediction."""
        if not self.history.points:
            raise NothingToLearnError(
                "Subsampling and min count left no word with a context word, so nothing was "
                "learned; set subsampling to 0 or lower min count."
            )
        self.update_history(outcome="finished")

    def update_history(self, **changes: Any) -> None:
        self.history = replace(self.history, **changes)
