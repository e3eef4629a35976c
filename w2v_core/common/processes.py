"""A child process for code that may crash, hang or exhaust memory.

loky starts it, because unlike multiprocessing it does not run the user's `__main__` script again.
loky's executor is not used: it can neither stream results nor give a crashed worker's exit code,
and it blocks the interpreter's exit until its calls finish. Every child imports this module, so
it must import nothing slow.
"""

import math
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, current_process
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle
import psutil
from loky.backend.process import LokyProcess
from loky.backend.utils import kill_process_tree

_POLL_SECONDS = 0.1
_MEMORY_POLL_SECONDS = 0.01
_MEMORY_LIMIT_EXIT_CODE = 86
_READY, _ITEM, _RESULT, _ERROR = range(4)  # the types of message that a child sends

_start_lock = threading.Lock()
_parent_connection: Connection  # set only in a child


class WorkerExitError(RuntimeError):
    """The child exited during a call. `has_started` is False if it never received the call."""

    def __init__(self, exit_code: int | None, has_started: bool = True) -> None:
        super().__init__(f"The worker process exited with code {exit_code}.")
        self.exit_code, self.has_started = exit_code, has_started


class MemoryLimitError(WorkerExitError):
    """The child exited because a call exceeded its `max_memory_bytes`."""


class WorkerProcess:
    """A child process that runs one call at a time, ignores Ctrl-C, and exits with its parent.

    It starts on the first call, and restarts on the next call after a crash or `close`.
    `is_quiet` discards its stdout and stderr.
    """

    def __init__(self, is_quiet: bool = False) -> None:
        self._is_quiet = is_quiet
        self._process: Any = None
        self._lock = threading.Lock()

    def call(
        self,
        function: Callable[..., Any],
        *args: object,
        on_item: Callable[[Any], object] = lambda _: None,
        on_poll: Callable[[], object] = lambda: None,
        timeout: float | None = None,
    ) -> Any:
        """Return `function(*args)`, or raise its exception, `WorkerExitError` or `TimeoutError`.

        `on_item` receives what `function` passes to `send_item`. `on_poll` is called ten times a
        second, and may raise to kill the child.
        """
        messages = self._run_request(function, args, on_poll, timeout or math.inf, math.inf)
        try:
            while True:
                on_item(next(messages))
        except StopIteration as stop:
            return stop.value
        finally:
            messages.close()

    def stream(
        self,
        function: Callable[..., Iterable[Any]],
        *args: object,
        on_poll: Callable[[], object] = lambda: None,
        max_memory_bytes: float = math.inf,
    ) -> Iterator[Any]:
        """Yield the items of `function(*args)`. The child blocks while the pipe is full.

        Raise `MemoryLimitError` if the child's resident memory grows by `max_memory_bytes`.
        `on_poll` and the other errors are as for `call`.
        """
        return self._run_request(
            _send_items, (function, *args), on_poll, math.inf, max_memory_bytes
        )

    def close(self) -> None:
        """Kill the child, even during a call from another thread."""
        with self._lock:
            if self._process and self._process.is_alive():
                kill_process_tree(self._process)

    def _run_request(
        self,
        function: Callable[..., Any],
        args: tuple[object, ...],
        on_poll: Callable[[], object],
        timeout: float,
        max_memory_bytes: float,
    ) -> Generator[Any, None, Any]:
        deadline = time.monotonic() + timeout
        try:
            if not (self._process and self._process.is_alive()):
                self._start_child()
                self._receive_message(on_poll, deadline, has_started=False)
            request = cloudpickle.dumps((function, args, max_memory_bytes))
            with suppress(OSError):  # the child has exited, which `_receive_message` reports
                self._connection.send_bytes(request)
            del request
            while (message := self._receive_message(on_poll, deadline))[0] == _ITEM:
                yield message[1]
        except BaseException:  # or the next call would receive this call's remaining messages
            self.close()
            raise
        message_type, value = message
        if message_type == _ERROR:
            raise value
        return value

    def _start_child(self) -> None:
        with self._lock:
            self._connection, child_connection = Pipe()
            sentinel, self._sentinel_writer = Pipe(duplex=False)
            # get_context("loky") may return the copy in joblib, whose child imports NumPy.
            process = LokyProcess(
                target=_serve_calls,
                args=(child_connection, sentinel, self._is_quiet),
                daemon=True,
                env={"PYTHONSAFEPATH": "1"},  # so that no file in the cwd shadows a module
            )
            with child_connection, sentinel, _allow_child_processes():
                process.start()
            self._process, self._next_poll_at = process, time.monotonic() + _POLL_SECONDS

    def _receive_message(
        self, on_poll: Callable[[], object], deadline: float, has_started: bool = True
    ) -> tuple[int, Any]:
        is_ready = False
        while not is_ready:
            is_ready = bool(wait([self._connection, self._process.sentinel], _POLL_SECONDS))
            if (now := time.monotonic()) >= self._next_poll_at:
                self._next_poll_at = now + _POLL_SECONDS
                on_poll()
            if now > deadline and not is_ready:
                raise TimeoutError
        with suppress(EOFError, OSError):
            if self._connection.poll():
                return pickle.loads(self._connection.recv_bytes())
        self._process.join(10)
        exit_code = self._process.exitcode
        error_type = MemoryLimitError if exit_code == _MEMORY_LIMIT_EXIT_CODE else WorkerExitError
        raise error_type(exit_code, has_started)


