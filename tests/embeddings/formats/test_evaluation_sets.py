import csv
import io
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from w2v_core import ExplorerError
from w2v_core.common.spreadsheet import to_csv
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.formats.evaluation_sets import read_evaluation_set

WORDS = st.text("efgé北京'", min_size=2, max_size=6)


def parse_set(text, encoding="utf-8"):
    return read_evaluation_set(Upload("set.txt", text.encode(encoding)))


@given(
    st.lists(st.tuples(WORDS, WORDS, st.integers(0, 40).map(lambda n: n / 4)), min_size=2),
    st.sampled_from(["\t", ",", ";", " "]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_pairs_parse_with_any_separator_and_optional_header(pairs, separator, newline, has_header):
    rows = [("first", "second", "score")] * has_header + pairs
    evaluation_set = parse_set(
        newline.join(separator.join(map(str, row)) for row in rows), "utf-8-sig"
    )
    assert [
        (*w, rating) for w, rating in zip(evaluation_set.words, evaluation_set.ratings, strict=True)
    ] == pairs


@given(st.dictionaries(WORDS, st.lists(st.tuples(*[WORDS] * 4), min_size=1), min_size=1))
def test_analogies_preserve_sections(sections):
    text = "".join(
        f": {name}\n" + "".join(" ".join(words) + "\n" for words in questions)
        for name, questions in sections.items()
    )
    evaluation_set = parse_set(text, "utf-16")
    expected = [(name, words) for name, questions in sections.items() for words in questions]
    assert list(zip(evaluation_set.sections, evaluation_set.words, strict=True)) == expected


@given(st.text('ab1.,;:#"\t\r\n \0', max_size=60))
def test_arbitrary_text_yields_evaluation_set_or_error(text):
    with suppress(ExplorerError):
        evaluation_set = parse_set(text)
        assert {len(words) for words in evaluation_set.words} == {
            2 if evaluation_set.kind == "pairs" else 4
        }


def test_malformed_line_is_reported():
    evaluation_set = parse_set("cat dog 7\ncar 3\nsun moon 5,5\nsea sky 4")
    assert evaluation_set.ratings == [7, 5.5, 4]
    assert "line 2" in evaluation_set.import_warnings[0]


def test_invalid_first_row_and_total_are_reported_but_title_is_not():
    evaluation_set = parse_set(
        "Pairs\nw1,w2,score\ncat,dog,n/a\nsun,moon,５．５\nsea,sky,4\nup,on,1\nTotal,,9"
    )
    assert evaluation_set.ratings == [5.5, 4, 1]
    assert "2 lines" in evaluation_set.import_warnings[0]


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("a,b,c,d,Remarks\nhe,she,his,her,easy\nhe,she,king,queen,", "all"),
        ("Kind,a,b,c,d\nsex,he,she,his,her\nsex,he,she,king,queen", "sex"),
        ("sex,he,she,his,her\nsex,he,she,king,queen", "sex"),
    ],
)
def test_header_identifies_word_columns(text, section):
    evaluation_set = parse_set(text)
    assert evaluation_set.words == [("he", "she", "his", "her"), ("he", "she", "king", "queen")]
    assert (evaluation_set.sections, evaluation_set.import_warnings) == ([section] * 2, ())


def test_prose_is_rejected():
    with pytest.raises(ExplorerError, match="neither analogies"):
        parse_set("It was a dark and stormy night.\nNobody came.")


def test_csv_export_escapes_formulas():
    data = to_csv(["=a", "n"], [["@b", -1.5], ['北京,"', None]])
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert rows == [["'=a", "n"], ["'@b", "-1.5"], ['北京,"', ""]]


def format_columns(columns, order, separator=","):
    rows = zip(*([heading, *columns[heading]] for heading in order), strict=True)
    return "\n".join(separator.join(map(str, row)) for row in rows)


PAIRS = {
    "": [0, 1, 2],
    "category": ["family", "", "other"],
    "Word 1": ["sister", "good", "house"],
    "word_2": ["aunt", "bad", "letter"],
    "SD": [0.5, 1.5, 0.25],
    "Human (mean)": [8, 3.5, 1],
}


@given(st.permutations(list(PAIRS)), st.sampled_from(",;\t"))
@example(["category", "Word 1", "word_2", "Human (mean)"], ",")
def test_pair_columns_are_detected_by_header_in_any_order(order, separator):
    evaluation_set = parse_set(format_columns(PAIRS, order, separator))
    assert evaluation_set.words == [("sister", "aunt"), ("good", "bad"), ("house", "letter")]
    assert (evaluation_set.ratings, evaluation_set.import_warnings) == ([8, 3.5, 1], ())


ANALOGIES = {
    "": [0, 1],
    "type": ["sex", "size"],
    "word1": ["he", "big"],
    "word2": ["she", "bigger"],
    "word3": ["king", "old"],
    "target": ["queen", "older"],
}


@given(st.permutations(list(ANALOGIES)))
def test_analogy_columns_are_detected_by_header_in_any_order(order):
    evaluation_set = parse_set(format_columns(ANALOGIES, order))
    assert evaluation_set.words == [
        ("he", "she", "king", "queen"),
        ("big", "bigger", "old", "older"),
    ]
    assert (evaluation_set.sections, evaluation_set.import_warnings) == (["sex", "size"], ())


@pytest.mark.parametrize(
    "text",
    [
        "relation,cue,target,strength\nkin,sister,aunt,8\nfar,good,bad,3.5",
        "类别,词语1,词语2,相似度\nkin,sister,aunt,8\nfar,good,bad,3.5",
        "#,topic,w1,w2,score\n1,kin,sister,aunt,8\n2,far,good,bad,3.5",
        "w1,w2,rater 1,rater 2,mean\nsister,aunt,7,9,8\ngood,bad,3,4,3.5",
        "sister\taunt\tN\t8\tCOHYPONYMS\ngood\tbad\tA\t3.5\tANTONYMS",
        "word1 word2 score\n1 sister aunt 8\n2 good bad 3.5",
    ],
)
def test_extra_columns_are_ignored(text):
    evaluation_set = parse_set(text)
    assert evaluation_set.words == [("sister", "aunt"), ("good", "bad")]
    assert (evaluation_set.ratings, evaluation_set.import_warnings) == ([8, 3.5], ())


@pytest.mark.parametrize("header", ["", "x,y,z,score\n"])
def test_three_word_columns_require_header(header):
    with pytest.raises(ExplorerError, match="word1 and word2"):
        parse_set(header + "family,sister,aunt,8\nother,good,bad,3.5")


def test_ambiguous_rating_column_is_reported():
    evaluation_set = parse_set("word1,word2,similarity,relatedness\nsister,aunt,8,9\ngood,bad,1,7")
    assert evaluation_set.ratings == [8, 1]
    assert '"similarity" and not "relatedness"' in evaluation_set.import_warnings[0]
