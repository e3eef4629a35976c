"""Runs a training step in time slices, between which a run can be stopped or preempted.

With wide windows and many dimensions one span takes a minute, and a shorter step would truncate its
windows. Time slicing does not change the result.
"""

import time
from concurrent.futures import Executor
from functools import reduce

from w2v_core.training.engines.interface import StepGenerator
from w2v_core.word2vec.loop import LossSum

_TIME_SLICE_SECONDS = 0.4


def run_shards(shards: list[StepGenerator], executor: Executor) -> StepGenerator:
    """Run `shards[0]` on this thread and the others on `executor`. All pause at each yield."""
    loss_sum = LossSum()
    while True:
        deadline = time.perf_counter() + _TIME_SLICE_SECONDS
        futures = [executor.submit(_run_time_slice, shard, deadline) for shard in shards[1:]]
        word_counts, results = zip(
            _run_time_slice(shards[0], deadline),
            *(future.result() for future in futures),
            strict=True,
        )
        loss_sum = reduce(LossSum.add_loss, filter(None, results), loss_sum)
        shards = [shard for shard, result in zip(shards, results, strict=True) if result is None]
        if not shards:
            return loss_sum
        yield sum(word_counts)


def run_to_completion(steps: StepGenerator) -> LossSum:
    return _run_time_slice(steps, float("inf"))[1] or LossSum()


def _run_time_slice(steps: StepGenerator, deadline: float) -> tuple[float, LossSum | None]:
    """Advance `steps` until `deadline`. Return the word count, and the loss if it finished."""
    word_count = 0.0
    try:
        while True:
            word_count += next(steps)
            if time.perf_counter() >= deadline:
                return word_count, None
    except StopIteration as stop:
        return word_count, stop.value
