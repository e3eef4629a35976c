"""Terminal output: results on stdout, and messages and progress bars on stderr.

tqdm is imported on first use, so that `--help` does not wait for it.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

PROGRAM = "w2v-explorer"
# C0, DEL, C1, line separators, bidirectional controls, and surrogates that could encode as C1.
_CONTROL_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udc9f\udd00-\udfff]"
)
_SURROGATE_ESCAPES = re.compile("[\udc80-\udcff]+")  # bytes that the locale cannot decode


def escape_control_characters(text: str) -> str:
    """Replace the terminal control characters in `text` with escape sequences."""
    text = _SURROGATE_ESCAPES.sub(
        lambda raw: raw[0].encode(errors="surrogateescape").decode(errors="surrogateescape"), text
    )
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_row(*cells: object) -> None:
    """Print `cells` as one tab-separated line.

    Control characters are escaped in pipes too, since `| head` ends at a terminal.
    """
    print("\t".join(escape_control_characters(str(cell)) for cell in cells))


def print_message(message: str, prefix: str = f"{PROGRAM}: ") -> None:
    from tqdm import tqdm

    try:
        with tqdm.external_write_mode(sys.stderr):  # clears a progress bar from the line
            print(prefix + escape_control_characters(message), file=sys.stderr, flush=True)
    except OSError:  # a closed terminal must not abort the command
        redirect_to_devnull(sys.stderr)


def redirect_to_devnull(stream: TextIO) -> None:
    """Redirect a broken `stream` to the null device, so that the flush at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def show_progress_bar(label: str) -> Iterator[Callable[[float], object]]:
    from tqdm import tqdm

    bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1000, bar_format=bar_format, leave=False, disable=None) as bar:
        yield lambda fraction: bar.update(int(1000 * fraction) - bar.n)
