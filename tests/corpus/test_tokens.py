import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences, tokenize_text
from w2v_core import Corpus, ExplorerError
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.preprocessing import lines
from w2v_core.corpus.tokenization import encoder


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's well-known--really! _Very_ so.", ["it's well-known really", "very so"]),
        (
            '"Is it?" Mr. J. Smith asked. So am I. Yes',
            ["is it", "mr j smith asked", "so am i", "yes"],
        ),
        ("The U.S. spent 1,000 or 3.5 new_york", ["the u.s. spent 1,000 or 3.5 new_york"]),
        ("我喜欢Python编程。他在北京！好", ["我 喜欢 python 编程", "他 在 北京", "好"]),
        ("吾輩は猫である。主人は学校へ行く。", ["吾輩 は 猫 で ある", "主人 は 学校 へ 行く"]),
        ("ภาษาไทยง่ายมาก", ["ภาษา ไทย ง่าย มาก"]),
        ("हिन्दी भाषा सुंदर है। ठीक", ["हिन्दी भाषा सुंदर है", "ठीक"]),
        ("اللُّغَة العربية جميلة؟ نعم", ["اللُّغَة العربية جميلة", "نعم"]),
        ("한국어를 배우고 있습니다. 네", ["한국어를 배우고 있습니다", "네"]),
    ],
)
def test_tokenizer_splits_words_and_sentences(text, expected):
    assert tokenize_text(text) == [unicodedata.normalize("NFKC", sentence) for sentence in expected]


def test_tokenizer_normalizes_equivalent_unicode_forms():
    text = unicodedata.normalize(
        "NFD", "Café don’t ＡＢＣ１２ \x1b[31mﬁne\x1b[0m soft\u00adly ｶﾀｶﾅ"
    )
    assert tokenize_text(text) == tokenize_text("Café don't ABC12 fine softly カタカナ")


def test_keep_case_preserves_capitals():
    assert tokenize_text("Apple apple", keep_case=True) == ["Apple apple"]


def test_tokenizer_preserves_presegmented_chinese():
    text = "孔明 曰 ： 北京大学生 在 此\n他 的 书 很 好"
    assert tokenize_text(text) == ["孔明 曰 北京大学生 在 此", "他 的 书 很 好"]


def test_chinese_within_english_is_still_segmented():
    assert tokenize_text("北京 is big and 上海 is too and 我喜欢 it")[0].endswith("我 喜欢 it")


def test_character_segmentation_preserves_english_words():
    assert tokenize_text("我喜欢Python", chinese="characters") == ["我 喜 欢 python"]


@given(st.text())
def test_arbitrary_text_yields_consistent_counts_or_error(text):
    try:
        corpus = Corpus.from_text(text)
    except ExplorerError as error:
        assert "no words" in str(error)
        return
    counts = corpus.vocabulary.all_counts.tolist()
    assert sum(counts) == corpus.tokens == corpus.bounds[-1]
    assert counts == sorted(counts, reverse=True)
    assert all(word.split() == [word] for word in corpus.vocabulary.all_words)


@given(
    st.lists(
        st.sampled_from(["a", "Mr.", "b.", "c-", "北京", "。", " ", "\n", "\r\n"]), max_size=40
    ),
    st.sampled_from(["join", "split"]),
)
def test_tokenization_is_independent_of_block_size(parts, layout):
    text = "start " + "".join(parts)
    expected = tokenize_text(text, lines=layout)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_CHARACTERS", 3)
        patch.setattr(encoder, "_MAX_CACHE_BYTES", 100)
        assert tokenize_text(text, lines=layout) == expected


@given(st.lists(st.sampled_from(["a", "b.", "北京。", " ", "\n", "\t", "x.com/y"]) | st.text()))
def test_compiled_encoder_matches_python_encoder(parts):
    block = "".join(parts).encode(errors="replace")
    interpreted, compiled = (encoder.TokenEncoder(TextConfig()) for _ in range(2))
    for _ in range(2):
        first, second = (
            interpreted.encode_block(block, "segment"),
            compiled.encode_block(block, "segment", 1e9),
        )
        assert [np.array(part).tolist() for part in first] == [np.array(p).tolist() for p in second]
    assert interpreted.words == compiled.words


def test_compiled_piece_table_grows_beyond_initial_slots(monkeypatch):
    monkeypatch.setattr("w2v_core.corpus.tokenization.compiled_pieces._INITIAL_SLOTS", 16)
    block = " ".join(f"w{n % 5_000}" for n in range(10_000)).encode()
    ids = encoder.TokenEncoder(TextConfig()).encode_block(block, "segment", 1e9).ids
    assert ids.tolist() == 2 * list(range(5_000))


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_blockwise_decoding_matches_single_block(encoding, monkeypatch):
    lines = ["Plain words come first. " * 3] * 30 + ["我们今天去图书馆看书，然后回家吃饭。"] * 200
    data = "\r\n".join(lines).encode(encoding)
    expected = get_sentences(build_corpus("a.txt", "\n".join(lines), lines="split"))
    for module in ("file", "opening"):
        monkeypatch.setattr(f"w2v_core.corpus.readers.{module}.BLOCK_BYTES", 1_001)
    explicit_encoding = (
        encoding if encoding == "gb18030" else None
    )  # not detectable from the first block
    assert (
        get_sentences(build_corpus("a.txt", data, lines="split", encoding=explicit_encoding))
        == expected
    )
