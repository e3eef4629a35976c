"""Measure the What it learns page: the fit to shifted PMI, the order of directions, and times."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from w2v_core import Corpus, Model, TrainConfig
from w2v_core.analysis.cooccurrence import compute_cooccurrence_table, compute_word_svd
from w2v_core.analysis.cooccurrence_inputs import select_default_words
from w2v_core.analysis.factorization import compute_factorization
from w2v_core.analysis.maps.animation import select_animated_rows
from w2v_core.analysis.spectrum import compute_spectrum
from w2v_core.training.dynamics import DynamicsRecorder
from w2v_core.training.snapshots import SnapshotRecorder
from w2v_core.training.training_run import Training
from w2v_core.word2vec.history import Dynamics, Snapshots

SKIPGRAM = TrainConfig(architecture="skipgram", output_layer="negative", device="cpu")
BASELINE = replace(SKIPGRAM, dim=100, window=5, subsample=1e-3, lr=0.025, epochs=15, threads=1)
VARIANTS: list[dict[str, Any]] = [{}, {"negatives": 1}, {"negatives": 20}, {"dim": 10}, {"dim": 2}]
DIRECTION_NUMBERS = [1, 2, 3, 5, 10, 20]
LARGE_CORPUS_TOKENS = 17_000_000  # about 100 MB of English


def train_with_snapshots(corpus: Corpus, config: TrainConfig) -> tuple[Model, Snapshots]:
    training = Training(corpus, config)
    recorder = SnapshotRecorder(training, select_animated_rows(corpus.vocabulary.words, []))
    for progress in training.run_steps():
        recorder.record_if_due(progress.epoch)
    return training.get_model(), recorder.get_snapshots(progress.epoch)


def compute_half_rise_epochs(model: Model, snapshots: Snapshots) -> list[float]:
    """Return the epoch at which each of `DIRECTION_NUMBERS` last passed half its final value."""
    directions, half_rise_epochs = compute_spectrum(model.vectors, snapshots).directions, []
    for number in DIRECTION_NUMBERS:
        values = np.array([snapshot[number - 1].singular_value for snapshot in directions])
        start = np.flatnonzero(values < values[-1] / 2)[-1]
        interval = slice(start, start + 2)
        half_rise_epochs.append(
            np.interp(values[-1] / 2, values[interval], snapshots.epochs[interval])
        )
    return np.round(half_rise_epochs, 1).tolist()


def compute_adjacent_pair_correlation(corpus: Corpus, model: Model) -> float | None:
    """Return the final correlation for random adjacent words, which include rare pairs."""
    starts = np.random.default_rng(0).integers(corpus.tokens - 1, size=600)
    pairs = corpus.ids[np.stack([starts, starts + 1], 1)]
    is_in_sentence = corpus.find_sentences(starts) == corpus.find_sentences(starts + 1)
    pairs = pairs[is_in_sentence & (pairs < len(corpus.vocabulary)).all(1)]
    outputs = model.network.output_vectors.detach().numpy()
    dot_products = (model.matrix[pairs[:, 0]] * outputs[pairs[:, 1]]).sum(1)
    dynamics = Dynamics(scales=[], pairs=pairs.tolist(), dot_products=[dot_products.tolist()])
    snapshots = Snapshots([0.0], np.zeros(0, np.float16), [], dynamics=dynamics)
    return compute_factorization(corpus, model, snapshots).compute_correlations()[0]


def print_quality(corpus: Corpus) -> None:
    shuffled = replace(corpus, ids=np.random.default_rng(0).permutation(corpus.ids))
    cases = [(str(changes), corpus, changes) for changes in VARIANTS] + [("shuffled", shuffled, {})]
    for name, text, changes in cases:
        model, snapshots = train_with_snapshots(text, replace(BASELINE, **changes))
        result = compute_factorization(text, model, snapshots)
        correlations = result.compute_correlations()
        print(
            f"{name}: correlation {correlations[4]:.2f} at epoch {snapshots.epochs[4]:.2f} and "
            f"{correlations[-1]:.2f} at the end, "
            f"residual {result.compute_rms_residuals()[-1]:.2f}, "
            f"mean dot product {result.dot_products[-1].mean():.2f}, "
            f"mean optimum {result.shifted_pmi.mean():.2f}, "
            f"random adjacent pairs {compute_adjacent_pair_correlation(text, model):.2f}"
        )
        if not changes:
            print(f"  half-rise epochs {compute_half_rise_epochs(model, snapshots)}")
            first_direction = compute_word_svd(
                snapshots.vectors[2] - snapshots.vectors[2].mean(0, float)
            )
            log_counts = np.log(corpus.vocabulary.counts[snapshots.rows])
            correlation = np.corrcoef(first_direction.left_vectors[:, 0], log_counts)[0, 1]
            print(
                f"  direction 1 at epoch {snapshots.epochs[2]:.2f} against log frequency: "
                f"{abs(correlation):.2f}"
            )


def measure_seconds(
    clock: Callable[[], float], function: Callable[..., Any], *arguments: Any
) -> float:
    start = clock()
    function(*arguments)
    return clock() - start


def record_dynamics(
    corpus: Corpus, config: TrainConfig, clock: Callable[[], float]
) -> tuple[float, float]:
    """Train `config`, and return the seconds of 20 recordings and of the training steps."""
    training, recorders = Training(corpus, config), []
    vectors = training.get_word_vectors(select_animated_rows(corpus.vocabulary.words, []))
    recording_seconds = measure_seconds(clock, lambda: recorders.append(DynamicsRecorder(training)))
    training_seconds, resumed_at, count = 0.0, None, 0
    for progress in training.run_steps():
        training_seconds += clock() - resumed_at if resumed_at else 0
        if progress.fraction >= count / 19:
            count += 1
            recording_seconds += measure_seconds(
                clock, recorders[0].record_snapshot, progress.epoch, vectors
            )
        resumed_at = clock()
    return recording_seconds, training_seconds


def print_times(corpus: Corpus, clock: Callable[[], float]) -> None:
    model, snapshots = train_with_snapshots(corpus, SKIPGRAM)
    recording_seconds, training_seconds = record_dynamics(corpus, SKIPGRAM, clock)
    print(
        f"recording: {recording_seconds:.3f} s, {recording_seconds / training_seconds:.1%} of "
        f"{training_seconds:.2f} s of training"
    )
    copy_count = LARGE_CORPUS_TOKENS // corpus.tokens
    large_corpus = replace(
        corpus,
        ids=np.tile(corpus.ids, copy_count),
        bounds=np.append(0, np.tile(np.diff(corpus.bounds), copy_count).cumsum()),
    )
    large_model = replace(model, config=replace(model.config, window=5, holdout=0))
    for text, run in ((corpus, model), (large_corpus, large_model)):
        words = select_default_words(text, run.vectors)
        seconds = (
            measure_seconds(clock, compute_cooccurrence_table, text, words, [], run.config.window),
            measure_seconds(clock, compute_factorization, text, run, snapshots),
            measure_seconds(clock, compute_spectrum, run.vectors, snapshots),
        )
        print(f"{text.tokens:,} tokens, steps 1 to 3:", *(f"{value:.2f} s" for value in seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a novel, or sample:NAME")
    parser.add_argument("--times", choices=["wall", "cpu"], help="measure times by this clock")
    options = parser.parse_args()
    corpus = Corpus.from_files([options.file])
    if options.times:
        print_times(corpus, time.perf_counter if options.times == "wall" else time.process_time)
    else:
        print_quality(corpus)


if __name__ == "__main__":
    main()
