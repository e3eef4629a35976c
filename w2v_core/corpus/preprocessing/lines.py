"""Interpretation of line breaks, as record boundaries or as hard wrapping."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import regex

from w2v_core.corpus.readers.patterns import (
    SAFE_SPLIT,
    SENTENCE_TERMINATORS,
    UNSPACED_SCRIPTS,
    normalize_newlines,
    split_ids,
)
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

BLOCK_CHARACTERS = 1_000_000  # read at a time: bounds memory, and lets other threads run
_SAMPLE_CHARACTERS = 200_000
_CHUNK_CHARACTERS = 2**15  # fits in the CPU cache
_MIN_PAGE_WIDTH = 38  # columns; a CJK character fills two
_MAX_PAGE_WIDTH = 160
_MIN_PAGINATED_LINES = 40

_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED_SCRIPTS}]")
_SEVERAL_WORDS = regex.compile(
    rf"\S\s+\S|[{UNSPACED_SCRIPTS}](?:[{UNSPACED_SCRIPTS}]{{4}}|[/|；]\w)|\D[,;，、]['\"]?\w"
)
_SENTENCE_END = regex.compile(rf"[.!?{SENTENCE_TERMINATORS}][\p{{Pe}}\p{{Pf}}\"']*$")
_INNER_SENTENCE_END = regex.compile(rf"[.!?] +\S|[{SENTENCE_TERMINATORS}].")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")
_WRAP_AT_HYPHEN = re.compile(r"-(?<=\w-)[^\S\n]*\n[^\S\n]*(?=\w)")
_WRAP_AT_SOFT_HYPHEN = re.compile(r"\u00ad[^\S\n]*\n[^\S\n]*(?=\w)")
_WRAP_INSIDE_RUN = regex.compile(
    rf"(?=[ \t\n])(?<=[{UNSPACED_SCRIPTS}])[ \t]*+\n[ \t]?(?=[{UNSPACED_SCRIPTS}])"
)
_PARAGRAPH_MARKER = "\x05"  # replaces blank lines while other breaks become spaces
_NUMBER = re.compile(r"\d+")


def sample_middle(text: str) -> str:
    """Return a sample from the middle of `text`, which avoids its title pages."""
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)
    return normalize_newlines(text[start : start + _SAMPLE_CHARACTERS])


def detect_line_mode(sample: str, has_ids: bool = False) -> str:
    """Return "join" for hard-wrapped prose or one word per line, and "split" for records."""
    lines = [line.rstrip().lstrip(DOCUMENT_MARKER) for line in sample.split("\n")]
    if has_ids:
        return "join" if len(split_ids(sample)) < 1.05 * sum(map(bool, lines)) else "split"
    return "join" if _is_one_word_per_line(lines) or _is_hard_wrapped(lines) else "split"


def _is_one_word_per_line(lines: list[str]) -> bool:
    is_single_word = [not _SEVERAL_WORDS.search(line) for line in lines if line]
    return sum(is_single_word) > 0.95 * len(is_single_word)


def _compute_display_width(text: str) -> int:
    return len(text) + (0 if text.isascii() else len(_UNSPACED_CHARACTER.findall(text)))


def _is_hard_wrapped(lines: list[str]) -> bool:
    """Return whether most mid-sentence breaks occur where the next word would not fit."""
    breaks = [
        (line, following.split()[0])
        for line, following in pairwise(lines)
        if line and following and not _SENTENCE_END.search(line)
    ]
    if not breaks:
        return False
    width = sorted(_compute_display_width(line) for line, _ in breaks)[
        math.ceil(0.95 * (len(breaks) - 1))
    ]
    if not _MIN_PAGE_WIDTH <= width <= _MAX_PAGE_WIDTH:
        return False
    required_widths = np.array(
        [
            _compute_display_width(line) + 1 + (2 if _UNSPACED_CHARACTER.match(word) else len(word))
            for line, word in breaks
        ]
    )
    if np.mean([bool(_INNER_SENTENCE_END.search(line)) for line, _ in breaks]) > 0.15:
        return bool(
            np.mean(required_widths > 0.85 * width) > 0.6
        )  # prose: allow for ragged margins
    # Without punctuation, only an exact margin distinguishes wrapping from similar-length records.
    return len(breaks) >= 5 and bool(np.mean(required_widths > width) > 0.95)


def find_running_headers(sample: str) -> set[str]:
    """Return the lines that recur on every page of `sample`, with numbers replaced by 0."""
    if sample.count("\n") < _MIN_PAGINATED_LINES:
        return set()
    lines = Counter(filter(None, map(str.strip, _NUMBER.sub("0", sample).split("\n"))))
    min_count = max(5, lines.total() / 120)
    frequent = {line: count for line, count in lines.items() if count >= min_count}
    headers = {h for h in frequent if _SEVERAL_WORDS.search(h) and not _SENTENCE_END.search(h)}
    return headers if sum(frequent.values()) < 0.25 * lines.total() else set()


def isolate_headers(text: str, headers: set[str]) -> str:
    """Make each line in `headers` a paragraph, so that it is not joined into a sentence."""
    if not headers:
        return text
    lines = normalize_newlines(text).split("\n")
    return "\n".join(f"\n{x}\n" if _NUMBER.sub("0", x).strip() in headers else x for x in lines)


def iter_blocks(text: str, line_mode: str, is_segmented: bool) -> Iterator[tuple[str, int]]:
    """Yield (block, source length) pairs, in which each line break ends a sentence.

    `is_segmented` means that Chinese words are already separated, so a line break separates them
    too.
    """
    start = 0
    while start < len(text):
        boundary = SAFE_SPLIT.search(text, min(start + BLOCK_CHARACTERS, len(text)))
        end = boundary.start() if boundary else len(text)
        block = normalize_newlines(text[start:end])
        block = _WRAP_AT_SOFT_HYPHEN.sub("", block) if "\u00ad" in block else block
        if line_mode == "join":
            block = _WRAP_AT_HYPHEN.sub("-", _BLANK_LINE.sub(_PARAGRAPH_MARKER, block))
            if not is_segmented and _UNSPACED_CHARACTER.search(extract_non_ascii(block)):
                block = _WRAP_INSIDE_RUN.sub("", block)
            block = block.replace("\n", " ").replace(_PARAGRAPH_MARKER, "\n")
        yield block, end - start
        start = end


def extract_non_ascii(text: str) -> str:
    """Return the non-ASCII runs of `text`, each with the next character, for fast pre-checks."""
    chunks = []
    for start in range(0, 0 if text.isascii() else len(text), _CHUNK_CHARACTERS):
        if not (part := text[start : start + _CHUNK_CHARACTERS]).isascii():
            data = np.frombuffer(part.encode(errors="replace"), np.uint8)
            is_kept = data > 127
            is_kept[1:] = is_kept[1:] | is_kept[:-1]
            chunks.append(data[is_kept].tobytes())
    return b"".join(chunks).decode()
