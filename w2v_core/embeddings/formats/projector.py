"""The Embedding Projector format: a file of bare vectors, whose words are in a metadata file."""

import re
from collections.abc import Iterator

_STARTS_WITH_NUMBER = re.compile(rb"[-+.]*\d[-+.\deE]*\t")
_ROW_START = re.compile(rb"(?<=[\r\n])(?![ \t]*[\r\n])(?=.)")


def has_no_words(head: bytes) -> bool:
    """Return whether most rows start with a number and a tab. The number may still be a word id."""
    lines = [line for line in head[:200_000].splitlines()[:20] if line.strip()]
    return sum(bool(_STARTS_WITH_NUMBER.match(line)) for line in lines) > len(lines) / 2


def has_leading_ids(head: bytes) -> bool:
    """Return whether the first rows of `head` start with distinct integers."""
    first_fields = [line.split()[0] for line in head[:200_000].splitlines()[:20] if line.strip()]
    return all(map(bytes.isdigit, first_fields)) and len(set(first_fields)) == len(first_fields)


def insert_placeholder_words(blocks: Iterator[bytes]) -> Iterator[bytes]:
    last_byte = b"\n"
    for block in blocks:
        yield _ROW_START.sub(b"_ ", last_byte + block)[1:]
        last_byte = block[-1:]
