"""The torch engine with each device's batch size, run on the CPU."""

import copy
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tests.helpers import build_random_network
from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evaluation.scores import evaluate_vectors
from w2v_core.common.config.variants import MODELS
from w2v_core.corpus.samples.built_in import BUILT_IN_SAMPLES
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.training.engines.time_slices import run_to_completion
from w2v_core.training.engines.torch import batches, closed_form, pacing
from w2v_core.training.engines.torch import engine as torch_engine
from w2v_core.training.engines.torch.closed_form import compute_dots
from w2v_core.training.plan import resolve_config
from w2v_core.training.training_run import Training
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.spans import get_corpus_spans
from w2v_core.word2vec.step import OPTIMIZERS, compute_damped_rates
from w2v_core.word2vec.windows import build_evaluation_windows

BATCH_SIZES = dict(batches._WINDOWS_PER_BATCH)
WORLDS = ("sample:world", "sample:world-zh")
DEFAULT_CASES = [  # each output layer once; `pytest -m exhaustive` runs all the rest
    (("skipgram", "negative"), "sample:world", "cuda"),
    (("skipgram", "hierarchical"), "sample:world-zh", "mps"),
    (("cbow", "nce"), "sample:world", "mps"),
    (("cbow", "softmax"), "sample:world-zh", "cuda"),
]


@pytest.fixture
def use_device_batches(monkeypatch):
    def set_batch_size(device, size=None):
        monkeypatch.setitem(batches._WINDOWS_PER_BATCH, "cpu", size or BATCH_SIZES[device])
        monkeypatch.setattr(
            torch_engine, "PADDED_DEVICE_TYPES", () if device == "cpu" else ("cpu",)
        )
        monkeypatch.setattr(
            "w2v_core.word2vec.loop._POINT_COUNT", 5
        )  # otherwise a short run's steps would not fill a batch

    return set_batch_size


@cache
def load_sample(name):
    return Corpus.from_files([name], max_words=1_000)  # small enough for a full softmax


@pytest.mark.parametrize(
    ("model", "name", "device"),
    [
        pytest.param(*case, marks=() if case in DEFAULT_CASES else pytest.mark.exhaustive)
        for case in product(MODELS, BUILT_IN_SAMPLES, BATCH_SIZES)
    ],
    ids=lambda part: part if isinstance(part, str) else "-".join(part),
)
def test_models_learn_samples_at_each_device_batch_size(use_device_batches, model, name, device):
    use_device_batches(device)
    config = TrainConfig(
        **dict(zip(("architecture", "output_layer"), model, strict=True)),
        engine="torch",
        device="cpu",
        dim=50,
        window=2,
        subsample=1e-3,
        epochs=25 if name in WORLDS else 2,
    )
    trained = train(load_sample(name), config)
    assert trained.history.context_use > 0.72
    if name in WORLDS:
        assert (
            evaluate_vectors(
                trained.vectors, load_named_set(BUILT_IN_SAMPLES[name].evaluation_set)
            ).total.score
            > 0.8
        )


