"""Correlate the neighbour score with external metrics across settings. Print a Markdown table.

A quarter of a book's paragraphs are the validation set, and 19 configurations are trained on the
rest. The similarity score is compared with WordNet class precision, and the relatedness score with
two co-occurrence metrics on the validation set.
"""

import argparse
import warnings
from contextlib import suppress
from itertools import combinations

import numpy as np
from corpora import load_book_paragraphs
from neighbours import build_incidence_matrix, compute_coherence, compute_excess_cooccurrence
from scipy.stats import spearmanr
from word_classes import compute_class_precision

from w2v_core import Corpus, DivergedError, TrainConfig, train
from w2v_core.analysis.evaluation.neighbour_score import MEASURES, compute_neighbour_score

BASE_SETTINGS = {"architecture": "skipgram", "output_layer": "negative", "epochs": 10}
SWEEP_VALUES = {
    "window": (1, 2, 5, 10),
    "dim": (5, 200),
    "negatives": (1, 20),
    "subsample": (0, 1e-4),
    "lr": (0.002, 0.3),
    "epochs": (1, 40),
}
SETTINGS = [
    *(BASE_SETTINGS | {name: value} for name, values in SWEEP_VALUES.items() for value in values),
    *({"aim": aim} for aim in ("classic", "kind", "topic")),
    {"architecture": "counts"},
    {"init": "word2vec"},
]
VERSE_RANGES = {"genesis": "Gen1:1-Deu34:12", "testament": "Mat1:1-Rev22:21"}
SEEDS = range(1, 9)


def print_book_row(book: str) -> None:
    paragraphs = load_book_paragraphs(
        None if book in VERSE_RANGES else book, VERSE_RANGES.get(book, "")
    )
    corpus = Corpus.from_text("\n\n".join(text for n, text in enumerate(paragraphs) if n % 4))
    incidence = build_incidence_matrix(corpus.vocabulary.words, paragraphs[::4])

    def train_and_score(settings: dict) -> tuple:
        model = train(corpus, TrainConfig(threads=1, device="cpu", **settings))
        return compute_neighbour_score(corpus, model.config.holdout, model.matrix), model.vectors

    rows = []
    for settings in SETTINGS:
        with suppress(DivergedError):
            score, vectors = train_and_score(settings)
            external_scores = (
                compute_class_precision(vectors),
                compute_excess_cooccurrence(vectors, incidence),
                compute_coherence(vectors, incidence)[1],
            )
            rows.append(
                [*(score.estimate_mean(measure).value for measure in MEASURES), *external_scores]
            )
    correlations = spearmanr(rows).statistic
    pairs = list(
        combinations([train_and_score(BASE_SETTINGS | {"seed": seed})[0] for seed in SEEDS], 2)
    )
    false_positive_counts = [
        np.count_nonzero([a.estimate_difference(b, m).sign for a, b in pairs]) for m in MEASURES
    ]
    cells = [f"{correlations[0, 2]:.2f}", f"{correlations[1, 3]:.2f}", f"{correlations[1, 4]:.2f}"]
    print(
        f"| {book} | {' | '.join(cells)} | {false_positive_counts[0]} and "
        f"{false_positive_counts[1]} of {len(pairs)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "books", nargs="*", default=[*VERSE_RANGES], help="files, genesis or testament"
    )
    warnings.simplefilter("ignore")
    print("| Book | Kind, WordNet | Topic, met beyond chance | Topic, NPMI | False alarms |")
    print("|---" * 5 + "|")
    for book in parser.parse_args().books:
        print_book_row(book)


if __name__ == "__main__":
    main()
