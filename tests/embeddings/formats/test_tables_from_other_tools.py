"""Import of vectors and evaluation sets from tables written by pandas and R."""

import numpy as np
import pandas as pd
import pytest

from w2v_core import ExplorerError, Vectors
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.evaluation_sets import read_evaluation_set

WORDS = ["tea", "茶", "a,b", 'say"', "new york", "1984", "milk"]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 4)).round(4)
FRAME = pd.DataFrame(MATRIX, index=WORDS)


def format_r_table(column_names, separator=" ", escape='\\"', decimal="."):
    rows = (
        ['"' + word.replace('"', escape) + '"', *(str(v).replace(".", decimal) for v in values)]
        for word, values in zip(WORDS, MATRIX, strict=True)
    )
    lines = [[f'"{name}"' for name in column_names]] * bool(column_names) + [*rows]
    return "".join(separator.join(cells) + "\r\n" for cells in lines)


COLUMN_NAMES = ["V1", "V2", "V3", "V4"]
TABLES = {
    "to_csv": FRAME.to_csv(),
    "no headings": FRAME.to_csv(header=False),
    "a named index": FRAME.to_csv(index_label="word"),
    "a comma ends each line": FRAME.to_csv(lineterminator="\n").replace("\n", ",\n"),
    "tabs": FRAME.to_csv(sep="\t"),
    "a column of words": FRAME.reset_index(names="word").to_csv(),
    "words last": FRAME.assign(word=WORDS).to_csv(index=False),
    "counter, and words last": FRAME.assign(word=WORDS).reset_index(drop=True).to_csv(),
    "write.table": format_r_table(COLUMN_NAMES),
    "write.table with no headings": format_r_table([]),
    "write.csv": format_r_table(["", *COLUMN_NAMES], ",", '""'),
    "write.csv2": format_r_table(["", *COLUMN_NAMES], ";", '""', ","),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("kind", TABLES)
def test_vectors_load_from_pandas_and_r_tables(tmp_path, kind, encoding):
    (tmp_path / "table.txt").write_bytes(TABLES[kind].encode(encoding))
    vectors = Vectors.load(tmp_path / "table.txt")
    assert vectors.words == WORDS
    np.testing.assert_allclose(vectors.matrix, MATRIX, atol=1e-6)


def test_missing_value_error_states_line_number(tmp_path):
    (tmp_path / "table.csv").write_text(FRAME.replace(MATRIX[2, 1], np.nan).to_csv(), "utf-8")
    with pytest.raises(ExplorerError, match="line 4"):
        Vectors.load(tmp_path / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        "tea-n milk-n 8\nhot-j boil-v 5\ne-mail-n cup-n 1\n",
        ",similarity,word1,word2,relation\n0,8,tea,milk,x\n1,5,hot,boil,y\n2,1,e-mail,cup,z\n",
        "8\ttea\tmilk\n5\thot\tboil\n1\te-mail\tcup\n",
        '"word1"\t"word2"\t"score"\n"1"\t"tea"\t"milk"\t8\n"2"\t"hot"\t"boil"\t5\n'
        '"3"\t"e-mail"\t"cup"\t1\n',
    ],
)
def test_rated_pairs_parse_from_alternative_layouts(text):
    evaluation_set = read_evaluation_set(Upload("set.txt", text.encode()))
    assert evaluation_set.words == [("tea", "milk"), ("hot", "boil"), ("e-mail", "cup")]
    assert (evaluation_set.ratings, evaluation_set.import_warnings) == ([8, 5, 1], ())


@pytest.mark.parametrize("header", ["", ",type,word1,word2,word3,target\n"])
def test_analogies_parse_after_index_and_section_columns(header):
    evaluation_set = read_evaluation_set(
        Upload("set.csv", f"{header}0,kin,he,she,son,girl\n1,size,x,y,z,w\n".encode())
    )
    assert evaluation_set.words == [("he", "she", "son", "girl"), ("x", "y", "z", "w")]
    assert evaluation_set.sections == ["kin", "size"]


def test_isolated_pos_like_suffix_is_preserved():
    assert (
        read_evaluation_set(Upload("set.txt", b"vitamin-a carrot 7\ntea milk 8\n")).words[0][0]
        == "vitamin-a"
    )


def test_csv_export_round_trips_words_that_look_like_formulas(tmp_path):
    words = ["-", "=x", "@ann", "'tis", "'"]
    Vectors(words, np.random.default_rng(0).normal(size=(5, 3))).export(path := tmp_path / "v.csv")
    assert "\n'=x," in path.read_text("utf-8")
    assert Vectors.load(path).words == words