@pytest.mark.parametrize("words", [3, 20])
def test_tiny_vocabulary_trains_even_in_one_large_batch(
    use_device_batches, monkeypatch, architecture, output_layer, words
):
    use_device_batches("cuda")
    cycle = " ".join(f"w{word}" for word in range(words))
    corpus = Corpus.from_text(f"{cycle} " * (8_000 // words))
    shape = {"architecture": architecture, "output_layer": output_layer, "subsample": 0, "dim": 16}

    def compute_epoch_losses(**settings):
        return train(corpus, TrainConfig(**shape, **settings, device="cpu")).history.epoch_losses

    numba_loss = compute_epoch_losses(engine="numba", threads=1, epochs=5)[-1]
    assert compute_epoch_losses(engine="torch", epochs=10)[-1] < 1.1 * numba_loss + 0.05

    monkeypatch.setattr(torch_engine, "choose_batch_size", lambda *_: 8_000)
    first, *_, last = compute_epoch_losses(engine="torch", epochs=20)
    assert last < first


@pytest.mark.parametrize("words", [3, 20])
def test_multithreaded_loss_matches_single_thread_on_tiny_vocabulary(monkeypatch, words):
    monkeypatch.setattr(
        "w2v_core.word2vec.loop._POINT_COUNT", 2
    )  # so that a step has work for every thread
    corpus = Corpus.from_text("".join(f"w{word} " for word in range(words)) * (12_000 // words))
    shape = {"architecture": "skipgram", "output_layer": "negative", "subsample": 0, "dim": 16}
    settings = {**shape, "engine": "torch", "device": "cpu", "epochs": 2}
    one_thread, four_threads = (
        train(corpus, TrainConfig(**settings, threads=n)).history for n in (1, 4)
    )
    assert four_threads.epoch_losses == pytest.approx(one_thread.epoch_losses, rel=0.01)


@pytest.mark.parametrize("words", [2, 5, 6, 7])
def test_dots_allow_more_targets_than_words(words):
    generator = torch.Generator().manual_seed(0)
    matrix, vectors = torch.randn(words + 9, 4, generator=generator).split([words, 9])
    rows = torch.randint(words, (9, 6), generator=generator)
    expected = torch.einsum("bkd,bd->bk", matrix[rows], vectors)
    torch.testing.assert_close(compute_dots(matrix, rows, vectors), expected)


def test_damping_affects_only_frequent_or_high_gradient_rows():
    rows = torch.tensor([0] * 1000 + [1] * 10 + [2] * 10)
    sizes = torch.tensor([0.1] * 1010 + [8.0] * 10)
    rates = compute_damped_rates(0.05, rows, torch.ones(1020), sizes, (100, 50), window_count=1000)
    assert rates[[0, 1000, 1010]].tolist() == pytest.approx([0.0025, 0.05, 0.0125], rel=1e-4)
    assert (
        compute_damped_rates(0.05, rows, torch.ones(1020), sizes, (100, 50), window_count=1) == 0.05
    ).all()


def test_padded_batches_have_fixed_shape_and_cover_windows_once():
    center = torch.arange(1, 251)
    windows = Windows(center, center[:, None].repeat(1, 4), torch.ones(250, 4).bool())
    padded = list(
        batches.generate_padded_batches(windows, 100, torch.device("cpu"), torch.Generator())
    )
    assert [batch.context.shape for batch in padded] == [(100, 4)] * 3
    unpadded_centers = torch.cat([batch.center[batch.mask.any(1)] for batch in padded])
    assert sorted(unpadded_centers.tolist()) == center.tolist()
    assert (
        list(
            batches.generate_padded_batches(
                Windows(*(w[:0] for w in windows)), 100, "cpu", torch.Generator()
            )
        )
        == []
    )


@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
def test_step_never_synchronizes_with_host(world, architecture, output_layer):
    """Meta tensors have no values, so any read that would synchronize with the host raises."""
    config = TrainConfig(architecture=architecture, output_layer=output_layer, device="cpu")
    network = copy.deepcopy(Training(world, config).get_model().network).requires_grad_(False)
    network.to("meta")
    words = torch.zeros(64, 5, dtype=torch.long, device="meta")
    windows = Windows(words[:, 0], words[:, 1:], words[:, 1:].bool())
    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples)
    totals = torch_engine.train_batch(network, OPTIMIZERS["sgd"](network), examples, targets, 0.05)
    assert totals.is_meta


def test_tuner_reduces_threads_during_cpu_contention(monkeypatch):
    clock, thread_log = [0.0], []
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: clock[0])
    original_threads, tuner = torch.get_num_threads(), pacing.ThreadCountTuner(2)
    while clock[0] <= 70:
        with tuner.measure_batch():
            threads, is_busy = torch.get_num_threads(), 20 < clock[0] < 40
            thread_log.append((clock[0], threads))
            clock[0] += 0.004 if threads == 1 else 0.2 if is_busy else 0.003
    tuner.close()
    times, threads = np.array(thread_log).T
    assert ((times > 20) & (times < 40)).sum() > 0.9 * 20 / 0.004
    assert min(threads[times < 20].mean(), threads[times > 50].mean()) > 1.9
    assert torch.get_num_threads() == original_threads


@pytest.mark.parametrize(("architecture", "output_layer"), closed_form.STEP_FUNCTIONS)
@pytest.mark.parametrize("rate", [0.001, 0.5])
def test_closed_form_step_matches_autograd(world, architecture, output_layer, rate):
    """Cover repeated words, ragged windows and, at the high `rate`, damping."""
    config = resolve_config(
        world, TrainConfig(architecture=architecture, output_layer=output_layer, dim=9)
    )
    network = build_random_network(config, world.vocabulary.counts).requires_grad_(False)
    windows = build_evaluation_windows(
        world, get_corpus_spans(world)[:50], 1e-3, network.architecture
    )
    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples, torch.Generator().manual_seed(0))
    closed_form_network = copy.deepcopy(network)
    totals = closed_form.STEP_FUNCTIONS[architecture, output_layer](
        closed_form_network, examples, targets, rate
    )
    expected = torch_engine.train_batch(
        network, OPTIMIZERS["sgd"](network), examples, targets, rate
    )
    torch.testing.assert_close(totals, expected)
    if architecture != "skipgram-pooled" or rate < 0.01:  # pooled noise is damped per group
        torch.testing.assert_close(
            closed_form_network.state_dict(), network.state_dict(), atol=1e-4, rtol=0
        )


class _BmmRecorder(TorchDispatchMode):
    """A recorder of the inner sizes of `bmm` calls, including those in the backward pass."""

    def __init__(self):
        super().__init__()
        self.inner_sizes = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.overloadpacket is torch.ops.aten.bmm:
            self.inner_sizes.add(args[0].shape[2])
        return function(*args, **kwargs or {})


@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
@pytest.mark.parametrize(
    "overrides", [{}, {"negatives": 1, "dim": 1}, {"word_order": True, "subwords": "3-4"}]
)
def test_step_requires_no_c_compiler(
    world, use_device_batches, architecture, output_layer, overrides
):
    """On CUDA, torch 2.13 compiles a Triton kernel for a `bmm` whose inner size is 1."""
    use_device_batches("cuda", 64)
    overrides = {} if architecture == "skipgram-pooled" and "subwords" in overrides else overrides
    config = TrainConfig(
        architecture=architecture, output_layer=output_layer, engine="torch", **overrides
    )
    training = Training(world, replace(config, device="cpu", threads=1))
    engine = torch_engine.TorchEngine(training.get_model().parameters, world, training.config)
    with closing(engine), _BmmRecorder() as recorder:
        assert run_to_completion(
            engine.train_step(get_corpus_spans(world)[:20], 0.01, 0.01, 0)
        ).prediction_count
    assert 1 not in recorder.inner_sizes


def test_closed_form_softmax_loss_is_finite_when_probabilities_underflow(world, architecture):
    config = resolve_config(world, TrainConfig(architecture=architecture, output_layer="softmax"))
    network = build_random_network(config, world.vocabulary.counts).requires_grad_(False)
    network.output_vectors.mul_(100)
    windows = build_evaluation_windows(world, get_corpus_spans(world)[:50], 0, network.architecture)
    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples)
    loss, count = closed_form.train_softmax(network, examples, targets, 0.0)
    assert loss / count > 104  # float32 has nothing below exp(-104)
    expected = torch_engine.train_batch(network, None, examples, targets, 0.0)
    torch.testing.assert_close(torch.stack([loss, count]), expected)
