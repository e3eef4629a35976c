"""Language detection, and the language's full stops that do not end a sentence.

One rule is from ICU's sentence rules (UAX #29): a full stop before a lowercase letter is not a
boundary. ICU itself is not used, since it splits "3. Oktober" and "ул. Ленина".
"""

from collections import Counter, defaultdict
from functools import cache

import regex
import stopwordsiso

from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS
from w2v_core.corpus.tokenization.tokens import ELIDING_LANGUAGES

_WORD = regex.compile(r"(?i)\b(?:[cjlmnst]|qu)['’](?=\p{L})|\p{L}{2,}")
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}]")
_SAMPLE_CHARACTERS = 6_000  # in total, from three positions
_MIN_FUNCTION_WORD_FRACTION = 0.15  # of the words
_MAX_UNSPACED_FRACTION = 0.03  # of the characters; above this, the text needs a segmenter
_ENGLISH_MARKERS = (" the ", " and ", " that ", " you ")
_MIN_ENGLISH_MARKER_RATE = 1 / 200  # markers per character; English prose has four times as many

_CONSONANTS = "b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ"
# Abbreviations that contain a vowel and never end a sentence.
_TITLES = "abb|abs|allg|av|avv|ca|dott|dra|evtl|inkl|sog|sra|srta|ул|проф|акад|оз"
_SPACE = "[ \u00a0\u202f]"
_FULL_STOP = regex.compile(
    rf"""(?x) \. \K {_SPACE} (?=\ *+(?P<next>[\p{{L}}\d]++))
    (?: (?<=\b(?P<title>(?i:{_TITLES})|Sig)..)
      | (?<=(?P<ordinal>\b(?i:[aiv]m|vom|zu[mr]|beim|d(?:e[mnrs]|ie|as))\ \d{{1,3}})..)
      | (?<=(?<![\w.,:/-])(?P<number>\d{{1,3}})..)
      | (?<=\b(?P<short>(?i:[{_CONSONANTS}])[{_CONSONANTS}]{{0,3}}
                        | etc | \p{{L}}\.\ ?\p{{L}} )..)
      | (?<=\b(?:\p{{L}}{{1,5}}|\d{{4}})..) )
    """
)
_CAPITAL_IN_LINE = regex.compile(r"(?r)\p{Lu}|\n")
_FUNCTION_WORD_LENGTH_LIMIT = 6  # letters; the stop lists include long nouns, such as москва
_SPACE_SUBSTITUTE = "\x1a"  # separates two words, but does not end a sentence


def detect_language(sample: str) -> str | None:
    """Return the code of the language whose function words are most frequent in `sample`.

    Return None for English and for uncased scripts, which need no specific rules.
    """
    if len(sample) > _SAMPLE_CHARACTERS:
        starts = range(0, len(sample) - 2, len(sample) // 3)
        sample = " ".join(sample[start : start + _SAMPLE_CHARACTERS // 3] for start in starts)
    if sum(map(sample.count, _ENGLISH_MARKERS)) > _MIN_ENGLISH_MARKER_RATE * len(sample):
        return None
    if not sample.isascii() and len(_UNSPACED.findall(sample)) > _MAX_UNSPACED_FRACTION * len(
        sample
    ):
        return None
    words, votes = _WORD.findall(sample.lower().replace("’", "'")), Counter({"en": 0})
    for word in words:
        votes.update(_index_languages_by_word().get(word, ()))
    language, max_votes = votes.most_common(1)[0]
    is_latin = len(sample.encode(errors="replace")) < 1.4 * len(sample)  # so it may be English
    is_clear = max_votes > votes[
        "en"
    ] and max_votes >= is_latin * _MIN_FUNCTION_WORD_FRACTION * len(words)
    return language if is_clear and language in _load_cased_function_words() else None


@cache
def _index_languages_by_word() -> dict[str, list[str]]:
    languages = defaultdict(
        list, {f"{elided}'": list(ELIDING_LANGUAGES) for elided in [*"cjlmnst", "qu"]}
    )
    for language in sorted(stopwordsiso.langs()):
        for word in stopwordsiso.stopwords(language):
            languages[word].append(language)
    return dict(languages)


@cache
def _load_cased_function_words() -> dict[str, set[str]]:
    """Return the function words of each language that has a cased script."""
    lists = {language: stopwordsiso.stopwords(language) for language in stopwordsiso.langs()}
    lists["turkish"] = lists["tr"]
    return {
        name: words
        for name, words in lists.items()
        if sum(map(str.islower, words)) > len(words) / 2
    }


def mask_abbreviation_spaces(block: bytes, language: str) -> bytes:
    """Replace the spaces after abbreviations and ordinals in `block`, preserving byte offsets."""
    if language not in _load_cased_function_words():
        return block
    text, function_words = block.decode(), _load_cased_function_words()[language]

    def is_mid_sentence(match: regex.Match[str]) -> bool:
        following, is_german = match["next"], language == "de"
        if match["title"] or (is_german and match["ordinal"]):
            return True
        if following[0].islower():  # uninformative if the whole text is lowercase
            before = _CAPITAL_IN_LINE.search(text, max(0, match.start() - 300), match.start())
            return bool(match["short"] or (before and before[0] != "\n"))
        if following[0].isdigit():
            return bool(match["short"])
        may_continue = match["short"] or (is_german and match["number"])
        is_initial = len(following) == 1 and text.startswith(".", match.end("next"))
        is_sentence_start = (
            len(following) < _FUNCTION_WORD_LENGTH_LIMIT and following.lower() in function_words
        )
        return bool(may_continue) and (is_initial or not is_sentence_start)

    def replace_space(match: regex.Match[str]) -> str:
        return _SPACE_SUBSTITUTE * len(match[0].encode()) if is_mid_sentence(match) else match[0]

    return _FULL_STOP.sub(replace_space, text).encode()