@contextmanager
def _allow_child_processes() -> Iterator[None]:
    """Let a worker of the user's own `multiprocessing.Pool` start a child.

    multiprocessing forbids that in a daemon, for fear of orphans, and while `__main__` is being
    imported, for fear of recursion. Neither can happen with a `WorkerProcess`.
    """
    with _start_lock:
        state = vars(current_process())
        saved = {name: value for name, value in state.items() if name in ("_config", "_inheriting")}
        state.update(_config=state["_config"] | {"daemon": False}, _inheriting=False)
        try:
            yield
        finally:
            del state["_inheriting"]
            state.update(saved)


# The rest runs in the child.


def send_item(item: object) -> None:
    """Send `item` to the `on_item` of the `WorkerProcess.call` that is running."""
    _send_message(_ITEM, item)


def _send_items(function: Callable[..., Iterable[Any]], *args: object) -> None:
    for item in function(*args):
        send_item(item)


def _send_message(message_type: int, value: object = None) -> None:
    _parent_connection.send_bytes(cloudpickle.dumps((message_type, value)))


def _serve_calls(connection: Connection, sentinel: Connection, is_quiet: bool) -> None:
    global _parent_connection
    _parent_connection = connection
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    current_process().daemon = False  # or joblib would refuse to run in parallel
    if is_quiet:
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, 1)
        os.dup2(null, 2)
    threading.Thread(target=_exit_with_parent, args=(sentinel,), daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has exited
        _send_message(_READY)
        while True:
            _send_message(*_run_call(connection))


def _run_call(connection: Connection) -> tuple[int, object]:
    connection.poll(None)
    try:
        function, args, max_memory_bytes = pickle.loads(connection.recv_bytes())
        with _limit_memory(max_memory_bytes):
            return _RESULT, function(*args)
    except Exception as error:
        error.add_note(f"In the worker process:\n{traceback.format_exc()}")
        return _ERROR, error


def _exit_with_parent(sentinel: Connection) -> None:
    """Wait for the end of `sentinel`, a pipe that only the parent holds open, and then exit."""
    with suppress(EOFError, OSError):
        sentinel.recv_bytes()
    os._exit(0)


@contextmanager
def _limit_memory(max_bytes: float) -> Iterator[None]:
    """Exit if resident memory grows by `max_bytes`. It polls, as only Linux enforces an rlimit."""
    process, is_done = psutil.Process(), threading.Event()
    max_rss = process.memory_info().rss + max_bytes

    def watch_memory() -> None:
        while not is_done.wait(_MEMORY_POLL_SECONDS):
            if process.memory_info().rss >= max_rss:
                os._exit(_MEMORY_LIMIT_EXIT_CODE)

    if max_bytes < math.inf:
        threading.Thread(target=watch_memory, daemon=True).start()
    try:
        yield
    finally:
        is_done.set()
