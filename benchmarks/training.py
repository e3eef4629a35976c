"""Compare training speed, quality and peak memory with gensim and fastText. Print a Markdown table.

All trainers get the same tokens, sentences, settings and threads. They run sequentially, each run
in a new process, and gensim's evaluators score them.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import gensim_peer
from corpora import load_english_text, write_gensim_corpus_file
from measuring import get_peak_megabytes, run_in_subprocess, run_with_gensim

from w2v_core import Corpus, Vectors
from w2v_core.common.container import parse_container
from w2v_core.corpus.serialization import pack_corpus, unpack_corpus

CLASSIC_MODELS = [
    "skipgram:negative",
    "cbow:negative",
    "skipgram:hierarchical",
    "cbow:hierarchical",
]
DIM, WINDOW, NEGATIVES, SUBSAMPLE, LEARNING_RATE, EPOCHS, MIN_COUNT = 100, 5, 5, 1e-4, 0.05, 5, 5


class BenchmarkJob(NamedTuple):
    directory: Path
    trainer: str  # a key of BASELINE_TRAINERS, or one of this project's engines
    model: str
    threads: int
    seed: int
    is_scored: bool


class BenchmarkResult(NamedTuple):
    seconds: float
    megabytes: float
    scores: tuple[float, ...]


def train_gensim(job: BenchmarkJob) -> tuple[float, float, list[str], Any]:
    architecture, output_layer = job.model.split(":")
    is_hierarchical = output_layer == "hierarchical"
    settings = {
        "sg": int(architecture == "skipgram"),
        "hs": int(is_hierarchical),
        "negative": 0 if is_hierarchical else NEGATIVES,
        "vector_size": DIM,
        "window": WINDOW,
        "sample": SUBSAMPLE,
        "alpha": LEARNING_RATE,
        "epochs": EPOCHS,
        "min_count": MIN_COUNT,
        "workers": job.threads,
        "seed": job.seed,
    }
    return run_with_gensim(gensim_peer.train_corpus_file, job.directory / "corpus.txt", settings)


def train_fasttext(job: BenchmarkJob) -> tuple[float, float, list[str], Any]:
    """Train Debian's fastText without subwords, subtracting a zero-epoch run's I/O time."""
    architecture, output_layer = job.model.split(":")
    settings = {
        "dim": DIM,
        "ws": WINDOW,
        "neg": NEGATIVES,
        "t": SUBSAMPLE,
        "lr": LEARNING_RATE,
        "maxn": 0,
    }
    settings |= {"minCount": MIN_COUNT, "thread": job.threads, "seed": job.seed, "verbose": 0}
    settings |= {"input": job.directory / "corpus.txt", "output": job.directory / "fasttext"}
    settings["loss"] = "hs" if output_layer == "hierarchical" else "ns"
    options = [part for name, value in settings.items() for part in (f"-{name}", str(value))]
    times = [time.perf_counter()]
    for epochs in (0, EPOCHS):
        subprocess.run(["fasttext", architecture, *options, "-epoch", str(epochs)], check=True)
        times.append(time.perf_counter())
    vectors = Vectors.load(job.directory / "fasttext.vec")
    return times[2] - 2 * times[1] + times[0], math.nan, vectors.words, vectors.matrix


def train_ours(job: BenchmarkJob) -> tuple[float, float, list[str], Any]:
    from w2v_core import TrainConfig, train

    corpus = unpack_corpus(
        parse_container((job.directory / "corpus").read_bytes(), "", ("corpus",))
    )
    architecture, output_layer = job.model.split(":")
    config = TrainConfig(
        architecture=architecture,
        output_layer=output_layer,
        negatives=NEGATIVES,
        dim=DIM,
        window=WINDOW,
        subsample=SUBSAMPLE,
        lr=LEARNING_RATE,
        epochs=EPOCHS,
        threads=job.threads,
        seed=job.seed,
        engine=job.trainer,
    )
    model = train(corpus, config)
    if model.config.engine != job.trainer:
        sys.exit(f"{job.trainer} does not work here; `w2v-explorer check` says why.")
    # Validation tokens are not trained on, so scale the time up to the full token count.
    seconds = model.history.seconds * EPOCHS * corpus.tokens / model.history.words
    return seconds, get_peak_megabytes(), model.vectors.words, model.vectors.matrix


BASELINE_TRAINERS = {"gensim": train_gensim, "fasttext": train_fasttext}


def evaluate_with_gensim(words: list[str], matrix: Any) -> tuple[float, ...]:
    return run_with_gensim(gensim_peer.evaluate_quality, words, matrix)


def run_job(job: BenchmarkJob) -> BenchmarkResult:
    seconds, megabytes, words, matrix = BASELINE_TRAINERS.get(job.trainer, train_ours)(job)
    return BenchmarkResult(
        seconds, megabytes, evaluate_with_gensim(words, matrix) if job.is_scored else ()
    )


def run_job_in_subprocess(job: BenchmarkJob) -> BenchmarkResult:
    result: BenchmarkResult = run_in_subprocess(run_job, job)
    print(*job[1:5], result, file=sys.stderr, flush=True)
    return result


def print_rows(
    model: str, results: dict[str, list[BenchmarkResult]], word_count: int, ideal_seconds: float
) -> None:
    """Print one row per trainer. `ideal_seconds` is the training time at peak throughput."""
    speeds = {
        name: [word_count / run.seconds / 1e6 for run in runs] for name, runs in results.items()
    }
    for trainer, runs in results.items():
        speed = statistics.mean(speeds[trainer])
        cells = [
            model,
            trainer,
            f"{speed:.2f} ({min(speeds[trainer]):.2f}-{max(speeds[trainer]):.2f})",
        ]
        cells.append(
            f"{speed / statistics.mean(speeds['gensim']):.1f}x" if "gensim" in speeds else ""
        )
        peak_fraction = ideal_seconds / statistics.mean(run.seconds for run in runs)
        cells.append(f"{peak_fraction:.0%}" if model in CLASSIC_MODELS else "")
        cells.append("" if trainer == "fasttext" else f"{max(run.megabytes for run in runs):.0f}")
        scores = map(statistics.mean, zip(*(run.scores for run in runs), strict=True))
        cells += map(format, scores, (".1%", ".3f", ".3f"))
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    # Imported here, since it would add torch to the memory of every trainer.
    from peak import count_multiply_adds, measure_peak_throughput

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=["mixed", "large", "sample", "verses"], default="mixed")
    parser.add_argument("--trainers", nargs="+", default=[*BASELINE_TRAINERS, "numba"])
    parser.add_argument("--models", nargs="+", default=CLASSIC_MODELS, metavar="ARCHITECTURE:LAYER")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-scores", action="store_true")
    options = parser.parse_args()

    corpus = Corpus.from_text(load_english_text(options.corpus), min_count=MIN_COUNT, lines="split")
    peak_throughput = measure_peak_throughput(options.threads)
    print(
        f"{corpus.tokens:,} words, {corpus.tokens / corpus.sentence_count:.0f} a sentence, "
        f"{len(corpus.vocabulary):,} kept; {options.threads} threads, with a peak of "
        f"{peak_throughput / 1e9:.0f} billion multiply-adds a second\n"
    )
    print(
        "| Model | Trainer | M words/s | Ratio | Of the peak | MB | Analogies | WordSim | SimLex |"
    )
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        write_gensim_corpus_file(corpus, directory / "corpus.txt")
        pack_corpus(corpus).write(directory / "corpus")
        for model in options.models:
            results: dict[str, list[BenchmarkResult]] = {
                trainer: [] for trainer in options.trainers
            }
            for seed in range(1, options.seeds + 1):
                for trainer in options.trainers:
                    job = BenchmarkJob(
                        directory, trainer, model, options.threads, seed, not options.no_scores
                    )
                    results[trainer].append(run_job_in_subprocess(job))
            multiply_add_count = EPOCHS * count_multiply_adds(
                corpus, model, DIM, WINDOW, NEGATIVES, SUBSAMPLE
            )
            print_rows(model, results, EPOCHS * corpus.tokens, multiply_add_count / peak_throughput)


if __name__ == "__main__":
    main()
