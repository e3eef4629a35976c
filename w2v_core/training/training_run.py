"""A training run: resolves the config, starts an engine, initializes the weights and trains."""

import os
import time
import warnings
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError, NothingToLearnError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress, run_in_thread
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.embeddings.vectors import Vectors
from w2v_core.training.backends.check_result import summarize_error
from w2v_core.training.backends.choice import (
    choose_backend,
    format_fallback_note,
    precheck_backends,
)
from w2v_core.training.backends.hardware import (
    FALLBACK_BACKEND,
    Backend,
    start_engine,
    translate_gpu_memory_error,
)
from w2v_core.training.context_win_rate import compute_context_win_rate
from w2v_core.training.defaults import DEFAULT_DIMENSIONS
from w2v_core.training.driver import Progress, TrainingDriver, get_progress
from w2v_core.training.duration import get_slow_softmax_warning
from w2v_core.training.engines.interface import Engine
from w2v_core.training.initialization.fine_tuning import PretrainedSource, initialize_from_ppmi_svd
from w2v_core.training.initialization.ppmi_svd import (
    PpmiSvdCache,
    compute_cache_key,
    compute_ppmi_svd,
)
from w2v_core.training.model import Model
from w2v_core.training.notebook import show_progress_bar
from w2v_core.training.parameters import NetworkParameters, create_parameters
from w2v_core.training.plan import resolve_config
from w2v_core.word2vec.history import UNDERTRAINED_WARNING, History
from w2v_core.word2vec.huffman import HuffmanTree, build_tree
from w2v_core.word2vec.loop import Loop

_trees: WeakKeyDictionary[Vocabulary, HuffmanTree] = WeakKeyDictionary()


def _get_tree(vocabulary: Vocabulary) -> HuffmanTree:
    """Return the Huffman tree, which all the runs on one corpus share."""
    if vocabulary not in _trees:
        _trees[vocabulary] = build_tree(vocabulary.counts)
    return _trees[vocabulary]


class DivergedError(ExplorerError):
    """The error of a run that diverged. `model` has the last finite weights."""

    def __init__(self, message: str, model: Model) -> None:
        super().__init__(message)
        self.model = model

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:  # for pickling from a worker process
        return type(self), (self.message, self.model)


