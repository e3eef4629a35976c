"""A random sample of a corpus, on which hyperparameters can be tried quickly."""

import re
from dataclasses import dataclass

import numpy as np

from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.subsets import select_spans
from w2v_core.corpus.vocabulary import count_ids, prune_vocabulary

SAMPLE_NAME_PATTERN = re.compile(r"([\d.]+)% random sample of (.+)")
_BLOCK_TOKENS = 2_000  # consecutive, so that nearly every word keeps its context


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SampledCorpus(Corpus):
    """A corpus with its own vocabulary, made of `fraction` of one with `source_tokens` tokens."""

    fraction: float
    source_tokens: int


def sample_corpus(corpus: Corpus, fraction: float) -> SampledCorpus:
    """Return random blocks that make up `fraction` of `corpus`. The seed is fixed."""
    block_bounds = np.r_[np.arange(0, corpus.tokens, _BLOCK_TOKENS), corpus.tokens]
    ranks = np.random.default_rng(0).permutation(len(block_bounds) - 1)
    blocks = select_spans(corpus, block_bounds, ranks < max(1, round(fraction * len(ranks))))
    counts = count_ids(blocks.ids, len(corpus.vocabulary.all_words))
    order = np.argsort(-counts, kind="stable")
    used_ids = order[: np.count_nonzero(counts)]
    words = [corpus.vocabulary.all_words[word_id] for word_id in used_ids]
    return SampledCorpus(
        Message("{percent:g}% random sample of {name}", percent=100 * fraction, name=corpus.name),
        np.argsort(order).astype(np.int32)[blocks.ids],
        blocks.bounds,
        prune_vocabulary(words, counts[used_ids], corpus.config),
        corpus.config,
        corpus.origins,
        fraction=fraction,
        source_tokens=corpus.tokens,
    )
