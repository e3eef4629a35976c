"""Step-by-step training on a copy of a model, one example at a time, with rewinding."""

import copy
import math
import threading
import time
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from w2v_core.analysis.maps.geometry import Points, compute_principal_axes
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.teaching.tracing import ExampleTrainer, Prediction, Trace
from w2v_core.training.model import Model
from w2v_core.training.training_run import Training
from w2v_core.word2vec.architectures import TrainingExamples, Windows
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.step import OPTIMIZERS, Optimizer
from w2v_core.word2vec.windows import build_windows

DEFAULT_SENTENCES = Message(
    "the cat eats fish\nthe cat eats meat\nthe dog eats fish\nthe dog eats meat\n"
    "a king rules france\na king rules spain\na queen rules france\na queen rules spain"
)
DEFAULT_LESSON_SETTINGS: dict[str, Any] = {  # two dimensions need no projection
    "architecture": "cbow",
    "output_layer": "softmax",
    "dim": 2,
    "window": 2,
    "negatives": 3,
    "lr": 0.1,
}
MAX_TEXT_LENGTH = 1_000  # characters
_MAX_CHECKPOINTS, _MAX_CHECKPOINT_WEIGHTS = 8, 10_000_000  # limits on rewind memory
_CURVE_POINTS = 150


class ExamplePosition(NamedTuple):
    """The location of an example. All fields but `sentence` are indices into that sentence."""

    sentence: int
    center: int
    inputs: list[int]
    targets: list[int]


class LessonStep(NamedTuple):
    number: int
    position: ExamplePosition
    trace: Trace
    vectors: tuple[Points, Points]  # of the lesson's words, before and after


class Lesson:
    """Training that cycles over `sentences`, with full windows and no subsampling."""

    def __init__(
        self, model: Model, sentences: Sequence[Sequence[int]], learning_rate: float
    ) -> None:
        self.model, self.sentences, self.learning_rate = model, sentences, learning_rate
        # Equal for lessons built from the same model and sentences.
        self.key = hash(
            (model.config, model.history, tuple(model.vocabulary.words), *map(tuple, sentences))
        )
        examples = [
            example
            for n, words in enumerate(sentences)
            for example in _generate_examples(model, n, words)
        ]
        if not examples:
            raise ExplorerError(
                "No sentence has two words that are in the vocabulary; type a longer one."
            )
        # Begin in the middle of the first sentence, where the window has words on both sides.
        middle = len(sentences[examples[0][0].sentence]) // 2
        first = [position.center for position, _ in examples].index(middle)
        self.positions, self._examples = zip(*examples[first:], *examples[:first], strict=True)
        self.words = sorted({row for words in sentences for row in words})
        self._word_ids = torch.tensor(self.words)
        is_2d = model.config.dim == 2
        initial_vectors = model.matrix[self.words]
        self.axes = (
            np.eye(2, dtype=np.float32) if is_2d else compute_principal_axes(initial_vectors, 2)
        )
        self._losses = array("f")  # of every step taken, kept after rewinding
        checkpoint_capacity = _MAX_CHECKPOINT_WEIGHTS // sum(
            map(torch.numel, model.network.parameters())
        )
        self._checkpoints: deque[tuple[int, Word2Vec, Optimizer]] = deque(
            maxlen=min(checkpoint_capacity, _MAX_CHECKPOINTS)
        )
        self._predictions: dict[int, Prediction] = {}  # by example index
        self._lock = threading.Lock()
        self._restore_checkpoint(0)

    def __len__(self) -> int:
        return len(self._examples)

    def trace_step(self, number: int, deadline: float = math.inf) -> LessonStep:
        """Train up to step `number` (0-based), or until `deadline`, and trace the step reached."""
        # Divergence is reported when a frame is serialized.
        with self._lock, _use_single_thread(), np.errstate(all="ignore"):
            if number < self._step_count:
                self._restore_checkpoint(number)
            while self._step_count < number and time.monotonic() < deadline:
                self._record_step(self._trainer.train_step(self._build_prediction()))
            number, network = self._step_count, self._trainer.network
            before = network.get_word_vectors(self._word_ids).numpy()
            trace = self._trainer.trace_step(self._build_prediction())
            self._record_step(trace.loss)
            vectors = before, network.get_word_vectors(self._word_ids).numpy()
            return LessonStep(number, self.positions[number % len(self)], trace, vectors)

    def save_checkpoint(self) -> None:
        """Save the current training state, so that rewinding need not restart from step 0."""
        with self._lock:
            if self._checkpoints.maxlen:
                state = self._step_count, self._trainer.network, self._trainer.optimizer
                self._checkpoints.append(copy.deepcopy(state))

    def compute_loss_curve(self) -> list[tuple[int, float]]:
        """Return (step, mean loss over the preceding epoch) at evenly spaced steps."""
        with self._lock:
            sums = np.append(0, np.cumsum(np.array(self._losses), dtype=float))
        ends = np.unique(np.linspace(1, len(sums) - 1, _CURVE_POINTS).round().astype(int))
        starts = (ends - len(self)).clip(0)
        means = (sums[ends] - sums[starts]) / (ends - starts)
        return list(zip((ends - 1).tolist(), means.tolist(), strict=True))

    def _restore_checkpoint(self, number: int) -> None:
        if candidates := [
            checkpoint for checkpoint in self._checkpoints if checkpoint[0] <= number
        ]:
            latest = max(candidates, key=lambda checkpoint: checkpoint[0])
            self._step_count, network, optimizer = copy.deepcopy(latest)
        else:
            self._step_count, network = 0, copy.deepcopy(self.model.network).requires_grad_(False)
            optimizer = OPTIMIZERS[self.model.config.optimizer](network)
        self._trainer = ExampleTrainer(network, optimizer, self.learning_rate)

    def _build_prediction(self) -> Prediction:
        """Return the current step's prediction, which is cached unless it has negative samples."""
        index, network = self._step_count % len(self), self._trainer.network
        if prediction := self._predictions.get(index):
            return prediction
        example = self._examples[index]
        generator = torch.Generator().manual_seed(self._step_count)  # reproducible after rewinding
        targets = network.output_layer.build_targets(example, generator)
        prediction = Prediction(network, example, targets)
        if "negatives" not in self.model.config.layer_info.settings:
            self._predictions[index] = prediction
        return prediction

    def _record_step(self, loss: float) -> None:
        if self._step_count == len(self._losses):
            self._losses.append(loss)
        self._step_count += 1


