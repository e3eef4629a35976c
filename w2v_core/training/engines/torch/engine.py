"""The engine for every model: batches of windows through the module, on any device.

On a CPU, the classic models and pooled skip-gram use `closed_form`. All else uses autograd.
"""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.engines.interface import StepGenerator
from w2v_core.training.engines.time_slices import run_shards
from w2v_core.training.engines.torch import closed_form
from w2v_core.training.engines.torch.batches import (
    choose_batch_size,
    count_concurrent_batches,
    generate_padded_batches,
    generate_sorted_batches,
)
from w2v_core.training.engines.torch.pacing import ThreadCountTuner
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.architectures import TrainingExamples, Windows
from w2v_core.word2vec.loop import LossSum
from w2v_core.word2vec.spans import TokenSpans
from w2v_core.word2vec.step import OPTIMIZERS, train_batch
from w2v_core.word2vec.targets import OutputTargets
from w2v_core.word2vec.weights import Weights
from w2v_core.word2vec.windows import build_windows

_BATCHES_PER_STEP = 32
PADDED_DEVICE_TYPES = ("cuda", "mps")


class TorchEngine:
    """The engine for every model and optimizer, as batched tensor operations.

    Nothing in `train_batch` reads a value from the GPU, so the host can run a whole step ahead.
    """

    def __init__(self, parameters: NetworkParameters, corpus: Corpus, config: TrainConfig) -> None:
        self._device = device = torch.device(config.device)
        self._network = copy.deepcopy(parameters.network).to(device).requires_grad_(False)
        for weights in self._network.parameters() if device.type == "cpu" else ():
            weights.data = torch.from_numpy(weights.numpy().copy())  # NumPy requests huge pages
        self._optimizer = OPTIMIZERS[config.optimizer](self._network)
        self._ids = corpus.ids
        keep_probabilities = corpus.vocabulary.compute_keep_probabilities(config.subsample)
        # Subsampling gives tensors of a new size each time, and MPS compiles for each size.
        self._keep_probabilities = torch.from_numpy(keep_probabilities).to(
            "cpu" if device.type == "mps" else device
        )
        self._batch_size = choose_batch_size(config, len(corpus.vocabulary))
        self.words_per_step = 2 * _BATCHES_PER_STEP * self._batch_size  # half are subsampled away
        self._closed_form = (
            _find_closed_form(config) if device.type not in PADDED_DEVICE_TYPES else None
        )
        # Threads that each take a batch never wait for one another. Adam and a full softmax update
        # every row at every step, so there the threads parallelize each operation.
        is_sparse = config.optimizer == "sgd" and not config.layer_info.scores_every_word
        threads = config.threads if device.type == "cpu" else 1
        max_concurrent = (
            count_concurrent_batches(self._batch_size, len(corpus.vocabulary)) if is_sparse else 1
        )
        self._worker_count = min(threads, max_concurrent)
        self._tuner = ThreadCountTuner(1 if self._worker_count > 1 else threads)
        self._executor = ThreadPoolExecutor(
            self._worker_count, "word2vec", torch.set_num_threads, (1,)
        )
        self.words_per_step *= self._worker_count

    def train_step(
        self, spans: TokenSpans, first_rate: float, last_rate: float, seed: int
    ) -> StepGenerator:
        worker_count = min(self._worker_count, max(1, spans.word_count // self._batch_size))
        shards = [
            self._train_shard(part, first_rate, last_rate, seed + 2 * index, is_timed=index == 0)
            for index, part in enumerate(spans.split_by_words(-(-spans.word_count // worker_count)))
        ]
        return run_shards(shards, self._executor)

    def compute_loss(self, spans: TokenSpans, seed: int) -> StepGenerator:
        return run_shards([self._train_shard(spans, 0.0, 0.0, seed)], self._executor)

    def train_window(self, window: Windows, targets: OutputTargets, learning_rate: float) -> float:
        window = Windows(*(part.to(self._device) for part in window))
        targets = targets.to(self._device)
        examples = self._network.architecture.build_training_examples(window)
        return self._train_batch(examples, targets, learning_rate)[0].item()

    def get_weights(self) -> Weights:
        return {name: part.cpu().numpy() for name, part in self._network.state_dict().items()}

    def get_rows(self, name: str, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        return self._network.get_parameter(name)[torch.from_numpy(rows)].cpu().numpy()

    def close(self) -> None:
        self._executor.shutdown()
        self._tuner.close()

    def _build_batches(self, spans: TokenSpans, seed: int) -> list[Windows]:
        device = self._keep_probabilities.device
        generator = torch.Generator(device).manual_seed(seed)
        words = torch.from_numpy(self._ids[spans.get_positions()]).to(device).long()
        lengths = torch.from_numpy(spans.lengths).to(device)
        windows = build_windows(
            words, lengths, self._keep_probabilities, self._network.architecture, generator
        )
        if self._device.type in PADDED_DEVICE_TYPES:
            return list(generate_padded_batches(windows, self._batch_size, self._device, generator))
        depths = self._network.output_layer.depths
        return list(generate_sorted_batches(windows, depths, self._batch_size, seed))

    def _train_shard(
        self,
        spans: TokenSpans,
        first_rate: float,
        last_rate: float,
        seed: int,
        is_timed: bool = False,
    ) -> StepGenerator:
        network, totals = self._network, torch.zeros(2, device=self._device)
        generator = torch.Generator(self._device).manual_seed(seed + 1)
        batches = self._build_batches(spans, seed)
        rates = torch.linspace(first_rate, last_rate, len(batches) + 1).tolist()
        for batch, learning_rate in zip(batches, rates, strict=False):
            with self._tuner.measure_batch() if is_timed else nullcontext():
                examples = network.architecture.build_training_examples(batch)
                targets = network.output_layer.build_targets(examples, generator)
                totals += self._train_batch(examples, targets, learning_rate)
            yield spans.word_count / len(batches)
        loss, predictions = totals.tolist()
        return LossSum(loss, round(predictions))

    def _train_batch(
        self, examples: TrainingExamples, targets: OutputTargets, learning_rate: float
    ) -> Tensor:
        if self._closed_form:
            return self._closed_form(self._network, examples, targets, learning_rate)
        return train_batch(self._network, self._optimizer, examples, targets, learning_rate)


def _find_closed_form(config: TrainConfig) -> Callable[..., Tensor] | None:
    is_plain = config.optimizer == "sgd" and not (config.word_order or config.subword_lengths)
    return (
        closed_form.STEP_FUNCTIONS.get((config.architecture, config.output_layer))
        if is_plain
        else None
    )
