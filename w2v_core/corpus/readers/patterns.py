"""Patterns shared by the readers and the tokenizer: scripts, safe split positions and ids."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

import regex

# One field between the commas, brackets and arrows of a list of ids.
ID = r"""(?:[^\s\x00-\x1f,;|\[\](){}"'>→-]|-(?!>))+"""
split_ids = re.compile(ID).findall
_ID_LIKE = re.compile(r"[\w.:/#@+=-]*(\d|\w[_:]\w|/\w)[\w.:/#@+=-]*(?<![.:])", re.ASCII)
_SAMPLE_SIZES = (300, 20_000)  # characters; the small sample rejects prose quickly
SENTENCE_TERMINATORS = "。｡！？।॥؟۔։።။។"  # . ! ? end a sentence only before a space
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A phrase with a pronoun, a particle or sentence punctuation, unlike a term or a product's name.
is_clause = regex.compile(
    rf"""(?x) \w(?:[!?。！？]$|，) | \w\s\w+\.$
    | ^(?=[{UNSPACED_SCRIPTS}]{{3}}).*[的了是很不我你他她吗嗎はをが]
    | ^(?=.*\s).*\b(?:I|[Yy]ou|[Ww]e|[Ss]?[Hh]e|[Ii]t|[Tt]hey|is|are|was|not|the)\b"""
).search
MAX_CLAUSE_FRACTION = 0.1  # in a list of terms
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Positions that are not inside a word, a sentence ending, a blank line or a wrapped word.
_NOT_WRAPPED = rf"(?<=[^\s\-\u00ad{UNSPACED_SCRIPTS}])"
SAFE_SPLIT = regex.compile(
    rf"(?<=\S)(?= \S)|{_NOT_WRAPPED}(?=\s)|(?<=[{SENTENCE_TERMINATORS}])(?=\w)"
)
_SPLIT_SEARCH_CHARACTERS = 200_000  # from the end
_REVERSE_SPLITS = [
    regex.compile(f"(?r){source}") for source in (rf"{_NOT_WRAPPED}(?=[\r\n])", SAFE_SPLIT.pattern)
]


def is_id_sequence(text: str, min_count: int = 6) -> bool:
    """Return whether `text` has `min_count` fields, 90% of them with a digit or one of _ : /."""
    for size in _SAMPLE_SIZES:
        fields = split_ids(text[:size])
        candidates = filterfalse(str.isalpha, fields)  # a word cannot match
        id_count = sum(1 for field in candidates if len(field) < 100 and _ID_LIKE.fullmatch(field))
        if id_count < len(fields) / 3:
            return False
    return len(fields) >= min_count and id_count >= 0.9 * len(fields)


def split_at_boundaries(texts: Iterable[str]) -> Iterator[str]:
    """Yield `texts` split again at SAFE_SPLIT positions, preferably at the end of a line."""
    buffer = ""
    for text in texts:
        search_start = max(0, len(buffer) - _SPLIT_SEARCH_CHARACTERS)
        boundaries = (
            match
            for boundary in _REVERSE_SPLITS
            if (match := boundary.search(buffer, search_start))
        )
        if boundary := next(boundaries, None):
            yield buffer[: boundary.start()]
            buffer = buffer[boundary.start() :]
        buffer += text
    yield buffer


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
