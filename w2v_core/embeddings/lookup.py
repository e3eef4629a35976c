"""Lookup of a query word's row, with an explanation if it has no vector."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from unicodedata import normalize

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.tokenization.rewriting import is_number, normalize_query
from w2v_core.corpus.tokenization.stop_words import build_stop_words
from w2v_core.corpus.tokenization.tokens import (
    is_unspaced,
    normalize_unicode,
    split_elisions,
    to_lowercase,
)
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.embeddings.formats.token_names import TokenNamer

_MAX_SUGGESTION_CANDIDATES = 100_000
_MAX_SHOWN_TOKENS = 30


class MissingWordError(ExplorerError, KeyError):
    """A word has no vector. `suggestions` are similar spellings that have one."""

    def __init__(self, word: str, reason: str, suggestions: list[str]) -> None:
        suggestion_list = ", ".join(suggestions)
        super().__init__(
            Message(
                "{reason} Did you mean {suggestions}?", reason=reason, suggestions=suggestion_list
            )
            if suggestion_list
            else reason
        )
        self.word, self.reason, self.suggestions = word, reason, suggestions

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:  # picklable, for worker processes
        return type(self), (self.word, self.reason, self.suggestions)

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put it in quotes


class WordLookup:
    """An index of words. Given a model's `config`, it normalizes queries as the corpus was."""

    def __init__(
        self,
        words: Sequence[str],
        vocabulary: Vocabulary | None = None,
        config: TextConfig | None = None,
    ) -> None:
        self.words = words
        self.vocabulary = vocabulary
        self._config = config

    @cached_property
    def row_by_word(self) -> dict[str, int]:
        """The row of each word, by exact spelling. Duplicates map to their first row."""
        return {self.words[row]: row for row in reversed(range(len(self.words)))}

    def find_row(self, query: str) -> int | None:
        """Return the row of `query`, or None if it has no vector."""
        if query in self.row_by_word:
            return self.row_by_word[query]
        spellings = self._list_spellings(query)
        if self._config and not self._config.keep_case:  # an id with symbols, or Turkish
            spellings += [
                query.strip().lower(),
                to_lowercase(normalize_unicode(query), is_turkish=True),
            ]
        spellings.append(normalize("NFKC", spellings[0]))  # as earlier releases spelled Thai
        if "&" in spellings[0] or spellings[0].endswith("."):  # and AT&T, on a word list
            spellings.append(re.sub("[&.]", "_", spellings[0].rstrip(".")))
        return next(
            (self.row_by_word[word] for word in spellings if word in self.row_by_word), None
        )

    def find_row_ignoring_case(self, query: str) -> int | None:
        """Return the row of `query` in any case, for lists from runs with another `keep_case`."""
        row = self.find_row(query)
        return (
            self._row_by_lowercase_word.get(to_lowercase(self.normalize_word(query)))
            if row is None
            else row
        )

    @cached_property
    def _row_by_lowercase_word(self) -> dict[str, int]:
        return {to_lowercase(word): row for word, row in self.row_by_word.items()}

    def require_row(self, query: str) -> int:
        """Return the row of `query`, or raise `MissingWordError` with the reason."""
        row = self.find_row(query)
        if row is None:
            word = self.normalize_word(query)
            raise MissingWordError(
                query, self._describe_absence(word), self._suggest_spellings(word)
            )
        return row

    def normalize_word(self, query: str) -> str:
        """Return `query` as the corpus would spell it."""
        return self._list_spellings(query)[-1] or query

    def is_corpus_word(self, query: str) -> bool:
        """Return whether `query`, including all its signs, is a corpus word, pruned or not."""
        if query in self.row_by_word:
            return True
        word = self._list_spellings(query)[-1]
        normalized = normalize_unicode(query)
        if any(normalized.count(s) > word.count(s) for s in '-+"') or any(
            s in normalized for s in "−–—“"
        ):
            return False
        return self.find_row(query) is not None or self._get_count(word) > 0

    def _list_spellings(self, query: str) -> list[str]:
        if self._config:
            return [self._strip_elision(normalize_query(query, self._config))]
        joined = "_".join(normalize_unicode(query).split())
        return [joined, joined.lower()]

    def _strip_elision(self, word: str) -> str:
        """Return eau for l'eau, if the corpus was tokenized with elisions split."""
        first, *remainder = split_elisions([word]) or [word]
        is_split = remainder and not self._contains_word(word) and self._contains_word(first)
        return remainder[0] if is_split else word

    def _contains_word(self, word: str) -> bool:
        return word in self.row_by_word or self._get_count(word) > 0

    def _get_count(self, word: str) -> int:
        return self.vocabulary.get_count(word) if self.vocabulary else 0

    def _describe_absence(self, word: str) -> str:
        if self.vocabulary and (count := self._get_count(word)):
            times = Message("once") if count == 1 else Message("{count:,} times", count=count)
            if count >= self.vocabulary.min_count:
                return Message(
                    '"{word}" was seen {times}, but the vocabulary is capped at {words:,} words.',
                    word=word,
                    times=times,
                    words=len(self.words),
                )
            return Message(
                '"{word}" was seen {times} and pruned by min count {min_count}; lower that and '
                "train again.",
                word=word,
                times=times,
                min_count=self.vocabulary.min_count,
            )
        if self._config and word in build_stop_words(self._config):
            return Message(
                '"{word}" is on the stop list, so it was left out of the text.', word=word
            )
        if self._config and self._config.numbers == "drop" and is_number(word):
            return Message(
                '"{word}" is a number, and numbers were left out of the text.', word=word
            )
        has_all_words = self.vocabulary and self.vocabulary.has_pruned_words
        absence = (
            Message("was never seen in the text")
            if has_all_words
            else Message("is not in the vocabulary")
        )
        parts = word.replace("-", "_").split("_")
        has_parts = len(parts) > 1 and all(self.find_row(part) is not None for part in parts)
        if has_parts and has_all_words and "-" not in word:
            return Message(
                '"{word}" is not one word here. To make it one, add it to the corpus\'s word '
                "list and train again. For vector arithmetic, put + or - between the words, with "
                "spaces.",
                word=word,
            )
        if has_parts:
            return Message(
                '"{word}" {absence}; to combine words, put + or - between them, with spaces.',
                word=word,
                absence=absence,
            )
        if has_all_words and len(word) > 1 and is_unspaced(word):
            return Message(
                '"{word}" was never seen in the text as one word; if the tokenizer split it, add '
                "it to the corpus's word list and train again.",
                word=word,
            )
        if has_all_words:
            return Message('"{word}" was never seen in the text.', word=word)
        if self.vocabulary:
            return Message(
                '"{word}" is out of vocabulary. It may have been absent from the text, seen fewer '
                "than {min_count} times, left out, or merged into another word.",
                word=word,
                min_count=self.vocabulary.min_count,
            )
        return Message('"{word}" is not in the vocabulary.', word=word)

    def _suggest_spellings(self, word: str) -> list[str]:
        # Some published vectors have a part of speech after each word, as in king_NOUN.
        is_tagged_form = re.compile(rf"(?i:{re.escape(word)})[_|/][A-Z]+").fullmatch
        if matches := list(islice(filter(is_tagged_form, self.words), 3)):
            return matches
        cutoff = 0.5 if len(word) <= 3 else 0.7  # one wrong character is half of a Chinese word
        return get_close_matches(word, self.words[:_MAX_SUGGESTION_CANDIDATES], 3, cutoff)


class TokenLookup(WordLookup):
    """An index of a language model's tokens. Its own tokenizer decides what a query is."""

    def __init__(self, words: Sequence[str], namer: TokenNamer) -> None:
        super().__init__(words)
        self._namer = namer

    def _list_spellings(self, query: str) -> list[str]:
        word = " ".join(normalize_unicode(query).split())
        return [self._namer.find_whole_word(word) or word]

    def _describe_absence(self, word: str) -> str:
        if len(tokens := self._namer.split_text(word)) < 2:
            return super()._describe_absence(word)
        return Message(
            '"{word}" has no vector of its own, because this model splits it into {count} tokens: '
            "{tokens}.",
            word=word,
            count=len(tokens),
            tokens=" | ".join(
                tokens[:_MAX_SHOWN_TOKENS] + ["…"] * (len(tokens) > _MAX_SHOWN_TOKENS)
            ),
        )

    def _suggest_spellings(self, word: str) -> list[str]:
        row = self.find_row_ignoring_case(word)
        return super()._suggest_spellings(word) if row is None else [self.words[row]]
