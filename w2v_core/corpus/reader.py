"""The corpus reader of the app, the API and the command line: from files to word ids."""

import math
import os
import re
from array import array
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, Note
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.documents import DocumentBuilder
from w2v_core.corpus.preprocessing import lines
from w2v_core.corpus.preprocessing.boilerplate import BoilerplateSampler, strip_boilerplate
from w2v_core.corpus.preprocessing.chapters import extract_chapter_titles, mark_chapters
from w2v_core.corpus.preprocessing.cleaning import strip_gutenberg_licence
from w2v_core.corpus.preprocessing.hyphenation import dehyphenate_words, normalize_pdf_hyphens
from w2v_core.corpus.preprocessing.repairs import repair_labels, repair_mojibake, repair_text
from w2v_core.corpus.readers import opening
from w2v_core.corpus.readers.budget import MAX_LIST_BYTES, UNPACKED, Budget, count_utf8_bytes
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.file_types import (
    FileText,
    build_file_text,
    extract_texts,
    split_transcript,
)
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER, InlineText, Origin, Records, Upload
from w2v_core.corpus.samples.catalogue import find_text_sample, is_sample
from w2v_core.corpus.samples.fetching import fetch
from w2v_core.corpus.tokenization.chinese_names import HAN, find_missegmented_names
from w2v_core.corpus.tokenization.encoder import TokenEncoder
from w2v_core.corpus.tokenization.pretokenized import is_pretokenized
from w2v_core.corpus.tokenization.segmentation import detect_segmentation
from w2v_core.corpus.tokenization.word_list import set_detected_names

Source = str | os.PathLike[str] | Upload | InlineText

_NAME_SEARCH_BYTES = 6_000_000  # twice the size of a long novel
_MERGED_BLOCK_BYTES = 2**18  # enough to amortize the fixed cost of encoding a block
_HAN_CLAUSE = re.compile(f"{HAN}{{3}}")
_NOT_BLANK = re.compile(rf"[^\s\ufeff{DOCUMENT_MARKER}]")


class TextBlock(NamedTuple):
    """Preprocessed UTF-8 in which each newline ends a sentence. A file starts with DOCUMENT."""

    text: bytes
    segmentation: str
    fraction_done: float  # of all the sources, including this block


class EndOfFile(NamedTuple):
    origin: Origin
    records: Records | None
    chapter_titles: list[str]
    document_count: int


