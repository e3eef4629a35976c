"""The parsers for expressions such as `king - man + woman`, and pairs such as `france:paris`."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS

_MAX_EXPRESSION_LENGTH = 2_000
_MAX_PAIR_COUNT = 500
LIST_SEPARATOR = r"[\r\n,;，；、]"
_PAIR_SEPARATOR = r"[:：→\t]|->"
_SIGNS = str.maketrans("＋－−–—", "+----")
_PIECE = regex.compile(r'"([^"]+)"|“([^”]+)”|(\S+)')
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}]")


class Term(NamedTuple):
    """A word as typed, to be added (+1) or subtracted (-1)."""

    sign: int
    word: str


def parse_expression(expression: str, is_corpus_word: Callable[[str], bool]) -> list[Term]:
    """Return the terms of `expression`. `is_corpus_word` must also accept pruned words.

    Words can contain signs (well-known, c++), so corpus words and double-quoted text are not split.
    Adjacent words with no sign between them form one term (New York).
    """
    if len(expression) > _MAX_EXPRESSION_LENGTH:
        raise ExplorerError(
            "A query can have {max_length:,} characters at most.",
            max_length=_MAX_EXPRESSION_LENGTH,
        )
    if expression.strip() and is_corpus_word(expression.strip()):
        return [Term(1, expression.strip())]
    # Alone, an unknown "well-read" is a missing word. In arithmetic, its hyphen is a minus sign.
    is_arithmetic = bool(regex.search(r"\+|(?:^|\s)-", expression.translate(_SIGNS)))

    terms: list[Term] = []
    sign: int | None = 1
    for straight, curly, piece in _PIECE.findall(expression):
        for part in (
            _split_at_signs(piece, is_corpus_word, is_arithmetic) if piece else [straight or curly]
        ):
            if piece and part in ("+", "-"):
                sign = (sign or 1) * (1 if part == "+" else -1)
            elif sign:
                terms.append(Term(sign, part))
                sign = None
            else:
                terms[-1] = Term(terms[-1].sign, f"{terms[-1].word} {part}")
    if sign:
        raise ExplorerError(
            Message("The query ends in a sign; add a word after it.")
            if expression.strip()
            else Message("The query is empty; type a word, or an analogy such as b - a + c.")
        )
    return terms


def _split_at_signs(
    piece: str, is_corpus_word: Callable[[str], bool], is_arithmetic: bool
) -> list[str]:
    normalized = piece.translate(_SIGNS)
    if normalized not in ("+", "-") and is_corpus_word(piece):
        return [piece]
    parts: list[str] = []
    for part in filter(None, regex.split(r"(\+|^-|-$)", normalized)):
        is_subtraction = (is_arithmetic or _UNSPACED.search(part)) and not is_corpus_word(part)
        parts += filter(None, regex.split("(-)", part)) if is_subtraction else [part]
    return parts


def split_outside_quotes(separator: str, text: str) -> list[str]:
    """Split `text` at the regex `separator`, except in double quotes, and drop blank parts."""
    parts = regex.split(rf'"[^"\n]+"(*SKIP)(*FAIL)|{separator}', text)
    return [part.strip() for part in parts if part.strip()]


def parse_pairs(text: str) -> list[tuple[str, str]]:
    """Return the pairs in `text`, such as `France:Paris, New York:Albany` or `a:b c:d`.

    An arrow, a tab or a space may replace the colon. Double-quoted text is one word.
    """
    entries = []
    for entry in split_outside_quotes(LIST_SEPARATOR, text):
        has_several_pairs = len(split_outside_quotes(_PAIR_SEPARATOR, entry)) > 2
        entries += split_outside_quotes(r"\s", entry) if has_several_pairs else [entry]
    if len(entries) > _MAX_PAIR_COUNT:
        raise ExplorerError("A relation can have {count:,} pairs at most.", count=_MAX_PAIR_COUNT)
    return [*map(_parse_pair, entries)]


def _parse_pair(entry: str) -> tuple[str, str]:
    for separator in (_PAIR_SEPARATOR, r"\s"):
        if len(words := split_outside_quotes(separator, entry)) == 2:
            first, second = (regex.sub(r'^"(.+)"$', r"\1", word) for word in words)
            return first, second
    raise ExplorerError(
        '"{entry}" is not a pair; write two words with a colon, as in a:b.', entry=entry[:80]
    )
