"""A tokenized corpus: a flat array of word ids, and the offsets of its sentences."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.documents import DocumentBuilder, Documents
from w2v_core.corpus.duplicates import Segments, find_originals, split_long_sentences
from w2v_core.corpus.notes import generate_notes
from w2v_core.corpus.preprocessing.boilerplate import (
    REPEAT_SEARCH_WORDS,
    Boilerplate,
    find_repeated_sentences,
)
from w2v_core.corpus.reader import (
    CorpusReader,
    EncodedText,
    Source,
    add_detected_names,
    add_sample_word_lists,
    encode_blocks,
    encode_token_lists,
    format_corpus_name,
    get_file_name,
)
from w2v_core.corpus.readers.opening import SKIPPED_KIND
from w2v_core.corpus.readers.sources import InlineText, Origin
from w2v_core.corpus.readers.tables import find_column
from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.corpus.tokenization.rewriting import rewrite_tokens
from w2v_core.corpus.tokenization.word_list import remove_detected_names
from w2v_core.corpus.vocabulary import Vocabulary, count_ids, prune_vocabulary, split_into_chunks

_MIN_TOKENS_FOR_EVIDENCE = 2_000  # smaller corpora get no score, so no note on duplicates
_sample_cache: dict[str, "Corpus"] = {}
_sample_locks: dict[str, threading.Lock] = {}  # so that concurrent sessions read a sample only once


@dataclass(frozen=True, eq=False)
class Corpus:
    """A tokenized text. Pruned words keep their ids here; training skips them."""

    name: str
    ids: NDArray[np.int32] = field(repr=False)
    bounds: NDArray[np.int64] = field(repr=False)  # sentence i is ids[bounds[i] : bounds[i + 1]]
    vocabulary: Vocabulary
    config: TextConfig
    origins: tuple[Origin, ...] = field(repr=False)
    files: tuple[str, ...] = ()  # file names without directories, or "sample:NAME"
    removed: Mapping[str, int] = field(default_factory=dict)  # counts of removed tags, links, etc.
    documents: Documents | None = None  # stored only if sentences can be quoted
    # These two are not serialized: the boilerplate that remains in the text, and the count of each
    # word list entry before merging.
    boilerplate: tuple[Boilerplate, ...] = ()
    word_list_counts: dict[str, int] | None = field(default=None, repr=False)

    @classmethod
    def from_files(cls, files: Iterable[str | os.PathLike[str]], **options: Any) -> "Corpus":
        """Read `files` (paths, directories or "sample:NAME") with the `TextConfig` `options`."""
        sources = [files] if isinstance(files, str | os.PathLike) else list(files)
        if any(isinstance(source, list | tuple) for source in sources):
            raise ExplorerError("Those are not files; give lists of tokens to Corpus.from_text.")
        return read_corpus(sources, TextConfig(**options))

    @classmethod
    def from_text(
        cls, text: str | Iterable[str] | Iterable[Iterable[str]], **options: Any
    ) -> "Corpus":
        """Read `text`, a string or several strings, with the `TextConfig` `options`.

        Lists of tokens are not tokenized again, and each is one sentence.
        """
        parts = (
            [text] if isinstance(text, str) else [*text] if isinstance(text, Iterable) else [text]
        )
        if all(isinstance(part, str) for part in parts):
            joined_text = "\n\n".join(map(str, parts))
            return read_corpus([InlineText(Message("Text"), joined_text)], TextConfig(**options))
        config = replace(TextConfig(keep_case=True, as_is=True), **options)
        return build_corpus(
            Message("Text"), encode_token_lists(parts, config), CorpusReader(config), None, config
        )

    def __repr__(self) -> str:
        return (
            f"<Corpus {str(self.name)!r}: {self.tokens:,} words in {self.sentence_count:,} "
            f"sentences, with a vocabulary of {len(self.vocabulary):,}>"
        )

    @property
    def tokens(self) -> int:
        """The number of tokens, including those of pruned words."""
        return len(self.ids)

    @property
    def sentence_count(self) -> int:
        return len(self.bounds) - 1

    @property
    def notes(self) -> tuple[str, ...]:
        """One sentence for each thing that reading inferred, found corrupt or skipped."""
        is_toy = self.tokens < _MIN_TOKENS_FOR_EVIDENCE
        duplicate_fraction = 0 if is_toy else self.segments.duplicate_fraction
        return tuple(generate_notes(self.origins, self.removed, self.config, duplicate_fraction))

    @cached_property
    def segments(self) -> Segments:
        """The sentences, with the first occurrence of each duplicate."""
        bounds = split_long_sentences(self.bounds)
        if any(SAMPLES[file].is_generated for file in self.files if file in SAMPLES):
            return Segments(bounds, np.arange(len(bounds) - 1))
        return Segments(bounds, find_originals(self.ids, bounds))

    def reprune_vocabulary(self, config: TextConfig) -> "Corpus | None":
        """Return this corpus under `config`, or None if that changes more than the pruning."""
        with_current_limits = replace(
            config, min_count=self.config.min_count, max_words=self.config.max_words
        )
        if with_current_limits != self.config or (
            config.phrases and config.min_count != with_current_limits.min_count
        ):
            return None
        words, counts = self.vocabulary.all_words, self.vocabulary.all_counts
        return replace(self, config=config, vocabulary=prune_vocabulary(words, counts, config))

    def reorder_vocabulary(self, words: list[str]) -> "Corpus":
        """Renumber the ids to follow `words`, or return `self` if the vocabularies differ."""
        order = [self.vocabulary.get_id(word) for word in words]
        if None in order or len(order) != len(self.vocabulary.all_words):
            return self
        _renumber_ids(ids := self.ids.copy(), np.array(order))
        return replace(self, ids=ids, vocabulary=replace(self.vocabulary, all_words=words))

    def find_sentences(self, positions: NDArray[np.integer]) -> NDArray[np.intp]:
        """Return the index of the sentence that contains each of the token `positions`."""
        return np.searchsorted(self.bounds, positions, side="right") - 1

    def get_sentence(self, index: int) -> list[str]:
        """Return the words of sentence `index`, including pruned words."""
        ids = self.ids[self.bounds[index] : self.bounds[index + 1]]
        return [self.vocabulary.all_words[word_id] for word_id in ids]


def read_corpus(
    sources: Sequence[Source],
    config: TextConfig,
    on_progress: OnProgress = ignore_progress,
    keep_documents: bool = False,
    max_bytes: int | None = None,
) -> Corpus:
    """Read `sources` into a corpus, and pass the completed fraction to `on_progress`.

    `max_bytes` limits the total size of the sources other than samples: compressed, decompressed
    and as extracted text.
    """
    if not sources:
        raise ExplorerError("No text was given; choose at least one file or sample.")
    config = add_sample_word_lists(remove_detected_names(config), sources)
    reader, builder = CorpusReader(config, max_bytes), DocumentBuilder() if keep_documents else None
    config, blocks = add_detected_names(config, reader.read_blocks(sources, on_progress))
    encoded = encode_blocks(reader, blocks, config, builder, on_progress)
    _check_column(encoded.origins, config.column)
    name = format_corpus_name(
        [sources[index] for index in sorted(reader.nonempty_source_indices)] or sources
    )
    corpus = build_corpus(name, encoded, reader, builder, config)
    return replace(corpus, files=tuple(map(get_file_name, sources)))


def build_corpus(
    name: str,
    encoded: EncodedText,
    reader: CorpusReader,
    builder: DocumentBuilder | None,
    config: TextConfig,
) -> Corpus:
    """Apply `config` to the `encoded` text, and number its words by frequency."""
    ids, bounds, had_words, words, origins = encoded
    # Repetition is normal in generated sentences and in short sequences of ids.
    is_prose = not any(o.kind == "sample" or o.segmentation == "ids" for o in origins)
    boilerplate = [] if config.as_is else reader.sampler.find_boilerplate()
    if is_prose and (config.drop_residue or not config.as_is):
        repeats = find_repeated_sentences(ids, bounds, words, should_search_all=config.drop_residue)
        if len(repeats) and config.drop_residue:
            ids, bounds = _clear_sentences(ids, bounds, repeats)
            reader.removed["repeats"] = len(repeats)
        elif len(repeats):
            boilerplate.append(_describe_repeats(ids, bounds, words, repeats))

    ids, bounds, word_list_counts = rewrite_tokens(ids, bounds, words, config)
    bounds, is_nonempty = _drop_empty_sentences(bounds)
    if len(ids) == 0:
        skip_note = next((o.notes[0] for o in origins if o.kind == SKIPPED_KIND), None)
        raise ExplorerError(
            skip_note
            or Message("There are no words in {name}; give a text with some sentences.", name=name)
        )
    words, counts = _renumber_by_frequency(ids, words)
    return Corpus(
        name,
        ids,
        bounds,
        prune_vocabulary(words, counts, config),
        config,
        tuple(origins),
        (),
        dict(+reader.removed),
        builder.build_documents(np.flatnonzero(had_words)[is_nonempty]) if builder else None,
        tuple(item for item in boilerplate if item.kind != "numbers" or config.numbers == "keep"),
        word_list_counts,
    )


def _check_column(origins: Sequence[Origin], column: str | None) -> None:
    """Raise if no table has `column`. If one has it, the others use their default column."""
    tables = [origin for origin in origins if origin.columns]
    if column and tables and all(find_column(t.columns, column) is None for t in tables):
        raise ExplorerError(
            '{name} has no column "{column}"; choose from {columns}.',
            name=tables[0].name,
            column=column,
            columns=", ".join(tables[0].columns[:30]),
        )


def _drop_empty_sentences(bounds: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the bounds of the non-empty sentences, and a mask of those sentences."""
    is_retained = np.append(
        bounds[1:] > bounds[:-1], True
    )  # also retain the end of the last sentence
    return bounds if is_retained.all() else bounds[is_retained], is_retained[:-1]


