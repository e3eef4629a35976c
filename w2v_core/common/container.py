"""The project's file format: named arrays and one JSON document, in a safetensors file.

The document is stored as an array of UTF-8 bytes, because a large vocabulary would not fit in the
safetensors header. It records the kind of file and the version of that kind's layout. Older layouts
are upgraded on reading, by `migrations`.

Each array NAME has its checksums in an array NAME.crc32. There is one per block, so that the first
rows of a large matrix can be verified without reading the rest.
"""

import json
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, from_json, to_json
from w2v_core.common.migrations import migrate_document

VERSIONS = {"model": 7, "vectors": 4, "corpus": 4, "snapshots": 4, "halves": 2}
_UNCHECKED_VERSION = 1  # the same layout, without checksums
_DOCUMENT_KEY = "w2v_explorer"
BLOCK_BYTES = 2**20
CHECKSUM_SUFFIX = ".crc32"

Arrays = dict[str, NDArray[Any]]


class CorruptFileError(ExplorerError):
    """A file is corrupt or missing, as opposed to locked or in a newer format."""


@dataclass(frozen=True)
class Container:
    """The contents of one file."""

    kind: str
    document: dict[str, Any]
    arrays: Arrays
    has_checksums: bool = False  # whether it was read from a file with checksums

    def to_bytes(self) -> bytes:
        arrays = self._encode_arrays(VERSIONS[self.kind])
        return safetensors.numpy.save(arrays | compute_checksums(arrays))

    def to_version_1_bytes(self) -> bytes:
        """Serialize as version 1, so that content hashes do not depend on the format version."""
        return safetensors.numpy.save(self._encode_arrays(_UNCHECKED_VERSION))

    def write(self, path: Path) -> None:
        with write_atomically(path) as file:
            file.write(self.to_bytes())

    def _encode_arrays(self, version: int) -> Arrays:
        document = {"kind": self.kind, "version": version, **self.document}
        notes = [
            note
            for note_list in _get_note_lists(document)
            for note in note_list
            if isinstance(note, Message)
        ]
        if notes and version != _UNCHECKED_VERSION:
            document["templates"] = {note: to_json(note) for note in notes}
        text = json.dumps(document, ensure_ascii=False)
        # File names may contain lone surrogates.
        encoded = np.frombuffer(text.encode(errors="replace"), np.uint8)
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return {_DOCUMENT_KEY: encoded, **arrays}


def is_container(prefix: bytes) -> bool:
    """Return whether `prefix`, the first bytes of a file, starts a safetensors file."""
    return prefix[4:10] == b'\0\0\0\0{"'  # the header's 8-byte length, then its JSON


def parse_container(data: bytes, display_name: str, kinds: tuple[str, ...]) -> Container:
    """Parse and verify `data`, which must be a container of one of `kinds`."""
    with report_corruption(display_name):
        return _decode_container(
            safetensors.numpy.load(data) if is_container(data) else {}, display_name, kinds
        )


def read_document(path: Path, display_name: str, kinds: tuple[str, ...]) -> Container:
    """Read a container's JSON document, without reading its arrays."""
    return read_partial_container(path, display_name, kinds, lambda _: {})


def read_partial_container(
    path: Path,
    display_name: str,
    kinds: tuple[str, ...],
    get_row_limits: Callable[[Container], dict[str, int | None]],
) -> Container:
    """Read the document and the arrays that `get_row_limits` selects for it.

    `get_row_limits` maps each array name to the minimum number of rows to read, or None for all.
    """
    with report_corruption(display_name), safetensors.safe_open(path, "numpy") as file:
        keys = list(file.keys())
        stored_arrays = {key: file.get_tensor(key) for key in keys if key.startswith(_DOCUMENT_KEY)}
        container = _decode_container(stored_arrays, display_name, kinds)
        for key, row_limit in get_row_limits(container).items():
            if key not in keys and key + CHECKSUM_SUFFIX not in keys:
                continue
            shape = file.get_slice(key).get_shape()
            extra_rows = (
                BLOCK_BYTES // (4 * max(1, math.prod(shape[1:]))) + 1
            )  # to the end of a block
            is_partial = row_limit is not None and row_limit + extra_rows < shape[0]
            array = (
                file.get_slice(key)[: row_limit + extra_rows]
                if row_limit and is_partial
                else file.get_tensor(key)
            )
            if container.has_checksums:
                check_first_rows(key, array, shape, file.get_tensor(key + CHECKSUM_SUFFIX))
            container.arrays[key] = array
        return container


