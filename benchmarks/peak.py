"""The multiply-add count of a training run, and the processor's peak multiply-add throughput."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from w2v_core import Corpus
from w2v_core.training.engines.numba.sampling import build_windows
from w2v_core.training.engines.numba.simd import LANES, load_row, store_row, to_rows
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.spans import get_corpus_spans

_ITERATION_COUNT = 50_000_000


@njit(nogil=True)
def _run_multiply_adds(rows: np.ndarray, iteration_count: int, scale: np.float32) -> None:
    total, step = load_row(rows, 0), load_row(rows, 1)
    for _ in range(iteration_count):
        total = scale * total + step
    store_row(rows, 0, total)


def measure_peak_throughput(thread_count: int) -> float:
    """Return the multiply-adds per second on `thread_count` threads, with operands in registers.

    Several widths are timed, since the best one hides the instruction latency.
    """
    speeds = []
    for width in (4 * LANES, 8 * LANES, 12 * LANES):
        calls = [
            (to_rows(np.ones((2, width), np.float32)), _ITERATION_COUNT, np.float32(0.5))
        ] * thread_count
        _run_multiply_adds(calls[0][0], 1, np.float32(0.5))
        with ThreadPoolExecutor(thread_count) as pool:
            start_time = time.perf_counter()
            list(pool.map(lambda call: _run_multiply_adds(*call), calls))
        speeds.append(thread_count * _ITERATION_COUNT * width / (time.perf_counter() - start_time))
    return max(speeds)


def count_multiply_adds(
    corpus: Corpus, model: str, dim: int, window: int, negatives: int, subsample: float
) -> float:
    """Return the multiply-adds in one epoch of `model` ("architecture:layer").

    Each output target costs three per dimension: for the logit, the input gradient and the update.
    """
    spans, keep_probabilities = (
        get_corpus_spans(corpus),
        corpus.vocabulary.compute_keep_probabilities(subsample),
    )
    words, first, last = build_windows(
        corpus.ids, spans.starts, spans.lengths, keep_probabilities, window, 0
    )
    context_sizes, (architecture, layer) = (last - first - 1).astype(float), model.split(":")
    target_counts = 1 + negatives
    if layer == "softmax":  # one softmax serves a window
        return 3.0 * dim * len(words) * len(corpus.vocabulary)
    if layer == "hierarchical":
        target_counts = build_tree(corpus.vocabulary.counts).paths[2][words]
    window_costs = (
        3 * target_counts + 2 * context_sizes
        if architecture == "cbow"
        else 3 * target_counts * context_sizes
    )
    return dim * float(window_costs.sum())
