"""Tagged bibliographic records as a table, with a column for each field tag.

The formats differ only in how a tag is written. rispy reads the first two, but none of CNKI's.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.json_records import build_keyed_table
from w2v_core.corpus.readers.sources import Records

Fields = dict[str, str]

_BIBTEX_TAG = re.compile(r"\s*(@(?=\w+\s*\{)|[\w-]{1,40}(?=\s*=\s*[{\"\d]))[\s=]*")
_TAG_PATTERNS = (
    re.compile(r"([A-Z][A-Z\d]{1,3})\s{0,2}-(?:[ \xa0]|$)"),  # RIS, PubMed
    re.compile(r"([A-Z][A-Z\d])(?:[ \xa0]|$)"),  # Web of Science, RefWorks
    re.compile(r"(%\S)(?:[ \xa0]|$)"),  # EndNote
    re.compile(r"\{([^{}]{1,40})\}[:：]"),  # NoteExpress
    re.compile(
        r"(DataType|[A-Za-z]{2,20}-(?:[\u4e00-\u9fff][^\s:：]{0,20}|[A-Z]{2,5}))[:：]"
    ),  # CNKI
    _BIBTEX_TAG,
)
_TITLE_TAG = re.compile(r"TI|T1|%T|(?i:title)(?:-[\u4e00-\u9fff]+)?")
_ABSTRACT_TAG = re.compile(r"AB|N2|%X|(?i:abstract)|Summary-.+")
_DELIMITER_TAGS = ("FN", "VR", "ER", "EF")  # a file's header, and the end of a record or a file
_TABBED_HEADER = "PT\tAU\t"  # Web of Science's tab-delimited export
_MAX_PREAMBLE_LINES = 8
_MIN_FIELD_LINE_FRACTION = 0.6


def is_bibliography(file: InputFile) -> bool:
    return file.prefix.startswith(_TABBED_HEADER) or _detect_tag_pattern(file) is not None


def _detect_tag_pattern(file: InputFile) -> re.Pattern[str] | None:
    """Return the pattern under which `file` has a title field, and mostly lines of fields."""
    lines = file.prefix_lines
    for pattern in _TAG_PATTERNS:
        if not any(map(pattern.match, lines[:_MAX_PREAMBLE_LINES])):
            continue
        matches = list(map(pattern.match, lines))
        tags = {match[1] for match in matches if match}
        field_line_count = sum(
            bool(match) or line.startswith("  ") for match, line in zip(matches, lines, strict=True)
        )
        if (
            len(tags) > 1
            and any(map(_TITLE_TAG.fullmatch, tags))
            and (pattern is not _BIBTEX_TAG or "@" in tags)
            and field_line_count >= _MIN_FIELD_LINE_FRACTION * len(lines)
        ):
            return pattern
    return None


def read_bibliography_records(file: InputFile) -> list[Records]:
    """Read a document per record. The default column has the title and the abstract."""
    lines = file.budget.iter_with_polling(file.text.replace("\ufeff", "").split("\n"))
    if pattern := _detect_tag_pattern(file):
        rows = list(_parse_tagged_records(lines, pattern))
    else:
        header = next(lines).split("\t")
        rows = [dict(zip(header, line.split("\t"), strict=False)) for line in lines if line.strip()]
    tags = dict.fromkeys(chain.from_iterable(rows))
    title_tags = list(filter(_TITLE_TAG.fullmatch, tags))
    text_tags = [*title_tags, *filter(_ABSTRACT_TAG.fullmatch, tags)]
    text_column = " + ".join(text_tags)

    def add_text_column(row: Fields) -> tuple[str, Fields]:
        text = "\n\n".join(dict.fromkeys(row.get(tag, "") for tag in text_tags))
        return "", {tag: value for tag, value in ({text_column: text} | row).items() if value}

    table = build_keyed_table(file, map(add_text_column, rows))
    titles = [next(filter(None, map(row.get, title_tags)), "") for row in rows]
    return [replace(table.to_records(file, default_column=text_column), titles=titles)]


def _parse_tagged_records(lines: Iterable[str], pattern: re.Pattern[str]) -> Iterator[Fields]:
    """Yield the records of `lines`. Each begins with the same tag as the first."""
    record: dict[str, list[str]] = {}
    parts: list[str] = []  # of the current field, which an untagged line continues

    def join_fields() -> Fields:
        fields = {tag: " ".join(value).strip() for tag, value in record.items()}
        if pattern is _BIBTEX_TAG:
            return {tag.lower(): re.sub("[{}]", "", v).strip('", ') for tag, v in fields.items()}
        return fields

    for line in lines:
        if not (match := pattern.match(line)):
            parts.append(line.strip())
        elif match[1] in _DELIMITER_TAGS:
            parts = []
        else:
            if match[1] == next(iter(record), None):
                yield join_fields()
                record = {}
            if parts := record.setdefault(match[1], []):
                parts[-1] += ";"  # a repeated tag, as for each author
            parts.append(line[match.end() :].strip())
    yield join_fields()
