"""Unicode normalization, word tokenization and sentence boundaries."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import regex

from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.readers.patterns import ID, SENTENCE_TERMINATORS, UNSPACED_SCRIPTS

BREAK = "\0"  # the marker token for the end of a sentence
LINK = "\x03"  # the marker token for a removed link
PIECE_END = "\x04"  # separates the pieces of text that are tokenized in one batch

_TITLES = "mrs?|ms|messrs|mme|mlle|dr|prof|rev|hon|st|jr|sr|gen|col|capt|lt|sgt|gov|sen|vs|cf|vol"
_DEGREES = (
    r"(?:ph|ed|psy|pharm|litt|sc|th)\.d|ll\.[bmd]|[bmd]\.(?:sc|phil|eng|ed|tech|arch|litt|mus|div)"
)
# AT&T and M&Ms, but neither bread&butter nor the parameters of a URL.
_AMPERSAND = r"&(?<![A-Za-z0-9]{3}&)(?<=[A-Za-z]&)(?=[A-Za-z]s?(?![A-Za-z=]))"
FRACTIONS = "¼-¾⅐-⅞"  # as a character class
_LETTERS = (
    rf"[[\p{{L}}\p{{N}}]--[{UNSPACED_SCRIPTS}]][[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]*+"
)
_PICTOGRAPH = r"[[\p{Extended_Pictographic}&&\p{Emoji}]--[\x00-\u22ff\u25a0-\u25ff\u3030\u303d]]"
_EMOJI = rf"{_PICTOGRAPH}[\p{{Emoji_Modifier}}\U000e0020-\U000e007f]*+"
_HEBREW = "[\u05d0-\u05ea]"
# The number of joiners in a word is limited, because matching uses memory for each.
_WORD = rf"""(?x)
      [{BREAK}{LINK}{PIECE_END}]
    | (?=[A-Za-z]{{1,5}}+\.[A-Za-z])                                 # fails fast for most words
      (?: (?:[A-Za-z]\.){{2,}}                                       # U.S.  e.g.
        | (?i:{_DEGREES}) (?:\.?'?s\b | (?![A-Za-z0-9])\.?) )        # Ph.D.
    | LETTERS (?: (?:['\-_\u200c\u200d]|{_AMPERSAND}|(?<=\d)[.,](?=\d)JOINTS)
                  LETTERS ){{0,999}}                                 # it's  R&D  3.14
      (?: [+\#] (?: (?<=[A-Za-z]\+) \+ [0-9]* | (?<=(?<![A-Za-z0-9])[A-Za-z]\#) )
          (?![A-Za-z0-9+\#]) ENDINGS )?                 # names of languages, as C#
"""
# From Unicode's word rules (UAX #29): col·lecció, Arabic decimals, and Hebrew abbreviations. Those
# have a quotation mark before the last letter, which distinguishes it from an opening quote.
_JOINERS = rf"""| (?<=[lL])·(?=[lL]) | (?<=\d)[٫٬](?=\d)
    | (?<={_HEBREW})"(?={_HEBREW}(?:ים|ות|ית|יות|י)?\b)"""
_ENDINGS = rf"| (?<={_HEBREW})(?<![םןך]|(?<!\w)'\w{{1,40}})'"
# `re` is three times as fast as `regex`, and is enough for ASCII.
_ASCII_TOKEN = re.compile(re.sub("JOINTS|ENDINGS", "", _WORD).replace("LETTERS", "[A-Za-z0-9]++"))
_ANY_WORD = _WORD.replace("JOINTS", _JOINERS).replace("ENDINGS", _ENDINGS)
_EMOJI_SEQUENCES = (
    rf"| {_EMOJI} (?:\u200d{_EMOJI})*+ | \p{{Regional_Indicator}}{{2}}"  # a family, a flag
)
# A run is segmented later. It includes a few Latin letters adjacent to a Han character, as in T恤.
_FEW_LETTERS = rf"[A-Za-z]{{1,3}}+ (?!['\-_.]?{_LETTERS}|[+\#]|{_AMPERSAND})"
_UNSPACED = rf"[[{UNSPACED_SCRIPTS}]--\p{{P}}]++"
_RUN = rf"""(?x) (?:{_FEW_LETTERS}(?=\p{{Han}}))? {_UNSPACED}
    (?: (?<=\p{{Han}}) {_FEW_LETTERS} (?:(?=\p{{Han}}){_UNSPACED})? )*+"""
_TOKEN = regex.compile(
    f"{_RUN}|{_ANY_WORD.replace('LETTERS', _LETTERS)}{_EMOJI_SEQUENCES}", regex.V1
)
_SPACED_TOKEN = regex.compile(  # for pre-segmented text, in which a word may mix scripts
    _ANY_WORD.replace("LETTERS", r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+") + _EMOJI_SEQUENCES, regex.V1
)
ELIDING_LANGUAGES = ("fr", "it", "ca")  # the languages in which l'eau is two words
_ELIDED = r"""(?i: (?!(?:aujourd|quelqu|presqu|prud|entr|o)') [a-z]++' (?=[aeiouyhà-æè-ïò-öù-üœ\d])
    | (?<![^\s(«“"\0-\4]) (?:[cdjlmnst]|[a-z]*qu|(?:a|da|de|ne|su)ll)' (?!\p{L}) )"""
_ELIDING_TOKEN = regex.compile(f"(?x){_ELIDED}|{_TOKEN.pattern}", regex.V1)
_ELISION = regex.compile(f"(?x)^{_ELIDED}(?=.)")
_ID_TOKEN = re.compile(rf"[{BREAK}{PIECE_END}]|{ID}")
_CLOSING = r"""\p{Pe}\p{Pf}"'＂＇´"""
_SENTENCE_END = regex.compile(
    rf"""(?x)
    [.!?．…‼⁇⁈⁉﹗﹖{SENTENCE_TERMINATORS}\n]
    (?<!\b(?:(?i:{_TITLES}|{_DEGREES})|(?<!&)(?!I)\p{{Lu}}|[A-Za-z]\.[A-Za-z])
        [.．])                                                 # not Mr.  M.Sc.  J.  U.S.
    (?: (?<=\n)
      | (?<=[{SENTENCE_TERMINATORS}]|[{UNSPACED_SCRIPTS}][!?])
        [!?{SENTENCE_TERMINATORS}]*+ [{_CLOSING}]*+
      | [{_CLOSING}\p{{Pi}}_*]*+ (?=[\s{PIECE_END}\x01])
      | [{_CLOSING}]*+ (?=\p{{Pi}}*+[{UNSPACED_SCRIPTS}]) )
    \K
    """
)
_IN_LINK = rf"[[\w\-.~:/?\#@!$&*+,;=%]--[{UNSPACED_SCRIPTS}]]"
_LINK = regex.compile(
    rf"""(?V1xi)
    (?: (?:https?|ftp):// | (?<![a-z\d])www\.
      | (?<![a-z\d.-]) (?:[a-z\d-]++\.)+ (?:com|org|net|edu|gov|co|cn|ly|io|me|be|gl|uk|de)/ )
    {_IN_LINK}* (?:\({_IN_LINK}+\){_IN_LINK}*)? (?<![.,;:!?])
    | (?<![a-z\d._+-]) [a-z\d._+-]++ @ (?:[a-z\d-]++\.)+ [a-z]{{2,}}
    """
)
_SEARCH_ABBREVIATION = re.compile(rf"&|^(?i:{_DEGREES})").search
_TERMINAL_COLOUR = regex.compile(r"\x1b\[[\d;]*m")
is_unspaced = regex.compile(rf"[{UNSPACED_SCRIPTS}]").search
_CHARACTER_REPLACEMENTS = {
    **dict.fromkeys("’‘ʼ´", "'"),
    **dict.fromkeys("‐‑", "-"),
    # The soft hyphen, word joiners, the Arabic tatweel, and emoji variation selectors.
    **dict.fromkeys("\u00ad\u2060\ufeff\u0640\ufe0e\ufe0f", ""),
    **dict.fromkeys("™℠", " "),  # NFKC would append "TM" to the word
    "№": " No ",
    "♯": "#",
    "״": '"',
    "׳": "'",
}
# Unicode's Equivalent_Unified_Ideograph for the CJK Radicals Supplement, which NFKC does not map.
_RADICALS = dict(
    enumerate(
        "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑彐忄心扌攵\u2e9a旡日月歺母民氵氺"
        "灬爫爫丬牛犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹艹虎衤覀西见角𧢲讠贝𧾷"
        "车辶辶辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
        start=0x2E80,
    )
)
# NFKC would give these nonstandard spellings: nº (as no), 2½ (as 21⁄2), Korean ㅋㅋ and Lao ໜ.
_NFKC_EXEMPT = f"ªº{FRACTIONS}ㄱ-ㅣໜໝ"
_NON_EXEMPT_RUN = re.compile(f"[^{_NFKC_EXEMPT}]+")
_has_nfkc_exception = re.compile(
    f"[{_NFKC_EXEMPT}\u0e33\u0e4d\u0eb3\u0ecd\u2e80-\u2ef3\u05d0-\u05ea]"
).search
_SPLIT_AM = re.compile("\u0e4d[\u0e48-\u0e4b]?\u0e32|\u0ecd[\u0ec8-\u0ecb]?\u0eb2")
_HEBREW_QUOTE = re.compile(f"(?<={_HEBREW})(?:[“”]|'')(?={_HEBREW})")
_TURKISH_LETTER = re.compile("[ıİğĞ]")


def normalize_unicode(text: str) -> str:
    """Normalize the accents, apostrophes and full-width letters of `text`: NFKC with exceptions."""
    if text.isascii() and "\x1b" not in text:
        return text
    for variant, standard in _CHARACTER_REPLACEMENTS.items():
        text = text.replace(variant, standard)
    text = _TERMINAL_COLOUR.sub("", text)
    if not _has_nfkc_exception(text):
        return unicodedata.normalize("NFKC", text)
    text = _NON_EXEMPT_RUN.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    # The Thai and Lao vowel "am" is one character, on keyboards and in ICU's dictionaries.
    text = _SPLIT_AM.sub(lambda am: am[0][1:-1] + chr(ord(am[0][-1]) + 1), text)
    return _HEBREW_QUOTE.sub('"', text).translate(_RADICALS)


def to_lowercase(text: str, is_turkish: bool = False) -> str:
    """Lowercase `text`. İ always becomes i, and I becomes ı if `is_turkish`."""
    return (text.replace("I", "ı") if is_turkish else text).replace("İ", "i").lower()


def is_turkish(text: str) -> bool:
    """Return whether `text` is Turkish, by its rate of Turkish-specific letters.

    They are 1 in 20 characters of a Turkish text, and far fewer in a text with only Turkish names.
    """
    text = unicodedata.normalize("NFC", text)
    turkish_letter_count = len(_TURKISH_LETTER.findall(text))
    return turkish_letter_count + min(
        3 * turkish_letter_count, sum(map(text.count, "şŞçÇöÖüÜ"))
    ) > 0.015 * len(text)


def insert_sentence_breaks(text: str, segmentation: str) -> str:
    """Return `text` with a BREAK inserted after each sentence and each line."""
    if segmentation == "ids":
        return text.replace("\n", "\n" + BREAK)
    return BREAK.join(_SENTENCE_END.split(text))


def replace_links(text: str) -> str:
    if not _can_contain_link(text):
        return text
    pieces = text.split(PIECE_END)
    return PIECE_END.join([_LINK.sub(LINK, p) if _can_contain_link(p) else p for p in pieces])


def _can_contain_link(text: str) -> bool:
    return "/" in text or "@" in text or "ww." in text


def tokenize_text(text: str, config: TextConfig, segmentation: str = "segment") -> list[str]:
    """Return the words and markers of `text`. A run in an unspaced script is one token."""
    text = normalize_unicode(text)
    text = text if config.keep_case else to_lowercase(text, segmentation == "turkish")
    tokens: list[str] = _select_token_pattern(text, segmentation).findall(text)
    return tokens


def _select_token_pattern(text: str, segmentation: str) -> re.Pattern[str] | regex.Pattern[str]:
    if segmentation == "ids":
        return _ID_TOKEN
    if segmentation == "spaces" and not text.isascii():
        return _SPACED_TOKEN
    if segmentation in ELIDING_LANGUAGES:
        return _ELIDING_TOKEN
    return _ASCII_TOKEN if text.isascii() else _TOKEN


def split_elisions(words: Sequence[str]) -> list[str]:
    """Split elisions in `words` as in a French text, for queries, whose language is unknown."""
    return [part for word in words for part in _ELISION.sub(r"\g<0> ", word).split()]


def tokenize_query(query: str, config: TextConfig) -> list[str]:
    """Return the words of a query or a word list entry, with unspaced runs unsegmented."""
    tokens = tokenize_text(query, config, "turkish" if _TURKISH_LETTER.search(query) else "segment")
    return [token for token in tokens if token > " "]


def find_words_with_offsets(text: str, segmentation: str = "segment") -> list[tuple[int, str]]:
    """Return (offset, word) for each word of the normalized `text`, in its original case."""
    matches = _select_token_pattern(text, segmentation).finditer(text)
    return [(word.start(), word[0]) for word in matches if word[0] > " "]


def split_unknown_abbreviations(
    words: Iterable[tuple[int, str]], is_known: Callable[[str], object]
) -> Iterator[tuple[int, str]]:
    """Split each of the (offset, word) `words` such as R&D or Ph.D., unless `is_known`.

    Corpora that an earlier release saved have their letters as separate tokens.
    """
    for offset, word in words:
        if _SEARCH_ABBREVIATION(word) and not is_known(word):
            yield from ((offset + part.start(), part[0]) for part in re.finditer("[^&.]+", word))
        else:
            yield offset, word


def join_words(words: Sequence[str]) -> str:
    """Join `words` into one token: new_york, but 阿q and d'artagnan."""
    if len(words) == 1:
        return words[0]
    joined = "".join(words[:1])
    for previous, word in pairwise(words):
        is_elided = previous.endswith("'") and previous.isascii()
        joined += word if is_elided or is_unspaced(previous) or is_unspaced(word) else "_" + word
    return joined
