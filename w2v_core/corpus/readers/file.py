"""An unpacked file that is read and decoded lazily."""

import io
import zipfile
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.readers.budget import Budget
from w2v_core.corpus.readers.decoding import Decoder
from w2v_core.corpus.readers.patterns import normalize_newlines, split_at_boundaries
from w2v_core.corpus.readers.sources import strip_document_markers

BLOCK_BYTES = 2**22
_ZIP_MAGIC, _OLE_MAGIC = OFFICE_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PREFIX_CHARACTERS = 50_000  # characters


class InputFile:
    """A file whose type is detected from `head` and `prefix`.

    A reader then consumes `data`, `text` or `iter_parts`.
    """

    def __init__(
        self, name: str, contents: Iterator[bytes] | str, config: TextConfig, budget: Budget
    ) -> None:
        self.name, self.config, self.budget = name, config, budget
        self.decoder = Decoder(name, config.encoding)
        self.notes: list[str] = []
        self._blocks: Iterator[bytes] = iter(())
        self.head = b""
        if isinstance(contents, str):
            self._first_block_text = contents
        else:
            self.head, self._blocks = next(contents, b""), contents

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(suffixes)

    def has_zip_member(self, name_prefix: str) -> bool:
        """Return whether this is a zip with a member whose name starts with `name_prefix`."""
        parts = (
            zipfile.ZipFile(io.BytesIO(self.data)).namelist() if self.head[:4] == _ZIP_MAGIC else []
        )
        return any(part.startswith(name_prefix) for part in parts)

    @cached_property
    def data(self) -> bytes:
        return b"".join([self.head, *self._blocks])

    @cached_property
    def prefix(self) -> str:
        return normalize_newlines(self._first_block_text[:_PREFIX_CHARACTERS]).lstrip("\ufeff")

    @cached_property
    def prefix_lines(self) -> list[str]:
        """The non-blank lines among the first 400."""
        return [line for line in self.prefix.split("\n", 400)[:400] if line.strip()]

    @cached_property
    def text(self) -> str:
        return "".join(self.iter_parts()).lstrip("\ufeff")

    def iter_parts(self) -> Iterator[str]:
        """Yield the text a few megabytes at a time, to bound memory use."""
        for part in split_at_boundaries(
            chain([self._first_block_text], self._decode_remaining_blocks())
        ):
            yield strip_document_markers(normalize_newlines(part))

    @cached_property
    def _first_block_text(self) -> str:
        return self.decoder.decode_block(self.head, len(self.head) < BLOCK_BYTES)

    def _decode_remaining_blocks(self) -> Iterator[str]:
        for block in self._blocks:
            yield self.decoder.decode_block(block, len(block) < BLOCK_BYTES)
