"""Random mutations of valid files and queries must yield a valid result or an ExplorerError."""

import bz2
import gzip
import io
import lzma
import os
import random
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

from w2v_core import ExplorerError, Vectors
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.embeddings.queries import get_analogy_arrows, resolve_word_list
from w2v_core.embeddings.vectors import unpack_vectors
from w2v_core.training.model import unpack_model

FUZZ_SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
STORED_DIRECTORY = Path(__file__).parent / "stored"
BYTE_FRAGMENTS = [
    b"\n",
    b"\r",
    b" ",
    b"\t",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"-",
    b".",
    b",",
    b'"',
    b"0",
]
BYTE_FRAGMENTS += [
    b"nan",
    b"inf",
    b"1e39",
    b"1e-46",
    b"9" * 20,
    b"null",
    b"[]",
    b"\x00\x00\x80\x7f",
]
TEXT_FRAGMENTS = [
    *" +-−\"'“”_()*\\,;#\n\0\u200b\u0301\ud800ßİ２国😀",
    "king",
    "man",
    "  ",
    "a" * 300,
]


def generate_rngs():
    """Yield RNGs with seeds 1 to 1,000, then further ones until FUZZ_SECONDS has elapsed."""
    deadline, seed = time.monotonic() + FUZZ_SECONDS, 0
    while seed < 1_000 or time.monotonic() < deadline:
        yield random.Random(seed := seed + 1)
    print(f"{seed:,} cases")


def mutate_sequence(sequence, fragments, rng):
    for _ in range(rng.randint(1, 4)):
        start, source_start = (rng.randint(0, len(sequence)) for _ in range(2))
        fragment = rng.choice(
            [sequence[:0], sequence[source_start : source_start + rng.randint(1, 20)], *fragments]
        )
        removed_count = rng.choice([0, 1, len(fragment), len(fragment), 8, len(sequence)])
        sequence = sequence[:start] + fragment + sequence[start + removed_count :]
    return sequence


def compress_zip(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("vectors"), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


@pytest.fixture
def valid_files(tmp_path):
    vectors = Vectors(
        ["king", "café", "北京", "1984"], np.random.default_rng(0).normal(size=(4, 3))
    )
    for format in ("text", "binary"):
        vectors.export(tmp_path / format, format)
    text, binary = (tmp_path / "text").read_bytes(), (tmp_path / "binary").read_bytes()
    compressed = [
        gzip.compress(binary, mtime=0),
        bz2.compress(text),
        lzma.compress(text),
        compress_zip(text),
    ]
    models = [path.read_bytes() for path in sorted(STORED_DIRECTORY.glob("*/runs/*/model.w2v"))]
    return [text, text.partition(b"\n")[2], binary] * 3 + compressed + models


def import_vector_bytes(data):
    """Parse `data` as the app parses an imported file, and return its vectors."""
    contents = read_vectors(Upload("file", data))
    vectors = unpack_vectors(contents, "file")
    if contents.kind == "model":
        unpack_model(contents, "file")
    return vectors


def test_corrupt_vector_file_yields_valid_vectors_or_error(valid_files):
    for rng in generate_rngs():
        data = mutate_sequence(rng.choice(valid_files), [*BYTE_FRAGMENTS, rng.randbytes(1)], rng)
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            try:
                vectors = import_vector_bytes(data)
            except ExplorerError as error:
                assert "file" in str(error), data
                continue
            assert len(set(vectors.words)) == len(vectors.matrix) > 0, data
            assert np.isfinite(vectors.matrix).all(), data
            assert all(abs(cosine) < 1.001 for _, cosine in vectors.find_neighbours(0)), data


def test_mutated_query_yields_valid_results_or_error(model):
    imported = Vectors(["king", "Man", "woman", "c++", "-", "new york", "国"], np.eye(7) + 0.1)
    queries = ["king - man + woman", "king-man+woman", '"-" + c++', "new york", "国王 － 男人"]
    for rng in generate_rngs():
        query = mutate_sequence(rng.choice(queries), TEXT_FRAGMENTS, rng)
        vectors = rng.choice([imported, model.vectors])
        try:
            assert all(0 <= row < len(vectors) for row in resolve_word_list(vectors, query).rows), (
                query
            )
            assert all(abs(cosine) < 1.001 for _, cosine in vectors.most_similar(query)), query
            assert all(max(pair) < len(vectors) for pair in get_analogy_arrows(vectors, query)), (
                query
            )
        except ExplorerError as error:
            assert str(error).endswith((".", "?")), query
