"""Compare the presets (`--aim`) with gensim on one book, and print Markdown tables.

Every trainer gets the same tokens and sentences, and one thread.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import gensim_peer
import numpy as np
from corpora import load_book_paragraphs
from measuring import run_with_gensim
from neighbours import (
    build_incidence_matrix,
    compute_coherence,
    compute_cross_corpus_overlap,
    compute_neighbour_overlap,
)
from threadpoolctl import threadpool_limits
from word_classes import compute_class_precision

from w2v_core import Corpus, TrainConfig, Vectors, train

type TrainFunction = Callable[[Corpus, int], tuple[Vectors, float]]  # returns vectors, CPU seconds
_COUNT_BIN_EDGES = (5, 10, 20, 30, 50, 100, 10**9)
_VALIDATION_PARAGRAPH_INTERVAL = 4


def train_ours(
    corpus: Corpus, seed: int, pretrained: Vectors | None = None, **settings: object
) -> tuple[Vectors, float]:
    config, start_time = (
        TrainConfig(seed=seed, threads=1, device="cpu", **settings),
        time.process_time(),
    )
    return train(
        corpus, config, start=pretrained
    ).vocabulary_vectors, time.process_time() - start_time


def train_gensim(
    class_name: str, corpus: Corpus, seed: int, **settings: object
) -> tuple[Vectors, float]:
    sentences = [corpus.get_sentence(index) for index in range(corpus.sentence_count)]
    words = corpus.vocabulary.words
    settings |= {"seed": seed, "workers": 1, "min_count": corpus.vocabulary.min_count}
    matrix, seconds = run_with_gensim(
        gensim_peer.train_sentences, class_name, sentences, words, settings
    )
    return Vectors(words, matrix), seconds


SIMILARITY_TRAINERS: dict[str, TrainFunction] = {
    "gensim Word2Vec": partial(train_gensim, "Word2Vec"),
    "gensim FastText, tuned": partial(
        train_gensim, "FastText", epochs=30, window=2, vector_size=50, bucket=100_000
    ),
    "`--aim classic`": partial(train_ours, aim="classic"),
    "`--aim kind`": train_ours,
    "`--aim kind --architecture counts --holdout 0`": partial(
        train_ours, aim="kind", architecture="counts", holdout=0
    ),
    "`--aim kind --init word2vec`": partial(train_ours, init="word2vec"),
    "`--aim kind --subwords`": partial(train_ours, subwords="auto"),
    "FastText's settings, ours": partial(
        train_ours, output_layer="negative", subwords="3-6", epochs=30, window=2, dim=50
    ),
}
RELATEDNESS_TRAINERS: dict[str, TrainFunction] = {
    "gensim skip-gram, window 10": partial(train_gensim, "Word2Vec", sg=1, window=10),
    "The same, 20 epochs": partial(train_gensim, "Word2Vec", sg=1, window=10, epochs=20),
    "`--aim topic`": partial(train_ours, aim="topic"),
}


def train_replicates(trainer: TrainFunction, corpus: Corpus) -> tuple[Vectors, Vectors, float]:
    """Train with two seeds, and time only the second run, to exclude JIT compilation."""
    return trainer(corpus, 1)[0], *trainer(corpus, 2)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_similarity_table(paragraphs: list[str], trainers: dict[str, TrainFunction]) -> None:
    middle = len(paragraphs) // 2
    parts = paragraphs, paragraphs[:middle], paragraphs[middle:]
    corpus, *half_corpora = (Corpus.from_text("\n\n".join(part)) for part in parts)
    counts, count_bins = corpus.vocabulary.counts, list(pairwise(_COUNT_BIN_EDGES))
    bin_headings = (f"Seen {low}+" for low, _ in count_bins)
    print_heading(
        "Trainer", "Same class", "Halves agree", "Seeds agree", "CPU seconds", *bin_headings
    )
    for name, trainer in trainers.items():
        first, second, seconds = train_replicates(trainer, corpus)
        word_overlaps = compute_neighbour_overlap(first, second, len(first))
        bin_overlaps = (
            f"{word_overlaps[(counts >= low) & (counts < high)].mean():.2f}"
            for low, high in count_bins
        )
        class_precision = np.mean([compute_class_precision(first), compute_class_precision(second)])
        seed_overlap = compute_neighbour_overlap(first, second).mean()
        split_half_overlap = compute_cross_corpus_overlap(
            *(trainer(half, 1)[0] for half in half_corpora)
        )
        scores = f"{class_precision:.3f}", f"{split_half_overlap:.2f}", f"{seed_overlap:.2f}"
        print_row(name, *scores, f"{seconds:.1f}", *bin_overlaps)


def print_relatedness_table(paragraphs: list[str]) -> None:
    training_paragraphs = (
        text for index, text in enumerate(paragraphs) if index % _VALIDATION_PARAGRAPH_INTERVAL
    )
    corpus = Corpus.from_text("\n\n".join(training_paragraphs))
    validation_incidence = build_incidence_matrix(
        corpus.vocabulary.words, paragraphs[::_VALIDATION_PARAGRAPH_INTERVAL]
    )
    print_heading("Trainer", "NPMI", "NPMI, never as 0", "Seeds agree", "CPU seconds")
    for name, trainer in RELATEDNESS_TRAINERS.items():
        first, second, seconds = train_replicates(trainer, corpus)
        scores = (f"{score:.3f}" for score in compute_coherence(first, validation_incidence))
        print_row(
            name,
            *scores,
            f"{compute_neighbour_overlap(first, second).mean():.2f}",
            f"{seconds:.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="(default: the King James Genesis to Deuteronomy)")
    parser.add_argument("--from", dest="start", metavar="SOURCE", help="also adapt these vectors")
    options = parser.parse_args()

    paragraphs, trainers = (
        load_book_paragraphs(options.file, "Gen1:1-Deu34:12"),
        dict(SIMILARITY_TRAINERS),
    )
    if options.start:
        source = Vectors.load(options.start)
        trainers["`--from`, barely trained"] = partial(
            train_ours, pretrained=source, epochs=1, lr=1e-6
        )
        trainers["`--from`"] = partial(train_ours, pretrained=source)
    corpus = Corpus.from_text("\n\n".join(paragraphs))
    print(f"{corpus.tokens:,} words, {len(corpus.vocabulary):,} kept")
    with threadpool_limits(1):
        print_similarity_table(paragraphs, trainers)
        print_relatedness_table(paragraphs)


if __name__ == "__main__":
    main()
