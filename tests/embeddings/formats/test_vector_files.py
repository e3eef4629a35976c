import bz2
import gzip
import io
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests import gensim_reference
from w2v_core import ExplorerError, Vectors
from w2v_core.common.container import Container
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats import vector_import, vector_rows
from w2v_core.embeddings.formats.vector_export import create_writers, export_to_bytes
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.sessions.transfers import bundle_uploads

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WORDS = ["</s>", "Berlin", "1984", "北京", "non\u00a0breaking", ","]
MATRIX = np.random.default_rng(0).normal(size=(6, 5)).astype(np.float32)
MATRIX[1, 0] = np.frombuffer(b" \n \n", np.float32)[0]  # floats can contain separator bytes


@pytest.fixture
def load(tmp_path):
    def load_vectors(data, **options):
        (tmp_path / "file").write_bytes(data.encode() if isinstance(data, str) else data)
        return Vectors.load(tmp_path / "file", **options)

    return load_vectors


def export_with_gensim(**options):
    return bytes.fromhex(gensim_reference.save_vectors(WORDS, MATRIX, options))


def build_zip(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("README.txt", "About these vectors")
        archive.writestr("vectors", data)
    return file.getvalue()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, build_zip])
@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_gensim_files_load_exactly(load, options, compress, monkeypatch):
    monkeypatch.setattr(vector_import, "_BLOCK_BYTES", 131)  # so that rows straddle blocks
    data = compress(export_with_gensim(**options))
    for limit in (None, 4):
        vectors = load(data, limit=limit)
        assert vectors.words == WORDS[:limit]
        np.testing.assert_array_equal(vectors.matrix, MATRIX[:limit])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace("\n", "\n\n").encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_text_format_tolerates_whitespace_and_encoding_changes(load, resave):
    vectors = load(resave(export_with_gensim().decode()))
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1, unique=True
    ),
    st.sampled_from(["text", "binary"]),
    st.data(),
)
def test_export_and_import_round_trip(words, format, data):
    floats = st.floats(width=32, allow_nan=False, allow_infinity=False)
    matrix = data.draw(
        arrays(np.float32, (len(words), data.draw(st.integers(1, 9))), elements=floats)
    )
    file = export_to_bytes(create_writers(format, words, matrix, None))
    container = read_vectors(Upload("file", file))
    assert container.document == {"words": words, "flaws": []}
    np.testing.assert_array_equal(container.arrays["input_vectors"], matrix)


@pytest.mark.parametrize(
    ("data", "warning", "words"),
    [
        (b"2 2\na\xe4 1 2\na\xe5 3 4\n", "2 words have broken bytes", ["a\\xe4", "a\\xe5"]),
        ("a 1 2\nb 3 4\na 5 6\n", "1 word has a duplicate", ["a", "b"]),
        (". . . 1 2\nb 3 4\nnew york 5 6\n", "2 words have spaces", [". . .", "b", "new york"]),
        ("9000000000 2\na 1 2\nb 3 4\n", "promises 9,000,000,000 x 2.*2 x 2", ["a", "b"]),
        ("1 2\na 1 2\nb 3 4\n", "promises 1 x 2", ["a", "b"]),
        ("2 300\na 1 2\nb 3 4\n", "promises 2 x 300.*2 x 2", ["a", "b"]),
        (b"2 2\na " + np.float32([1, 2]).tobytes() + b"b \0\0", "promises 2 x 2", ["a"]),
    ],
)
def test_recoverable_defect_emits_import_warning(load, data, warning, words):
    with pytest.warns(UserWarning, match=warning):
        vectors = load(data)
    assert (vectors.words, vectors.matrix[0].tolist()) == (words, [1, 2])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("3 2\na 1 2\n\nb 3\nc 5 6\n", "line 4, has a vector of length 1"),
        ("3 2\na 1\nb 3 4\nc 5 6\n", "line 2, has a vector of length 1"),
        ("a 1 2\nb 3 4 5\nc 5 6\n", "line 2, has a vector of length 3"),
        ("a 1 2\nb nan 4\n", "line 2, has a NaN"),
        ("a 1 2\nb 1e99 4\n", "line 2, has a NaN or an infinite"),
        ("a 1,5 2,5\n", "decimals with a point"),
        (b"1 2\na " + np.float32([1, np.nan]).tobytes(), r"vector 1 \(a\), has a NaN"),
        (b"9 1\n" + (b"a " + np.float32([1, 2, 3]).tobytes()) * 9, "does not hold binary vectors"),
        (pickle.dumps({"a": [1.0]}), "is a pickle"),
        (gzip.compress(pickle.dumps({"a": [1.0]}, 2)), "is a pickle"),
        (np.int32([793712314, 12, 100]).tobytes(), "native fastText"),
        ("It was the best of times.\n", "not a vector file"),
        ("", "not a vector file"),
    ],
)
def test_malformed_file_error_states_cause(load, data, message):
    with pytest.raises(ExplorerError, match=message):
        load(data)


def test_oversized_file_is_rejected_unless_limited(load, monkeypatch):
    monkeypatch.setattr(vector_rows, "MAX_VALUES", 20)
    with pytest.raises(ExplorerError, match="first 4 words"):
        load(export_with_gensim())
    assert len(load(export_with_gensim(), limit=4)) == 4


