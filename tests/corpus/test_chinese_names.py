"""Detection of Chinese names without a word list; other text follows the segmenter's dictionary."""

import random
from collections import Counter

import pytest
from opencc import OpenCC

from w2v_core import Corpus
from w2v_core.analysis.evidence import find_names
from w2v_core.common.config import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import InlineText
from w2v_core.corpus.retokenization import retokenize_corpus
from w2v_core.corpus.tokenization.substrings import MIN_COUNT, SubstringIndex
from w2v_core.corpus.tokenization.word_list import get_detected_names, remove_detected_names

NOVEL = 4 * (
    "孔明曰：“吾有一计。”玄德问孔明。孔明笑曰：“不可。”玄德曰：“何也？”孔明见玄德不悦。"
    "司马懿曰：“诸葛亮来矣。”司马懿引兵退。司马懿问曰：“何故？”司马昭在旁。玄德拜谢。玄德入帐。"
    "玄德大喜曰：“善。”众将皆服孔明。操曰：“可。”操曰：“不可。”操大惊曰：“何人？”操曰：“退。”"
    "操曰：“进。”"
)
# Modern narration, in which the speaker follows the speech.
STORY = (
    "雪下了一夜，{a}很早就去了车站。{b}已经在月台上，怀里抱着一只箱子。\n"
    "“车晚点了。”{a}说。“要等多久？”{b}问。{a}没有回答，只递给{b}一个烧饼。\n"
    "{b}咬了一口，又还给{a}。卖票的人看见{a}，隔着窗户招手。\n"
    "“你们回去吧。”{b}听了直跺脚，{a}倒很平静。\n"
    "回家的路上，{a}走在前面，{b}踩着他的脚印。{b}忽然笑起来，{a}也跟着笑。\n"
)


def count_words(text, *words, **options):
    vocabulary = Corpus.from_text(text, **options).vocabulary
    return [vocabulary.get_count(word) for word in words]


@pytest.mark.parametrize(
    "convert_script", [str, OpenCC("s2t").convert], ids=["simplified", "traditional"]
)
def test_name_detection_keeps_every_occurrence_as_one_token(convert_script):
    text, names = (
        convert_script(NOVEL),
        [*map(convert_script, ("孔明", "玄德", "司马懿", "诸葛亮", "司马昭"))],
    )
    assert count_words(text, *names) == [*map(text.count, names)]
    assert count_words(text, *map(convert_script, ("孔明曰", "司马"))) == [0, 0]
    assert convert_script("操大惊") not in get_detected_names(Corpus.from_text(text).config)


@pytest.mark.parametrize(
    "names",
    [
        ("马长远", "小邵"),  # the dictionary always splits these
        ("祁老人", "孙小姐"),  # a surname and a common noun
        ("高明亮", "赵东来"),  # 高明 and 来说 are common words
        ("闷油瓶", "有庆"),  # no surname
        ("小燕子", "杨过"),
        ("奥雷里亚诺", "小D"),
    ],
    ids="-".join,
)
def test_modern_names_are_whole_without_speech_patterns(names):
    text = STORY.format(a=names[0], b=names[1])
    tokens = [name.lower() for name in names]
    assert count_words(text, *tokens) == [*map(text.count, names)]
    assert count_words(text, *tokens, chinese="segment") != [*map(text.count, names)]
    assert set(get_detected_names(Corpus.from_text(text).config)) <= set(names)


@pytest.mark.parametrize("phrase", ["对我", "胖子就", "胖子还", "对老师", "笑着", "连忙"])
def test_phrase_before_speech_is_not_a_name(phrase):
    scenes = "进了门", "放下碗", "看看天", "想了半天", "走到桥头", "关上灯"
    text = "".join(f"{scene}，{phrase}说：“好。”" for scene in scenes)
    text += "邻居对我们很好，胖子就是不信，老师还要问胖子。"
    assert not get_detected_names(Corpus.from_text(text).config)


def test_protected_name_does_not_break_a_word_that_contains_it():
    text = STORY.format(a="小文", b="周恩来") + "周恩来写信给马耳他。" * 2
    assert count_words(text, "小文", "周恩来", "周恩") == [8, 9, 0]


def test_independent_words_form_no_name():
    words = ["老师", "孩子", "学校", "房间", "喜欢", "看见", "已经", "今天"]
    words += "小老大山水花马车书走吃问对给和的了说"
    generator = random.Random(0)
    clauses = ("".join(generator.choices(words, k=5)) for _ in range(1500))
    assert not get_detected_names(Corpus.from_text("，".join(clauses)).config)


