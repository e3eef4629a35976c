"""The self-check of a backend: gradient correctness, embedding quality and speed.

`checks` runs it in a child process.
"""

import copy
import statistics
import timeit
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from w2v_core.common.config.training import TrainConfig, format_model_name
from w2v_core.common.config.variants import MODELS
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.embeddings.vectors import Vectors
from w2v_core.training.backends.check_result import CheckResult, summarize_error
from w2v_core.training.backends.hardware import Backend, start_engine
from w2v_core.training.defaults import DEFAULT_DIMENSIONS, apply_defaults
from w2v_core.training.driver import TrainingDriver
from w2v_core.training.engines.time_slices import run_to_completion
from w2v_core.training.parameters import create_parameters
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.loop import Loop
from w2v_core.word2vec.spans import TokenSpans

_LEARNING_RATE = 0.05
_TOLERANCE = 0.02  # of the largest step: numba's sigmoid is approximate, and a GPU uses TF32
_MIN_ACCURACY = 0.8  # on the analogies of sample:world; a correct engine gets nearly all
_BENCHMARK_CONFIG = TrainConfig(
    architecture="skipgram", output_layer="negative", dim=100, window=5, subsample=1e-4
)
_BENCHMARK_VOCABULARY_SIZE = 20_000
_GRADIENT_CHECK_CONFIGS = [
    *(TrainConfig(architecture=architecture, output_layer=layer) for architecture, layer in MODELS),
    TrainConfig(output_layer="nce", optimizer="adam"),
    *(  # numba compiles a kernel for each number of dimensions
        TrainConfig(architecture="skipgram", output_layer="negative", dim=dim, word_order=order)
        for dim in DEFAULT_DIMENSIONS
        for order in (False, True)
    ),
]
_QUALITY_CHECK_CONFIGS = [
    TrainConfig(architecture="skipgram", output_layer="negative", epochs=20),
    TrainConfig(architecture="cbow", output_layer="hierarchical", epochs=20),
]


def run_check(backend: Backend, is_timed: bool) -> CheckResult:
    try:
        corpus = Corpus.from_files(["sample:world"])
        for config in _GRADIENT_CHECK_CONFIGS:
            if backend.engine in config.list_supported_engines():
                check_update(corpus, _apply_backend(backend, apply_defaults(corpus, config)))
        for config in _QUALITY_CHECK_CONFIGS:
            check_quality(corpus, _apply_backend(backend, apply_defaults(corpus, config)))
        return CheckResult(words_per_second=measure_speed(backend, corpus) if is_timed else None)
    except ExplorerError as error:  # the engine ran, but failed a check
        return CheckResult(error.message)
    except Exception as error:  # drivers and compilers raise many types
        return CheckResult(summarize_error(error))


def compare_with_autograd(
    corpus: Corpus,
    config: TrainConfig,
    context: Sequence[int] = (3, 17, 3, 90),
    learning_rate: float = _LEARNING_RATE,
) -> dict[str, tuple[Tensor, Tensor]]:
    """Train on one window, and return (engine, autograd) pairs of the loss and each update.

    The random weights are large enough that every term of the gradient matters.
    """
    rng = torch.Generator().manual_seed(0)
    parameters = create_parameters(config, corpus.vocabulary, build_tree(corpus.vocabulary.counts))
    network = parameters.network
    for weights in network.parameters():
        weights.data.normal_(0, 1.3 / config.dim**0.25, generator=rng)
    if network.subwords:  # a mean of random rows has a smaller norm than one row
        network.input_vectors.data *= 3
    window = Windows(torch.tensor([40]), torch.tensor([context]), torch.ones(1, len(context)) > 0)
    examples = network.architecture.build_training_examples(window)
    targets = network.output_layer.build_targets(examples, rng.manual_seed(1))

    reference_network = copy.deepcopy(network)
    loss, predictions = reference_network.compute_loss(
        reference_network.look_up_rows(examples, targets), examples, targets
    )
    loss.backward()
    # The averaged rows get the undivided error: n times the gradient of their mean.
    averaged = {"cbow": "input_vectors", "skipgram-pooled": "output_vectors"}
    with closing(start_engine(parameters, corpus, config)) as engine:
        comparisons = {
            "loss": (
                torch.tensor(engine.train_window(window, targets, learning_rate)),
                loss.detach(),
            )
        }
        for name, weights in reference_network.named_parameters():
            assert weights.grad is not None
            step = -learning_rate * weights.grad
            if name == averaged.get(config.architecture):
                step *= len(context)
            if network.subwords and name == "input_vectors":  # likewise for a word's subword rows
                word = network.subwords.words[int(examples.inputs[0, 0])]
                step *= 1 + len(network.subwords.get_ngram_rows(word))
            # Adam's first step is the rate times the gradient's sign.
            if config.optimizer == "adam":
                mean = weights.grad / predictions.sum()
                step = -learning_rate * mean / (mean.abs() + 1e-8)
            update = torch.from_numpy(engine.get_weights()[name]) - weights.detach()
            comparisons[name] = (update, step)
    return comparisons