@given(
    st.lists(st.sampled_from([b"2 2\n", b"a", b" ", b"1", b"\n", b"\0", b"\xff\xfe", b"e", b"-"]))
)
def test_arbitrary_bytes_yield_finite_vectors_or_error(parts):
    try:
        container = read_vectors(Upload("file", b"".join(parts)))
    except ExplorerError as error:
        assert "file" in str(error)
    else:
        assert np.isfinite(container.arrays["input_vectors"]).all()


def test_lookup_tries_exact_then_lowercase_word():
    vectors = Vectors(["Apple", "apple", "pear"], np.eye(3))
    assert [vectors.lookup.require_row(word) for word in ("Apple", "APPLE", "Pear")] == [0, 1, 2]


def test_projector_metadata_has_header_only_with_two_columns(model, tmp_path):
    model.vectors.export(tmp_path / "out.tsv", "projector")
    labels = (tmp_path / "out_metadata.tsv").read_text().splitlines()
    assert labels[:2] == ["word\tcount", f"the\t{model.vocabulary.counts[0]}"]
    rows = np.loadtxt(tmp_path / "out.tsv", np.float32, delimiter="\t")
    np.testing.assert_array_equal(rows, model.vectors.matrix)

    Vectors(["a\tb", "\u00a0", "c"], np.eye(3)).export(tmp_path, "projector")
    assert (tmp_path / "metadata.tsv").read_text() == "a_b\n(blank)\nc\n"


def test_zip_member_with_leading_nul_in_name_is_read(load):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("Xname", "a 1 2\nb 3 4\n")
    assert load(file.getvalue().replace(b"Xname", b"\0name")).words == ["a", "b"]


def test_nan_in_container_is_reported_as_corruption(load):
    matrix = np.array([[1, np.nan]], np.float32)
    with pytest.raises(ExplorerError, match="damaged"):
        load(Container("vectors", {"words": ["a"]}, {"input_vectors": matrix}).to_bytes())


@pytest.mark.parametrize("out", ["a.tsv", "."])
def test_projector_files_round_trip(out, model, tmp_path):
    for vectors in (model.vectors, Vectors(["1", "北京"], np.eye(2))):
        vectors.export(tmp_path / out, "projector")
        loaded = Vectors.load(tmp_path / out)
        assert (loaded.words, loaded.matrix.tolist()) == (vectors.words, vectors.matrix.tolist())
        assert Vectors.load(tmp_path / out, limit=1).words == vectors.words[:1]


def test_projector_vectors_require_matching_metadata():
    rows, words = (
        Upload("v.tsv", b"0.5\t1\r\n-2\t3\r\n"),
        Upload("meta.tsv", b"n\tword\n1\ta\n2\tb"),
    )
    assert read_vectors(bundle_uploads([words, rows])).document == {
        "words": ["a", "b"],
        "flaws": [],
    }
    with pytest.raises(ExplorerError, match="Embedding Projector"):
        read_vectors(rows)
    with pytest.raises(ExplorerError, match="2 vectors, but its metadata has 1 "):
        read_vectors(bundle_uploads([rows, Upload("metadata.tsv", b"a")]))


def test_projector_import_tolerates_spreadsheet_padding():
    rows = Upload("v.tsv", b"0.5\t1\n \n-2\t3\n\t\n0.1\t4\n")
    container = read_vectors(bundle_uploads([rows, Upload("meta.tsv", b"a\t\nb \t\nc\t\n")]))
    assert container.document["words"][-2:] == ["b", "c"]
    assert container.arrays["input_vectors"][-2].tolist() == [-2, 3]
    rows = Upload("v.tsv", rows.data.replace(b"\t1", b"\tnan"))
    with pytest.raises(ExplorerError, match=r"^v\.tsv, line 1, has a NaN"):
        read_vectors(bundle_uploads([rows, Upload("meta.tsv", b"a\nb\nc")]))


def test_missing_word_error_suggests_pos_tagged_forms():
    vectors = Vectors(["kind_ADJ", "king_NOUN", "king_kong", "king_PROPN"], np.eye(4))
    with pytest.raises(ExplorerError, match=r"Did you mean king_NOUN, king_PROPN\?"):
        vectors.most_similar("king")


@pytest.mark.parametrize(
    "text",
    [
        "The crust is not good.\t0\nWe loved the soup.\t1\nA fine place for lunch.\t1\n",
        "sentence\tlabel\nSo bad\t-1\nLoved it\t1\nFine\t0\n",
        "It was cold and dark 0.25 1\nWe loved the soup 0.75 0\n",
        "汤很好喝，下次再来。\t1\t5\n房间又冷又暗。\t0\t2\n",
    ],
)
def test_labelled_sentences_are_rejected_as_vectors(load, text):
    with pytest.raises(ExplorerError, match=r"holds text with labels or scores.*Corpus page"):
        load(text)


@pytest.mark.parametrize(
    ("text", "shape"),
    [("2 1\nnew york 1\nold town 0\n", (2, 1)), ("new york 1 2\nold town 3 4\n", (2, 2))],
)
def test_low_dimensional_phrase_vectors_load(load, text, shape):
    with pytest.warns(UserWarning, match="spaces inside"):
        assert load(text).matrix.shape == shape
