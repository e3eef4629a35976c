"""Import of vectors from tables with other columns, JSON, Parquet and NumPy, in any encoding."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from w2v_core import ExplorerError, Vectors
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.sessions import bundle_uploads

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WORDS = ["tea", "茶", "a,b", 'say "hi"', "chapter 1", "1984", '\\"', '"']
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 12)).astype(np.float32)
COUNTS = [900, 700, 120, 95, 60, 9, 5, 3]
VECTORS = dict(zip(WORDS, MATRIX.tolist(), strict=True))
WIDE = pd.DataFrame(MATRIX, index=WORDS)
CELLS = pd.DataFrame({"kind": "noun", "text": WORDS, "n": COUNTS, "embedding": MATRIX.tolist()})


def format_cells(format_vector, **options):
    return CELLS.assign(embedding=[*map(format_vector, MATRIX)]).to_csv(**options)


def format_lines(format_line):
    return "".join(f"{format_line(word, vector)}\n" for word, vector in VECTORS.items())


def join_values(vector, separator):
    return separator.join(map(str, vector))


def save_array(array, save=np.save):
    file = io.BytesIO()
    save(file, **array) if isinstance(array, dict) else save(file, array)
    return file.getvalue()


def read_data(data, limit=None):
    container = read_vectors(Upload("v", data.encode() if isinstance(data, str) else data), limit)
    document = container.document
    return document["words"], container.arrays["input_vectors"], document["flaws"]


FILES = {
    "lists": CELLS.to_csv(),
    "lists, tabs": CELLS.to_csv(sep="\t", index=False),
    "lists, semicolons": CELLS.to_csv(sep=";"),
    "lists, no header": CELLS[["text", "embedding"]].to_csv(header=False, index=False),
    "lists first": CELLS[["embedding", "text"]].to_csv(index=False),
    "arrays that span lines": format_cells(str),
    "array reprs": format_cells(repr),
    "lists of NumPy scalars": format_cells(list),
    "spaces in a cell": format_cells(lambda vector: join_values(vector, " ")),
    "commas after a tab": format_lines(lambda word, v: f"{word}\t{join_values(v, ',')}"),
    "commas after a space": format_lines(lambda word, v: f"{word} {join_values(v, ',')}")
    .replace("chapter 1", '"chapter 1"')
    .replace('say "hi"', '"say ""hi"""'),
    "printed lists": format_lines(lambda word, vector: f"{word} {vector}"),
    "pandas TSV": WIDE.to_csv(sep="\t"),
    "unquoted TSV": WIDE.to_csv(sep="\t", quoting=csv.QUOTE_NONE, quotechar="\a"),
    "labels beside dimensions": WIDE.add_prefix("dim_").assign(pos="n").to_csv(index_label="word"),
    "JSON object": json.dumps(VECTORS),
    "JSON object, indented": json.dumps(VECTORS, indent=2, ensure_ascii=False),
    "JSON object of objects": json.dumps({w: {"n": 3, "vec": v} for w, v in VECTORS.items()}),
    "JSON object in an object": json.dumps({"dim": 12, "vectors": VECTORS}),
    "JSON numbers as strings": json.dumps({w: [*map(str, v)] for w, v in VECTORS.items()}),
    "JSON pairs": json.dumps([*VECTORS.items()]),
    "JSON parallel lists": json.dumps({"vectors": MATRIX.tolist(), "words": WORDS}),
    **{
        f"JSON {name} by {orient}": frame.to_json(orient=orient)
        for name, frame in {"cells": CELLS, "dimensions": WIDE}.items()
        for orient in ("columns", "index", "split", "table")
    },
    "JSON records": CELLS.to_json(orient="records"),
    "JSON Lines": CELLS.to_json(orient="records", lines=True),
    "JSON Lines of one key": format_lines(lambda word, vector: json.dumps({word: vector})),
    "JSON Lines with metadata": format_lines(
        lambda word, v: json.dumps({"id": f"x{v[0]}", "values": v, "metadata": {"text": word}})
    ),
    "gzipped JSON": gzip.compress(json.dumps(VECTORS).encode(), mtime=0),
    "npz": save_array({"vectors": MATRIX, "words": WORDS, "counts": COUNTS}, np.savez),
    "npz, unnamed": save_array({"arr_0": WORDS, "arr_1": MATRIX}, np.savez_compressed),
}


