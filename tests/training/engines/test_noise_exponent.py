"""`noise_exponent` sets the distribution of every engine's negative samples."""

from contextlib import closing

import numpy as np
import pytest

from w2v_core import Corpus, ExplorerError, TrainConfig
from w2v_core.analysis.noise_distribution import compute_noise_points
from w2v_core.training.backends.hardware import Backend, start_engine
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.engines.time_slices import run_to_completion
from w2v_core.training.training_run import Training
from w2v_core.word2vec.spans import get_corpus_spans

COUNTS = np.array([1600, 400, 100])


@pytest.fixture(scope="module")
def corpus():
    tokens = np.random.default_rng(0).permutation(np.repeat([*"abc"], COUNTS))
    return Corpus.from_text(tokens.reshape(-1, 3).tolist())


def test_triton_draws_noise_by_exponent(corpus, monkeypatch):
    pytest.importorskip("triton")
    import torch

    backend = Backend("triton", "cuda" if torch.cuda.is_available() else "cpu")
    config = TrainConfig(architecture="skipgram", output_layer="negative", noise_exponent=-0.5)
    training = Training(corpus, config, backend)
    with closing(start_engine(training.get_model().parameters, corpus, training.config)) as engine:
        monkeypatch.setattr(
            engine, "train_windows", lambda _, first, last, targets, *rates: targets
        )
        monkeypatch.setattr(engine, "_keep_probabilities", engine._keep_probabilities * 0 + 1)
        targets = run_to_completion(engine.train_step(get_corpus_spans(corpus), 0, 0, 0))
    noise = targets.rows[:, 1:].flatten().cpu().numpy()
    np.testing.assert_allclose(np.bincount(noise) / len(noise), [1 / 7, 2 / 7, 4 / 7], atol=0.02)


@pytest.mark.parametrize("architecture", ["cbow", "skipgram", "skipgram-pooled"])
def test_layer_and_chart_follow_exponent(corpus, architecture):
    config = TrainConfig(architecture=architecture, output_layer="negative", noise_exponent=0.5)
    model = Training(corpus, config).get_model()
    points = compute_noise_points(corpus.vocabulary, model.config)
    expected = pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert model.network.output_layer.log_noise.exp().tolist() == expected
    assert [point.noise_probability for point in points] == expected
    assert [point.frequency for point in points] == pytest.approx(COUNTS / 2100)


def test_exponent_is_validated_and_unused_without_frequency_noise(corpus):
    for settings in (
        {"output_layer": "nce"},
        {"architecture": "counts", "output_layer": "negative"},
    ):
        assert not apply_defaults(corpus, TrainConfig(**settings)).is_setting_used("noise_exponent")
    for value in (3, float("nan")):
        with pytest.raises(ExplorerError, match="from -1 to 2"):
            TrainConfig(noise_exponent=value)