class CorpusReader:
    """A reader of text blocks that counts removed items and samples the text for boilerplate."""

    def __init__(self, config: TextConfig, max_bytes: int | None = None) -> None:
        self._config, self._max_bytes = config, max_bytes or math.inf
        self.removed = Counter[str]()
        self.sampler = BoilerplateSampler()
        self.nonempty_source_indices = set[int]()
        self._fraction_read = self.fraction_encoded = 0.0

    def read_blocks(
        self, sources: Sequence[Source], on_progress: OnProgress = ignore_progress
    ) -> Iterator[TextBlock | EndOfFile]:
        """Yield the blocks of `sources`. `on_progress` is called while a block is pending."""
        indexed_files = [
            (source_index, file)
            for source_index, source in enumerate(sources)
            for file in _list_files(source)
        ]
        files = _make_names_relative([file for _, file in indexed_files])
        budget = Budget(
            format_corpus_name(sources), self._max_bytes, lambda: on_progress(self.fraction_encoded)
        )
        with closing(budget):
            budget.check_size(sum(_get_packed_size(file) for _, file in files))
            for index, (name, file) in enumerate(files):
                for text, get_fraction in _extract_texts(name, file, self._config, budget):
                    text = split_transcript(text)
                    blocks = self._read_file_blocks(
                        text,
                        lambda: (index + get_fraction()) / len(files),  # noqa: B023
                    )
                    if (yield from blocks):
                        self.nonempty_source_indices.add(indexed_files[index][0])

    def _read_file_blocks(
        self, text: FileText, get_fraction_read: opening.ProgressGetter
    ) -> Generator[TextBlock | EndOfFile, None, bool]:
        """Yield the blocks of one file, and return whether it had any text."""
        origin, chapters, page_headers, notes = text.origin, [], set[str](), []
        prefix, has_text, document_count = DOCUMENT_MARKER + "\n", False, 0
        for part in text.parts:
            if len(body := self._strip_licence(part, text.records)) < len(part):
                notes = [
                    Note(
                        "{name}: Project Gutenberg's header and licence are removed.",
                        name=origin.name,
                    )
                ]
            part = self._repair_text(body)
            has_text = has_text or bool(_NOT_BLANK.search(part))
            if prefix:
                origin, page_headers = self._detect_layout(origin, lines.sample_middle(part))
            part = self._join_hyphenated_words(part, origin)
            if not text.records:
                part = mark_chapters(lines.isolate_headers(part, page_headers))
                chapters += extract_chapter_titles(part)
            if origin.segmentation != "ids":
                self.sampler.add_text(part)
            remaining_length = len(part)
            for block, length in lines.iter_blocks(
                part, origin.lines, origin.segmentation == "spaces"
            ):
                self._fraction_read += (
                    max(0, min(1, get_fraction_read()) - self._fraction_read)
                    * length
                    / remaining_length
                )
                data = (prefix + block).encode(errors="replace")
                document_count += data.count(ord(DOCUMENT_MARKER))
                yield TextBlock(data, origin.segmentation, self._fraction_read)
                prefix, remaining_length = "", remaining_length - length
        final_origin = text.get_final_origin()
        origin = replace(
            origin, encoding=final_origin.encoding, notes=(*final_origin.notes, *notes)
        )
        # An empty table is not marked as skipped, since another column may be chosen.
        if not (has_text or origin.columns[1:] or origin.kind == opening.SKIPPED_KIND):
            origin = Origin(
                origin.name,
                opening.SKIPPED_KIND,
                notes=(Note("There are no words in {name}.", name=origin.name),),
            )
        records = text.records
        if records and not self._config.as_is:
            records = repair_labels(records)
        yield EndOfFile(origin, records, chapters, document_count)
        return has_text

    def _strip_licence(self, text: str, records: Records | None) -> str:
        if self._config.as_is or "PROJECT GUTENBERG" not in text:
            return text
        if records:
            return DOCUMENT_MARKER.join(map(strip_gutenberg_licence, text.split(DOCUMENT_MARKER)))
        return strip_gutenberg_licence(text)

    def _repair_text(self, text: str) -> str:
        text = text if self._config.as_is else repair_text(text, self.removed)
        return strip_boilerplate(text, self.removed) if self._config.drop_residue else text

    def _join_hyphenated_words(self, text: str, origin: Origin) -> str:
        """Join words hyphenated at line ends. This runs last: layout detection needs raw lines."""
        if self._config.as_is or origin.segmentation == "ids":
            return normalize_pdf_hyphens(text)
        return dehyphenate_words(text, origin.lines == "join", self.removed)

    def _detect_layout(self, origin: Origin, sample: str) -> tuple[Origin, set[str]]:
        """Return `origin` with its line mode and segmentation set, and the page headers."""
        config = self._config
        default = "spaces" if is_pretokenized(sample) else origin.segmentation
        segmentation = detect_segmentation(sample, config, default)
        line_mode = origin.lines if config.lines == "auto" else config.lines
        line_mode = (
            lines.detect_line_mode(sample, segmentation == "ids")
            if line_mode == "auto"
            else line_mode
        )
        page_headers = (
            lines.find_running_headers(sample)
            if line_mode == "join" and not config.as_is
            else set()
        )
        return replace(origin, lines=line_mode, segmentation=segmentation), page_headers


def get_source_name(source: Source) -> str:
    """Return the display name of `source`."""
    if isinstance(source, Upload | InlineText):
        return source.name
    if is_sample(source):
        return find_text_sample(str(source)).title
    return Path(os.path.abspath(source)).name  # noqa: PTH100 (a link keeps its own name)


def format_corpus_name(sources: Sequence[Source]) -> str:
    name = get_source_name(sources[0])
    return (
        Message("{first} and {others} more", first=name, others=len(sources) - 1)
        if sources[1:]
        else name
    )


def get_file_name(source: Source) -> str:
    """Return the name of `source` as a command-line argument."""
    if isinstance(source, InlineText):
        return "text.txt"
    return str(source) if is_sample(source) else get_source_name(source)