@contextmanager
def _use_single_thread() -> Iterator[None]:
    """Limit torch to one thread. For one example, synchronization costs more than it gains."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


def create_untrained_lesson(text: str, config: TrainConfig) -> Lesson:
    """Create a lesson on the lines of `text`, with newly initialized weights."""
    if len(text) > MAX_TEXT_LENGTH:
        raise ExplorerError(
            "Type at most {max_length:,} characters; a lesson is for a few lines.",
            max_length=MAX_TEXT_LENGTH,
        )
    corpus = Corpus.from_text(text, lines="split")
    negatives = min(config.negatives, len(corpus.vocabulary))
    model = Training(corpus, replace(config, negatives=negatives, device="cpu")).get_model()
    sentences = [ids.tolist() for ids in np.split(corpus.ids, corpus.bounds[1:-1])]
    return Lesson(model, sentences, model.config.lr)


def _generate_examples(
    model: Model, sentence_index: int, sentence: Sequence[int]
) -> Iterator[tuple[ExamplePosition, TrainingExamples]]:
    """Yield the examples of `sentence`. Windows are built on positions, then mapped to ids."""
    architecture, words = model.network.architecture, torch.tensor(sentence, dtype=torch.long)
    positions, lengths = torch.arange(len(sentence)), torch.tensor([len(sentence)])
    keep_probabilities = torch.ones(len(sentence))
    windows = build_windows(
        positions,
        lengths,
        keep_probabilities,
        architecture,
        torch.Generator(),
        use_full_radius=True,
    )
    for index, center in enumerate(windows.center.tolist()):
        examples = architecture.build_examples(
            Windows(*(part[index : index + 1] for part in windows))
        )
        for row in range(len(examples.target)):
            inputs, present, target = (part[row : row + 1] for part in examples[:3])
            targets = target if examples.pooling is None else target[examples.pooling > 0]
            position = ExamplePosition(
                sentence_index, center, inputs[present].tolist(), targets.tolist()
            )
            slots = None if examples.slots is None else examples.slots[row : row + 1]
            yield (
                position,
                TrainingExamples(words[inputs], present, words[target], examples.pooling, slots),
            )