def _decode_container(
    stored_arrays: Arrays, display_name: str, kinds: tuple[str, ...]
) -> Container:
    arrays, has_checksums = verify_checksums(stored_arrays)
    if _DOCUMENT_KEY not in arrays:
        raise CorruptFileError(
            "{name} is not a {expected} file saved by Word2Vec Explorer.",
            name=display_name,
            expected=Message(kinds[0]),
        )
    document = json.loads(arrays.pop(_DOCUMENT_KEY).tobytes())
    kind, version = document.pop("kind"), document.pop("version")
    if kind not in kinds:
        raise ExplorerError(
            "{name} is a {kind} file, not a {expected} file.",
            name=display_name,
            kind=Message(kind),
            expected=Message(kinds[0]),
        )
    check_version(version, VERSIONS[kind], display_name)
    if not has_checksums and version != _UNCHECKED_VERSION:
        raise ValueError("the checksums are missing")
    templates = document.pop("templates", {})
    for notes in _get_note_lists(document):
        notes[:] = (from_json(templates.get(note, note)) for note in notes)
    migrate_document(kind, version, document, arrays)
    return Container(kind, document, arrays, has_checksums)


def _get_note_lists(document: dict[str, Any]) -> list[list[str]]:
    """Return the lists of notes, which are stored in English and translated from `templates`."""
    return [document.get("flaws", []), *(origin["notes"] for origin in document.get("origins", ()))]


def check_version(version: int, max_version: int, display_name: str) -> None:
    if version > max_version:
        raise ExplorerError(
            "{name} was saved in a newer format (version {version}); update Word2Vec Explorer to "
            "open it.",
            name=display_name,
            version=version,
        )


@contextmanager
def report_corruption(display_name: str) -> Iterator[None]:
    """Convert errors from parsing a corrupt file into one error that names `display_name`."""
    try:
        yield
    except ExplorerError as error:
        if str(error).startswith(display_name):
            raise
        raise ExplorerError(
            "{name} is damaged, or from a newer release: {error}",
            name=display_name,
            error=error.message,
        ) from error
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise CorruptFileError(
            "{name} is truncated or damaged; use another copy of it.", name=display_name
        ) from error


def compute_checksums(arrays: Arrays) -> Arrays:
    return {
        name + CHECKSUM_SUFFIX: _compute_block_checksums(name, array)
        for name, array in arrays.items()
    }


def verify_checksums(stored_arrays: Arrays) -> tuple[Arrays, bool]:
    """Return the arrays without their checksums, and whether any checksums were present.

    Raise ValueError if the checksums do not match.
    """
    arrays = {
        name: array for name, array in stored_arrays.items() if not name.endswith(CHECKSUM_SUFFIX)
    }
    stored_checksums = {
        name: array.tolist() for name, array in stored_arrays.items() if name not in arrays
    }
    if stored_checksums and stored_checksums != {
        name: checksums.tolist() for name, checksums in compute_checksums(arrays).items()
    }:
        raise ValueError("the checksums do not match")
    return arrays, bool(stored_checksums)


def check_first_rows(
    name: str, rows: NDArray[Any], shape: Sequence[int], checksums: NDArray[Any]
) -> None:
    """Verify each complete block of `rows`, the first rows of an array of `shape`."""
    block_count = len(checksums) if len(rows) == shape[0] else rows.nbytes // BLOCK_BYTES
    if (
        _compute_block_checksums(name, rows, shape)[:block_count].tolist()
        != checksums[:block_count].tolist()
    ):
        raise ValueError("the checksums do not match")


def _compute_block_checksums(
    name: str, array: NDArray[Any], shape: Sequence[int] = ()
) -> NDArray[np.uint32]:
    """Return a CRC-32 per block, each seeded with the array's name, dtype and shape."""
    header_checksum = zlib.crc32(
        " ".join(map(str, [name, array.dtype.name, *(shape or array.shape)])).encode()
    )
    data = array.reshape(-1).view(np.uint8).data
    offsets = range(0, max(1, len(data)), BLOCK_BYTES)
    return np.array(
        [zlib.crc32(data[offset : offset + BLOCK_BYTES], header_checksum) for offset in offsets],
        np.uint32,
    )