def read_lines(file: Path | Upload) -> list[str]:
    """Return the non-empty lines of a word list, from a `file` in any supported corpus format.

    All the columns of a table are read, whereas a corpus uses only one.
    """
    with closing(Budget(file.name, MAX_LIST_BYTES)) as budget:
        file_texts = opening.read_file(file.name, file, TextConfig(), budget)
        texts = [(text.origin, "".join(text.parts)) for text, _ in file_texts]
    if texts and all(origin.kind == opening.SKIPPED_KIND for origin, _ in texts):
        raise ExplorerError(texts[0][0].notes[0])
    joined_text = "\n".join(text for _, text in texts).replace(DOCUMENT_MARKER, "")
    kinds = [origin.kind for origin, _ in texts]
    if kinds in (["table"], ["labelled lines"]) or set(kinds) == {"spreadsheet"}:
        cells = opening.read_cells(file)
        joined_text = (
            cells if isinstance(cells, str) else "\n".join("\t".join(r).strip() for r in cells)
        )
    joined_text = normalize_pdf_hyphens(repair_mojibake(joined_text, Counter()))
    return [line for line in joined_text.splitlines() if line]


def add_sample_word_lists(config: TextConfig, sources: Sequence[Source]) -> TextConfig:
    """Return `config` with the word lists of the samples in `sources` prepended to `words`."""
    word_lists = [
        find_text_sample(str(source)).word_list for source in sources if is_sample(source)
    ]
    if config.as_is or config.chinese == "characters" or not any(word_lists):
        return config
    return replace(config, words=tuple(dict.fromkeys(chain(*word_lists, config.words))))


def add_detected_names(
    config: TextConfig, blocks: Iterator[TextBlock | EndOfFile]
) -> tuple[TextConfig, Iterator[TextBlock | EndOfFile]]:
    """Detect Chinese names in the first `blocks`, and add them to the word list of `config`.

    Return the new config, and an iterator over all the blocks, including those consumed.
    """
    consumed_blocks, chinese_bytes, other_byte_count = [], bytearray(), 0
    for block in blocks if config.chinese == "auto" else ():
        consumed_blocks.append(block)
        if isinstance(block, TextBlock):
            needs_segmentation = (
                block.segmentation in ("segment", "traditional") and not block.text.isascii()
            )
            if needs_segmentation and _HAN_CLAUSE.search(
                block.text[:_NAME_SEARCH_BYTES].decode(errors="ignore")
            ):
                chinese_bytes += block.text[:_NAME_SEARCH_BYTES]
            else:
                other_byte_count += len(block.text)
        if len(chinese_bytes) > _NAME_SEARCH_BYTES or other_byte_count > _NAME_SEARCH_BYTES / 6:
            break
    text = chinese_bytes[:_NAME_SEARCH_BYTES].decode(errors="ignore")
    return set_detected_names(config, find_missegmented_names(text) if text else []), chain(
        consumed_blocks, blocks
    )


def _list_files(source: Source) -> list[tuple[str, Source]]:
    if isinstance(source, Upload | InlineText) or is_sample(source) or not Path(source).is_dir():
        return [(get_source_name(source), source)]
    return list(opening.list_files(Path(source)).items())


def _make_names_relative(files: list[tuple[str, Source]]) -> list[tuple[str, Source]]:
    """Name `files` from several directories relative to their common one, for use as labels."""
    paths = [f for _, f in files if not (isinstance(f, Upload | InlineText) or is_sample(f))]
    absolute_paths = [Path(path).absolute() for path in paths]
    directories = {path.parts[:-1] for path in absolute_paths}
    if len(paths) < len(files) or len(directories) < 2:
        return files
    try:
        depth = len(Path(os.path.commonpath([Path(*parts) for parts in directories])).parts)
    except ValueError:  # on Windows, with several drives
        return files
    return [("/".join(path.parts[depth:]), path) for path in absolute_paths]


def _get_packed_size(file: Source) -> int:
    if isinstance(file, Upload | InlineText):
        return len(file.data) if isinstance(file, Upload) else count_utf8_bytes(file.text)
    return 0 if is_sample(file) else Path(file).stat().st_size


def _extract_texts(
    name: str, file: Source, config: TextConfig, budget: Budget
) -> Iterator[tuple[FileText, opening.ProgressGetter]]:
    """Extract the texts of `file`. Samples bypass `budget`, as the server's owner chooses them."""
    if isinstance(file, InlineText):
        budget.charge_bytes(UNPACKED, count_utf8_bytes(file.text))
        return (
            (text, lambda: 1) for text in extract_texts(InputFile(name, file.text, config, budget))
        )
    if not is_sample(file):
        file = file if isinstance(file, Upload) else Path(file)
        return opening.read_file(name, file, config, budget)
    if (sample := find_text_sample(str(file))).download:
        path = fetch(sample.download)
        file_texts = opening.read_file(path.name, path, config, Budget(name))
        return ((_convert_to_book(name, text), get_fraction) for text, get_fraction in file_texts)
    assert sample.load, "a sample that is not downloaded comes with the app"
    origin, loaded = Origin(name, "sample", lines="split"), sample.load()
    if isinstance(loaded, str):
        return iter([(FileText(origin, [loaded]), lambda: 1)])
    return iter([(build_file_text(origin, Records(*loaded)), lambda: 1)])


