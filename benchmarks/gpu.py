"""Measure each engine's correctness, quality and speed on a GPU and the CPU, in a Markdown table.

It needs only the packaged samples. Each run has a timeout, and an error becomes the row's result,
so the table is complete within eight minutes. `--device cpu` tests the script itself.
"""

import argparse
import statistics
import sys
import time
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import torch

from w2v_core import Corpus, TrainConfig
from w2v_core.analysis.evaluation.neighbour_score import compute_neighbour_score
from w2v_core.common.config.variants import ENGINES, MODELS
from w2v_core.training.backends.check_result import summarize_error
from w2v_core.training.backends.hardware import Backend, get_available_devices
from w2v_core.training.backends.self_check import compare_with_autograd
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.snapshots import SnapshotRecorder
from w2v_core.training.training_run import Training

SETTINGS = {"dim": 100, "window": 5, "subsample": 1e-4, "epochs": 5, "holdout": 0.005}
EXTENDED_VARIANTS = {
    "skipgram, negative, word order": {"architecture": "skipgram", "word_order": True},
    "cbow, negative, subwords": {"architecture": "cbow", "subwords": "3-5"},
}
_RUN_TIMEOUT_SECONDS, _TOTAL_TIMEOUT_SECONDS = 12, 440
# In a short run, the cost of the 100 loss evaluations would dominate a GPU's training time.
_LONG_RUN_EPOCHS, _LONG_RUN_TIMEOUT_SECONDS = 500, 3
_ANIMATED_WORD_COUNT = 250


def build_configs() -> dict[str, TrainConfig]:
    configs_by_label = {
        f"{architecture}, {output_layer}": TrainConfig(
            architecture=architecture, output_layer=output_layer, **SETTINGS
        )
        for architecture, output_layer in MODELS
    }
    configs_by_label |= {
        label: TrainConfig(output_layer="negative", **variant, **SETTINGS)
        for label, variant in EXTENDED_VARIANTS.items()
    }
    configs_by_label["cbow, nce, Adam"] = TrainConfig(
        output_layer="nce", optimizer="adam", **SETTINGS
    )
    return dict(
        sorted(
            configs_by_label.items(),
            key=lambda item: "triton" not in item[1].list_supported_engines(),
        )
    )


def measure_update_error(world_corpus: Corpus, config: TrainConfig, backend: Backend) -> str:
    """Return the error of one window's update, relative to autograd's largest step.

    The self-check's tolerance is 2%.
    """
    # The words have equal lengths, so all their subword rows get the same multiple of the gradient.
    context = [*map(world_corpus.vocabulary.words.index, ("france", "french", "france", "prince"))]
    config = replace(apply_defaults(world_corpus, config), **backend._asdict())
    update_pairs = compare_with_autograd(world_corpus, config, context)
    pairs = update_pairs.values()
    errors = ((actual - expected).abs().max() / expected.abs().max() for actual, expected in pairs)
    return f"{float(max(errors)):.2%}"


def measure_training(
    corpus: Corpus, config: TrainConfig, backend: Backend, timeout_seconds: float
) -> dict[str, str]:
    """Train as the Train page does, with animation snapshots, for up to `timeout_seconds`."""
    training, intervals, frame_seconds = Training(corpus, config, backend), [], []
    recorder, previous = SnapshotRecorder(training, range(_ANIMATED_WORD_COUNT)), None
    with closing(training.run_steps()) as steps:
        for progress in steps:
            start_time, snapshot_count = time.perf_counter(), len(recorder.recorded)
            recorder.record_if_due(progress.epoch)
            frame_seconds += [time.perf_counter() - start_time] * (
                len(recorder.recorded) - snapshot_count
            )
            if previous and progress.seconds > previous.seconds:  # excludes JIT compilation
                intervals.append(
                    (progress.words - previous.words, progress.seconds - previous.seconds)
                )
            previous = progress
            if sum(elapsed for _, elapsed in intervals) > timeout_seconds:
                break
    word_count, elapsed = np.sum(intervals, 0)
    score = compute_neighbour_score(
        corpus, config.holdout, training.get_model().matrix
    ).estimate_mean("kind")
    progress_suffix = f" after {progress.fraction:.0%}" * (progress.fraction < 1)
    return {
        "score": f"{score.value:.2f}{progress_suffix}",
        "speed": f"{word_count / elapsed / 1e6:.2f}",
        "frames": f"{len(frame_seconds)}, {1000 * statistics.median(frame_seconds or [0]):.1f}",
    }


def measure_table_row(
    corpus: Corpus, world_corpus: Corpus, config: TrainConfig, backend: Backend
) -> list[str]:
    error, results = (
        measure_update_error(world_corpus, config, backend),
        measure_training(corpus, config, backend, _RUN_TIMEOUT_SECONDS),
    )
    if backend.device != "cpu" and "after" not in results["score"]:
        long_config = replace(config, epochs=_LONG_RUN_EPOCHS)
        results["speed"] = measure_training(
            corpus, long_config, backend, _LONG_RUN_TIMEOUT_SECONDS
        )["speed"]
    return [error, *results.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=get_available_devices())
    device = parser.parse_args().device or next(iter(get_available_devices()[1:]), None)
    if device is None:
        sys.exit("torch finds no GPU here; `w2v-explorer check` may say why.")
    start_time = time.monotonic()
    corpus, world_corpus = (Corpus.from_files([f"sample:{name}"]) for name in ("sotu", "world"))
    name = torch.cuda.get_device_name() if device == "cuda" else device
    print(f"{name}, torch {torch.__version__}, {corpus.tokens:,} words\n")
    print("| Model | Engine | Update's error | Score | M words/s | Frames, ms each |")
    print("|---" * 6 + "|")
    for label, config in build_configs().items():
        engines = [name for name in config.list_supported_engines() if find_spec(name)]
        cpu_engine = next(name for name in engines if "cpu" in ENGINES[name].devices)
        device_backends = [
            Backend(name, device) for name in engines if device in ENGINES[name].devices
        ]
        for backend in dict.fromkeys([*device_backends, Backend(cpu_engine, "cpu")]):
            try:
                is_timed_out = time.monotonic() - start_time > _TOTAL_TIMEOUT_SECONDS
                row_cells = (
                    ["no time was left"]
                    if is_timed_out
                    else measure_table_row(corpus, world_corpus, config, backend)
                )
            except Exception as error:  # drivers and compilers raise arbitrary types
                row_cells = [f"**failed:** {summarize_error(error)}"]
            print(f"| {label} | {backend.name} |", " | ".join(row_cells), "|", flush=True)


if __name__ == "__main__":
    main()
