"""Repair of text that other programs corrupted, applied to the output of every reader.

Each repair first checks the text for evidence, which is cheap. Entities are handled in `cleaning`,
and words split at a line break in `hyphenation`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import regex

from w2v_core.corpus.preprocessing.brackets import strip_citations, strip_emoticons
from w2v_core.corpus.preprocessing.cleaning import strip_html
from w2v_core.corpus.preprocessing.escapes import decode_escapes
from w2v_core.corpus.preprocessing.lines import extract_non_ascii
from w2v_core.corpus.preprocessing.mojibake import find_suspect_runs, repair_lines
from w2v_core.corpus.readers.sources import Records

_SUPERSCRIPT_DIGITS = "⁰¹²³⁴-⁹"
_NOTE_CHARACTER = rf"[{_SUPERSCRIPT_DIGITS}①-⒛⓪-⓿❶-➓]"
# An exponent, as in m² or x², is not a note reference. Nor is the mass number in ¹⁴C.
_NOTE_REFERENCE = regex.compile(
    rf"""(?x) (?={_NOTE_CHARACTER}) (?<!{_NOTE_CHARACTER})
    (?! (?<=(?<!\p{{L}})(?:[[A-Za-z\p{{Greek}}µ]--I]|[kcdmnµμ]m|[кс]?м|ft|yd|mi|mc)⁻?)
        [{_SUPERSCRIPT_DIGITS}]
      | [{_SUPERSCRIPT_DIGITS}]++[B-HJ-Z]\b )
    {_NOTE_CHARACTER}++""",
    regex.V1,
)
_SEARCH_NOTE_CHARACTER = re.compile(_NOTE_CHARACTER).search
_SEARCH_HAN = re.compile("[\u4e00-\u9fff]").search

_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "¨˜¸˘˚˝˙¯˛"}
_ACCENTS |= {"ˆ": "\u0302", "ˇ": "\u030c", "´": "\u0301", "`": "\u0300"}
# These two also stand for apostrophes, as in it´s and l´eau.
_APOSTROPHE_ACCENTS = "´`"
_NOT_APOSTROPHE = r"(?i)(?<=\p{L})(?<!\b\p{L}|qu|ll|\bun)ACCENT(?=[aeiouı])"
_NOT_CONTRACTION = r"(?!(?:s|ll|re)\b)"


def repair_text(text: str, repair_counts: Counter[str]) -> str:
    """Repair `text`. Escapes and entities come first, since they may encode other corruption."""
    text = strip_html(decode_escapes(text, repair_counts), repair_counts)
    non_ascii = extract_non_ascii(text)
    if suspect_runs := find_suspect_runs(non_ascii):
        text = repair_lines(text, suspect_runs, repair_counts)
        non_ascii = extract_non_ascii(text)
    if any(accent in non_ascii for accent in _ACCENTS if accent != "`"):
        text = _combine_accents(text, repair_counts)
    if _SEARCH_NOTE_CHARACTER(non_ascii):
        text, match_count = _NOTE_REFERENCE.subn(" ", text)
        repair_counts["note marks"] += match_count
    if "［" in non_ascii:
        text = text.replace("［", "[").replace("］", "]")
    if "[" in text:
        text = strip_citations(text, repair_counts)
        text = strip_emoticons(text, repair_counts) if _SEARCH_HAN(non_ascii) else text
    if "⼾" in non_ascii and any(simplified in non_ascii for simplified in "这们为说个"):
        text = text.replace("⼾", "户")  # NFKC gives this radical its traditional form
    return text


def repair_labels(records: Records) -> Records:
    def repair_values(values: Sequence[str]) -> Sequence[str]:
        if not find_suspect_runs(extract_non_ascii(" ".join(values))):
            return values
        distinct = list(dict.fromkeys(values))
        lines = "\n".join(value.replace("\n", " ") for value in distinct)
        replacements = dict(
            zip(distinct, repair_mojibake(lines, Counter()).split("\n"), strict=True)
        )
        return [replacements[value] for value in values]

    labels = {name: repair_values(values) for name, values in records.labels.items()}
    return replace(records, labels=labels, titles=repair_values(records.titles))


def repair_mojibake(text: str, repair_counts: Counter[str]) -> str:
    return repair_lines(text, find_suspect_runs(extract_non_ascii(text)), repair_counts)


def _combine_accents(text: str, repair_counts: Counter[str]) -> str:
    """Combine letters with the separate accent glyphs that TeX puts before or after them.

    An accent is detached if a third of its occurrences are inside words, beside a letter that can
    take it.
    """
    has_detached_accents = False
    for accent, combining_mark in _ACCENTS.items():
        if accent not in text or (accent == "`" and not has_detached_accents):  # as in Hawai`i
            continue
        accented = _map_accented_letters(combining_mark)
        letter, space = f"([{''.join(accented)}])", r"(?:(?<=\p{L}.) )?"
        before, after = accent + space + letter, letter + accent
        if accent in _APOSTROPHE_ACCENTS:
            in_word_count = len(regex.findall(_NOT_APOSTROPHE.replace("ACCENT", accent), text))
            grave_guard = r"(?=[aA]\s|(?<=\p{L}`))" * (accent == "`")  # not a quotation's start
            pattern = accent + grave_guard + _NOT_CONTRACTION + letter
        else:
            in_word_count, _, pattern = max(
                (len(regex.findall(rf"(?<=\p{{L}}){before}", text)), 1, before),
                (len(regex.findall(rf"{after}(?=\p{{L}})", text)), 0, after),
            )
        if 3 * in_word_count >= text.count(accent) or (
            has_detached_accents and (in_word_count or accent == "`")
        ):
            text, match_count = regex.subn(pattern, lambda match: accented[match[1]], text)  # noqa: B023
            repair_counts["accents"] += match_count
            has_detached_accents = True
    return text


def _map_accented_letters(combining_mark: str) -> dict[str, str]:
    """Map plain Latin letters to their precomposed forms with `combining_mark`."""
    parts = {unicodedata.normalize("NFD", chr(code)): chr(code) for code in range(0xC0, 0x180)}
    letters = {pair[0]: letter for pair, letter in parts.items() if pair[1:] == combining_mark}
    return letters | ({"ı": letters["i"]} if "i" in letters else {})
