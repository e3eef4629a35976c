"""Corpus statistics: the effects of pruning, subsampling and the word list."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.word_list import parse_word_list

_PREVIEW_WORDS = 130
_ZIPF_POINTS = 500
MIN_TOKENS_FOR_NEIGHBOURS = 50_000  # both are rules of thumb for natural language
MIN_TOKENS_FOR_ANALOGIES = 5_000_000


class ZipfPoint(NamedTuple):
    rank: int
    word: str
    occurrences: int
    subsampled_occurrences: float  # expected count per epoch; 0 for a pruned word


class PreviewWord(NamedTuple):
    word: str
    keep_probability: float  # under subsampling; 0 for a pruned word


@dataclass(frozen=True)
class CorpusReport:
    """The effects of pruning and subsampling. Fractions are of all the tokens in the corpus."""

    pruned_word_count: int
    pruned_fraction: float
    subsampled_fraction: float
    zipf: list[ZipfPoint]
    preview: list[list[PreviewWord]]


def build_corpus_report(corpus: Corpus, subsample: float) -> CorpusReport:
    vocabulary = corpus.vocabulary
    words, counts = vocabulary.all_words, vocabulary.all_counts
    keep_probabilities = vocabulary.compute_keep_probabilities(subsample)
    vocabulary_tokens = int(vocabulary.counts.sum())

    # Ranks evenly spaced on a log axis, plus the two on either side of the pruning threshold.
    ranks = np.geomspace(1, len(words), _ZIPF_POINTS).round().astype(int)
    ranks = np.unique(np.clip([*ranks, len(vocabulary), len(vocabulary) + 1], 1, len(words)))
    zipf = [
        ZipfPoint(
            row + 1, words[row], int(counts[row]), float(counts[row] * keep_probabilities[row])
        )
        for row in (ranks - 1).tolist()
    ]

    bounds = np.minimum(corpus.bounds[: _PREVIEW_WORDS + 1], _PREVIEW_WORDS)
    sentences = np.split(corpus.ids[:_PREVIEW_WORDS], bounds[1:])
    preview = [
        [PreviewWord(words[i], float(keep_probabilities[i])) for i in ids]
        for ids in sentences
        if len(ids)
    ]
    return CorpusReport(
        pruned_word_count=len(words) - len(vocabulary),
        pruned_fraction=1 - vocabulary_tokens / corpus.tokens,
        subsampled_fraction=max(0, vocabulary_tokens - float(counts @ keep_probabilities))
        / corpus.tokens,
        zipf=zipf,
        preview=preview,
    )


class WordListReport(NamedTuple):
    """The effect of the user's word list on a corpus."""

    alias_counts: Mapping[
        str, Mapping[str, int | None]
    ]  # by name and alias; None for a saved corpus
    pruned_counts: Mapping[str, int]  # the counts of the names that have no vector


def build_word_list_report(corpus: Corpus) -> WordListReport:
    names, vocabulary = parse_word_list(corpus.config).aliases, corpus.vocabulary
    vocabulary_words, counts = set(vocabulary.words if names else ()), corpus.word_list_counts
    return WordListReport(
        alias_counts={
            name: {alias: None if counts is None else counts.get(alias, 0) for alias in aliases}
            for name, aliases in names.items()
            if aliases
        },
        pruned_counts={
            name: vocabulary.get_count(name) for name in names if name not in vocabulary_words
        },
    )
