"""The `w2v-explorer` command. Results go to stdout, and all other output to stderr."""

import atexit
import gc
import io
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr

from w2v_core.cli import signals
from w2v_core.cli.terminal import print_message, redirect_to_devnull
from w2v_core.common.errors import OUT_OF_MEMORY, ExplorerError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv`), and return its exit status."""
    atexit.register(gc.freeze)  # skips the last collections, which take half a second after numba
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with signals.raise_on_signal():
            options = _parse_arguments(arguments)
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: print_message(
                    f"warning: {message}"
                )
                options.command(options)
            sys.stdout.flush()
        return 0
    except BrokenPipeError:  # as after `| head`
        redirect_to_devnull(sys.stdout)
        return 0
    except ExplorerError as error:
        if isinstance(error.__cause__, BrokenPipeError):  # as after `export /dev/stdout | head`
            return 0
        print_message(f"{error} {error.message.values.get('cli_hint', '')}".rstrip())
    except OSError as error:
        print_message(f"{error.filename or 'The output'} cannot be opened ({error.strerror}).")
    except MemoryError:
        print_message(OUT_OF_MEMORY)
    except KeyboardInterrupt as interrupt:
        print_message(str(interrupt) or "Interrupted.")
        return 128 + getattr(interrupt, "number", signal.SIGINT)
    return 1


def _parse_arguments(arguments: Sequence[str] | None) -> Namespace:
    from w2v_core.cli.commands import parse_arguments  # late, to catch Ctrl-C during the import

    error_output = io.StringIO()  # argparse echoes arguments without escaping control characters
    try:
        with redirect_stderr(error_output):
            return parse_arguments(arguments)
    finally:
        if error_output.getvalue():
            print_message(error_output.getvalue().removesuffix("\n"), prefix="")
