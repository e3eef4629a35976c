"""Accuracy of usage clusters on pseudowords: two unrelated nouns, merged into one before training.

Each FILE is one corpus. With --time, measure only the response time.
"""

import argparse
import time
from dataclasses import replace
from itertools import compress

import numpy as np
import rjieba
from numpy.typing import NDArray
from word_classes import _get_word_class

from w2v_core import Corpus, TrainConfig, Vectors, train
from w2v_core.analysis.usage_clusters import KMeans, Usages, compute_usages
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.tokenization.stop_words import mark_content_words
from w2v_core.corpus.tokenization.tokens import is_unspaced
from w2v_core.teaching.masked_model import MASK, MaskedModel, choose_default_model
from w2v_core.workspace.experiments import get_base_config

_MIN_COUNT, _MAX_COUNT = 50, 1_000
_NOUN_CLASSES = range(3, 29)  # WordNet's lexicographer files
_BERT_OCCURRENCES = 60


def build_configs(corpus: Corpus) -> dict[str, TrainConfig]:
    """Return the default settings of the command, and those of the Train page."""
    return {"command": TrainConfig(threads=1), "plain": replace(get_base_config(corpus), threads=1)}


def is_noun(word: str) -> bool:
    if is_unspaced(word):
        return len(word) > 1 and rjieba.tag(word) == [(word, "n")]
    return _get_word_class(word) in _NOUN_CLASSES


def are_unrelated(first: str, second: str) -> bool:
    if is_unspaced(first):
        return not set(first) & set(second)
    return _get_word_class(first) != _get_word_class(second)


def sample_pairs(corpus: Corpus, pair_count: int) -> list[tuple[str, str]]:
    """Return random pairs of unrelated nouns that are adjacent in frequency."""
    vocabulary = corpus.vocabulary
    nouns = [
        word
        for word in compress(vocabulary.words, mark_content_words(vocabulary.words))
        if _MIN_COUNT <= vocabulary.get_count(word) <= _MAX_COUNT and is_noun(word)
    ]
    pairs = [pair for pair in zip(nouns[::2], nouns[1::2], strict=False) if are_unrelated(*pair)]
    return [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))[:pair_count]]


def compute_accuracy(labels: NDArray[np.intp], is_first: NDArray[np.bool_]) -> float:
    """Return the accuracy of two clusters, under the better of their two matchings to the words."""
    accuracy = float(np.mean(labels == is_first))
    return max(accuracy, 1 - accuracy)


def cluster_with_bert(model: MaskedModel, usages: Usages) -> NDArray[np.intp]:
    """Cluster the last layer's states, with the word masked, since its spelling is the answer."""
    spans = []
    for quotation in usages.quotations[:_BERT_OCCURRENCES]:
        text, ((start, end, _),) = quotation.text, quotation.highlights
        spans.append((text[:start] + MASK + text[end:], start, start + len(MASK)))
    states = model.compute_span_states(spans)[-1]
    return KMeans(states, 2).assign_clusters(states)[0]


def measure_accuracy(file: str, pair_count: int, bert_pair_count: int) -> dict[str, list[float]]:
    pairs = sample_pairs(read_corpus([file], TextConfig()), pair_count)
    # Both word lists protect the same words from the segmenter, so the positions correspond.
    original = read_corpus([file], TextConfig(words=tuple(w for pair in pairs for w in pair)))
    aliases = tuple(f"{first} = {second}" for first, second in pairs)
    merged = read_corpus([file], TextConfig(words=aliases), keep_documents=True)
    assert np.array_equal(original.bounds, merged.bounds)
    print(f"{file}: {merged.tokens:,} words;", *map("/".join, pairs), flush=True)

    accuracies: dict[str, list[float]] = {}
    for name, config in build_configs(merged).items():
        vectors = train(merged, config).vectors
        results = [compute_usages(merged, vectors, first) for first, _ in pairs]
        truths = [original.ids[u.positions] == original.vocabulary.get_id(u.word) for u in results]
        accuracies[name] = [*map(compute_accuracy, (u.labels for u in results), truths)]
    shuffle = np.random.default_rng(0).permutation
    accuracies["shuffled"] = [*map(compute_accuracy, (shuffle(u.labels) for u in results), truths)]
    if bert_pair_count:
        model = MaskedModel(choose_default_model(pairs[0][0]))
        accuracies["BERT"], accuracies["plain, BERT's pairs"] = (
            [],
            accuracies["plain"][:bert_pair_count],
        )
        for usages, is_first in zip(results[:bert_pair_count], truths, strict=False):
            labels = cluster_with_bert(model, usages)
            accuracies["BERT"].append(compute_accuracy(labels, is_first[: len(labels)]))
    return accuracies


def print_medians(accuracies: dict[str, list[float]]) -> None:
    for name, values in accuracies.items():
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        print(f"  {name}: {median:.1%} (quartiles {low:.0%} and {high:.0%}; {len(values)} pairs)")


def measure_response_time(file: str) -> None:
    """Print the time to cluster words of several frequencies. It does not depend on the weights."""
    corpus = read_corpus([file], TextConfig(), keep_documents=True)
    words = corpus.vocabulary.words
    vectors = Vectors(words, np.random.default_rng(0).normal(size=(len(words), 100)))
    for word in (words[300], words[100], words[0]):  # the first includes imports
        start = time.perf_counter()
        usages = compute_usages(corpus, vectors, word)
        print(f"{file}: {len(usages.positions):,} occurrences, {time.perf_counter() - start:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--pairs", type=int, default=25)
    parser.add_argument("--bert-pairs", type=int, default=8)
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    pooled: dict[str, list[float]] = {}
    for file in options.files:
        if options.time:
            measure_response_time(file)
            continue
        print_medians(accuracies := measure_accuracy(file, options.pairs, options.bert_pairs))
        pooled = {name: pooled.get(name, []) + values for name, values in accuracies.items()}
    if pooled:
        print("All texts")
        print_medians(pooled)


if __name__ == "__main__":
    main()
