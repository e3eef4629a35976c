"""Markdown escaping, value formatting and error display."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.language import tr
from w2v_core.common.errors import ExplorerError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji codes and arrows are parsed after unescaping, so a separator must split them.
_UNESCAPABLE_BOUNDARY = re.compile(r"(?i)(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)|(?<=[<>~-])(?=[-=>])")
_SEPARATOR = ":small[]"  # an empty element; an invisible character would be copied too


def escape_markdown(text: str) -> str:
    """Return Markdown that renders `text` literally, with its whitespace collapsed."""
    parts = _UNESCAPABLE_BOUNDARY.split(" ".join(text.split()))
    return _SEPARATOR.join(_PUNCTUATION.sub(r"\\\g<0>", part) for part in parts)


def render_error(message: str, extra_container: DeltaGenerator | None = None) -> None:
    message = tr(message)
    st.error(escape_markdown(message), icon=":material/error:")
    if extra_container:
        extra_container.error(escape_markdown(message), icon=":material/error:")


@contextmanager
def report_errors(extra_container: DeltaGenerator | None = None) -> Iterator[None]:
    """Catch and render an `ExplorerError`, also in `extra_container`, and continue."""
    try:
        yield
    except ExplorerError as error:
        render_error(error.message, extra_container)


def create_popover_error_container(name: str) -> DeltaGenerator:
    """Return a container for errors at the top of a popover, which covers those on the page."""
    return st.container(key=f"popover_errors_{name}")


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return tr("{seconds} s", seconds=format(seconds, ".1f" if seconds < 10 else ".0f"))
    if seconds < 6000:
        return tr("{minutes:.0f} min", minutes=seconds / 60)
    return tr("{hours:.1f} h", hours=seconds / 3600)


def format_interval(interval: tuple[float, float], format_spec: str) -> str:
    low, high = (format(end, format_spec) for end in interval)
    return tr("{low} to {high}", low=low, high=high)


def format_compact_number(number: float) -> str:
    """Format `number` with a suffix, such as 8.4M or 310k."""
    if number < 999_500:
        return f"{number:.0f}" if number < 10_000 else f"{number / 1e3:.0f}k"
    return f"{number / 1e6:.1f}M"


def format_queue_position(jobs_ahead: int) -> str:
    return tr("Waiting for the server: number {position} in the queue", position=jobs_ahead + 1)


def format_word_list(words: Sequence[str], max_count: int = 8) -> str:
    """Return Markdown for the first `max_count` of `words`, and a count of the remainder."""
    first_words, remaining_count = (
        escape_markdown(tr(", ").join(words[:max_count])),
        len(words) - max_count,
    )
    return (
        tr("{first} and {others:,} more", first=first_words, others=remaining_count)
        if remaining_count > 0
        else first_words
    )