def test_substring_index_matches_brute_force_counts():
    generator = random.Random(0)
    clauses = [
        "".join(generator.choices("山水风", k=generator.randrange(1, 8))) for _ in range(300)
    ]
    counts = Counter(
        clause[start:end]
        for clause in clauses
        for end in range(len(clause) + 1)
        for start in range(end)
    )
    index = SubstringIndex(clauses)
    assert {word: len(positions) for word, positions in index.positions.items()} == {
        word: count for word, count in counts.items() if count >= MIN_COUNT
    }
    assert index.get_previous_characters("山水").count(" ") == sum(
        clause.startswith("山水") for clause in clauses
    )
    assert not SubstringIndex([]).positions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            STORY.format(a="马长远", b="小邵")
            + "他们住在柳树屯。柳树屯不大，到柳树屯要过河。柳树屯的人都在柳树屯种地，"
            "谁也不想离开柳树屯。",
            {"马长远": True, "小邵": True, "柳树屯": False},
        ),
        (
            "Then Margaret lived in Milton, and sailed the Petrel. No, said the Hatter. " * 5,
            {"Margaret": True, "Hatter": True, "Milton": False, "Petrel": False},
        ),
    ],
    ids=["chinese", "english"],
)
def test_find_names_marks_only_persons(text, expected):
    corpus = read_corpus([InlineText("story", text)], TextConfig(), keep_documents=True)
    assert {name.entry: name.is_person for name in find_names(corpus)} == expected


def test_husband_is_not_an_alias_of_his_wife():
    text = STORY.format(a="汪太太", b="汪先生")
    corpus = read_corpus([InlineText("story", text)], TextConfig(), keep_documents=True)
    assert {name.entry for name in find_names(corpus)} == {"汪太太", "汪先生"}


def test_name_detection_is_reported_and_reversible():
    corpus = read_corpus([InlineText("story", NOVEL)], TextConfig(), keep_documents=True)
    assert "mis-cut them: 玄德、孔明" in corpus.notes[0]
    segmented = Corpus.from_text(NOVEL, chinese="segment")
    assert segmented.vocabulary.get_count("孔明曰") == 4 and not segmented.notes
    assert (
        retokenize_corpus(corpus, remove_detected_names(corpus.config)).vocabulary.words
        == segmented.vocabulary.words
    )


def test_corpus_config_is_reusable_without_leaking_detected_names():
    corpus = Corpus.from_text(NOVEL, words=["诸葛亮 = 孔明"])
    assert corpus.vocabulary.get_count("诸葛亮") == NOVEL.count("诸葛亮") + NOVEL.count("孔明")
    assert Corpus.from_text(NOVEL, **vars(corpus.config)).config == corpus.config
    assert Corpus.from_text("another text", **vars(corpus.config)).config.words == (
        "诸葛亮 = 孔明",
    )


def test_name_detection_skips_nameless_and_presegmented_text():
    text = 20 * "评论说：“顾客的意见很重要。”评论员认为，高峰时段的顾客最多。雷达发现了目标。"
    assert count_words(text, "评论员", "顾客", "高峰") == count_words(
        text, "评论员", "顾客", "高峰", chinese="segment"
    )
    assert not get_detected_names(Corpus.from_text("孔明 曰 孔明曰 玄德 问 孔明\n" * 20).config)


def test_segmenter_keeps_latin_letters_in_dictionary_words():
    text = "他买了一件T恤和U盘。今天A股上涨，阿Q选A和B。他用iPhone看C++和DNA的书。"
    words = "t恤", "u盘", "a股", "阿q", "a", "b", "iphone", "c++", "dna"
    assert count_words(text, *words, "恤") == [1] * len(words) + [0]
    assert count_words(text, "T恤", "A股", keep_case=True) == [1, 1]
    assert count_words(text, "t", "恤", "dna", chinese="characters") == [1, 1, 1]
    assert count_words(text + "小S来了。", "小s", "阿q", words=["小S"]) == [1, 1]


def test_presegmented_text_is_not_resegmented():
    line = "1998年 她 在 K歌房 唱 了 3.5万 首 歌 ， 穿 着 Polo衫 。"
    assert Corpus.from_text(f"{line}\n" * 5).get_sentence(0) == [
        w for w in line.lower().split() if w not in "，。"
    ]
