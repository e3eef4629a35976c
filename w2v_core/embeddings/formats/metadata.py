"""The list of words for a file of bare vectors: the Projector's TSV, or a NumPy array."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers.decoding import Decoder
from w2v_core.corpus.readers.opening import open_file
from w2v_core.corpus.readers.patterns import normalize_newlines
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.vector_columns import is_number, rank_word_heading

NUMPY_MAGIC = b"\x93NUMPY"
_MAX_LIST_BYTES = 2**29
_LIST_NAMES = r"meta(?:data)?|labels?|words|word_?list|word2id\w*|vocab(?:ulary)?|tokens|terms|keys"
_MATRIX_NAMES = r"(?:word_?)?(?:vectors?|vecs|tensors?|embeddings?|emb|matrix|weights)"
_LIST_SUFFIXES = (".tsv", ".txt", ".csv", ".json", ".npy", ".vocab", ".words")


def is_metadata(name: str) -> bool:
    file_name = name.rpartition("/")[2].lower()
    return file_name.endswith(_LIST_SUFFIXES) and bool(re.search(_LIST_NAMES, file_name))


def load_metadata_words(file: Path | Upload, max_bytes: int) -> list[str] | None:
    """Return the words for `file`, from the same archive or a sibling file, or None if absent."""
    for candidate in [file, *(_iter_sibling_lists(file) if isinstance(file, Path) else ())]:
        with open_file(candidate, max_bytes) as (stream, _, unpacker):
            for name, member in unpacker.iter_members(candidate.name, stream):
                if candidate is not file or (name != file.name and is_metadata(name)):
                    return parse_word_list(name, unpacker.read_block(member, _MAX_LIST_BYTES))
    return None


def _iter_sibling_lists(path: Path) -> Iterator[Path]:
    """Yield the lists for en_vectors.npy: en_vectors.txt, then en_vocab.txt, then vocab.txt."""

    def strip_names(stem: str, names: str) -> str:
        return re.sub(r"[\W_]", "", re.sub(names, "", stem.lower()))

    stem = path.name.partition(".")[0]
    siblings = [
        sibling
        for sibling in sorted(path.parent.iterdir())
        if sibling.suffix in _LIST_SUFFIXES and sibling != path and sibling.is_file()
        if is_metadata(sibling.name) or (path.suffix == ".npy" and sibling.stem == stem)
    ]
    for key in (strip_names(stem, ""), strip_names(stem, _MATRIX_NAMES), ""):
        for sibling in sorted(siblings, key=lambda sibling: sibling.suffix != path.suffix):
            if strip_names(sibling.stem, _LIST_NAMES) == key:
                yield sibling


def load_array(name: str, data: bytes) -> NDArray[Any]:
    try:
        return np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # its header is parsed as Python, which can fail in many ways
        if "allow_pickle" in str(error):
            raise ExplorerError(
                "{name} is an array of Python objects, which is a pickle, and opening one can run "
                "any code; save the words as a text file, or with dtype=str.",
                name=name,
            ) from error
        raise ExplorerError(
            "{name} is truncated or damaged; use another copy of it.", name=name
        ) from error


def parse_word_list(name: str, data: bytes) -> list[str]:
    """Parse a NumPy array, JSON, or lines. As in the Projector, only a table has a header."""
    if data.startswith(NUMPY_MAGIC):
        array = load_array(name, data).ravel()
        if array.dtype.kind == "S" and array.nbytes:
            return Decoder(name).decode_block(b"\n".join(array.tolist())).split("\n")
        words = [*map(str, array.tolist())] if array.nbytes else []
    else:
        text = normalize_newlines(Decoder(name).decode_block(data))
        words = _parse_json_words(text) if name.endswith(".json") else _parse_lines(name, text)
    if not words:
        raise ExplorerError("{name} has no words in it.", name=name)
    return words


def _parse_json_words(text: str) -> list[str]:
    """Parse a list of words, or an object from words to row indices or the reverse."""
    try:
        words = json.loads(text)
        if isinstance(words, dict):
            has_index_values = all(isinstance(value, int) for value in words.values())
            rows = {v: k for k, v in words.items()} if has_index_values else words
            rows = {int(index): word for index, word in rows.items()}
            first_index = min(rows)  # Keras counts from 1, and leaves row 0 for padding
            words = ["<pad>"] * (first_index == 1) + [
                rows[first_index + i] for i in range(len(words))
            ]
    except (ValueError, KeyError, RecursionError):
        return []
    return [*map(str, words)] if isinstance(words, list) else []


def _parse_lines(name: str, text: str) -> list[str]:
    lines = [line.rstrip("\t ") for line in text.split("\n") if line.strip()]
    has_counts = all(re.fullmatch(r"\S+ \d+", line) for line in lines)  # as GloVe's vocab.txt has
    rows = (
        [row or [""] for row in csv.reader(lines)]
        if name.endswith(".csv")
        else [line.split(" " if has_counts else "\t") for line in lines]
    )
    if not rows:
        return []
    first = rows[0]
    if len(first) > 1 and first[0] and any(map(is_number, first)):  # no header
        column = next((c for c, cell in enumerate(first) if not is_number(cell)), 0)
    else:
        column = min(range(len(first)), key=lambda c: (rank_word_heading(first[c]), not first[c]))
        rows = rows[len(first) > 1 :]
    return [row[min(column, len(row) - 1)].strip(" ") for row in rows]
