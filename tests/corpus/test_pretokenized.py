"""Text that is already tokenized keeps its tokens, and prose is still segmented."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences, save_to_bytes, tokenize_text

TOKENS = [
    ["学校", "开设", "在线课程", "学生", "报名"],
    ["在线课程", "依靠", "学习平台", "运行"],
    ["学习平台", "记录", "答题时间"],
    ["老师", "查看", "答题时间", "在线课程"],
]
EXPECTED = list(map(" ".join, TOKENS))


def format_csv(rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def format_lines(format_tokens, rows=TOKENS):
    return "\n".join(map(format_tokens, rows))


TOKENIZED_FILES = {
    "lists.csv": pd.DataFrame({"tokens": TOKENS}).to_csv(),
    "lists.xlsx": save_to_bytes(pd.DataFrame({"tokens": map(str, TOKENS)}).to_excel),
    "lists.parquet": save_to_bytes(pd.DataFrame({"tokens": TOKENS}).to_parquet),
    "lists.txt": format_lines(str),
    "compact.txt": format_lines(str).replace(" ", ""),
    "numpy.txt": format_lines(str).replace(",", ""),
    "python2.txt": format_lines(ascii).replace("'\\", "u'\\"),
    "lists.json": json.dumps(TOKENS, indent=1),
    "spaces.jsonl": format_lines(lambda row: json.dumps({"words": [*row, " "]})),
    "escaped.csv": format_csv([["id", "cut"], *enumerate(map(json.dumps, TOKENS))]),
    "cells.csv": format_csv([["id", "cut"], *enumerate(map(",".join, TOKENS))]),
    "ragged.csv": format_csv(TOKENS),
    "padded.csv": pd.DataFrame(map(dict, map(enumerate, TOKENS))).to_csv(),
} | {
    f"delimiter{index}.txt": format_lines(delimiter.join)
    for index, delimiter in enumerate(["/", "/ ", " / ", ",", ", ", "，", "、", "|", ";", "\t"])
}


@pytest.mark.parametrize("name", TOKENIZED_FILES)
def test_tokenized_chinese_is_not_segmented_again(name):
    assert get_sentences(build_corpus(name, TOKENIZED_FILES[name])) == EXPECTED


def test_list_of_long_terms_is_not_segmented():
    rows = [["在线课程", "学习平台", "答题时间"], ["学习平台", "课堂教学法", "在线课程"]]
    assert get_sentences(build_corpus("a.json", json.dumps(rows))) == list(map(" ".join, rows))


def test_recurring_terms_between_commas_are_not_segmented():
    rows = [["在线课程", "学习平台", "答题时间"], ["答题时间", "在线课程", "学习平台"]]
    assert tokenize_text(format_lines(",".join, rows)) == list(map(" ".join, rows))


def test_punctuation_tokens_end_sentences():
    assert tokenize_text("/".join([*TOKENS[0], "。", *TOKENS[1], "。"])) == EXPECTED[:2]


def test_segment_option_overrides_detection():
    assert "在线课程" not in tokenize_text(format_lines(str), chinese="segment")[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "味道很好,送餐也快,下次再来,推荐\n好吃,分量足,价格实惠,包装不错"),
        ("a.csv", "味道很好,送餐也快,下次再来,推荐\n分量足,价格不贵\n汤是凉的,很咸,等了半天"),
        ("a.txt", "春眠觉晓迟/处处闻啼鸟/夜来风雨声/花落知多少/山中无历日"),
        ("a.txt", "人之初，性本善，性相近，习相远，苟不教，性乃迁"),
        ("a.txt", "好，好，好，明天上午一起坐车到北京去，走"),
        ("a.jsonl", json.dumps({"turns": ["我喜欢猫", "他喜欢狗", "你呢", "都很好", "是的"]})),
        ("a.txt", "苹果\t一种水果\n白菜\t一种蔬菜\n大米\t一种粮食"),
    ],
)
def test_short_clauses_are_still_segmented(name, text):
    assert build_corpus(name, text).origins[0].segmentation == "segment"


BASKETS = [
    ["salt"],
    ["oat milk", "figs", "salt", "rolls/buns"],
    ["figs", "oat milk"],
    ["leeks", "salt", "figs"],
]
BASKET_SENTENCES = ["salt", "oat_milk figs salt rolls_buns", "figs oat_milk", "leeks salt figs"]
FRAME = pd.DataFrame(map(dict, map(enumerate, BASKETS)))
BASKET_FILES = {
    "padded.csv": FRAME.to_csv(header=False, index=False),
    "ragged.csv": format_csv(BASKETS),
    "spaced.csv": format_lines(", ".join, BASKETS),
    "pandas.csv": FRAME.to_csv(),
    "headed.tsv": FRAME.rename(columns=lambda n: f"Item {n + 1}").to_csv(sep="\t", index=False),
    "r.csv": FRAME.rename(columns=lambda n: f"V{n + 1}").to_csv(sep=";", na_rep="NA"),
    "ids.csv": format_csv([["order", "items"], *([f"T{n}", *b] for n, b in enumerate(BASKETS))]),
    "sheet.xlsx": save_to_bytes(lambda file: FRAME.to_excel(file, header=False, index=False)),
}


@pytest.mark.parametrize("name", BASKET_FILES)
def test_basket_row_becomes_sentence_of_items(name):
    corpus = build_corpus(name, BASKET_FILES[name])
    assert get_sentences(corpus) == BASKET_SENTENCES
    assert "each cell as a token" in corpus.notes[0]


def test_basket_id_becomes_label_and_column_option_overrides_detection():
    assert (
        build_corpus("a.csv", BASKET_FILES["ids.csv"]).documents.labels["order"].values[1] == "T0"
    )
    corpus = build_corpus("a.csv", BASKET_FILES["padded.csv"], column="2")
    assert get_sentences(corpus) == ["figs", "oat milk", "salt"]
    corpus = build_corpus("a.csv", BASKET_FILES["padded.csv"], column=corpus.origins[0].columns[-1])
    assert (get_sentences(corpus), corpus.origins[0].column) == (BASKET_SENTENCES, "1-4")


@given(st.lists(st.lists(st.sampled_from(["salt", "figs", "rye"]), min_size=1, max_size=6)))
def test_padded_baskets_round_trip(extra_baskets):
    baskets = [["salt", "figs", "rye"], ["figs", "rye"], ["rye"], *extra_baskets]
    corpus = build_corpus(
        "a.csv", pd.DataFrame(map(dict, map(enumerate, baskets))).to_csv(header=False, index=False)
    )
    assert get_sentences(corpus) == list(map(" ".join, baskets))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Feedback,Q1,Q2,Q3\n" + "the room was cold,yes,no,yes\n" * 3, "the room was cold"),
        (
            "a,b,c,Remark\n" + "yes,no,yes,\nno,yes,no,cold room at night\n" * 10,
            "cold room at night",
        ),
        ("Ann,Oslo,old stone mill\nBo,Rome,red barn\nCy,Bern,long river road", "old stone mill"),
        ("Oh, yes, I know\nNo\nWell, it is late\nGo, now, then, please", "oh yes i know"),
    ],
)
def test_ordinary_table_is_not_read_as_baskets(text, expected):
    assert expected in get_sentences(build_corpus("a.csv", text))
