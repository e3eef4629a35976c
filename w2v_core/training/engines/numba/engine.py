"""The fast CPU engine: Python threads that run the compiled kernels on shared weights.

The kernels release the GIL. numba's own `parallel=True` is avoided, because its default threading
layer aborts the process when two callers overlap.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.embeddings.subwords import Subwords
from w2v_core.training.engines.interface import StepGenerator
from w2v_core.training.engines.numba import extensions, kernels, sampling
from w2v_core.training.engines.numba.copies import OutputMatrix
from w2v_core.training.engines.numba.simd import LANES, PaddedRows, to_rows
from w2v_core.training.engines.numba.targets import TargetSampler
from w2v_core.training.engines.time_slices import run_shards, run_to_completion
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.loop import LossSum
from w2v_core.word2vec.spans import TokenSpans
from w2v_core.word2vec.weights import Weights

if TYPE_CHECKING:  # these import torch
    from w2v_core.word2vec.architectures import Windows
    from w2v_core.word2vec.targets import OutputTargets

_WORDS_PER_CALL = 16_000
_MIN_WORDS_PER_THREAD = 2_000  # with fewer, a thread's startup would take longer than its training
_STEP_COST = 1_000_000 * 100  # words x dim x window per thread and step
_MAX_CALL_COST = 200_000_000  # rows x dim per kernel call, which cannot be interrupted
_MAX_PAIRED_WINDOWS = 1_000  # which gives a win rate a standard error of 0.015

SampledBatch = tuple[sampling.WindowRanges, sampling.KernelTargets]


class NumbaEngine:
    """The engine for every model but a full softmax, with plain gradient descent."""

    def __init__(self, parameters: NetworkParameters, corpus: Corpus, config: TrainConfig) -> None:
        self.words_per_step = config.threads * _STEP_COST // (max(config.dim, 100) * config.window)
        self._config = config
        self._ids = corpus.ids
        self._keep_probabilities = corpus.vocabulary.compute_keep_probabilities(config.subsample)
        self._sampler = TargetSampler(parameters, config)
        self._active_threads = 1  # in the current step
        self._inputs = to_rows(parameters.weights["input_vectors"])
        self._outputs = OutputMatrix(parameters, corpus.vocabulary, config)
        self._validation_cache: dict[
            tuple[TokenSpans, int], SampledBatch
        ] = {}  # reused at each loss point
        self._biases = parameters.weights.get("output_biases", np.zeros(0, np.float32)).flatten()
        self._scratch = [self._create_scratch() for _ in range(config.threads)]
        self._subword_buffers = [
            self._create_subword_buffers(parameters.subwords) for _ in range(config.threads)
        ]
        self._executor = ThreadPoolExecutor(config.threads, thread_name_prefix="word2vec")
        rows = (config.window + 1) * self._sampler.max_depth  # per center, on average
        rows *= (1 + config.negatives) if config.layer_info.has_biases else 1
        rows += parameters.subwords.row_table[0].shape[1] if parameters.subwords else 0
        chunk_count = _MAX_CALL_COST // (rows * config.dim * extensions.SUBWORD_CHUNK_SIZE)
        self._centers_per_call = max(chunk_count, 1) * extensions.SUBWORD_CHUNK_SIZE
        empty = np.zeros(0, np.int64)  # to compile before the run is timed
        run_to_completion(self._train_spans(0, TokenSpans(empty, empty), 0.0, 0, 0))

    def train_step(
        self, spans: TokenSpans, first_rate: float, last_rate: float, seed: int
    ) -> StepGenerator:
        max_useful_threads = max(1, spans.word_count // _MIN_WORDS_PER_THREAD)
        threads = self._active_threads = min(self._config.threads, max_useful_threads)
        rounds = round(spans.word_count / (threads * _WORDS_PER_CALL)) or 1
        parts = spans.split_by_words(-(-spans.word_count // (threads * rounds)))
        rates = first_rate + (last_rate - first_rate) * (np.arange(len(parts)) + 0.5) / len(parts)
        seeds = np.random.default_rng(seed).integers(2**63, size=(len(parts), 2))
        pending = iter(list(zip(parts, rates.tolist(), seeds.tolist(), strict=True)))

        def run_shard(thread: int) -> StepGenerator:
            loss_sum = LossSum()
            for part, learning_rate, seeds in pending:
                loss_sum = loss_sum.add_loss(
                    (yield from self._train_spans(thread, part, learning_rate, *seeds))
                )
            return loss_sum

        return run_shards([run_shard(thread) for thread in range(threads)], self._executor)

    def compute_loss(self, spans: TokenSpans, seed: int) -> StepGenerator:
        batch = self._validation_cache.get((spans, seed)) or self._sample_batch(
            spans, seed, seed + 1
        )
        self._validation_cache = {(spans, seed): batch}
        steps = self._train_in_chunks(*batch, 0.0, 0, spans.word_count)
        return run_shards([steps], self._executor)

    def train_window(
        self, window: "Windows", targets: "OutputTargets", learning_rate: float
    ) -> float:
        from w2v_core.training.engines.numba.conversion import convert_window  # imports torch

        windows, kernel_targets, center = convert_window(window, targets)
        return self.train_windows(
            windows, kernel_targets, learning_rate, centers=(center, center + 1)
        ).loss

    def compute_paired_losses(self, spans: TokenSpans) -> NDArray[np.floating]:
        windows, targets = self._sample_batch(spans, 0, 1)
        rng, count = np.random.default_rng(0), len(windows.words)
        centers = rng.permutation(count)[: min(_MAX_PAIRED_WINDOWS, self._centers_per_call)]
        # The targets are already drawn, so rotating the words changes only a window's inputs.
        repeated = np.tile(windows.words, 2)
        losses = [
            self.train_windows(
                windows._replace(words=repeated[shift : shift + count]),
                targets,
                0.0,
                centers=(center, center + 1),
            ).loss
            for center in centers.tolist()
            for shift in (0, rng.integers(1, count))
        ]
        return np.reshape(losses, (-1, 2))

    def get_weights(self) -> Weights:
        names = ["input_vectors", "output_vectors"] + ["output_biases"] * bool(len(self._biases))
        return {name: self._get_matrix(name) for name in names}

    def get_rows(self, name: str, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        return self._get_matrix(name)[rows]

    def _get_matrix(self, name: str) -> NDArray[np.float32]:
        if name == "input_vectors":
            return self._inputs["values"][:, : self._config.dim]
        return self._outputs.get_values() if name == "output_vectors" else self._biases[:, None]

    def close(self) -> None:
        self._executor.shutdown()

    def train_windows(
        self,
        windows: sampling.WindowRanges,
        targets: sampling.KernelTargets,
        learning_rate: float,
        thread: int = 0,
        centers: tuple[int, int] | None = None,
    ) -> LossSum:
        """Update the weights from `windows` and their sampled `targets`, and return the loss."""
        is_cbow, has_word_order = (
            self._config.architecture_info.averages_context,
            self._config.word_order,
        )
        centers, scratch = centers or (0, len(windows.first)), self._scratch[thread]
        arguments = (
            self._inputs,
            self._outputs.rows,
            windows,
            centers,
            targets,
            is_cbow,
            learning_rate,
            scratch,
        )
        if buffers := self._subword_buffers[thread]:
            indices = np.arange(len(windows.words), dtype=np.int32) % len(buffers.vectors)
            return LossSum(
                *extensions.train_with_subwords(*arguments, has_word_order, buffers, indices)
            )
        if self._config.architecture_info.pools_targets:
            return LossSum(*extensions.train_pooled(*arguments))
        return LossSum(
            *(extensions.train_position_aware if has_word_order else kernels.train_windows)(
                *arguments
            )
        )

    def _train_spans(
        self, thread: int, spans: TokenSpans, learning_rate: float, *seeds: int
    ) -> StepGenerator:
        windows, targets = self._sample_batch(spans, *seeds)
        if self._outputs.has_copies:
            self._outputs.refresh_copies(
                thread, targets.tape if len(targets.tape) else targets.rows
            )
        loss_sum = yield from self._train_in_chunks(
            windows, targets, learning_rate, thread, spans.word_count
        )
        if self._outputs.has_copies:
            self._outputs.merge_copies(
                thread, learning_rate * len(windows.words), self._inputs, self._active_threads
            )
        return loss_sum

    def _sample_batch(self, spans: TokenSpans, window_seed: int, noise_seed: int) -> SampledBatch:
        window = self._config.window
        min_radius = window if self._config.architecture_info.pools_targets else 1
        windows = sampling.build_windows(
            self._ids,
            spans.starts,
            spans.lengths,
            self._keep_probabilities,
            window,
            window_seed,
            min_radius,
        )
        return windows, self._sampler.sample_targets(windows.words, noise_seed)

    def _train_in_chunks(
        self,
        windows: sampling.WindowRanges,
        targets: sampling.KernelTargets,
        learning_rate: float,
        thread: int,
        word_count: int,
    ) -> StepGenerator:
        loss_sum, count = LossSum(), len(windows.first)
        for first in range(0, max(count, 1), self._centers_per_call):
            last = min(first + self._centers_per_call, count)
            loss_sum = loss_sum.add_loss(
                self.train_windows(windows, targets, learning_rate, thread, (first, last))
            )
            yield word_count * (last - first) / max(count, 1)
        return loss_sum

    def _create_scratch(self) -> kernels.ScratchBuffers:
        slots, target_count = (
            2 * self._config.window,
            max(self._sampler.max_depth, 1 + self._config.negatives),
        )
        # The extra elements prevent false sharing between different threads' buffers.
        return kernels.ScratchBuffers(
            np.empty(slots + 32, np.int32),
            self._create_rows(slots),
            np.zeros((slots + 16, -(-target_count // LANES) * LANES), np.float32)[:slots],
            self._biases,
        )

    def _create_subword_buffers(
        self, subwords: Subwords | None
    ) -> extensions.SubwordBuffers | None:
        if subwords is None:
            return None
        row_count = extensions.SUBWORD_CHUNK_SIZE + 2 * self._config.window
        return extensions.SubwordBuffers(
            *subwords.row_table, self._create_rows(row_count), self._create_rows(row_count)
        )

    def _create_rows(self, count: int) -> PaddedRows:
        return to_rows(np.zeros((count, self._config.dim), np.float32), extra_rows=2)[:count]