def _clear_sentences(
    ids: NDArray[np.int32], bounds: NDArray[np.int64], sentences: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    lengths, is_retained = np.diff(bounds), np.ones(len(bounds) - 1, np.bool_)
    is_retained[sentences] = False
    return ids[np.repeat(is_retained, lengths)], np.r_[0, np.cumsum(lengths * is_retained)]


def _describe_repeats(
    ids: NDArray[np.int32], bounds: NDArray[np.int64], words: list[str], repeats: NDArray[np.int64]
) -> Boilerplate:
    lengths = bounds[repeats + 1] - bounds[repeats]
    example_index = int(repeats[(lengths == np.bincount(lengths, lengths).argmax()).argmax()])
    example = " ".join(
        words[word] for word in ids[bounds[example_index] : bounds[example_index + 1]][:14]
    )
    return Boilerplate("repeats", int(lengths.sum()) / min(len(ids), REPEAT_SEARCH_WORDS), example)


def _renumber_by_frequency(
    ids: NDArray[np.int32], words: list[str]
) -> tuple[list[str], NDArray[np.int64]]:
    """Renumber `ids` in place so that 0 is the most frequent word. Return the words and counts.

    Ties are sorted by spelling: in order of first occurrence, the words with count 1 would reveal
    the text.
    """
    counts = count_ids(ids, len(words))
    by_spelling = np.array(sorted(range(len(words)), key=words.__getitem__))
    order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
    _renumber_ids(ids, order)
    order = order[: np.count_nonzero(counts)]
    return [words[index] for index in order], counts[order]


def _renumber_ids(ids: NDArray[np.int32], order: NDArray[np.integer]) -> None:
    rank = np.argsort(order).astype(np.int32)
    for chunk in split_into_chunks(ids):
        chunk[:] = rank[chunk]


def load_sample_corpus(name: str, on_progress: OnProgress = ignore_progress) -> Corpus:
    """Return the corpus of the sample `name`, which is read once and cached for all users."""
    with _sample_locks.setdefault(name, threading.Lock()):
        if name not in _sample_cache:
            _sample_cache[name] = read_corpus(
                [name], TextConfig(), on_progress, keep_documents=True
            )
        return _sample_cache[name]
