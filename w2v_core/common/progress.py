"""Progress reporting and cancellation for long-running operations."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait

OnProgress = Callable[[float], object]  # takes the completed fraction; may raise to cancel
_POLL_INTERVAL_SECONDS = 0.25


def ignore_progress(fraction: float) -> None:
    """Do nothing. This is the default progress callback."""


def iter_with_progress[Item](items: Sequence[Item], on_progress: OnProgress) -> Iterator[Item]:
    """Yield `items`, passing the completed fraction to `on_progress` before each."""
    for index, item in enumerate(items):
        on_progress(index / len(items))
        yield item


def scale_progress(on_progress: OnProgress, start: float, end: float) -> OnProgress:
    """Return a callback that maps 0..1 onto the range `start`..`end` of `on_progress`."""
    return lambda fraction: on_progress(start + (end - start) * fraction)


def run_in_thread[Value](function: Callable[[], Value], on_poll: Callable[[], object]) -> Value:
    """Run `function` in a daemon thread, call `on_poll` periodically, and return the result.

    If `on_poll` raises, the thread is left running. An executor is unsuitable because its threads
    block interpreter exit.
    """
    future: Future[Value] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run_function, daemon=True).start()
    while not wait([future], _POLL_INTERVAL_SECONDS).done:
        on_poll()
    return future.result()
