"""Tunes the thread count of torch's operations by measuring their throughput.

torch's threads spin at a barrier after every operation. If another process occupies one of their
cores, a batch takes a hundred times as long as on one thread.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_MEASUREMENT_SECONDS = 0.05  # of batches, which are timed together
_EXPLORATION_FRACTION = 0.03  # of the time, for each thread count other than the fastest


class ThreadCountTuner:
    """A tuner that uses the fastest recent thread count, and periodically measures the others."""

    def __init__(self, max_threads: int) -> None:
        counts = dict.fromkeys([max_threads, max(max_threads // 2, 1), max(max_threads // 4, 1), 1])
        self._speeds = dict.fromkeys(counts, 0.0)  # batches per second
        self._next_trial_time = dict.fromkeys(counts, 0.0)
        self._original_threads = torch.get_num_threads()
        self._start_measurement(max_threads)

    @contextmanager
    def measure_batch(self) -> Iterator[None]:
        """Time the enclosed block as one batch."""
        started = time.perf_counter()
        yield
        self._seconds += (now := time.perf_counter()) - started
        self._batch_count += 1
        if self._seconds >= _MEASUREMENT_SECONDS:
            self._finish_measurement(now)

    def close(self) -> None:
        torch.set_num_threads(self._original_threads)

    def _start_measurement(self, thread_count: int) -> None:
        self._thread_count, self._batch_count, self._seconds = thread_count, 0, 0.0
        if thread_count != torch.get_num_threads():
            torch.set_num_threads(thread_count)

    def _finish_measurement(self, now: float) -> None:
        self._speeds[self._thread_count] = self._batch_count / self._seconds
        self._next_trial_time[self._thread_count] = now + self._seconds / _EXPLORATION_FRACTION
        fastest = max(self._speeds, key=self._speeds.__getitem__)
        self._start_measurement(
            next((n for n, due in self._next_trial_time.items() if due <= now), fastest)
        )
