"""Measure whether duplicated text causes false positive differences or inflates stability."""

import argparse
from pathlib import Path

import numpy as np

from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evidence import DifferenceTest, Grouper
from w2v_core.analysis.retraining import train_split_halves
from w2v_core.analysis.stability import find_neighbours
from w2v_core.common.config import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers import Upload

ROW_COUNT = 2_500
EXCERPT_WORD_COUNT = 35_000


def count_false_positives(sentences: list[str], repeated_fraction: float, seed: int) -> int:
    """Label `sentences` at random, duplicate `repeated_fraction`, and count significant words."""
    rng = np.random.default_rng(seed)
    rows = [f"{rng.choice(['A', 'B'])}\t{sentence}" for sentence in sentences]
    rows += rng.permutation(rows)[: int(repeated_fraction * len(rows))].tolist()
    table = "\n".join(["side\ttext", *rng.permutation(rows)]).encode()
    corpus = read_corpus([Upload("rows.tsv", table)], TextConfig(), keep_documents=True)
    vectors = train(corpus, TrainConfig(architecture="counts")).vectors
    return len(
        DifferenceTest(
            corpus, vectors, Grouper(corpus, "side").build_default_grouping()
        ).significant
    )


def count_stable_neighbours(texts: list[str]) -> int:
    """Return how many neighbours of the 500 most frequent words have high stability."""
    corpus = Corpus.from_text(texts)
    model = train(corpus)
    split_halves = train_split_halves(corpus, model)
    return int(find_neighbours(model.vectors, np.arange(500), split_halves).is_stable.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    book = Corpus.from_files([options.book])
    sentences = [" ".join(book.get_sentence(index)) + "." for index in range(len(book.bounds) - 1)]
    excerpt = "\n\n".join(sentences[: np.searchsorted(book.bounds, EXCERPT_WORD_COUNT)])
    once, twice = (count_stable_neighbours([excerpt] * count) for count in (1, 2))
    print(f"| Stable neighbours | {once} once, {twice} twice |", flush=True)
    for fraction in (0, 0.25, 1):
        seeds = range(options.draws)
        counts = [count_false_positives(sentences[:ROW_COUNT], fraction, seed) for seed in seeds]
        print(f"| {fraction:.0%} repeated | {[*filter(None, counts)]} in {len(seeds)} draws |")


if __name__ == "__main__":
    main()
