"""Time raw text to neighbours and a map, against gensim and umap-learn or at two corpus sizes.

Each pipeline runs in its own process, with its imports timed and its compiled code cached where
possible. The long text repeats the training benchmark's corpus.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import gensim_peer
import numpy as np
from corpora import load_book_paragraphs, load_english_text
from measuring import get_peak_megabytes, measure_call, run_in_subprocess, run_with_gensim

from w2v_core import Corpus, Model, Vectors
from w2v_core.analysis.maps import MapConfig
from w2v_core.analysis.maps.geometry import compute_neighbour_recall
from w2v_core.analysis.maps.worker import compute_layout
from w2v_core.embeddings.nearest import find_exact_neighbours

MAP_WORD_COUNT = 5_000


def train_ours(path: Path) -> tuple[list[str], Any]:
    from w2v_core import train

    vectors = train(Corpus.from_files([path])).vectors
    vectors.most_similar(vectors.words[100])
    return vectors.words, vectors.matrix


def compute_our_layout(unit: Any) -> Any:
    return compute_layout(unit, MapConfig())[:, :2]


def run_umap_learn(unit: Any) -> Any:
    from umap import UMAP

    return UMAP(metric="cosine").fit_transform(unit)


def measure_end_to_end(name: str, path: Path) -> None:
    from training import evaluate_with_gensim

    for pipeline, train_vectors, layout_function in (
        ("ours", partial(run_in_subprocess, train_ours), compute_our_layout),
        (
            "gensim and umap-learn",
            partial(run_with_gensim, gensim_peer.train_raw_text),
            run_umap_learn,
        ),
    ):
        training_seconds, _, (words, matrix) = measure_call(train_vectors, path)
        unit = Vectors(words, matrix).unit_matrix[:MAP_WORD_COUNT]
        layout_seconds, _, points = measure_call(run_in_subprocess, layout_function, unit)
        neighbour_recall = compute_neighbour_recall(
            find_exact_neighbours(unit, 11)[0], points
        ).mean()
        analogies, wordsim, simlex = evaluate_with_gensim(words, matrix)
        print(
            f"| {name} | {pipeline} | {training_seconds:.0f} | "
            f"{training_seconds + layout_seconds:.0f} | {analogies:.1%} "
            f"| {wordsim:.2f} | {simlex:.2f} | {neighbour_recall:.0%} |",
            flush=True,
        )


def measure_pipeline_stages(path: Path, max_words: int) -> list[float]:
    from w2v_core import TrainConfig, train

    times = [time.perf_counter()]
    corpus = Corpus.from_files([path], max_words=max_words)
    times.append(time.perf_counter())
    model = train(
        corpus, TrainConfig(architecture="cbow", output_layer="negative", epochs=5, subsample=1e-4)
    )
    times.append(time.perf_counter())
    model.save(path.with_suffix(".w2v"))
    times.append(time.perf_counter())
    Model.load(path.with_suffix(".w2v"))
    return [*np.diff([*times, time.perf_counter()]), get_peak_megabytes()]


def measure_layout(path: Path) -> list[float]:
    unit = Vectors.load(path).unit_matrix
    compute_layout(unit[:60], MapConfig())
    start = time.perf_counter()
    neighbour_recall = compute_layout(unit, MapConfig())[:, -1].mean()
    return [time.perf_counter() - start, get_peak_megabytes(), 100 * neighbour_recall]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peers", "sizes"])
    parser.add_argument("--novel", help="a UTF-8 file (default: Genesis to Deuteronomy)")
    options, text_bytes = parser.parse_args(), 3 * (load_english_text("large").encode() + b"\n")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "text.txt")

        def write_text_prefix(megabytes: int) -> Path:
            path.write_text(
                text_bytes[: megabytes * 10**6].decode(errors="ignore"), encoding="utf-8"
            )
            return path

        if options.part == "peers":
            print("| Text | By | Neighbours | Map | Analogies | WordSim | SimLex | Map keeps |")
            if options.novel:
                path.write_bytes(Path(options.novel).read_bytes())
            else:
                path.write_text("\n".join(load_book_paragraphs(None, "Gen1:1-Deut34:12")))
            measure_end_to_end("A novel", path)
            path.write_text(load_english_text("mixed"), encoding="utf-8")
            measure_end_to_end("Mixed prose", path)
            measure_end_to_end("100 MB", write_text_prefix(100))
            return
        print("| MB, words | Reading | Training | Saving | Opening | MB | Mapping | MB | Kept, % |")
        for megabytes, word_count in ((10, MAP_WORD_COUNT), (100, 10 * MAP_WORD_COUNT)):
            measurements = run_in_subprocess(
                measure_pipeline_stages, write_text_prefix(megabytes), word_count
            )
            measurements += run_in_subprocess(measure_layout, path.with_suffix(".w2v"))
            print(
                f"| {megabytes}, {word_count:,} |",
                " | ".join(f"{x:.2f}" for x in measurements),
                "|",
            )


if __name__ == "__main__":
    main()
