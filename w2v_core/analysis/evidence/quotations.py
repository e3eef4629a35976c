"""Quotations of a word's sentences from the source text, with highlights and sources."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.documents import decode_as_line
from w2v_core.corpus.duplicates import MAX_SENTENCE_LENGTH
from w2v_core.corpus.tokenization.rewriting import normalize_query
from w2v_core.corpus.tokenization.segmentation import create_segmenter
from w2v_core.corpus.tokenization.tokens import (
    ELIDING_LANGUAGES,
    find_words_with_offsets,
    is_unspaced,
    join_words,
    normalize_unicode,
    split_elisions,
    split_unknown_abbreviations,
    to_lowercase,
    tokenize_query,
)
from w2v_core.corpus.tokenization.word_list import parse_word_list

_CONTEXT_BYTES = 200  # on each side of a word, in a sentence longer than MAX_SENTENCE_LENGTH
_MAX_NAME_WORDS = 6
_LABEL_SUFFIX = " (label)"  # disambiguates a duplicate CSV header
_MAX_QUERY_WORDS = 10
_GRAPHEME = regex.compile(r"\X")


class WordHighlight(NamedTuple):
    start: int
    end: int
    word: int  # index into the query words


class Quotation(NamedTuple):
    source: str
    text: str
    highlights: tuple[WordHighlight, ...] = ()
    document: int | None = None

    def truncate_text(self, margin: int) -> "Quotation":
        """Truncate to about `margin` characters around the closest two different query words."""
        if not self.highlights:
            return self._replace(text=_slice_text(self.text, 0, 2 * margin)[1])
        pairs = zip(self.highlights, self.highlights[1:], strict=False)
        mixed = [(first, second) for first, second in pairs if first.word != second.word]
        first, last = min(
            mixed, key=lambda p: p[1].end - p[0].start, default=self.highlights[:1] * 2
        )
        margin //= 2 if is_unspaced(self.text[first.start]) else 1
        shift, text = _slice_text(self.text, first.start - margin, last.end + margin)
        highlights = (
            WordHighlight(start - shift, end - shift, word) for start, end, word in self.highlights
        )
        return self._replace(
            text=text, highlights=tuple(m for m in highlights if 0 <= m[0] < m[1] <= len(text))
        )


class Concordance:
    """The sentences that contain all of the query words, in corpus order."""

    def __init__(
        self, corpus: Corpus, words: Sequence[int], document_mask: NDArray[np.bool_] | None = None
    ) -> None:
        """Search for the ids `words`, in the documents where `document_mask` is true."""
        self._corpus, self.words = corpus, [corpus.vocabulary.all_words[word] for word in words]
        positions = np.flatnonzero(corpus.ids == words[0])
        sentences = corpus.find_sentences(positions)
        is_match = np.diff(sentences, prepend=-1) > 0
        is_long = corpus.bounds[sentences + 1] - corpus.bounds[sentences] > MAX_SENTENCE_LENGTH
        is_match |= is_long
        for word in words[1:]:
            other_positions = np.flatnonzero(corpus.ids == word)
            is_near = np.searchsorted(other_positions, positions + 15) > np.searchsorted(
                other_positions, positions - 15
            )
            is_match &= np.isin(sentences, corpus.find_sentences(other_positions)) & (
                is_near | ~is_long
            )
        if document_mask is not None and corpus.documents:
            is_match &= document_mask[
                np.searchsorted(corpus.documents.bounds, sentences, "right") - 1
            ]
        self._positions = positions[is_match]
        self._quote = Quoter(corpus).quote_sentence

    def __len__(self) -> int:
        return len(self._positions)

    def iterate_quotations(
        self, part: slice = slice(None), is_highlighted: bool = True
    ) -> Iterator[Quotation]:
        return (
            self._quote(position, self.words * is_highlighted)
            for position in self._positions[part].tolist()
        )

    def build_records(self, max_count: int) -> list[dict[str, str]]:
        """Return up to `max_count` CSV records, with the labels of each sentence's document."""
        labels = self._corpus.documents.labels if self._corpus.documents else {}
        return [
            {"source": quotation.source, "sentence": quotation.text}
            | {
                name + _LABEL_SUFFIX * (name in ("source", "sentence")): label.get_value(
                    quotation.document or 0
                )
                for name, label in labels.items()
            }
            for quotation in self.iterate_quotations(slice(max_count), is_highlighted=False)
        ]

    def sample_quotations(self, count: int) -> list[Quotation]:
        """Return up to `count` evenly spaced quotations."""
        step = max(1, len(self) // count)
        return list(self.iterate_quotations(slice(step // 2, None, step)))[:count]

    def compute_dispersion(self, bin_count: int) -> list[tuple[str, int, int]]:
        """Return (source, match count, preceding match count) for `bin_count` equal corpus bins."""
        corpus = self._corpus
        edges = np.linspace(0, corpus.tokens, min(bin_count, corpus.tokens) + 1).astype(np.int64)
        preceding_counts = np.searchsorted(self._positions, edges)
        match_counts = np.diff(preceding_counts)
        source_positions = np.where(
            match_counts, np.append(self._positions, 0)[preceding_counts[:-1]], edges[:-1]
        )
        sources = (
            describe_source(corpus, sentence)
            for sentence in corpus.find_sentences(source_positions).tolist()
        )
        return list(
            zip(sources, match_counts.tolist(), preceding_counts[:-1].tolist(), strict=True)
        )


class Quoter:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._cached_find = cache(self._find_in_long_sentence)

    def quote_sentence(self, position: int, words: Sequence[str] = ()) -> Quotation:
        """Quote the sentence at `position`, and highlight `words`.

        If the corpus has no source text, the tokens are joined instead.
        """
        corpus, documents = self._corpus, self._corpus.documents
        sentence = int(corpus.find_sentences(np.array(position)))
        first, last = corpus.bounds[sentence : sentence + 2].tolist()
        is_long = last - first > MAX_SENTENCE_LENGTH
        if documents is None:
            first, last = (
                (max(first, position - 30), min(last, position + 30)) if is_long else (first, last)
            )
            tokens = [corpus.vocabulary.all_words[word] for word in corpus.ids[first:last]]
            ends = np.cumsum([len(word) + 1 for word in tokens]).tolist()
            matches = ((end, word) for end, word in zip(ends, tokens, strict=True) if word in words)
            highlights = (
                WordHighlight(end - 1 - len(word), end - 1, words.index(word))
                for end, word in matches
            )
            return Quotation(corpus.name, " ".join(tokens), tuple(highlights))
        document = documents.find_document(sentence)
        text = (
            self._extract_snippet(position, sentence)
            if is_long
            else documents.get_sentence_text(sentence)
        )
        segmentation = corpus.origins[documents.origins[document]].segmentation
        sentence_highlights = self._find_highlights(text, words, segmentation) if words else ()
        return Quotation(
            describe_source(corpus, sentence), text, tuple(sentence_highlights), document
        )

    def quote_with_context(
        self, main_positions: Sequence[int], context_positions: Sequence[int]
    ) -> Quotation:
        """Quote a sentence, highlighting `main_positions` as word 0 and `context_positions` as 1.

        Other occurrences of those words are not highlighted, unless retokenizing changes their
        count.
        """
        corpus, position, highlighted_positions = (
            self._corpus,
            main_positions[0],
            [*main_positions, *context_positions],
        )
        ids = list(dict.fromkeys(corpus.ids[highlighted_positions].tolist()))
        quotation = self.quote_sentence(
            position, [corpus.vocabulary.all_words[word] for word in ids]
        )
        first, last = corpus.bounds[int(corpus.find_sentences(np.array(position))) :][:2]
        positions = first + np.flatnonzero(np.isin(corpus.ids[first:last], ids))
        if len(positions) != len(quotation.highlights):
            highlights = (
                highlight._replace(word=int(highlight.word >= len(main_positions)))
                for highlight in quotation.highlights
            )
            return quotation._replace(highlights=tuple(highlights))
        pairs = zip(positions.tolist(), quotation.highlights, strict=True)
        highlights = (
            highlight._replace(word=int(token_position not in main_positions))
            for token_position, highlight in pairs
            if token_position in highlighted_positions
        )
        return quotation._replace(highlights=tuple(highlights))

    def _extract_snippet(self, position: int, sentence: int) -> str:
        """Return the source text around `position` in a long `sentence`.

        The word's nth token is assumed to be its nth match in the source text.
        """
        corpus, documents = self._corpus, self._corpus.documents
        assert documents, "only source text is searched"
        start, end = documents.spans[sentence].tolist()
        first, last = corpus.bounds[sentence : sentence + 2].tolist()
        token_indices, byte_offsets = self._cached_find(sentence, int(corpus.ids[position]))
        offset = (end - start) * (position - first) // (last - first)
        if byte_offsets:
            offset = byte_offsets[
                int(np.searchsorted(token_indices, position - first))
                * len(byte_offsets)
                // len(token_indices)
            ]
        low, high = (
            max(start, start + offset - 2 * _CONTEXT_BYTES),
            min(end, start + offset + 2 * _CONTEXT_BYTES),
        )
        before = decode_as_line(documents.source_text.read_bytes(low, start + offset))
        text = documents.source_text.read_text(low, high)
        margin = _CONTEXT_BYTES // (4 if text and is_unspaced(text[len(text) // 2]) else 1)
        return _slice_text(text, len(before) - margin, len(before) + margin)[1]

    def _find_in_long_sentence(
        self, sentence: int, word: int
    ) -> tuple[NDArray[np.intp], list[int]]:
        corpus, documents = self._corpus, self._corpus.documents
        assert documents, "only source text is searched"
        token_indices = np.flatnonzero(
            corpus.ids[slice(*corpus.bounds[sentence : sentence + 2])] == word
        )
        pattern = re.escape(corpus.vocabulary.all_words[word].encode()).replace(b"_", rb"[\W_]+")
        text = documents.source_text.read_bytes(*documents.spans[sentence].tolist())
        matches = re.finditer(rb"(?i)(?<![\w'-])%s(?![\w'-])" % pattern, text)
        return token_indices, [match.start() for match in matches]

    def _find_highlights(
        self, text: str, words: Sequence[str], segmentation: str
    ) -> Iterator[WordHighlight]:
        """Retokenize `text` to locate `words`, including aliases such as Lizzy for elizabeth."""
        config, spans, tokens = self._corpus.config, [], []
        letters = [
            (match.start(), normalize_unicode(match[0])) for match in _GRAPHEME.finditer(text)
        ]
        offsets = [start for start, letter in letters for _ in letter] + [len(text)]
        segment = create_segmenter(segmentation, parse_word_list(config).protected_words)
        runs = find_words_with_offsets("".join(letter for _, letter in letters), segmentation)
        count = self._corpus.vocabulary.get_count
        for start, run in split_unknown_abbreviations(runs, lambda w: count(w) or count(w.lower())):
            run = run if config.keep_case or not is_unspaced(run) else run.lower()  # as tokenized
            for token in segment(run) if is_unspaced(run) and segmentation != "ids" else [run]:
                spans.append((offsets[start], offsets[start := start + len(token)]))
                tokens.append(
                    token if config.keep_case else to_lowercase(token, segmentation == "turkish")
                )
        rewrites, first = parse_word_list(config).rewrites, 0
        max_length = _MAX_NAME_WORDS if rewrites or config.phrases else 1
        while first < len(tokens):
            for last in range(min(first + max_length, len(tokens)), first, -1):
                name = rewrites.get(tuple(tokens[first:last])) or join_words(tokens[first:last])
                name = normalize_query(name, config) if config.numbers == "merge" else name
                if name in words:
                    yield WordHighlight(spans[first][0], spans[last - 1][1], words.index(name))
                    break
            first = last


def quote_first_occurrences(corpus: Corpus, words: Sequence[int]) -> list[Quotation]:
    """Return a short quotation of the first occurrence of each id in `words`."""
    first_positions = np.zeros(len(corpus.vocabulary.all_words), np.int64)
    for start in reversed(range(0, corpus.tokens, 1_000_000)):
        ids, offsets = np.unique(corpus.ids[start : start + 1_000_000], return_index=True)
        first_positions[ids] = start + offsets
    quote, names = Quoter(corpus).quote_sentence, corpus.vocabulary.all_words
    return [quote(int(first_positions[row]), [names[row]]).truncate_text(80) for row in words]


def describe_source(corpus: Corpus, sentence: int) -> str:
    """Return the source of `sentence`, such as "novel.txt, Chapter 3" or "reviews.csv, row 12"."""
    if (documents := corpus.documents) is None:
        return corpus.name
    document = documents.find_document(sentence)
    origin, row = corpus.origins[documents.origins[document]], documents.rows[document]
    title = documents.titles.get_value(document) or (Message("row {row}", row=row) if row else "")
    return (
        title
        if title and origin.kind == "sample"
        else ", ".join(filter(None, [origin.name, title]))
    )


def parse_word_ids(corpus: Corpus, entries: Sequence[str]) -> list[int]:
    """Return the ids of the words in `entries`, including pruned words.

    An entry that is not a single word of the corpus is tokenized as the corpus was.
    """
    config, id_of = corpus.config, corpus.vocabulary.get_id
    segment = create_segmenter(
        corpus.origins[0].segmentation, parse_word_list(config).protected_words
    )

    def resolve_entry(entry: str) -> list[int]:
        for word in (
            entry,
            normalize_query(entry, config),
            to_lowercase(entry),
            to_lowercase(entry, True),
        ):
            if (resolved := id_of(word)) is not None:
                return [resolved]
        parts = re.split("[,，、]", entry)
        if not parts[1:]:
            runs = tokenize_query(entry, config)
            runs = (
                split_elisions(runs)
                if corpus.origins[0].segmentation in ELIDING_LANGUAGES
                else runs
            )
            parts = [word for run in runs for word in (segment(run) if is_unspaced(run) else [run])]
        if not parts[1:]:
            raise ExplorerError(
                '"{entry}" is not among the words of {name}.', entry=entry, name=corpus.name
            )
        return [
            resolved for part in parts if part.strip() for resolved in resolve_entry(part.strip())
        ]

    resolved = list(
        dict.fromkeys(resolved for entry in entries for resolved in resolve_entry(entry.strip()))
    )
    if not 0 < len(resolved) <= _MAX_QUERY_WORDS:
        raise ExplorerError(
            "Give from 1 to {max_words} words to look for.", max_words=_MAX_QUERY_WORDS
        )
    return resolved


def _slice_text(text: str, start: int, end: int) -> tuple[int, str]:
    """Return (index shift, `text[start:end]`), adjusted to word boundaries and with ellipses."""
    start = text.find(" ", start, start + 15) + 1 or start if start > 0 else 0
    end = max(text.rfind(" ", end - 15, end), 0) or end if end < len(text) else len(text)
    before, after = "… " * (start > 0), " …" * (end < len(text))
    return start - len(before), before + text[start:end] + after
