import math
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from w2v_core import Corpus, DivergedError, ExplorerError, TrainConfig, train
from w2v_core.analysis.evaluation.undertraining import detect_undertraining
from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.training.engines.numba.engine import NumbaEngine
from w2v_core.training.training_run import Training
from w2v_core.word2vec.validation import split_validation

TEN_SENTENCES = "\n".join(
    f"The {animal} {action}."
    for animal in ("cat", "dog")
    for action in ("sat on a mat", "eats its food", "likes to sleep", "runs home", "is my pet")
)


def test_every_model_and_engine_learns_analogy(world, architecture, output_layer, engine):
    shape = {"architecture": architecture, "output_layer": output_layer}
    model = train(world, TrainConfig(**shape, engine=engine, epochs=25, threads=1))
    assert model.vectors.most_similar("king - man + woman")[0][0] == "queen"
    first, last = model.history.points[0], model.history.points[-1]
    assert last.loss < first.loss
    assert last.heldout_loss < first.heldout_loss
    assert (len(model.history.epoch_losses), last.epoch) == (25, 25)


@pytest.mark.parametrize("sample", ["sample:world", "sample:world-zh"])
def test_world_sample_analogies_hold_with_defaults(sample):
    vectors = train(Corpus.from_files([sample]), TrainConfig(threads=1, device="cpu")).vectors
    analogies = SAMPLES[sample].examples.analogies
    assert {query: vectors.most_similar(query)[0][0] for query in analogies} == analogies


def test_tiny_corpus_trains_without_validation(engine):
    model = train(Corpus.from_text(TEN_SENTENCES), TrainConfig(engine=engine, threads=1))
    assert model.vectors.most_similar("cat")[0][0] == "dog"
    assert model.history.points[-1].heldout_loss is None


def test_long_line_trains_to_last_word(engine):
    corpus = Corpus.from_text("a b c d " * 10_000 + "almost last", min_count=1)
    training = Training(corpus, TrainConfig(engine=engine, epochs=1, subsample=0))
    before = training.get_model().vectors.matrix.copy()
    list(training.run_steps())
    assert (training.get_model().vectors.matrix != before).any(1).all()


def test_validation_split_partitions_tokens(world):
    training_spans, validation_spans = split_validation(world, 0.1)
    assert sorted([*training_spans.get_positions(), *validation_spans.get_positions()]) == list(
        range(world.tokens)
    )
    assert validation_spans.word_count == pytest.approx(0.1 * world.tokens, rel=0.02)


def test_validation_split_keeps_every_word_in_training():
    text = "\n".join(
        f"a b c d{number % 30} e{number // 30} rare{number if number % 3 else ''}"
        for number in range(900)
    )
    corpus = Corpus.from_text(text, min_count=1)
    training_spans, validation_spans = split_validation(corpus, 0.3)
    assert validation_spans.word_count > 0
    assert len(set(corpus.ids[training_spans.get_positions()])) == len(corpus.vocabulary)


def test_learning_rate_decays_linearly(world, monkeypatch):
    calls, original = [], NumbaEngine.train_step

    def record_call(self, spans, first, last, seed):
        calls.append((spans.word_count, first, last))
        return original(self, spans, first, last, seed)

    monkeypatch.setattr(NumbaEngine, "train_step", record_call)
    train(world, TrainConfig(engine="numba", lr=0.04, epochs=3, holdout=0))
    words, first, last = np.array(calls).T
    fractions = np.cumsum(words) / (3 * world.tokens)
    np.testing.assert_allclose(last, 0.04 * np.maximum(1 - fractions, 1e-4))
    assert first.tolist() == [0.04, *last[:-1]]


@pytest.mark.parametrize("threads", [1, 4])
def test_loss_is_mean_per_prediction_for_any_thread_count(engine, threads):
    corpus = Corpus.from_text("a b c d " * 5_000)  # every code has two bits
    shape = {"architecture": "skipgram", "output_layer": "hierarchical", "subsample": 0}
    model = train(corpus, TrainConfig(**shape, lr=1e-6, epochs=1, engine=engine, threads=threads))
    for point in model.history.points:
        assert point.loss == pytest.approx(2 * math.log(2), rel=1e-3)


def test_single_thread_training_is_reproducible_across_processes(world, engine, tmp_path):
    settings = {"engine": engine, "device": "cpu", "threads": 1, "epochs": 2, "seed": 5}
    settings["output_layer"] = "negative"
    script = (
        "import sys; from w2v_core import *\n"
        f"train(Corpus.from_files(['sample:world']), TrainConfig(**{settings}))"
        ".vectors.matrix.tofile(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "bits"], check=True)
    subprocess_bytes = (tmp_path / "bits").read_bytes()
    assert train(world, TrainConfig(**settings)).vectors.matrix.tobytes() == subprocess_bytes
    assert (
        train(world, TrainConfig(**settings | {"seed": 6})).vectors.matrix.tobytes()
        != subprocess_bytes
    )


def test_stopping_preserves_trained_weights(world, engine):
    training = Training(world, TrainConfig(engine=engine, epochs=1))
    before = training.get_model().vectors.matrix.copy()
    steps = training.run_steps()
    progress = list(islice(steps, 3))[-1]
    steps.close()
    assert 0 < progress.fraction < 1
    assert training.get_model().history.outcome == "stopped"
    assert (training.get_model().vectors.matrix != before).any()


def test_diverged_run_keeps_finite_weights(world, architecture, output_layer, engine):
    shape = {"architecture": architecture, "output_layer": output_layer}
    with pytest.raises(DivergedError, match="lower the learning rate") as caught:
        train(world, TrainConfig(**shape, engine=engine, lr=100))
    model = caught.value.model
    assert model.history.outcome == "diverged"
    assert all(weights.isfinite().all() for weights in model.network.parameters())
    assert all(math.isfinite(cosine) for _, cosine in model.vectors.most_similar("king"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("word word word", {}, "only one distinct word"),
        ("a a a b b c", {"min_count": 3}, "lower min count to 2"),
        ("one. two. three.", {}, "no word has a context"),
    ],
)
def test_untrainable_corpus_raises_error(text, options, message):
    with pytest.raises(ExplorerError, match=message):
        train(Corpus.from_text(text, **options))


def test_fully_subsampled_corpus_raises_error(engine):
    with pytest.raises(ExplorerError, match="nothing was learned"):
        train(Corpus.from_text("a b c"), TrainConfig(subsample=1e-12, epochs=2, engine=engine))


def test_training_rejects_model_exceeding_memory(world, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1_000_000))
    with pytest.raises(ExplorerError, match="lower the dimensions"):
        train(world, TrainConfig(dim=1024))


def test_frequency_only_model_triggers_warning(world):
    shuffled_corpus = replace(world, ids=np.random.default_rng(0).permutation(world.ids))
    with pytest.warns(UserWarning, match="little more than word frequencies"):
        model = train(shuffled_corpus, TrainConfig(aim="classic", epochs=2, threads=1))
    assert model.history.epoch_losses[-1] < model.history.points[0].loss
    assert model.history.context_use == pytest.approx(0.5, abs=0.08)
    assert detect_undertraining(model.vectors, model.history).symptom == "only_frequencies"


def test_context_trained_model_is_not_flagged(model):
    assert model.history.context_use > 0.8
    assert not model.history.is_undertrained