def _convert_to_book(title: str, text: FileText) -> FileText:
    """Return `text` named `title`. The records of a published novel are treated as chapters."""
    if text.records:
        return FileText(Origin(title, "sample", lines="split"), text.parts)
    return replace(text, origin=replace(text.origin, name=title))


class EncodedText(NamedTuple):
    ids: NDArray[np.int32]
    bounds: NDArray[np.int64]
    had_words: NDArray[np.bool_]  # for each sentence read; empty ones are not in bounds
    words: list[str]
    origins: list[Origin]


def _merge_blocks(blocks: Iterable[TextBlock | EndOfFile]) -> Iterator[TextBlock | EndOfFile]:
    """End each file with a newline, and merge consecutive small blocks of one segmentation.

    An `EndOfFile` is yielded at once, so it can precede the text of its file.
    """
    pending, segmentation, fraction_done = bytearray(), "auto", 0.0

    def pop_block() -> TextBlock:
        text = bytes(pending)
        pending.clear()
        return TextBlock(text, segmentation, fraction_done)

    for block in blocks:
        if isinstance(block, EndOfFile):
            pending.extend(b"\n")
            yield block
            continue
        if pending and block.segmentation != segmentation:
            yield pop_block()
        pending.extend(block.text)
        segmentation, fraction_done = block.segmentation, block.fraction_done
        if len(pending) >= _MERGED_BLOCK_BYTES:
            yield pop_block()
    if pending:
        yield pop_block()


def encode_blocks(
    reader: CorpusReader,
    blocks: Iterable[TextBlock | EndOfFile],
    config: TextConfig,
    builder: DocumentBuilder | None,
    on_progress: OnProgress,
) -> EncodedText:
    encoder, origins, byte_count = TokenEncoder(config), list[Origin](), 0
    ids, bounds = array("i"), array("q", [0])  # these grow in place; concatenation would copy
    had_words = bytearray()
    for block in _merge_blocks(blocks):
        if isinstance(block, EndOfFile):
            origin, records, titles, document_count = block
            if builder:
                builder.finish_file(len(origins), origin.name, records, titles, document_count)
            origins.append(origin)
            continue
        byte_count += len(block.text)
        encoded = encoder.encode_block(
            block.text, block.segmentation, byte_count / max(block.fraction_done, 0.001)
        )
        ends = encoded.ends + len(ids)
        has_words = np.diff(ends, prepend=bounds[-1]) > 0
        bounds.frombytes(ends[has_words].tobytes())
        had_words.extend(has_words.tobytes())
        ids.frombytes(encoded.ids.view(np.uint8).data)
        reader.removed["links"] += encoded.link_count
        if builder:
            builder.add_block(block.text, encoded.byte_ends)
        reader.fraction_encoded = block.fraction_done
        on_progress(block.fraction_done)
    return EncodedText(
        np.frombuffer(ids, np.int32),
        np.frombuffer(bounds, np.int64),
        np.frombuffer(had_words, np.bool_),
        encoder.words,
        origins,
    )


def encode_token_lists(sentences: Iterable[object], config: TextConfig) -> EncodedText:
    """Encode already tokenized `sentences`. Tokens are strings or integers."""
    word_ids: dict[str, int] = {}
    ids, bounds = array("i"), array("q", [0])
    for sentence in sentences:
        is_list = isinstance(sentence, Iterable) and not isinstance(sentence, str | bytes)
        for token in sentence if isinstance(sentence, Iterable) and is_list else [None]:
            if not isinstance(token, str | Integral):
                raise ExplorerError(
                    "Sentence {number:,} is not a list of strings; give a string, a list of "
                    "strings, or a list of lists of tokens.",
                    number=len(bounds),
                )
            if word := "_".join(str(token).split()):  # vector files do not allow spaces in words
                ids.append(
                    word_ids.setdefault(word if config.keep_case else word.lower(), len(word_ids))
                )
        bounds.append(len(ids))
    origin = Origin(Message("Text"), lines="split", segmentation="ids")
    had_words = np.ones(len(bounds) - 1, np.bool_)
    return EncodedText(np.array(ids, np.int32), np.array(bounds), had_words, [*word_ids], [origin])
