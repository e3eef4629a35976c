"""The words of a vector file: their decoding, and warnings about defective ones."""

import re

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.container import Container
from w2v_core.common.messages import Note
from w2v_core.corpus.readers.decoding import detect_encoding

_LETTERS = re.compile(rb"[@-\xff]+")  # GBK, Big5 and Shift-JIS end a character with any of these
_MIN_INVALID_WORDS, _SAMPLE_WORDS = 3, 5_000
_MIN_CONFIDENCE = 0.2


def detect_word_encoding(name: str, data: bytes, warnings: list[str]) -> str:
    """Return the encoding of the words in `data`, and append to `warnings` if it is uncertain.

    The C tool truncates long words inside a character, so a minority of invalid words is UTF-8.
    """
    words = [word for word in _LETTERS.findall(data) if not word.isascii()][:_SAMPLE_WORDS]
    invalid_count = sum("\ufffd" in word.decode(errors="replace") for word in words)
    if invalid_count < max(_MIN_INVALID_WORDS, len(words) / 2):
        return "utf-8"
    detection = detect_encoding(b" ".join(words)[:100_000])
    if (encoding := detection["encoding"]) and detection["confidence"] < _MIN_CONFIDENCE:
        warnings.append(
            Note(
                "{name} was decoded as {encoding}. If the words look wrong, save it as UTF-8.",
                name=name,
                encoding=encoding,
            )
        )
    return encoding or "utf-8"


def build_container(
    name: str,
    raw_words: list[bytes],
    matrix: NDArray[np.float32],
    warnings: list[str],
    is_space_separated: bool = False,
) -> Container:
    """Decode `raw_words` and drop duplicates. If `is_space_separated`, spaces get a warning."""
    non_ascii = [word for word in raw_words if not word.isascii()][:_SAMPLE_WORDS]
    encoding = detect_word_encoding(name, b" ".join(non_ascii), warnings)
    # Escapes such as \xe4 distinguish words that differ only in invalid bytes.
    words = [word.decode(encoding, "backslashreplace") for word in raw_words]
    undecodable = [
        word
        for word, raw in zip(words, raw_words, strict=True)
        if "\\x" in word and b"\\x" not in raw
    ]
    spaced = [word for word in words if " " in word] if is_space_separated else []
    duplicates: list[str] = []
    if len(set(words)) < len(words):
        first_rows: dict[str, int] = {}
        duplicates = [
            word for row, word in enumerate(words) if first_rows.setdefault(word, row) != row
        ]
        words, matrix = list(first_rows), matrix[list(first_rows.values())]
    for affected_words, problem in (
        (undecodable, Note("broken bytes (not UTF-8), shown as escapes")),
        (spaced, Note("spaces inside, kept as they are")),
        (duplicates, Note("a duplicate row, of which the first is kept")),
    ):
        if affected_words:
            count, example = len(affected_words), affected_words[0][:40]
            warnings.append(
                Note(
                    'In {name}, 1 word has {flaw}, such as "{example}".',
                    name=name,
                    flaw=problem,
                    example=example,
                )
                if count == 1
                else Note(
                    'In {name}, {count:,} words have {flaw}, such as "{example}".',
                    name=name,
                    count=count,
                    flaw=problem,
                    example=example,
                )
            )
    return Container("vectors", {"words": words, "flaws": warnings}, {"input_vectors": matrix})
