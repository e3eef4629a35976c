"""Citation marks and emoticon codes are removed, and other bracketed text is preserved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import get_sentences, tokenize_text
from w2v_core import Corpus


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It opened in 1850.[12] It shut.[3][a]", "It opened in 1850. It shut."),
        ('He said "no."[4]:\u200a17–19 We left.[note 2]', 'He said "no." We left.'),
        ("History[edit]\nIt grew.[citation needed] It fell.[when?]", "History\nIt grew. It fell."),
        ("Rye,[1] oats[2] and hops.[3]Then figs", "Rye, oats and hops. Then figs"),
        ("As shown [1]. Others [2, 5] differ [3-4].", "As shown. Others differ."),
        ("Elle est née à Lyon[1]. Il y vit[2].", "Elle est née à Lyon. Il y vit."),
        ("The town[1] grew rich.[2] It fell.", "The town grew rich. It fell."),
        (
            "It opened in 1990 [12]. It shut [3][4], they say.",
            "It opened in 1990. It shut, they say.",
        ),
        ("小镇在河边[1]。", "小镇在河边。"),
        ("It is late.[^1] Go.", "It is late. Go."),
        (
            "小镇在河边[1]，盛产羊毛［2］。[注 3]铁路已停运。 [4]",
            "小镇在河边，盛产羊毛。铁路已停运。",
        ),
    ],
)
def test_citation_marks_are_removed(text, expected):
    corpus = Corpus.from_text(text)
    assert get_sentences(corpus) == tokenize_text(expected)
    assert "citation marks" in corpus.notes[0]


@given(st.lists(st.lists(st.integers(1, 999), max_size=3), min_size=1, max_size=8))
def test_citation_marks_do_not_hide_sentence_ends(numbers_by_sentence):
    marks = ("".join(f"[{n}]" for n in numbers) for numbers in numbers_by_sentence)
    text = " ".join(f"The mill is shut.{mark}" for mark in marks)
    assert tokenize_text(text) == ["the mill is shut"] * len(numbers_by_sentence)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("比赛真好看[打call][打call]\n等了很久[允悲]还没到[doge]", "比赛真好看\n等了很久 还没到"),
        ("[tv_鼓掌]讲得真好[热词系列_知识增加]\n学到了[笑哭R]", "讲得真好\n学到了"),
        ("新年快乐[小兔拜年][小兔拜年]\n明天见[开学季]", "新年快乐\n明天见"),
        ("[北京大学]发布通知[哈哈]", "北京大学 发布通知"),
    ],
)
def test_emoticon_codes_are_removed(text, expected):
    corpus = Corpus.from_text(text)
    assert get_sentences(corpus) == tokenize_text(expected, chinese="segment")
    assert "emoticon codes" in corpus.notes[0]
    assert Corpus.from_text(text, as_is=True).tokens > corpus.tokens


@pytest.mark.parametrize(
    "text",
    [
        "Read items[0], then items[1], and items[2].",
        "Let x = [1, 2] and y[3] be given, on the interval [1, 2].",
        "See Smith v Jones [2019] and Re Mill [1998].",
        'He was [a] good man. "[T]he mill [sic] is shut."',
        "They laughed [laughter] and left [laughter][laughter].",
        "ann,[1,5,19]\nbo,[5,1,19]",
        "[唐]李白写过这首诗，[美]海明威没有读过。\n苹果[名词]\n跑步[动词]",
    ],
)
def test_other_bracketed_text_is_preserved(text):
    corpus = Corpus.from_text(text)
    assert not corpus.removed
    assert get_sentences(corpus) == tokenize_text(text, as_is=True)
