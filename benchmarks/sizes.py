"""Measure the defaults on either side of one and five million tokens, where they change.

Each corpus is a random subset of the paragraphs of one text, so only the size differs.
"""

import time

import numpy as np
from corpora import load_english_text
from neighbours import compute_cross_corpus_overlap
from training import evaluate_with_gensim
from word_classes import compute_class_precision

from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evaluation.neighbour_score import compute_neighbour_score
from w2v_core.training.training_run import Training, warm_up_engines

CORPUS_SIZES_IN_MILLIONS = (0.95, 1.05, 2, 4.8, 5.2)


def print_row(paragraphs: list[str]) -> None:
    """Train on `paragraphs` and print the metrics. Each half uses the full corpus's config."""
    corpus = Corpus.from_text("\n\n".join(paragraphs))
    start_time, training = time.perf_counter(), Training(corpus, TrainConfig())
    step_times = [time.perf_counter() - start_time for _ in training.run_steps()]
    model = training.get_model()
    half_corpora = (Corpus.from_text("\n\n".join(paragraphs[parity::2])) for parity in (0, 1))
    split_half_overlap = compute_cross_corpus_overlap(
        *(train(half, model.config).vectors for half in half_corpora)
    )
    score = (
        compute_neighbour_score(corpus, model.config.holdout, model.matrix)
        .estimate_mean("kind")
        .value
    )
    analogies, wordsim, simlex = evaluate_with_gensim(model.vectors.words, model.matrix)
    print(
        f"| {corpus.tokens:,} | {step_times[0]:.1f} | {step_times[-1]:.1f} | {score:.2f} | "
        f"{split_half_overlap:.2f} "
        f"| {compute_class_precision(model.vectors):.3f} | {analogies:.1%} | {wordsim:.2f} "
        f"| {simlex:.2f} |",
        flush=True,
    )


def main() -> None:
    warm_up_engines()
    paragraphs = load_english_text("mixed").splitlines()
    np.random.default_rng(0).shuffle(paragraphs)
    token_count = Corpus.from_text("\n\n".join(paragraphs)).tokens
    print("| Words | First step | Last | Score | Halves | Class | Analogies | WordSim | SimLex |")
    print("|---" * 9 + "|")
    for size in (*(millions * 1e6 for millions in CORPUS_SIZES_IN_MILLIONS), token_count):
        print_row(paragraphs[: round(len(paragraphs) * size / token_count)])


if __name__ == "__main__":
    main()
