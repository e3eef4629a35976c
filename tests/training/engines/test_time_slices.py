"""Training yields often enough to be paused or stopped, however expensive its settings."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from tests.helpers import build_random_network, build_random_parameters
from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.common.config.variants import MODELS
from w2v_core.training import context_win_rate
from w2v_core.training.backends.hardware import start_engine
from w2v_core.training.engines import time_slices
from w2v_core.training.engines.numba import engine as numba_engine
from w2v_core.training.engines.torch import paired_losses
from w2v_core.training.engines.torch.batches import choose_batch_size
from w2v_core.training.initialization.ppmi_svd import compute_ppmi_svd, estimate_max_pairs
from w2v_core.training.plan import check_preemptible, resolve_config
from w2v_core.training.training_run import Training
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.spans import get_corpus_spans
from w2v_core.word2vec.windows import build_evaluation_windows

WIDE_WINDOW = {"window": 50, "word_order": True}


class StopError(Exception):
    pass


def raise_stop_error(_):
    raise StopError


def build_random_corpus(word_count, token_count, sentence_length=1_000):
    """Build a corpus of `token_count` shuffled ids directly, without tokenizing text."""
    template, ids = (
        Corpus.from_text("a b"),
        np.random.default_rng(0).permutation(token_count) % word_count,
    )
    names, counts = [f"w{n}" for n in range(word_count)], np.bincount(ids)
    vocabulary = replace(template.vocabulary, all_words=names, all_counts=counts, size=word_count)
    bounds = np.arange(0, token_count + 1, sentence_length)
    return replace(template, ids=ids.astype(np.int32), bounds=bounds, vocabulary=vocabulary)


@pytest.fixture
def zero_time_slice(monkeypatch):
    monkeypatch.setattr(time_slices, "_TIME_SLICE_SECONDS", 0)


def test_expensive_span_can_be_interrupted(engine, zero_time_slice):
    config = TrainConfig(
        **WIDE_WINDOW, init="word2vec", dim=100, negatives=256, epochs=1, subsample=0
    )
    training = Training(build_random_corpus(20, 1_000), replace(config, engine=engine))
    steps = training.run_steps()
    fractions = [progress.fraction for progress in islice(steps, 3)]
    steps.close()
    assert 0 < fractions[0] < fractions[1] < fractions[2] < 0.4
    assert training.history.outcome == "stopped"
    assert training.get_model().network.output_vectors.any()


@pytest.mark.parametrize("settings", [{}, {"aim": "classic"}, {"subwords": "3"}])
def test_yielding_does_not_change_weights(world, engine, settings, monkeypatch):
    config = TrainConfig(**settings, dim=16, engine=engine, device="cpu", threads=1, epochs=1)
    reports = [], []
    monkeypatch.setattr(time_slices, "_TIME_SLICE_SECONDS", np.inf)
    unsliced = train(world, config, reports[0].append)
    monkeypatch.setattr(time_slices, "_TIME_SLICE_SECONDS", 0)
    monkeypatch.setattr(numba_engine, "_MAX_CALL_COST", 0)
    sliced = train(world, config, reports[1].append)
    assert sliced.matrix.tobytes() == unsliced.matrix.tobytes()
    assert sliced.history.epoch_losses == pytest.approx(unsliced.history.epoch_losses)
    assert len(reports[1]) >= 2 * len(reports[0])
    assert (np.diff([progress.words for progress in reports[1]]) >= 0).all()


def test_yielding_threads_train_on_every_token(engine, zero_time_slice, monkeypatch):
    monkeypatch.setattr(numba_engine, "_MAX_CALL_COST", 0)
    corpus = build_random_corpus(1_000, 20_000)
    config = TrainConfig(aim="classic", engine=engine, device="cpu", threads=3, subsample=0)
    training = Training(corpus, config)
    active_engine = start_engine(training.get_model().parameters, corpus, training.config)
    loss_sum = time_slices.run_to_completion(
        active_engine.train_step(get_corpus_spans(corpus), 0.01, 0.01, seed=0)
    )
    active_engine.close()
    assert loss_sum.prediction_count == corpus.tokens


def test_compilation_can_be_interrupted(world, monkeypatch):
    compiled = threading.Event()
    config, compiling = TrainConfig(aim="classic", engine="numba"), threading.Event()
    monkeypatch.setattr(
        "w2v_core.training.training_run.start_engine", lambda *_: compiling.set() or compiled.wait()
    )
    training = Training(
        world,
        config,
        on_setup_progress=lambda fraction: compiling.is_set() and raise_stop_error(fraction),
    )
    with pytest.raises(StopError):
        next(training.run_steps())
    compiled.set()
    assert (training.config.engine, training.fallback_message) == ("numba", None)


@pytest.mark.parametrize("dim", [8, 260])
@pytest.mark.parametrize("model", [{"architecture": "counts"}, {"init": "counts"}])
def test_ppmi_svd_reports_progress_and_can_be_interrupted(model, dim):
    corpus, fractions = build_random_corpus(700, 5_000), []
    config = TrainConfig(**model, word_order=True, window=3, dim=dim, device="cpu")
    Training(corpus, config, on_setup_progress=fractions.append).get_model()
    assert fractions == sorted(fractions) and fractions[0] == 0 and fractions[-1] <= 1
    assert len(fractions) > 2 * dim
    with pytest.raises(StopError):
        Training(
            corpus,
            config,
            on_setup_progress=lambda fraction: fraction > 0.5 and raise_stop_error(fraction),
        ).get_model()


def test_paused_ppmi_svd_holds_no_resources_and_is_not_timed(monkeypatch):
    corpus, config = build_random_corpus(700, 5_000), TrainConfig(architecture="counts", dim=8)
    clock, concurrent_results = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(
        "w2v_core.training.training_run.time", SimpleNamespace(perf_counter=lambda: clock.now)
    )

    def get_blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def simulate_pause(fraction):
        clock.now += 100
        if fraction > 0.5 and not concurrent_results:
            other = ThreadPoolExecutor().submit(lambda: Training(corpus, config).get_model())
            concurrent_results.extend([get_blas_threads(), other.result(60)])

    with threadpool_limits(2, "blas"):
        before = get_blas_threads()
        model = Training(corpus, config, on_setup_progress=simulate_pause).get_model()
        assert concurrent_results[0] == get_blas_threads() == before
    assert model.history.seconds == 0
    assert model.matrix.tobytes() == concurrent_results[1].matrix.tobytes()


@pytest.mark.parametrize("word_order", [False, True])
def test_max_pairs_estimate_bounds_matrix_size(word_order, world, monkeypatch):
    monkeypatch.setattr(
        "w2v_core.training.initialization.ppmi_svd.compute_principal_components",
        lambda table, *_: table.nnz,
    )
    config = TrainConfig(window=4, word_order=word_order, dim=2)
    distinct_corpus = build_random_corpus(600, 600, sentence_length=6)
    repetitive, varied = (
        compute_ppmi_svd(corpus, get_corpus_spans(corpus), config)
        / estimate_max_pairs(corpus, config)
        for corpus in (world, distinct_corpus)
    )
    assert repetitive < varied == 1


def test_check_preemptible_rejects_oversized_models(addresses):
    large = build_random_corpus(300_000, 900_000)
    for corpus, settings in [(large, {}), (addresses, {"architecture": "counts", "window": 10})]:
        check_preemptible(corpus, resolve_config(corpus, TrainConfig(**settings, dim=2)))
    with pytest.raises(ExplorerError, match="co-occurrence matrix is too large"):
        check_preemptible(large, resolve_config(large, TrainConfig(**WIDE_WINDOW, dim=1)))
    softmax = TrainConfig(architecture="skipgram", output_layer="softmax", window=50, dim=2)
    check_preemptible(large, resolve_config(large, softmax))  # one softmax serves the window
    with pytest.raises(ExplorerError, match="full softmax is too large"):
        check_preemptible(large, resolve_config(large, replace(softmax, word_order=True)))


def test_high_dimensional_softmax_uses_small_batches(world):
    config = TrainConfig(architecture="skipgram", output_layer="softmax", dim=1024, device="cpu")
    size = choose_batch_size(
        replace(resolve_config(world, config), window=50), vocabulary_size=5_000
    )
    assert size * 5_000 * 1024 < 3e8  # one softmax serves all 100 context words


def test_nce_does_not_pad_small_batch_to_group_size(world, monkeypatch):
    config = TrainConfig(architecture="cbow", output_layer="nce", negatives=200, dim=4, window=2)
    network, shapes = build_random_network(config, world.vocabulary.counts), []
    product = SimpleNamespace(apply=lambda h, u: shapes.append(h.shape) or h @ u.mT)
    monkeypatch.setattr("w2v_core.word2vec.output_layers.DotProducts", product)
    network(build_evaluation_windows(world, get_corpus_spans(world)[:1], 0, network.architecture))
    assert shapes == [(1, world.bounds[1], 4)]


def test_validation_is_small_fraction_of_short_run(world, monkeypatch):
    measured, original = [], numba_engine.NumbaEngine.compute_loss
    monkeypatch.setattr(
        numba_engine.NumbaEngine,
        "compute_loss",
        lambda self, spans, seed: measured.append(spans.word_count) or original(self, spans, seed),
    )
    history = train(world, TrainConfig(epochs=1, engine="numba")).history
    assert sum(measured) < 0.3 * history.words
    assert len(history.points) > 10 and history.points[-1].words == history.words
    assert all(point.heldout_loss for point in history.points)


@pytest.mark.parametrize("model", [m for m in MODELS if m[0] != "skipgram-pooled"], ids="-".join)
def test_context_win_rate_loss_matches_network_with_word_order(world, model):
    shape = dict(zip(("architecture", "output_layer"), model, strict=True))
    config = TrainConfig(**shape, word_order=True, window=3, dim=5)
    network = build_random_network(config, world.vocabulary.counts).requires_grad_(False)
    windows = build_evaluation_windows(world, get_corpus_spans(world)[:9], 0, network.architecture)
    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples, torch.Generator().manual_seed(0))
    rows = network.look_up_rows(examples, targets)
    loss, predictions = network.compute_loss(rows, examples, targets)
    means = paired_losses._compute_example_losses(
        network, rows["input_vectors"], examples.mask, rows, targets
    )
    assert (means * predictions).sum().item() == pytest.approx(loss.item(), rel=1e-5)


@pytest.mark.parametrize(("dim", "has_result"), [(100, True), (1024, False)])
def test_context_win_rate_has_bounded_cost(dim, has_result, monkeypatch):
    corpus, element_counts, original = build_random_corpus(30, 2_000), [], Word2Vec.compute_logits

    def record_logits(self, hidden, rows, targets):
        element_counts.append(hidden.numel() + rows["output_vectors"].numel())
        return original(self, hidden, rows, targets)

    monkeypatch.setattr(Word2Vec, "compute_logits", record_logits)
    config = resolve_config(corpus, TrainConfig(**WIDE_WINDOW, dim=dim, subsample=0))
    parameters = build_random_parameters(config, corpus.vocabulary.counts)
    win_rate = context_win_rate.compute_context_win_rate(
        parameters, None, corpus, get_corpus_spans(corpus), trained_words=200_000
    )
    assert win_rate == (pytest.approx(0.5, abs=0.1) if has_result else None)
    assert sum(element_counts) < 1e8


@pytest.mark.parametrize(
    "settings",
    [
        {"architecture": "cbow", "output_layer": "hierarchical"},
        {"architecture": "skipgram", "output_layer": "negative", "word_order": True},
        {"architecture": "skipgram", "output_layer": "nce", "subwords": "3"},
        {"architecture": "skipgram-pooled"},
    ],
    ids=str,
)
def test_numba_context_win_rate_matches_module(world, settings):
    model = train(world, TrainConfig(**settings, epochs=5, threads=1, engine="numba"))
    expected = context_win_rate.compute_context_win_rate(
        model.parameters, None, world, get_corpus_spans(world), model.history.words
    )
    assert expected > 0.6
    assert model.history.context_use == pytest.approx(expected, abs=0.05)
