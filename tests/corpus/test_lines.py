import random
import textwrap

import pytest

from tests.helpers import tokenize_text

WORDS = ["river", "well-known", "mountain", "of", "the", "a", "travellers", "crossed", "slowly"]
rng = random.Random(0)
SENTENCES = [" ".join(rng.choices(WORDS, k=rng.randint(5, 30))) for _ in range(60)]
PARAGRAPHS = [". ".join(SENTENCES[first : first + 6]) + "." for first in range(0, 60, 6)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [45, 72, 120])
def test_hard_wrapped_prose_is_unwrapped(width, newline):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)
    assert tokenize_text(wrapped.replace("\n", newline)) == SENTENCES


def test_wrapped_text_without_punctuation_is_one_sentence():
    text = " ".join(SENTENCES)
    assert tokenize_text(textwrap.fill(text, 80)) == [text]


def test_one_word_per_line_is_joined():
    text = " ".join(SENTENCES)
    assert tokenize_text(text.replace(" ", "\n")) == [text]


def test_line_records_are_not_joined():
    assert tokenize_text("\n".join(SENTENCES)) == SENTENCES


def test_short_equal_length_records_are_not_joined():
    records = ["the cat sat on the mat", "the dog sat on the rug"] * 20
    assert tokenize_text("\n".join(records)) == records


def test_short_chinese_records_and_comma_lists_are_not_joined():
    assert tokenize_text("我喜欢吃苹果\n他喜欢吃香蕉") == ["我 喜欢 吃 苹果", "他 喜欢 吃 香蕉"]
    assert tokenize_text("fig,pear\nplum,lime") == ["fig pear", "plum lime"]


def test_wrapped_chinese_rejoins_words_across_line_breaks():
    text = "我们今天去北京大学参观图书馆，然后回到上海的家里休息。" * 30
    assert tokenize_text("\n".join(textwrap.wrap(text, 35))) == tokenize_text(text)


def test_lines_option_overrides_detection():
    assert tokenize_text("a b\nc d", lines="join") == ["a b c d"]
    assert tokenize_text("a\nb\nc", lines="split") == ["a", "b", "c"]
