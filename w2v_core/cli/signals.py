"""Handling of termination signals: Ctrl-C, `kill`, and terminal hangup."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # SIGBREAK is Ctrl-Break on Windows
_TERMINATION_SIGNALS = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int, message: str = "") -> None:
        super().__init__(message)
        self.number = number


def raise_on_signal() -> AbstractContextManager[None]:
    """Raise `Interrupted` on any termination signal, so that partial files are cleaned up."""

    def raise_interrupted(number: int) -> None:
        raise Interrupted(number)

    return _install_handler(raise_interrupted)


@contextmanager
def defer_signals() -> Iterator[list[int]]:
    """Collect termination signals in the yielded list, and raise the first after the block."""
    pending_signals: list[int] = []
    with _install_handler(pending_signals.append):
        yield pending_signals
    if pending_signals:
        signal.raise_signal(pending_signals[0])


@contextmanager
def _install_handler(handler: Callable[[int], None]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in (
            _TERMINATION_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        ):
            # nohup ignores SIGHUP so that the command outlives its terminal.
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
                previous_handler = signal.signal(number, lambda number, _: handler(number))
                restore.callback(signal.signal, number, previous_handler or signal.SIG_DFL)
        yield
