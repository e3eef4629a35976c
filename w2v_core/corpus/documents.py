"""The provenance of each sentence: its source text, its document and the document's labels.

A document is a file, a row of a table, a message, or a chapter.
"""

import tempfile
import threading
import weakref
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER, Records

_BLOCK_BYTES = 2**22
FILE, DIRECTORY, CHAPTER = "file", "folder", "chapter"  # labels that need no table column
_MAX_LABELS = 60


class SourceText:
    """The source text of a corpus, as UTF-8 in a private temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        self.size = self.checksum = 0

    @classmethod
    def from_file(cls, path: Path) -> "SourceText":
        """Copy `path`, so that its run can be deleted. Windows cannot delete an open file."""
        source_text = cls()
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                source_text.append_bytes(block)
        return source_text

    def append_bytes(self, data: bytes) -> None:
        try:
            remaining = memoryview(data)
            while remaining:
                remaining = remaining[self._file.write(remaining) :]
        except OSError as error:
            raise ExplorerError(
                "The text cannot be written to the temporary directory ({strerror}).",
                strerror=error.strerror,
            ) from error
        self.size += len(data)
        self.checksum = zlib.crc32(data, self.checksum)

    def read_bytes(self, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)

    def read_text(self, start: int, end: int) -> str:
        """Return the bytes from `start` to `end`, decoded as a single line."""
        return decode_as_line(self.read_bytes(start, end))

    def iter_blocks(self) -> Iterator[bytes]:
        start = 0
        while block := self.read_bytes(start, start + _BLOCK_BYTES):
            yield block
            start += len(block)


def decode_as_line(data: bytes) -> str:
    return " ".join(data.decode(errors="ignore").replace(DOCUMENT_MARKER, " ").split())


class DocumentLabel(NamedTuple):
    """A categorical attribute of documents."""

    values: list[str]  # values[0] is "", for a document with no value
    codes: NDArray[np.int32]  # each document's index into values

    def get_value(self, document: int) -> str:
        return self.values[self.codes[document]]

    @property
    def document_counts(self) -> NDArray[np.int64]:
        """The number of documents with each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    def merge_spellings(self) -> "DocumentLabel":
        """Merge variants such as North, north and NORTH under their most frequent spelling."""
        keys, spellings = list(map(normalize_label_value, self.values)), {"": ""}
        for code in np.argsort(-self.document_counts, kind="stable").tolist():
            spellings.setdefault(keys[code], " ".join(self.values[code].split()))
        code_by_key = {key: new_code for new_code, key in enumerate(dict.fromkeys(keys))}
        codes = np.array([code_by_key[key] for key in keys], np.int32)[self.codes]
        return DocumentLabel([spellings[key] for key in code_by_key], codes)


def normalize_label_value(value: str) -> str:
    """Return a key for `value` that ignores case, Unicode form, spacing and final full stops."""
    return " ".join(normalize("NFKC", value).casefold().split()).rstrip(".。") or value.strip()


@dataclass(frozen=True, eq=False)
class Documents:
    bounds: NDArray[np.int64] = field(repr=False)  # document d starts at sentence bounds[d]
    origins: NDArray[np.int32] = field(repr=False)  # each document's index in Corpus.origins
    rows: NDArray[np.int32] = field(repr=False)  # its row number in that file's table, or 0
    titles: DocumentLabel = field(repr=False)
    labels: dict[str, DocumentLabel] = field(repr=False)
    spans: NDArray[np.int64] = field(repr=False)  # (sentences, 2) byte offsets in source_text
    source_text: SourceText = field(repr=False)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def merged_labels(self) -> dict[str, DocumentLabel]:
        """The labels for grouping, with spellings merged. Quotations use the original `labels`."""
        merged = {name: label.merge_spellings() for name, label in self.labels.items()}
        return {name: label for name, label in merged.items() if len(label.values) > 2}

    def get_sentence_text(self, sentence: int) -> str:
        return self.source_text.read_text(*self.spans[sentence].tolist())

    def find_document(self, sentence: int) -> int:
        return int(np.searchsorted(self.bounds, sentence, side="right")) - 1


