"""Runs a `Loop` on an engine in time slices, with progress reports and checkpoints."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from w2v_core.training.engines.interface import Engine
from w2v_core.word2vec.loop import Loop, LossSum, TrainingStep
from w2v_core.word2vec.weights import Weights

_CHECKPOINT_TIME_FRACTION = 0.02  # of the run time, spent copying the weights


@dataclass(frozen=True)
class Progress:
    """The state of a run. `words` counts corpus words before subsampling, over all epochs."""

    fraction: float
    epoch: float
    words: int
    seconds: float
    loss: float | None
    heldout_loss: float | None

    @property
    def words_per_second(self) -> float:
        return self.words / self.seconds

    @property
    def seconds_left(self) -> float:
        return self.seconds * (1 - self.fraction) / self.fraction


def get_progress(loop: Loop) -> Progress:
    history = loop.history
    last_point = history.points[-1] if history.points else None
    return Progress(
        fraction=history.words / loop.total_words,
        epoch=history.words / loop.training_spans.word_count,
        words=history.words,
        seconds=history.seconds,
        loss=last_point.loss if last_point else None,
        heldout_loss=last_point.heldout_loss if last_point else None,
    )


class TrainingDriver:
    """The caller of `loop` and `engine`, which can be paused or stopped after any time slice.

    `on_checkpoint` is called whenever newer weights have been copied into `weights`.
    """

    def __init__(
        self,
        loop: Loop,
        weights: Weights,
        engine: Engine,
        on_checkpoint: Callable[[], None] = lambda: None,
    ) -> None:
        self._loop, self._weights, self._engine = loop, weights, engine
        self._on_checkpoint, self._next_checkpoint_time = on_checkpoint, 0.0

    def run_steps(self) -> Iterator[Progress]:
        """Train while this is iterated. Closing it early keeps the weights trained so far.

        On divergence it raises FloatingPointError, and the weights has the last finite weights.
        """
        loop = self._loop
        try:
            resumed_at = time.perf_counter()
            for _ in self._run_time_slices():
                loop.update_history(seconds=loop.history.seconds + time.perf_counter() - resumed_at)
                yield get_progress(loop)
                resumed_at = time.perf_counter()
        except GeneratorExit:
            self._save_checkpoint()

    def _run_time_slices(self) -> Iterator[object]:
        loop = self._loop
        for step in loop.generate_steps(self._engine.words_per_step):
            loop.record_step(step, (yield from self._train_step(step)))
            if (loss := loop.pop_point_loss()) is not None:
                loop.add_point(loss, (yield from self._compute_validation_loss()))
            if time.perf_counter() >= self._next_checkpoint_time or loop.is_complete:
                self._save_checkpoint()
            if loop.is_complete:
                loop.finish_run()
            yield None

    def _train_step(self, step: TrainingStep) -> Generator[object, None, LossSum]:
        """Train on `step`, and advance `history.words` at each yield, to just below its end."""
        time_slices = self._engine.train_step(
            step.spans, step.first_rate, step.last_rate, step.seed
        )
        word_count = float(self._loop.history.words)
        try:
            while True:
                word_count += next(time_slices)
                self._loop.update_history(words=min(math.ceil(word_count) or 1, step.end_word - 1))
                yield None
        except StopIteration as stop:
            loss_sum: LossSum = stop.value
            return loss_sum

    def _compute_validation_loss(self) -> Generator[object, None, float | None]:
        if not (spans := self._loop.validation_spans):
            return None
        # With a fixed seed, the curve shows changes in the model and not sampling noise.
        return (yield from self._engine.compute_loss(spans, seed=0)).mean

    def _save_checkpoint(self) -> None:
        """Copy the engine's weights into `weights`, or raise FloatingPointError on overflow."""
        started_at = time.perf_counter()
        weights = self._engine.get_weights()
        squared_norms = (np.einsum("...j,...j->...", matrix, matrix) for matrix in weights.values())
        if not all(math.isfinite(norms.max()) for norms in squared_norms):
            raise FloatingPointError
        for name, matrix in self._weights.items():
            matrix[:] = weights[name]
        self._on_checkpoint()
        duration = time.perf_counter() - started_at
        self._next_checkpoint_time = started_at + duration / _CHECKPOINT_TIME_FRACTION
