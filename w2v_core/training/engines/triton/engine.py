"""The GPU engine: the corpus, subsampling and noise stay on the device, and one kernel trains."""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.engines.damping import estimate_row_uses
from w2v_core.training.engines.interface import StepGenerator
from w2v_core.training.engines.time_slices import run_to_completion
from w2v_core.training.engines.triton import kernels
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.architectures import TrainingExamples, Windows
from w2v_core.word2vec.loop import LossSum
from w2v_core.word2vec.output_layers import HierarchicalSoftmax
from w2v_core.word2vec.spans import TokenSpans, get_corpus_spans
from w2v_core.word2vec.step import ROW_RATE_LIMIT
from w2v_core.word2vec.targets import BinaryTargets, OutputTargets
from w2v_core.word2vec.weights import Weights
from w2v_core.word2vec.windows import subsample_words

_PROGRAMS_PER_MULTIPROCESSOR = 16
_MIN_WINDOWS_PER_PROGRAM = 16  # a short step runs fewer programs, so that it is damped less
_NOISE_DRAWS_PER_STEP = 48_000_000
# window x dim; a step is one launch, so a higher cost gives it fewer words
_BASELINE_WINDOW_COST = 1_000


class TritonEngine:
    """The engine for the four classic models, with plain gradient descent."""

    def __init__(self, parameters: NetworkParameters, corpus: Corpus, config: TrainConfig) -> None:
        self.words_per_step = _NOISE_DRAWS_PER_STEP // max(6, 1 + config.negatives)
        self.words_per_step //= max(1, config.window * config.dim // _BASELINE_WINDOW_COST)
        self._config, network = config, parameters.network
        self._device = device = torch.device(config.device)
        self._layer = copy.deepcopy(network.output_layer).to(device)
        self._generator = torch.Generator(device)
        self._ids = torch.tensor(corpus.ids, device=device)
        keep_probabilities = corpus.vocabulary.compute_keep_probabilities(config.subsample)
        self._keep_probabilities = torch.tensor(keep_probabilities, device=device)
        program_count = _PROGRAMS_PER_MULTIPROCESSOR * (
            torch.cuda.get_device_properties(device).multi_processor_count
            if device.type == "cuda"
            else 1  # Triton's interpreter, in tests
        )
        # The kernel damps by uses alone, which fails once every row is used by many programs.
        self._max_programs = min(program_count, len(corpus.vocabulary))

        self._width = max(16, 1 << (config.dim - 1).bit_length())
        self._weights = {
            name: torch.nn.functional.pad(matrix.to(device), (0, self._width - config.dim)).clone()
            for name, matrix in network.state_dict().items()
        }
        self._rate_limits = [
            torch.tensor(ROW_RATE_LIMIT / uses, dtype=torch.float32, device=device)
            for uses in estimate_row_uses(parameters.tree, corpus.vocabulary, config)
        ]
        run_to_completion(
            self.compute_loss(get_corpus_spans(corpus)[:1], 0)
        )  # compiles before the run is timed

    def train_step(
        self, spans: TokenSpans, first_rate: float, last_rate: float, seed: int
    ) -> StepGenerator:
        yield from ()  # a single launch has no yield point
        generator = self._generator.manual_seed(seed)
        words, first, last = self.build_windows(spans, generator)
        targets = None
        if not isinstance(self._layer, HierarchicalSoftmax):
            targets = self._layer.build_targets(TrainingExamples(words, words, words), generator)
        return self.train_windows(words, first, last, targets, first_rate, last_rate)

    def compute_loss(self, spans: TokenSpans, seed: int) -> StepGenerator:
        return self.train_step(spans, 0.0, 0.0, seed)

    def train_window(self, window: Windows, targets: OutputTargets, learning_rate: float) -> float:
        words = window.get_words(0).to(self._device)
        first, last = (torch.tensor([end], device=self._device) for end in (0, len(words)))
        assert isinstance(targets, BinaryTargets)
        device_targets = targets.to(self._device)
        is_hierarchical = isinstance(self._layer, HierarchicalSoftmax)
        return self.train_windows(
            words,
            first,
            last,
            None if is_hierarchical else device_targets,
            learning_rate,
            learning_rate,
        ).loss

    def get_weights(self) -> Weights:
        dim = self._config.dim
        return {name: matrix[:, :dim].cpu().numpy() for name, matrix in self._weights.items()}

    def get_rows(self, name: str, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        return self._weights[name][torch.from_numpy(rows), : self._config.dim].cpu().numpy()

    def close(self) -> None:
        """Do nothing, since this engine has no threads."""

    def build_windows(
        self, spans: TokenSpans, generator: torch.Generator
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the words that survive subsampling, and the start and end of each one's window."""
        device = self._device
        starts, lengths = (torch.tensor(a, device=device) for a in (spans.starts, spans.lengths))
        span_ids = torch.repeat_interleave(lengths, output_size=spans.word_count)
        shifts = starts - (lengths.cumsum(0) - lengths)
        words = self._ids[torch.arange(spans.word_count, device=device) + shifts[span_ids]].long()
        words, span_ids = subsample_words(words, span_ids, self._keep_probabilities, generator)

        edges = torch.searchsorted(span_ids, torch.arange(len(spans) + 1, device=device))
        centers = torch.arange(len(words), device=device)
        radii = 1 + torch.randint(
            self._config.window, words.shape, generator=generator, device=device
        )
        first = torch.maximum(centers - radii, edges[span_ids])
        return words, first, torch.minimum(centers + radii + 1, edges[span_ids + 1])

    def train_windows(
        self,
        words: Tensor,
        first: Tensor,
        last: Tensor,
        targets: BinaryTargets | None,
        first_rate: float,
        last_rate: float,
    ) -> LossSum:
        """Update the weights from windows. If `targets` is None, use each word's Huffman path."""
        program_count = min(self._max_programs, 1 + len(first) // _MIN_WINDOWS_PER_PROGRAM)
        loss_sums = torch.zeros(program_count, 2, device=self._device)
        kernel_targets = targets or BinaryTargets(*map(self._layer.get_buffer, ("nodes", "signs")))
        rows, signs = kernel_targets.rows, kernel_targets.signs
        kernels.train_windows[(program_count,)](
            self._weights["input_vectors"],
            self._weights["output_vectors"],
            *self._rate_limits,
            *(indices.int().contiguous() for indices in (words, first, last, rows)),
            signs.contiguous(),
            loss_sums,
            len(first),
            rows.shape[1],
            first_rate,
            last_rate,
            CBOW=self._config.architecture_info.averages_context,
            BY_WORD=targets is None,
            WIDTH=self._width,
            num_warps=max(2, self._width // 128),
            enable_fp_fusion=True,
            num_stages=1,  # prefetching would read rows before the previous window had updated them
        )
        loss, predictions = loss_sums.double().sum(0).tolist()
        return LossSum(loss, round(predictions))