class _LabelBuilder:
    """An accumulator for the values of one `DocumentLabel`."""

    def __init__(self) -> None:
        self._code_by_value: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._codes = array("i")

    def add_values(self, first_document: int, values: Iterable[str]) -> None:
        self._codes.frombytes(bytes(4 * (first_document - len(self._codes))))
        self._codes.extend(map(self._code_by_value.__getitem__, values))

    def build_label(self, documents: NDArray[np.int64], document_count: int) -> DocumentLabel:
        """Return the label restricted to `documents`, without unused values."""
        self.add_values(document_count, ())
        used_codes, codes = np.unique(
            np.r_[0, np.array(self._codes)[documents]], return_inverse=True
        )
        values = list(self._code_by_value)
        return DocumentLabel(
            [values[code] for code in used_codes.tolist()], codes[1:].astype(np.int32)
        )


class DocumentBuilder:
    """A builder of `Documents`, fed during reading. Each file and record starts with DOCUMENT."""

    def __init__(self) -> None:
        self._source_text = SourceText()
        self._starts, self._byte_ends = array("q"), array("q", [0])
        self._origins, self._rows = array("i"), array("i")
        self._titles = _LabelBuilder()
        self._labels: dict[str, _LabelBuilder] = {}

    def add_block(self, block: bytes, byte_ends: NDArray[np.int64]) -> None:
        separator_offsets = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(DOCUMENT_MARKER))
        self._starts.frombytes(
            (separator_offsets + self._source_text.size).astype(np.int64).tobytes()
        )
        self._byte_ends.frombytes((byte_ends + self._source_text.size).tobytes())
        self._source_text.append_bytes(block)

    def finish_file(
        self,
        origin: int,
        name: str,
        records: Records | None,
        chapters: Sequence[str],
        document_count: int,
    ) -> None:
        """Label a file's documents. The first is the text before any record or chapter."""
        first_document = len(self._origins)
        self._origins.extend([origin] * document_count)
        self._rows.extend(range(document_count) if records else [0] * document_count)
        self._titles.add_values(
            first_document, ["", *(records.titles if records else chapters)][:document_count]
        )
        file_labels = {FILE: name, DIRECTORY: name.rpartition("/")[0]}
        record_labels = (
            records.labels if records else {CHAPTER: list(map(str, range(1, document_count)))}
        )
        labels = {label: [value] * document_count for label, value in file_labels.items()}
        for label, values in (
            labels | {column: ["", *cells] for column, cells in record_labels.items()}
        ).items():
            if label in self._labels or len(self._labels) < _MAX_LABELS:
                self._labels.setdefault(label, _LabelBuilder()).add_values(
                    first_document, values[:document_count]
                )

    def build_documents(self, sentences: NDArray[np.int64]) -> Documents:
        """Return the documents of `sentences`, the indices of the non-empty sentences read."""
        spans = self._get_spans(sentences)
        document_indices, bounds = np.unique(self._find_documents(spans), return_index=True)
        document_count = len(self._origins)
        labels = {
            name: values.build_label(document_indices, document_count)
            for name, values in self._labels.items()
        }
        if DIRECTORY in labels:
            labels[DIRECTORY] = _strip_common_path_parts(labels[DIRECTORY])
        return Documents(
            np.r_[bounds, len(spans)],
            np.array(self._origins, np.int32)[document_indices],
            np.array(self._rows, np.int32)[document_indices],
            self._titles.build_label(document_indices, document_count),
            {name: label for name, label in labels.items() if len(label.values) > 2},
            spans,
            self._source_text,
        )

    def _get_spans(self, sentences: NDArray[np.int64]) -> NDArray[np.int64]:
        ends = np.frombuffer(self._byte_ends, np.int64)
        return np.stack([ends[sentences], ends[sentences + 1]], 1)

    def _find_documents(self, spans: NDArray[np.int64]) -> NDArray[np.intp]:
        """Return the index of each span's document, among all the documents read."""
        return np.searchsorted(self._starts, spans[:, 0], side="right") - 1


def _strip_common_path_parts(directories: DocumentLabel) -> DocumentLabel:
    """Strip common outer path components: books/old/txt and books/new/txt give old and new."""
    paths = [value.split("/") for value in directories.values[1:]]
    for end in (0, -1):
        while paths and len({path[end] for path in paths}) == 1 and min(map(len, paths)) > 1:
            paths = [path[1:] if end == 0 else path[:-1] for path in paths]
    return directories._replace(values=["", *map("/".join, paths)])