@pytest.mark.parametrize("kind", FILES)
def test_vectors_load_without_warnings(kind):
    for limit in (None, 3):
        words, matrix, warnings = read_data(FILES[kind], limit)
        assert (words, warnings) == (WORDS[:limit], [])
        np.testing.assert_allclose(matrix, MATRIX[:limit], atol=1e-6)


def test_parquet_loads_list_fixed_size_list_and_dimension_columns():
    fixed = pa.table({"word": WORDS, "v": pa.FixedSizeListArray.from_arrays(MATRIX.ravel(), 12)})
    parquet.write_table(fixed, file := io.BytesIO())
    for data in (CELLS.to_parquet(), file.getvalue(), WIDE.add_prefix("d").to_parquet()):
        words, matrix, warnings = read_data(data)
        assert (words, matrix.tolist(), warnings) == (WORDS, MATRIX.tolist(), [])
    with pytest.raises(ExplorerError, match="truncated or damaged"):
        read_data(file.getvalue()[:-20])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (WIDE.add_prefix("dim_").assign(count=COUNTS).to_csv(), "skipped: count"),
        (WIDE.assign(share=0.5).to_csv(index_label="word"), "skipped: share"),
        (WIDE.set_axis([*"abcdefghijkl"], axis=1).assign(freq=0.5).to_csv(), "skipped: freq"),
        (WIDE.assign(count=COUNTS).to_csv(header=False), "value 13 of each row"),
        (
            "".join(
                f"w{n} {n} {join_values(v, ' ')}\n" for n, v in zip(COUNTS, MATRIX, strict=True)
            ),
            "value 1 of each row",
        ),
    ],
    ids=range(5),
)
def test_statistic_column_is_skipped_with_warning(text, warning):
    _, matrix, (actual_warning,) = read_data(text)
    np.testing.assert_allclose(matrix, MATRIX, atol=1e-6)
    assert warning in actual_warning


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "老师 教师 苹果 香蕉 火车 汽车 医院 学校"),
        ("big5", "老師 成功 蘋果 香蕉 火車 汽車 醫院 學校"),  # 功 ends in the byte of a backslash
        ("cp1251", "король королева мужчина женщина город река школа поезд"),
    ],
)
@pytest.mark.parametrize("format", ["text", "glove", "binary", "csv", "json"])
def test_words_are_decoded_from_legacy_encoding(encoding, words, format):
    vectors = dict(zip(words.split(), MATRIX, strict=True))
    rows = "".join(f"{word} {join_values(vector, ' ')}\n" for word, vector in vectors.items())
    records = (word.encode(encoding) + b" " + vector.tobytes() for word, vector in vectors.items())
    data = {
        "text": f"8 12\n{rows}",
        "glove": rows,
        "binary": b"\n".join([b"8 12", *records]),
        "csv": WIDE.set_axis(words.split()).to_csv(),
        "json": json.dumps({w: v.tolist() for w, v in vectors.items()}, ensure_ascii=False),
    }[format]
    actual_words, matrix, _ = read_data(data if format == "binary" else data.encode(encoding))
    assert actual_words == words.split()
    np.testing.assert_allclose(matrix, MATRIX, atol=1e-6)


def test_truncated_utf8_words_do_not_change_encoding():
    words = [
        word.encode() for word in ["老师", "教师", "苹果", "香蕉", "火车", "汽车", "医院", "学校"]
    ]
    data = b"".join(word + b" 0.5 1\n" for word in [*words, *(word[:-1] for word in words[:3])])
    actual_words, _, (warning,) = read_data(data)
    assert actual_words[:2] == ["老师", "教师"] and "3 words have broken bytes" in warning


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("words.txt", "\n".join(WORDS).encode()),
        ("en_vocab.txt", "\r\n".join(WORDS).encode("utf-16")),
        ("en_vectors.txt", "\n".join(WORDS).encode()),
        ("vocab.tsv", "".join(f"{w}\t{n}\n" for w, n in zip(WORDS, COUNTS, strict=True)).encode()),
        ("vocab.csv", CELLS[["n", "text"]].to_csv().encode()),
        ("vocab.json", json.dumps(WORDS).encode()),
        ("word2id.json", json.dumps({word: WORDS.index(word) for word in sorted(WORDS)}).encode()),
        ("words.npy", save_array(WORDS)),
    ],
)
def test_array_takes_words_from_sibling_or_upload(tmp_path, name, data):
    (tmp_path / "en_vectors.npy").write_bytes(array := save_array(MATRIX.astype(np.float64)))
    (tmp_path / "de_vocab.txt").write_text("\n".join("abcdefgh"))
    (tmp_path / name).write_bytes(data)
    vectors = Vectors.load(tmp_path / "en_vectors.npy")
    assert (vectors.words, vectors.matrix.tolist()) == (WORDS, MATRIX.tolist())
    upload = bundle_uploads([Upload(name, data), Upload("en_vectors.npy", array)])
    assert read_vectors(upload).document == {"words": WORDS, "flaws": []}


