"""Speaker detection in transcripts. Each speaker turn is a document, labelled with the name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from w2v_core.corpus.readers.patterns import SENTENCE_TERMINATORS
from w2v_core.corpus.readers.sources import Records

_TIME = r"[\[(]?\d\d?(?::\d\d){1,2}(?:[.,]\d+)?[\])]?"
_NAME_PART = r"\p{Lu}[\w'’.-]{0,20}+"
_NAME = rf"""(?P<name> {_NAME_PART} (?:,?\s(?:\p{{Ll}}{{2,3}}\s){{0,2}}{_NAME_PART}){{0,3}}
    (?:\s\d\d?)?
    | \p{{Ll}}[\w.-]{{0,20}}+ | \p{{Lo}}[\w·]{{0,7}}+ (?<![曰云道说說]|.[问問答]) )"""
# "Ann (host): Yes", but not a lead-in to a quotation. Otter and Teams put the name on its own line.
_SPEAKER_PREFIX = regex.compile(
    rf"""(?x) [\s>-]{{0,9}} (?:{_TIME}[\s-]{{1,3}})? \[?{_NAME}\]? (?:\s?\([^()]{{1,30}}\))?
    (?: (?:\s{{1,9}}{_TIME})? (?:\s?:(?!\S)|：) (?!\s?["“「«]) | \s{{1,9}}{_TIME}\s*$ )"""
)
# Fields of dictionary entries and catalogues, which recur as speakers do (model-labelled).
_MATCH_FIELD_NAME = regex.compile(
    r"""(?ix) (?: example | e\.g\. | definition | meaning | synonym | antonym | usage | etymology
    | origin | translation | word | term | title | summary | abstract | description | keyword
    | ingredient ) s? | 例句? | 例如 | 示例 | 释义 | 解释 | 定义
    | 出处 | [近反同]义词 | 标题 | 摘要 | 关键词"""
).fullmatch
_MAX_PREAMBLE_LINES = 12  # before the first speaker
_MIN_UTTERANCES = 4
_SAMPLE_LINES = 300
_MATCH_CONTINUATION = regex.compile(r"(?r)[\w,]\s*$").match  # into the next line
_MATCH_SENTENCE_END = regex.compile(rf"(?r)[.!?…{SENTENCE_TERMINATORS}]\s*$").match


def is_transcript(lines: list[str], is_speech: bool = False) -> bool:
    """Return whether a few recurring names begin enough of the paragraphs in `lines`."""
    lines = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    if not any(map(_SPEAKER_PREFIX.match, lines[:_MAX_PREAMBLE_LINES])):
        return False
    prefixes = [prefix for prefix in map(_SPEAKER_PREFIX.match, lines) if prefix]
    speaker_order = [name for name, _ in groupby(prefix["name"] for prefix in prefixes)]
    paragraph_count = sum(not _MATCH_CONTINUATION(line) for line in lines)
    if len(prefixes) < max(_MIN_UTTERANCES, paragraph_count / 4, len(lines) / 10):
        return False
    if not is_speech and _are_field_names(Counter(prefix["name"] for prefix in prefixes)):
        return False
    # Speakers alternate, or at least say sentences. The fields of a form or an email do not.
    is_alternating = (
        sum(map(str.__eq__, speaker_order, speaker_order[2:])) >= len(speaker_order) / 2
    )
    sentence_count = sum(
        bool(_MATCH_SENTENCE_END(h.string)) or h.end() == len(h.string) for h in prefixes
    )
    is_dialogue = len(set(speaker_order)) < len(speaker_order) and (
        is_alternating or sentence_count > len(prefixes) / 2
    )
    return (is_speech or is_dialogue) and len(set(speaker_order)) <= 0.75 * len(prefixes)


def _are_field_names(name_counts: Counter[str]) -> bool:
    """Return whether the line prefixes in `name_counts` are a glossary's headwords and fields."""
    recurring = [name for name, count in name_counts.items() if count > 1]
    unique_count = len(name_counts) - len(recurring)
    field_count = sum(name_counts[name] for name in filter(_MATCH_FIELD_NAME, recurring))
    min_count = name_counts.total() / 10
    return unique_count > max(len(recurring), min_count) or field_count > min_count


def split_speakers(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield (speaker or "", text) per line. The text is padded, so wrapping can be detected."""
    prefixes = [(_SPEAKER_PREFIX.match(line), line) for line in lines]
    name_counts = Counter(prefix["name"] for prefix, _ in prefixes if prefix)
    for prefix, line in prefixes:
        name = prefix["name"] if prefix else ""
        # A prefix that occurs only once is text, unless it looks like a name.
        if prefix and (
            name_counts[name] > 1 or name[0].isupper() or (len(name) < 4 and name[0] > "z")
        ):
            yield name, " " * prefix.end() + line[prefix.end() :]
        else:
            yield "", line


def group_by_speaker(lines: Iterable[tuple[str, str]], separator: str = "\n") -> Records:
    """Group (speaker, text) `lines` into records. A line with no speaker continues the last."""
    speaker, speakers, texts = "", [], []
    for name, group in groupby(lines, lambda line: line[0] or speaker):
        speakers.append(speaker := name)
        texts.append(separator.join(text for _, text in group) + "\n")
    return Records(texts, {"speaker": speakers}, speakers)
