"""The registry of file types, with a detector and a reader for each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import regex

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.readers import (
    annotated,
    bibliography,
    chats,
    json_records,
    labelled,
    markup,
    office,
    subtitles,
    transcripts,
)
from w2v_core.corpus.readers.budget import READ, Budget, count_utf8_bytes
from w2v_core.corpus.readers.delimited import is_table, read_csv_records
from w2v_core.corpus.readers.docx import extract_docx_text
from w2v_core.corpus.readers.file import OFFICE_MAGIC, InputFile
from w2v_core.corpus.readers.latex import extract_latex_text, is_latex
from w2v_core.corpus.readers.sources import (
    DOCUMENT_MARKER,
    NotTextError,
    Origin,
    Records,
    strip_document_markers,
)
from w2v_core.corpus.readers.workbooks import read_workbook_records

_MODEL_MAGIC = re.compile(rb'....\0\0\0\0\{"|\x80[\x02-\x05]|\xba\x16\x4f\x2f|\x93NUMPY', re.DOTALL)
_BINARY_VECTORS = re.compile(rb"\d+ \d+\n\S+ .{0,400}?[\x00-\x08]", re.DOTALL)
_VECTOR_ROW = regex.compile(r"\S{1,40}(?:[ \t][-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?){2,}+\s*")


@dataclass(frozen=True)
class FileText:
    """The text of a file or sheet. Records and headings begin with DOCUMENT_MARKER."""

    origin: Origin
    parts: Iterable[str]
    records: Records | None = None
    file: InputFile | None = None

    def get_final_origin(self) -> Origin:
        """Return `origin` with its encoding and notes, which are complete once `parts` is read."""
        if self.file is None:
            return self.origin
        notes = (*self.file.decoder.notes, *self.file.notes)
        return replace(self.origin, encoding=self.file.decoder.encoding, notes=notes)


class FileType(NamedTuple):
    kind: str  # stored with a corpus
    detect: Callable[[InputFile], object]
    read: Callable[[InputFile], str | Iterator[str] | list[Records]]
    omitted_content: str = ""  # if set, the reader is skipped under the `as_is` option
    segmentation: str = "auto"
    lines: str = "split"


def _is_vectors(file: InputFile) -> bool:
    if _MODEL_MAGIC.match(file.head) or _BINARY_VECTORS.match(file.head):
        return True
    if file.config.as_is or file.head.startswith((b"%PDF-", *OFFICE_MAGIC)):
        return False
    lines = file.prefix_lines[:20]
    rows = (line for line in lines if line.count(".") >= 2 and _VECTOR_ROW.fullmatch(line))
    widths = Counter(len(row.split()) for row in rows)
    return max(widths.values(), default=0) >= max(
        2, len(lines) - 2
    )  # the header, and a row that `prefix` truncates


def _reject_vectors(file: InputFile) -> str:
    raise NotTextError(
        "{name} holds word vectors or a model, not text to learn from. Open it with Import in the "
        "app's sidebar. If it is text after all, read it as it is.",
        cli_hint="Give it to `similar`, `evaluate`, `export` or `train --from`, or add --as-is.",
        name=file.name,
    )


def _reject_office(file: InputFile) -> str:
    raise NotTextError(
        "{name} is in an unsupported office format, or has a password; save it as docx, xlsx or "
        "PDF.",
        name=file.name,
    )


# The first match reads the file. Binary types come first, since they cannot be decoded.
READERS = (
    FileType("PDF", lambda f: f.head.startswith(b"%PDF-"), office.extract_pdf_text, lines="join"),
    FileType("Word", lambda f: f.has_zip_member("word/"), extract_docx_text),
    FileType(Message("spreadsheet"), office.is_workbook, read_workbook_records),
    FileType("OpenDocument", lambda f: f.has_zip_member("content.xml"), office.extract_odt_text),
    FileType(
        "Parquet", lambda f: f.head.startswith(b"PAR1\x15"), json_records.read_parquet_records
    ),
    FileType("office", lambda f: f.head.startswith(OFFICE_MAGIC), _reject_office),
    FileType("vectors", _is_vectors, _reject_vectors),
    FileType(
        "RTF",
        lambda f: f.prefix.startswith("{\\rtf"),
        office.extract_rtf_text,
        Message("formatting"),
    ),
    FileType(
        "CoNLL-U",
        annotated.is_conllu,
        annotated.extract_conllu_text,
        Message("annotations"),
        "spaces",
    ),
    FileType("JSON", json_records.is_json, json_records.read_json_records),
    FileType("fastText", labelled.is_fasttext, labelled.read_fasttext_records, Message("labels")),
    FileType(
        Message("bibliographic records"),
        bibliography.is_bibliography,
        bibliography.read_bibliography_records,
        Message("field tags and metadata"),
    ),
    FileType(Message("table"), is_table, read_csv_records),
    FileType(
        "HTML",
        markup.is_html,
        lambda f: markup.extract_html_text(f.text),
        Message("tags, scripts and menus"),
        lines="join",
    ),
    FileType(
        "WikiExtractor", annotated.is_wikiextractor, annotated.read_wiki_records, Message("tags")
    ),
    FileType(
        "XML",
        markup.is_xml,
        markup.extract_xml_text,
        Message("tags, headers and notes"),
        lines="join",
    ),
    FileType(
        "Markdown",
        lambda f: f.has_suffix(".md", ".markdown"),
        lambda f: markup.extract_markdown_text(f.text),
        Message("markup and front matter"),
        lines="auto",
    ),
    FileType(
        "LaTeX",
        is_latex,
        extract_latex_text,
        Message("commands, comments and formulas"),
        lines="join",
    ),
    FileType(
        Message("subtitles"),
        subtitles.detect_format,
        subtitles.extract_speech,
        Message("timestamps, styles, speakers and rolling repeats"),
    ),
    FileType(
        Message("chat"),
        chats.detect_layout,
        chats.read_messages,
        Message("timestamps, senders and notices"),
    ),
    FileType(
        Message("labelled lines"),
        labelled.find_text_column,
        labelled.read_tabbed_records,
        Message("labels"),
    ),
    FileType(
        Message("tagged text"),
        annotated.is_tagged,
        annotated.strip_pos_tags,
        Message("part-of-speech tags"),
        "spaces",
    ),
    FileType(
        "Aozora", annotated.is_aozora, annotated.extract_aozora_text, Message("ruby and notes")
    ),
    FileType(Message("text"), lambda f: True, InputFile.iter_parts, lines="auto"),
)
_TRANSCRIPT = Message("transcript")  # detected after extraction, in any file type
OMITTED_CONTENT = {r.kind: r.omitted_content for r in READERS} | {
    _TRANSCRIPT: Message("speakers' names")
}
# Each of these kinds is one blocking library call, which parses this many characters per second.
_SUBPROCESS_THRESHOLDS = {
    "LaTeX": 10**5,
    "RTF": 10**6,
    "subtitles": 10**6,
    "Markdown": 10**6,
    "XML": 2 * 10**6,
    "HTML": 10**7,
}
_MEMORY_PER_CHARACTER = 100  # bytes, in the parse tree


def extract_texts(file: InputFile) -> list[FileText]:
    usable = (reader for reader in READERS if not (reader.omitted_content and file.config.as_is))
    with report_library_errors(file.name):
        reader = next(reader for reader in usable if reader.detect(file))
        is_slow = (
            reader.kind in _SUBPROCESS_THRESHOLDS
            and len(file.text) > _SUBPROCESS_THRESHOLDS[reader.kind]
        )
        content = _read_in_subprocess(reader, file) if is_slow else reader.read(file)
    origin = Origin(file.name, reader.kind, lines=reader.lines, segmentation=reader.segmentation)
    if not isinstance(content, list):
        parts = file.budget.charge_items(READ, [content] if isinstance(content, str) else content)
        return [FileText(origin, parts, file=file)]
    file.budget.charge_bytes(READ, count_utf8_bytes(content))
    origin = replace(origin, lines="split")  # so that no sentence spans two records
    return [
        build_file_text(origin, records, file if records is content[0] else None)
        for records in content
    ]


def split_transcript(text: FileText) -> FileText:
    """Split a transcript into a record per speaker turn. Return any other `text` unchanged."""
    if text.records or text.file is None or text.file.config.as_is:
        return text
    parts = iter(text.parts)
    start, parts = (first := next(parts, ""))[:50_000], chain([first], parts)
    # Splitting a book would lose its chapters, and licence removal needs the text in one piece.
    is_book = start.count(DOCUMENT_MARKER) > 2 or "PROJECT GUTENBERG" in start
    if is_book or not transcripts.is_transcript(start.split("\n")):
        return replace(text, parts=parts)
    lines = text.file.budget.iter_with_polling("".join(parts).split("\n"))
    records = transcripts.group_by_speaker(transcripts.split_speakers(lines))
    return build_file_text(replace(text.origin, kind=_TRANSCRIPT), records, text.file)


def _read_in_subprocess(reader: FileType, file: InputFile) -> Any:
    """Run `reader` in the parser subprocess, where it can be cancelled."""
    request = reader.kind, file.name, file.text, file.config
    text, *notes = file.budget.run_parser(
        _extract_text_and_notes, request, _MEMORY_PER_CHARACTER * len(file.text)
    )
    file.notes += notes
    return text


def _extract_text_and_notes(request: tuple[str, str, str, TextConfig]) -> Iterator[object]:
    kind, name, text, config = request
    file = InputFile(name, text, config, Budget(name))
    yield next(reader for reader in READERS if reader.kind == kind).read(file)
    yield from file.notes


def build_file_text(origin: Origin, records: Records, file: InputFile | None = None) -> FileText:
    name = f"{origin.name} [{records.sheet}]" if records.sheet else origin.name
    origin = replace(origin, name=name, column=records.column, columns=records.columns)
    origin = replace(origin, segmentation="spaces") if records.is_tokenized else origin
    text = "".join(f"{DOCUMENT_MARKER}{strip_document_markers(text)}\n" for text in records.texts)
    return FileText(origin, [text], records, file)


@contextmanager
def report_library_errors(name: str) -> Iterator[None]:
    """Convert any exception that a format's library raises for file `name` to ExplorerError."""
    try:
        yield
    except (ExplorerError, MemoryError):
        raise
    except Exception as error:
        raise ExplorerError(
            "{name} cannot be read ({error}); save it again.", name=name, error=str(error)
        ) from error