def check_update(corpus: Corpus, config: TrainConfig) -> None:
    for actual, expected in compare_with_autograd(corpus, config).values():
        if not (actual - expected).abs().max() <= _TOLERANCE * expected.abs().max():
            raise ExplorerError(
                "its update differs from autograd's ({config})", config=format_model_name(config)
            )


def check_quality(corpus: Corpus, config: TrainConfig) -> None:
    parameters = create_parameters(config, corpus.vocabulary, build_tree(corpus.vocabulary.counts))
    with closing(start_engine(parameters, corpus, config)) as engine:
        for _ in TrainingDriver(Loop(corpus, config), parameters.weights, engine).run_steps():
            pass
    vectors = Vectors(corpus.vocabulary.words, parameters.get_word_vectors())
    accuracy = statistics.mean(
        vectors.most_similar(f"{b} - {a} + {c}", 1)[0][0] == answer
        for a, b, c, answer in load_named_set("world").words[::7]
    )
    if accuracy < _MIN_ACCURACY:
        raise ExplorerError(
            "its analogy accuracy on a small text was only {accuracy:.0%} ({config})",
            accuracy=accuracy,
            config=format_model_name(config),
        )


def measure_speed(backend: Backend, template: Corpus) -> float:
    """Return the words per second of `backend` on a synthetic corpus."""
    corpus = _build_zipf_corpus(template)
    config = _apply_backend(backend, apply_defaults(corpus, _BENCHMARK_CONFIG))
    parameters = create_parameters(config, corpus.vocabulary, build_tree(corpus.vocabulary.counts))
    with closing(start_engine(parameters, corpus, config)) as engine:
        starts = np.arange(0, engine.words_per_step, 20) % corpus.tokens  # wraps around the corpus
        spans = TokenSpans(starts, np.full_like(starts, 20))
        times = timeit.repeat(
            lambda: run_to_completion(
                engine.train_step(spans, _LEARNING_RATE, _LEARNING_RATE, seed=0)
            ),
            number=1,
            repeat=4,
        )
    # The first repeat compiles the kernels and warms the caches.
    return spans.word_count / statistics.median(times[1:])


def _build_zipf_corpus(template: Corpus) -> Corpus:
    """Return a copy of `template` with a million random tokens that follow Zipf's law."""
    weights = 1 / np.arange(1, _BENCHMARK_VOCABULARY_SIZE + 1)
    counts = np.ceil(1_000_000 * weights / weights.sum()).astype(np.int64)
    ids = np.random.default_rng(0).permutation(
        np.repeat(np.arange(_BENCHMARK_VOCABULARY_SIZE), counts)
    )
    ids = ids[:1_000_000].astype(np.int32)
    words = list(map(str, range(_BENCHMARK_VOCABULARY_SIZE)))
    vocabulary = replace(
        template.vocabulary, all_words=words, all_counts=counts, size=_BENCHMARK_VOCABULARY_SIZE
    )
    return replace(template, ids=ids, bounds=np.arange(0, len(ids) + 1, 20), vocabulary=vocabulary)


def _apply_backend(backend: Backend, config: TrainConfig) -> TrainConfig:
    return replace(config, engine=backend.engine, device=backend.device)