class Training:
    """A run that advances only while `run_steps` is iterated, so its caller can pause or stop it.

    A given `backend` is used without a check. `on_setup_progress` is called repeatedly before the
    first step: during engine selection, PPMI-SVD and compilation. It receives the completed
    fraction of the PPMI-SVD, and may block, or raise to stop the run. `ppmi_svd_cache` stores
    PPMI-SVD results between runs.
    """

    def __init__(
        self,
        corpus: Corpus,
        config: TrainConfig,
        backend: Backend | None = None,
        start: PretrainedSource | None = None,
        on_setup_progress: OnProgress = ignore_progress,
        ppmi_svd_cache: PpmiSvdCache | None = None,
    ) -> None:
        self._ppmi_svd_cache = {} if ppmi_svd_cache is None else ppmi_svd_cache
        self._on_setup_progress, self._setup_fraction = on_setup_progress, 0.0
        self.corpus, self._pretrained, self._is_backend_forced = corpus, start, backend is not None
        self.config = resolve_config(
            corpus, start.inherit_config(corpus, config) if start else config
        )
        self.fallback_message: str | None = None  # why the preferred engine is not used
        if self.config.architecture_info.is_network and backend:
            self._set_backend(backend, None)
        elif self.config.architecture_info.is_network:
            self._set_backend(*self._run_interruptibly(lambda: choose_backend(corpus, self.config)))
        self._loop = Loop(corpus, self.config)
        if start:
            saw_copies = bool(start.model and start.model.history.saw_validation_copies)
            self._loop.update_history(started_from=start.name, saw_validation_copies=saw_copies)
        self._engine: Engine | None = None

    @property
    def history(self) -> History:
        return self._loop.history

    @cached_property
    def _model(self) -> Model:
        """The model that checkpoints write into. Its initialization may be slow."""
        ppmi_svd_vectors = (
            self._load_ppmi_svd() if self.config.needs_ppmi_svd else np.zeros((0, 0), np.float32)
        )
        return self._run_interruptibly(lambda: self._create_model(ppmi_svd_vectors))

    def _create_model(self, matrix: NDArray[np.float32]) -> Model:
        corpus, config, vocabulary = self.corpus, self.config, self.corpus.vocabulary
        tree, parameters, frozen_embeddings = _get_tree(vocabulary), None, None
        if config.architecture_info.is_network:
            parameters = create_parameters(config, vocabulary, tree)
            if self._pretrained:
                frozen_embeddings = self._pretrained.initialize_parameters(parameters, corpus)
            elif config.init == "counts":
                initialize_from_ppmi_svd(parameters, matrix)
            matrix = parameters.get_word_vectors()
        elif not matrix.any():
            raise NothingToLearnError(
                "No two words of the vocabulary co-occur within the window; lower min count."
            )
        parts = (vocabulary, tree, corpus.config, config, self.history, frozen_embeddings)
        return Model(parameters, matrix, *parts)

    def get_model(self) -> Model:
        """Return the model as of the last checkpoint. Further training changes its weights."""
        return replace(self._model, config=self.config, history=self.history)

    def get_word_vectors(self, rows: list[int]) -> NDArray[np.float32]:
        """Return a copy of the current word vectors at `rows`. Call it only between steps."""
        if self._engine is None:
            return self._model.matrix[rows]
        if not (self._model.parameters and (subwords := self._model.parameters.subwords)):
            return self._engine.get_rows("input_vectors", np.array(rows))
        means = subwords.mean_matrix[rows]
        used_rows = np.unique(means.indices)
        return means[:, used_rows] @ self._engine.get_rows("input_vectors", used_rows)

    def get_output_vectors(self, rows: list[int]) -> NDArray[np.float32]:
        """Return a copy of the current `rows` of W′. Call it only between steps."""
        if self._engine:
            return self._engine.get_rows("output_vectors", np.array(rows))
        assert self._model.parameters
        return self._model.parameters.weights["output_vectors"][rows]

    def run_steps(self) -> Generator[Progress, None, None]:
        """Train, yielding a few times a second. Closing the iterator keeps the weights so far."""
        loop, parameters = self._loop, self._model.parameters
        if parameters is None:  # a PPMI-SVD model has no training steps
            loop.update_history(words=loop.total_words, outcome="finished")
            yield get_progress(loop)
            return
        with translate_gpu_memory_error(), closing(self._start_engine(parameters)) as engine:
            self._engine = engine
            try:
                with suppress(GeneratorExit):
                    driver = TrainingDriver(loop, parameters.weights, engine, self._refresh_vectors)
                    yield from driver.run_steps()
            except FloatingPointError:
                loop.update_history(outcome="diverged")
                raise self._create_diverged_error() from None
            finally:
                self._engine = None
        if self.config.init != "counts":  # PPMI-SVD gives good neighbours even without training
            win_rate = compute_context_win_rate(
                parameters, engine, self.corpus, loop.training_spans, self.history.words
            )
            loop.update_history(context_use=win_rate)

    def _run_interruptibly[Value](self, function: Callable[[], Value]) -> Value:
        """Call `function`, which reports no progress, while polling `on_setup_progress`."""
        if self._on_setup_progress is ignore_progress:
            return function()
        return run_in_thread(function, lambda: self._on_setup_progress(self._setup_fraction))

    def _load_ppmi_svd(self) -> NDArray[np.float32]:
        started_at, paused_seconds = time.perf_counter(), 0.0

        def report_progress(fraction: float) -> None:
            nonlocal paused_seconds
            paused_at = time.perf_counter()
            self._on_setup_progress(fraction)
            paused_seconds += time.perf_counter() - paused_at

        key = compute_cache_key(self.corpus, self.config)
        if (cached := self._ppmi_svd_cache.get(key)) is None:
            matrix = compute_ppmi_svd(
                self.corpus, self._loop.training_spans, self.config, report_progress
            )
            cached = self._ppmi_svd_cache[key] = (
                matrix,
                time.perf_counter() - started_at - paused_seconds,
            )
        self._loop.update_history(
            seconds=cached[1]
        )  # even if cached, so that durations are comparable
        self._setup_fraction = 1.0
        return cached[0]

    def _set_backend(self, backend: Backend, fallback_message: str | None) -> None:
        self.config = replace(self.config, engine=backend.engine, device=backend.device)
        self.fallback_message = fallback_message

    def _start_engine(self, parameters: NetworkParameters) -> Engine:
        """Start the engine. torch compiles nothing, and must be started on the training thread."""
        is_kernel = self.config.engine != "torch"
        kernel = (
            self._run_interruptibly(lambda: self._compile_engine(parameters)) if is_kernel else None
        )
        return kernel or start_engine(parameters, self.corpus, self.config)

    def _compile_engine(self, parameters: NetworkParameters) -> Engine | None:
        """Return the compiled engine, or None after falling back to torch because numba failed.

        Without a GPU no run waits for a backend check, so numba may still fail to load or compile.
        """
        try:
            return start_engine(parameters, self.corpus, self.config)
        except Exception as error:
            if (
                self._is_backend_forced
                or self.config.engine != "numba"
                or isinstance(error, MemoryError)
            ):
                raise
            failed = Backend(self.config.engine, self.config.device)
            self._set_backend(
                FALLBACK_BACKEND,
                format_fallback_note(failed, summarize_error(error), FALLBACK_BACKEND),
            )
            return None

    def _create_diverged_error(self) -> DivergedError:
        return DivergedError(
            Message(
                "Training diverged {fraction:.0%} of the way through and the last finite weights "
                "were kept; lower the learning rate from {lr:g}.",
                fraction=get_progress(self._loop).fraction,
                lr=self.config.lr,
            ),
            self.get_model(),
        )

    def _refresh_vectors(self) -> None:
        parameters = self._model.parameters
        if parameters and parameters.subwords:  # otherwise the vectors are the weights themselves
            self._model.matrix[:] = parameters.get_word_vectors()


