"""Stop words: those that the user removes, and those unsuitable as names of map regions."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import filterfalse

import regex
import stopwordsiso

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS
from w2v_core.corpus.tokenization.segmentation import to_simplified
from w2v_core.corpus.tokenization.tokens import (
    ELIDING_LANGUAGES,
    is_unspaced,
    normalize_unicode,
    to_lowercase,
    tokenize_query,
    tokenize_text,
)

_is_quoted = re.compile(r'"[^"\s]+"').fullmatch
_BUILT_IN_WORDS = """
a an the this that these those some any each every all both no such
i me my mine we us our ours you your yours he him his she her hers it its they them their theirs
who whom whose which what when where why how there here
am is are was were be been being have has had having do does did
can could may might must shall should will would
and or but nor if then than so as because while though although not very too also only just
of in on at to from by with without for about into onto over under up down out off upon between
的 地 得 了 着 过 是 在 有 和 与 及 或 而 但 也 都 就 又 还 很 不 没 把 被 对 从 向 于 以 为
这 那 这个 那个 我 你 他 她 它 我们 你们 他们 吗 呢 吧 啊 之 其 者 所 乎 矣 焉
著 過 與 還 沒 對 從 於 為 爲 這 這個 那個 我們 你們 他們 嗎
"""
FUNCTION_WORDS = frozenset(_BUILT_IN_WORDS.split())
_CONTENT_WORD_START = regex.compile(
    rf"[{UNSPACED_SCRIPTS}\p{{Hangul}}]{{2}}|\p{{L}}[\p{{L}}\p{{M}}]{{2}}"
)
# Frequent in classical novels, but in no published list.
_EXTRA_FUNCTION_WORDS = {"没有", "已经", "一个", "不是", "却说", "如此", "只见"}
_TOP_WORD_COUNT = 100  # the most frequent words, which identify the language
_MIN_OVERLAP_FRACTION = 0.15  # of those words, that a stop list must contain


@lru_cache(maxsize=8)
def build_stop_words(config: TextConfig) -> frozenset[str]:
    """Return the normalized `config.stop_words`, plus built-in ones if `drop_function_words`."""
    built_in = _BUILT_IN_WORDS + _BUILT_IN_WORDS.title() if config.drop_function_words else ""
    lines = [line.strip() for line in config.stop_words if not line.lstrip().startswith("#")]
    quoted = (normalize_unicode(line[1:-1]) for line in lines if _is_quoted(line))
    exact = {word if config.keep_case else to_lowercase(word) for word in quoted}
    unquoted_text = " ".join([built_in, *filterfalse(_is_quoted, lines)])
    words = tokenize_query(unquoted_text, config)
    elided = tokenize_text(
        "' ".join([*words, ""]), config, ELIDING_LANGUAGES[0]
    )  # l also matches l'
    user_words = tokenize_query(" ".join(filterfalse(_is_quoted, lines)), config)
    possessives = (f"{word}'s" for word in user_words if not is_unspaced(word))
    return frozenset(exact.union(words, possessives, (w for w in elided if w.endswith("'"))))


def format_stop_entry(word: str, config: TextConfig) -> str:
    """Return the stop list line that matches only `word`, quoted if it has symbols such as #."""
    return word if tokenize_query(word, config) == [word] else f'"{word}"'


def mark_content_words(words: Sequence[str]) -> list[bool]:
    """Return, for each of `words`, whether it is not a function word, a number or very short.

    `words` must be in descending frequency. The function words are those of the best-matching
    Stopwords ISO list. If no list matches, the most frequent words are used instead.
    """
    normalized = [to_simplified(word.lower()) for word in words]
    top_words = set(normalized[:_TOP_WORD_COUNT])
    function_words = max(_load_stop_lists(), key=lambda stop_list: len(stop_list & top_words))
    if len(function_words & top_words) < _MIN_OVERLAP_FRACTION * len(top_words):
        function_words = set(normalized[: min(_TOP_WORD_COUNT, len(words) // 20)])
    function_words = function_words | FUNCTION_WORDS | _EXTRA_FUNCTION_WORDS
    is_character_level = all(len(word) == 1 for word in top_words if is_unspaced(word))
    return [
        bool(_CONTENT_WORD_START.match(word) or (is_character_level and is_unspaced(word)))
        and not word.isnumeric()
        and word not in function_words
        for word in normalized
    ]


@cache
def _load_stop_lists() -> list[set[str]]:
    return [stopwordsiso.stopwords(language) for language in sorted(stopwordsiso.langs())]
