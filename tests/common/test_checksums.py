import random
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy

from w2v_core import ExplorerError, Vectors
from w2v_core.common.container import BLOCK_BYTES, Container, compute_checksums, parse_container
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.training.model import pack_model


def find_undetected_bit_flips(data, bits, load):
    """Return the indices in `bits` at which `load` accepts `data` with that bit flipped."""
    accepted = []
    for bit in bits:
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        with suppress(ExplorerError):
            load(bytes(flipped))
            accepted.append(bit)
    return accepted


@pytest.mark.parametrize("kind", ["model", "vectors", "corpus", "snapshots"])
def test_container_detects_every_bit_flip(kind):
    arrays = {"ids": np.arange(3, dtype=np.int32), "none": np.ones((0, 2), np.float16)}
    data = Container(kind, {"words": ["北京"]}, arrays).to_bytes()

    def load_container(data):
        return parse_container(data, "file", (kind,))

    assert load_container(data).arrays.keys() == arrays.keys()
    assert find_undetected_bit_flips(data, range(8 * len(data)), load_container) == []


def test_model_import_detects_bit_flips(model):
    data, rng = pack_model(model).to_bytes(), random.Random(0)
    bits = [*range(0, 80, 7), *rng.sample(range(8 * len(data)), 260)]
    assert (
        find_undetected_bit_flips(data, bits, lambda data: read_vectors(Upload("file", data))) == []
    )


def test_matrix_checksums_are_per_block():
    matrix = np.zeros((5, BLOCK_BYTES // 8), np.float32)  # two rows per block
    before = compute_checksums({"m": matrix})["m.crc32"]
    matrix[4, -1] = 1
    assert (compute_checksums({"m": matrix})["m.crc32"] == before).tolist() == [True, True, False]


def test_container_without_checksums_is_rejected(model, tmp_path):
    arrays = safetensors.numpy.load(pack_model(model).to_bytes())
    without_checksums = {
        name: array for name, array in arrays.items() if not name.endswith(".crc32")
    }
    safetensors.numpy.save_file(without_checksums, tmp_path / "m.w2v")
    with pytest.raises(ExplorerError, match="damaged"):
        Vectors.load(tmp_path / "m.w2v")


def test_header_length_matching_pickle_magic_is_accepted():
    files = (Container("vectors", {}, {"m" * n: np.ones(1)}).to_bytes() for n in range(300))
    data = next(data for data in files if data.startswith(b"\x80\x02"))
    assert read_vectors(Upload("file", data)).kind == "vectors"


def test_limited_load_verifies_only_requested_rows(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(4_000, 300)).astype(np.float32)
    document = {"words": [f"w{row}" for row in range(len(matrix))]}
    data = Container("vectors", document, {"input_vectors": matrix}).to_bytes()
    for row, is_read in ((5, True), (3_999, False)):
        path = tmp_path / f"{row}.w2v"
        path.write_bytes(data.replace(matrix[row].tobytes(), bytes(1_200)))
        with pytest.raises(ExplorerError, match="damaged"):
            Vectors.load(path, limit=10 if is_read else None)
    assert (Vectors.load(path, limit=10).matrix == matrix[:10]).all()