def run_steps_with_warnings(training: Training) -> Generator[Progress, None, None]:
    """Yield from `training.run_steps`, and report problems of the run by `warnings.warn`."""
    if warning := get_slow_softmax_warning(training.corpus, training.config):
        warnings.warn(warning, stacklevel=3)
    with closing(training.run_steps()) as steps:
        first = next(steps)  # by now the engine has started
        if training.fallback_message:
            warnings.warn(training.fallback_message, stacklevel=3)
        yield first
        yield from steps
    if training.history.is_undertrained:
        warnings.warn(UNDERTRAINED_WARNING, stacklevel=3)


def train(
    corpus: Corpus,
    config: TrainConfig | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    start: Model | Vectors | str | os.PathLike[str] | None = None,
) -> Model:
    """Train word2vec on `corpus`, calling `on_progress` a few times a second or more.

    With `start`, fine-tune that model, those vectors or that file. `start` is not modified.
    """
    if not isinstance(corpus, Corpus):
        raise TypeError(
            "train takes a Corpus; make one with Corpus.from_text or Corpus.from_files."
        )
    source = None if start is None else PretrainedSource.from_source(start)
    training = Training(corpus, config or TrainConfig(), start=source)
    with (
        closing(run_steps_with_warnings(training)) as steps,
        show_progress_bar(not on_progress) as show_progress,
    ):
        for progress in steps:
            show_progress(progress.fraction)
            if on_progress:
                on_progress(progress)
    return training.get_model()


def warm_up_engines() -> None:
    """Load the kernels of the Train page's first run, and then check the engines.

    The check, in another process, compiles the other default kernels and caches them on disk.
    """
    config = TrainConfig(architecture="skipgram", output_layer="negative", epochs=1, engine="numba")
    train(Corpus.from_text("just a few words"), replace(config, dim=DEFAULT_DIMENSIONS[0]))
    precheck_backends()
