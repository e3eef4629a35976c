"""Vector import from the common formats, which are detected by content."""

import codecs
import re
import zipfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.container import Container, is_container, parse_container
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, Note
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.readers.budget import Budget
from w2v_core.corpus.readers.decoding import describe_mime_type, detect_encoding
from w2v_core.corpus.readers.opening import open_file
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.samples.language_models import ModelFiles
from w2v_core.embeddings.formats import projector
from w2v_core.embeddings.formats.embedding_table import read_embedding_table
from w2v_core.embeddings.formats.metadata import NUMPY_MAGIC, is_metadata, load_metadata_words
from w2v_core.embeddings.formats.vector_columns import Table, parse_table_rows
from w2v_core.embeddings.formats.vector_json import JSON_START, read_json_table
from w2v_core.embeddings.formats.vector_numpy import read_numpy_vectors
from w2v_core.embeddings.formats.vector_parquet import PARQUET_MAGIC, read_parquet_table
from w2v_core.embeddings.formats.vector_rows import (
    VectorRows,
    check_matrix_size,
    count_trailing_numbers,
    find_non_finite_row,
    infer_text_dimension,
    parse_binary_rows,
    parse_text_rows,
)
from w2v_core.embeddings.formats.vector_tables import detect_table_layout, read_delimited_table
from w2v_core.embeddings.formats.vector_words import build_container, detect_word_encoding