def test_npz_with_array_for_each_word_loads():
    words, matrix, _ = read_data(save_array({"tea": MATRIX[0], "and/or": MATRIX[1]}, np.savez))
    assert (words, matrix.tolist()) == (["tea", "and/or"], MATRIX[:2].tolist())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (save_array(MATRIX), "has no words"),
        (save_array(MATRIX)[:-9], "truncated"),
        (save_array(np.array(VECTORS)), "is a pickle"),
        (save_array({"m": MATRIX, "w": np.array(WORDS, object)}, np.savez), "is a pickle"),
        (save_array({"m": MATRIX, "w": WORDS[:5]}, np.savez), "8 vectors, but .* 5 words"),
        (save_array({"m": MATRIX * np.inf, "w": WORDS}, np.savez), r"vector 1 \(tea\)"),
        (save_array({"a": MATRIX, "b": MATRIX, "w": WORDS}, np.savez), "2 two-dimensional"),
        (json.dumps(VECTORS)[:-9], "not valid JSON"),
        (json.dumps(VECTORS | {"x": [1.5, 2]}), "record 9, has a vector of length 2"),
        (json.dumps(VECTORS | {"x": [None] * 12}), "record 9, has a NaN"),
        (FILES["JSON Lines"] + '{"text": \n', "line 9, is not valid JSON"),
        (CELLS[["embedding"]].to_json(orient="records"), "vectors but no words"),
        (WIDE.add_prefix("v").to_csv(index=False), "vectors but no words"),
        (CELLS[["text", "n"]].to_json(orient="records"), "no column of vectors"),
        (format_cells(lambda _: np.linspace(0, 1, 1536)), "line 2, has .* NumPy omits"),
        (CELLS.to_csv() + "8,noun,x,1,\n", "line 10, has a vector of length 0"),
        ("city,country,lat,lon\nOslo,Norway,59.9,10.7\nLima,Peru,-12.0,-77.0\n", "not a vector"),
        ("text,a,b\nIt was cold,0.5,1\nWe loved the soup,0.1,0\n", "text with labels"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "data",
)
def test_invalid_file_error_states_cause(data, message):
    with pytest.raises(ExplorerError, match=message):
        read_data(data)


@given(
    st.lists(
        st.text(st.sampled_from('ab1."\\,;[]茶'), min_size=1, max_size=5),
        min_size=1,
        max_size=8,
        unique=True,
    ),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_pandas_table_round_trips_any_words(words, separator, is_one_cell):
    matrix = MATRIX[: len(words)]
    frame = pd.DataFrame({"vector": matrix.tolist()} if is_one_cell else matrix, index=words)
    actual_words, actual_matrix, warnings = read_data(
        frame.to_csv(sep=separator, index_label="word")
    )
    assert (actual_words, warnings) == (words, [])
    np.testing.assert_allclose(actual_matrix, matrix, atol=1e-6)


@given(
    st.recursive(
        st.sampled_from([None, True, 1, 0.5, 10**400, "a", "\ud800", [0.5, 1], [2, 0.1]]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(
                st.sampled_from(["word", "0", "1", "data", "columns", "index"]), inner
            )
        ),
    )
)
def test_arbitrary_json_yields_finite_vectors_or_error(document):
    try:
        words, matrix, _ = read_data(json.dumps(document))
    except ExplorerError as error:
        assert str(error).startswith("v")
    else:
        assert len(words) == len(matrix) and np.isfinite(matrix).all()
