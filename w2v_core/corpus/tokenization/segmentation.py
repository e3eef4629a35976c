"""Word segmentation for scripts that are written without spaces."""

from collections.abc import Callable, Collection
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from operator import add
from typing import Any

import regex

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS, is_id_sequence
from w2v_core.corpus.tokenization.languages import detect_language
from w2v_core.corpus.tokenization.tokens import is_turkish

Segmenter = Callable[[str], list[str]]

_RUN = regex.compile(rf"[{UNSPACED_SCRIPTS}]+")
_HAN_RUN = regex.compile(r"[\p{Han}A-Za-z]+")
_CHARACTER = regex.compile(r"[A-Za-z]+|.")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_SPACE_AFTER_RUN = regex.compile(rf"[{UNSPACED_SCRIPTS}]\s(?![A-Za-z])")  # English is spaced anyway
_MIN_TRADITIONAL_FRACTION = 0.02  # simplification changes 0.3 of traditional text, 0.001 of other


def detect_segmentation(sample: str, config: TextConfig, format_default: str = "auto") -> str:
    """Return the segmentation mode for the text `sample`.

    For unspaced scripts it is "segment", "traditional", "japanese", "spaces" or "characters". It
    can also be "ids", "turkish" (which has its own case mapping), or another language's code.
    """
    mode = format_default if config.chinese == "auto" else config.chinese
    if not config.as_is and is_id_sequence(sample):
        return "ids"
    if not sample.isascii() and is_turkish(sample):
        return "turkish"
    if mode != "characters" and (language := detect_language(sample)):
        return language
    if mode in ("spaces", "characters"):
        return mode
    runs = [] if sample.isascii() else _RUN.findall(sample)
    character_count = sum(map(len, runs))
    # Words average under two characters, and the clauses of unsegmented text over four.
    has_short_runs = character_count < 3 * len(runs)
    if (
        mode == "auto"
        and has_short_runs
        and len(_SPACE_AFTER_RUN.findall(sample)) > 0.6 * len(runs)
    ):
        return "spaces"
    if runs and len(_KANA.findall(sample)) > 0.1 * character_count:
        return "japanese"
    excerpt = "\n".join(runs[:: 1 + len(runs) // 500])
    changed_count = sum(map(str.__ne__, excerpt, to_simplified(excerpt)))
    return "traditional" if changed_count > _MIN_TRADITIONAL_FRACTION * len(excerpt) else "segment"


def to_simplified(text: str) -> str:
    """Convert `text` to simplified characters, unless that would change its length."""
    converted = text if text.isascii() else _load_converter().convert(text)
    return converted if len(converted) == len(text) else text


@cache
def _load_converter() -> Any:
    from opencc import OpenCC

    return OpenCC("tw2s")


@lru_cache(maxsize=8)
def create_segmenter(
    segmentation: str, protected_words: Collection[str] = frozenset()
) -> Segmenter:
    """Return a function that splits an unspaced run into words, except within `protected_words`.

    Those are extracted first, by leftmost-longest match. As dictionary entries they could still
    lose to a longer entry.
    """
    segment = _get_base_segmenter(segmentation)
    if not protected_words:
        return segment
    max_lengths: dict[str, int] = {}  # the maximum word length for each prefix of 1 or 2 characters
    for word in protected_words:
        max_lengths[word[:2]] = max(len(word), max_lengths.get(word[:2], 0))
    has_singles = any(len(start) == 1 for start in max_lengths)

    def segment_around_protected(run: str) -> list[str]:
        words, consumed = [], 0
        for start, length in enumerate(map(max_lengths.get, map(add, run, [*run[1:], ""]))):
            if start < consumed or not (length or has_singles):
                continue
            for end in range(start + (length or 1), start, -1):
                if (word := run[start:end]) in protected_words:
                    words += _segment_unless_single(run[consumed:start], segment)
                    words.append(word)
                    consumed = end
                    break
        return words + _segment_unless_single(run[consumed:], segment)

    return segment_around_protected


def _segment_unless_single(run: str, segment: Segmenter) -> list[str]:
    return segment(run) if len(run) > 1 else list(run)


def _get_base_segmenter(segmentation: str) -> Segmenter:
    if segmentation == "spaces":
        return lambda run: [run]
    if segmentation == "characters":
        return lambda run: (_CHARACTER.findall if _HAN_RUN.fullmatch(run) else _segment_with_icu)(
            run
        )
    segmenters = {"japanese": _segment_with_icu, "traditional": _segment_traditional}
    return segmenters.get(segmentation, _segment_chinese)


def _segment_chinese(run: str) -> list[str]:
    import rjieba  # loads its dictionary, which English never needs

    if not _HAN_RUN.fullmatch(run):
        return _segment_with_icu(run)
    uppercase = run.upper()  # the dictionary has uppercase entries such as T恤
    return (
        rjieba.cut(run) if uppercase == run else _split_by_word_lengths(run, rjieba.cut(uppercase))
    )


def _segment_traditional(run: str) -> list[str]:
    """Split `run` at the boundaries of its simplified form, which the dictionary uses."""
    return _split_by_word_lengths(run, _segment_chinese(to_simplified(run)))


def _split_by_word_lengths(run: str, words: list[str]) -> list[str]:
    ends = accumulate(map(len, words), initial=0)
    return [run[start:end] for start, end in pairwise(ends)]


def _segment_with_icu(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))