_MAX_BYTES = 16_000_000_000
_BLOCK_BYTES = 2**22
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(\r\n|\r|\n|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_COMPANION = re.compile(r"(?i)/(readme|licen[cs]e|meta|[^/]*_metadata)[^/]*$")
_WORD_COUNT_LINE = re.compile(rb"\s*(\S+[ \t,;]+\d+( [a-z]+)?|\d+[ \t,;]+\S+)\s*")
_CHINESE_STOP = re.compile(".(，|。|！|？)".encode())
_MAX_LABEL_COLUMNS = 10
_TRAINING_HINT = Message(
    "To learn vectors from a text, open it on the Corpus page and train on it."
)
_UNSUPPORTED_FORMATS = {
    rb"\x80[\x02-\x05]|\(dp\d|c(copy_reg|gensim)\b": (
        Message(
            "{name} is a pickle, such as a gensim .model or .kv file, and opening one can run any "
            "code; export it with gensim's save_word2vec_format."
        )
    ),
    rb"\xba\x16\x4f\x2f": Message(
        "{name} is a native fastText model; use the .vec file that goes with it."
    ),
}


def read_vectors(
    file: Path | Upload | ModelFiles,
    limit: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Container:
    """Read the first `limit` vectors of `file`, with warnings. A container is read in full."""
    if limit is not None and limit < 1:
        raise ExplorerError(
            "The number of words to read must be 1 or more, not {limit}.", limit=limit
        )
    if isinstance(file, ModelFiles):
        return read_embedding_table(file, limit, on_progress)
    if isinstance(file, Path) and (file / "vectors.tsv").is_file():  # as our own export writes
        file /= "vectors.tsv"
    load_metadata = partial(load_metadata_words, file, _MAX_BYTES)
    with open_file(file, _MAX_BYTES) as (stream, size, unpacker):

        def read_blocks(member: IO[bytes]) -> Iterator[bytes]:
            while block := unpacker.read_block(member, _BLOCK_BYTES):
                on_progress(stream.tell() / max(size, 1))
                yield block

        all_members = unpacker.iter_members(file.name, stream)
        if any(name.endswith((".npy", ".npz")) for name in list_zip_names(stream)):
            files = {name: b"".join(read_blocks(member)) for name, member in all_members}
            return _label_matrix(
                file.name, *read_numpy_vectors(file.name, files, load_metadata), limit
            )
        members = (m for m in all_members if not _COMPANION.search(m[0]))
        name, member = next(members, (None, None))
        if name is None or member is None:
            raise ExplorerError("{name} is an archive with no vector file in it.", name=file.name)
        name = file.name if name == f"{file.name}/{file.name}" else name  # a bundle of uploads
        if name.endswith(".pkl"):  # as inside a file from torch.save
            raise ExplorerError(
                "{name} holds a pickle, and opening one can run any code.", name=file.name
            )
        contents = _parse_vector_file(
            name, read_blocks(member), limit, load_metadata, unpacker.budget
        )
        others = (other for other in members if not is_metadata(other[0]))
        if contents.kind == "vectors" and (other := next(others, None)):
            warning = Note(
                "Only {name} was read; unpack the archive to use {other}.",
                name=name,
                other=other[0],
            )
            contents.document["flaws"].append(warning)
    return contents


def list_zip_names(stream: IO[bytes]) -> list[str]:
    """Return the member names of `stream` and rewind it. There are none unless it is a zip."""
    names: list[str] = []
    if stream.read(2) == b"PK":
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):  # reported on unpacking
            names = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return names


def _parse_vector_file(
    name: str,
    blocks: Iterator[bytes],
    limit: int | None,
    load_metadata: Callable[[], list[str] | None],
    budget: Budget,
) -> Container:
    head = next(blocks, b"")
    warnings: list[str] = []
    if is_container(head):  # checked first: its length prefix can resemble a pickle's magic bytes
        if b'"w2v_explorer' not in head:
            raise ExplorerError(
                "{name} has weights but no words; give a language model's directory, or choose "
                "its tokenizer.json together with it.",
                name=name,
            )
        return parse_container(b"".join([head, *blocks]), name, ("model", "vectors"))
    for magic, error_message in _UNSUPPORTED_FORMATS.items():
        if re.match(magic, head):
            raise ExplorerError(error_message, name=name)
    if head.startswith(NUMPY_MAGIC):
        files = {name: b"".join([head, *blocks])}
        return _label_matrix(name, *read_numpy_vectors(name, files, load_metadata), limit)
    if head.startswith(PARQUET_MAGIC):
        table = read_parquet_table(name, b"".join([head, *blocks]), budget)
        return build_container(name, *_read_table(name, table, limit, warnings), warnings)

    # Binary rows can follow word2vec's header, so there the words are decoded after parsing.
    detected, is_whole_file = detect_encoding(head[:4096]), len(head) < _BLOCK_BYTES
    if (encoding := detected["encoding"]) not in ("utf-16", "utf-32", "utf-8-sig"):
        is_text = encoding and not _HEADER.match(head)
        encoding = detect_word_encoding(name, head, warnings) if is_text else "utf-8"
    if encoding and encoding != "utf-8":
        text = codecs.iterdecode(chain([head], blocks), encoding, "backslashreplace")
        head = next(blocks := map(str.encode, text), b"")

    if JSON_START.match(head):
        table = read_json_table(name, head, blocks)
        return build_container(name, *_read_table(name, table, limit, warnings), warnings)
    if not _HEADER.match(head) and (layout := detect_table_layout(head)):
        table = read_delimited_table(name, chain([head], blocks), layout)
        words, matrix = _read_table(name, table, limit, warnings)
        if not layout.is_explicit:
            if _is_labelled_text(words[:100], matrix.shape[1]):
                raise _create_not_vectors_error(name, head, matrix.shape[1])
            matrix = _drop_count_columns(name, matrix, warnings)
        return build_container(name, words, matrix, warnings)

    labels = None
    if projector.has_no_words(head) and not (projector.has_leading_ids(head) and b"." in head):
        labels = load_metadata()
        if labels is None and not projector.has_leading_ids(head):
            raise ExplorerError(
                "{name} has numbers but no words, as the Embedding Projector's vectors do. Its "
                "metadata.tsv must be beside it, or be chosen together with it.",
                name=name,
            )
    if labels:
        blocks = projector.insert_placeholder_words(chain([head], blocks))
        head = next(blocks)

    header = _HEADER.match(head)
    header_count, header_dim = map(int, header.groups()[:2]) if header else (None, None)
    if header:
        head = head[header.end() :]
    is_binary = header_dim is not None and _is_binary(head, header_dim)
    dim = header_dim if is_binary else infer_text_dimension(head, header_dim)
    lines = (line for line in head[:10_000].splitlines() if line.strip())
    first_words = [b" ".join(line.split()[: -(dim or 1)]) for line in lines]
    if not dim or (not header and (dim == 1 or _is_labelled_text(first_words, dim))):
        if not detected["encoding"]:
            raise ExplorerError(
                "{name} is not a vector file: it holds {contents}.",
                name=name,
                contents=describe_mime_type(detected["mime_type"]),
            )
        raise _create_not_vectors_error(name, head, dim)
    # A short file with a wrong header gets a warning instead.
    expected_count = 0 if is_whole_file else header_count or 0
    check_matrix_size(name, min(expected_count, limit or expected_count), dim)

    blocks = chain([head], blocks)
    first_line = 1 + len(header[0].splitlines()) if header else 1
    words, matrix = _concatenate_rows(
        name,
        parse_binary_rows(name, blocks, dim, limit)
        if is_binary
        else parse_text_rows(name, blocks, dim, first_line, limit),
    )
    if labels:
        return _label_matrix(name, labels, matrix, limit, is_truncated=len(words) == limit)
    if dim != header_dim:
        matrix = _drop_count_columns(name, matrix, warnings)
    if header_count is not None and matrix.shape != (
        min(header_count, limit or header_count),
        header_dim,
    ):
        warnings.append(
            Note(
                "The header of {name} promises {promised:,} x {promised_dim}, but its rows make "
                "{words:,} x {dim}.",
                name=name,
                promised=header_count,
                promised_dim=header_dim,
                words=len(words),
                dim=matrix.shape[1],
            )
        )
    return build_container(name, words, matrix, warnings, is_space_separated=True)


def _read_table(
    name: str, table: Table, limit: int | None, warnings: list[str]
) -> tuple[list[bytes], NDArray[np.float32]]:
    return _concatenate_rows(name, parse_table_rows(name, table, limit, warnings))


def _label_matrix(
    name: str,
    labels: list[str],
    matrix: NDArray[Any],
    limit: int | None,
    is_truncated: bool = False,
) -> Container:
    """Pair `matrix` with `labels`. If `is_truncated`, only its first `limit` rows were read."""
    if is_truncated:
        labels = labels[:limit]
    elif len(labels) == len(matrix) + 1:  # a header
        labels = labels[1:]
    if len(labels) != len(matrix):
        raise ExplorerError(
            "{name} has {words:,} vectors, but its metadata has {labels:,} words.",
            name=name,
            words=len(matrix),
            labels=len(labels),
        )
    check_matrix_size(name, len(matrix[:limit]), matrix.shape[1], matrix.nbytes)
    with np.errstate(over="ignore"):
        matrix = matrix[:limit].astype(np.float32, copy=False)
    if (row := find_non_finite_row(matrix)) is not None:
        raise ExplorerError(
            "{name}, vector {row:,} ({word}), has a NaN or an infinite value; export it again.",
            name=name,
            row=row + 1,
            word=labels[row][:30],
        )
    words = [label.encode(errors="replace") for label in labels[:limit]]
    return build_container(name, words, matrix, [])


def _drop_count_columns(
    name: str, matrix: NDArray[np.float32], warnings: list[str]
) -> NDArray[np.float32]:
    """Drop any column of integers that are far larger than the fractions in all the others.

    Taken for a dimension, a count would make every cosine near 1.
    """
    sample = matrix[:1_000]
    is_integer = ((sample >= 0) & (sample == sample.round())).all(0)
    if len(sample) < 3 or 2 * is_integer.sum() >= len(is_integer):
        return matrix
    is_count = is_integer & (sample.max(0) / 2 > np.abs(sample[:, ~is_integer]).max())
    for index in np.flatnonzero(is_count).tolist():
        warnings.append(
            Note(
                "In {name}, value {position} of each row is a large integer, so it was skipped as "
                "a count or an id.",
                name=name,
                position=index + 1,
            )
        )
    return matrix.compress(~is_count, axis=1) if is_count.any() else matrix


def _create_not_vectors_error(name: str, head: bytes, dim: int | None) -> ExplorerError:
    lines = [line for line in head[:10_000].splitlines() if line.strip()]
    if sum(bool(_WORD_COUNT_LINE.fullmatch(line)) for line in lines) > len(lines) / 2:
        description = Message("a list of words with their counts")
    else:
        description = Message("text with labels or scores") if dim else Message("text")
    return ExplorerError(
        "{name} is not a vector file: it holds {contents}, with no rows of a word and its vector. "
        "{hint}",
        name=name,
        contents=description,
        hint=_TRAINING_HINT,
    )


def _is_labelled_text(words: Sequence[bytes], dim: int) -> bool:
    """Return whether `words` are sentences, and their `dim` numbers are a few labels."""
    sentence_count = sum(len(w.split()) > 2 or bool(_CHINESE_STOP.search(w)) for w in words)
    return dim <= _MAX_LABEL_COLUMNS and sentence_count > len(words) / 2


def _is_binary(head: bytes, dim: int) -> bool:
    first_line = head.lstrip().partition(b"\n")[0]
    if count_trailing_numbers(first_line) >= min(max(dim, 1), 2):
        return False
    sample = head[:4096]
    decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    return bool(_CONTROL.search(sample)) or "\ufffd" in decoded


def _concatenate_rows(
    name: str, parts: Iterator[VectorRows]
) -> tuple[list[bytes], NDArray[np.float32]]:
    words: list[bytes] = []
    values = array("f")  # grows in place; concatenating the parts would double the memory
    for part in parts:
        words += part.words
        check_matrix_size(name, len(words), part.matrix.shape[1], 4 * len(values))
        values.frombytes(part.matrix.astype(np.float32, copy=False).ravel().view(np.uint8).data)
    if not words:
        raise ExplorerError("{name} has no whole vector in it; it may be cut off.", name=name)
    return words, np.frombuffer(values, np.float32).reshape(len(words), -1)
