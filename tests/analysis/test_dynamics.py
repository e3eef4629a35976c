"""The recorded dot products and singular values, against converged training and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg
import torch

from tests.helpers import run_training
from w2v_core import Corpus, TrainConfig
from w2v_core.analysis.factorization import compute_factorization, estimate_pair_counts
from w2v_core.analysis.spectrum import compute_spectrum
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.snapshots import SnapshotRecorder
from w2v_core.training.training_run import Training
from w2v_core.word2vec.architectures import SkipGram
from w2v_core.word2vec.windows import build_windows
from w2v_core.workspace.runs import files, publish_run

SKIPGRAM = {"architecture": "skipgram", "output_layer": "negative", "word_order": False}


@pytest.fixture(scope="module")
def markov_corpus():
    """A corpus of eight words with unequal frequencies, in which each depends on the previous."""
    rng = np.random.default_rng(0)
    weights = rng.random((8, 8)) ** 2 / np.arange(1, 9)
    thresholds = (weights / weights.sum(1, keepdims=True)).cumsum(1)
    columns = [rng.integers(8, size=1_500)]
    for _ in range(9):
        columns.append((rng.random((1_500, 1)) > thresholds[columns[-1]]).sum(1))
    return Corpus.from_text(np.array([*"abcdefgh"])[np.stack(columns, 1)].tolist())


def train_with_snapshots(corpus, **settings):
    defaults = SKIPGRAM | {"dim": 16, "window": 2, "subsample": 0.03, "epochs": 10, "lr": 0.025}
    training = Training(corpus, TrainConfig(**defaults | settings, threads=1, device="cpu"))
    recorder = SnapshotRecorder(training, range(len(corpus.vocabulary)))
    for progress in training.run_steps():
        recorder.record_if_due(progress.epoch)
    return training.get_model(), recorder.get_snapshots(progress.epoch)


def test_pair_counts_match_training_windows(markov_corpus):
    config = apply_defaults(markov_corpus, TrainConfig(window=3, subsample=0.02, holdout=0))
    windows = build_windows(
        torch.from_numpy(markov_corpus.ids).long().repeat(30),
        torch.from_numpy(np.diff(markov_corpus.bounds)).repeat(30),
        torch.from_numpy(markov_corpus.vocabulary.compute_keep_probabilities(config.subsample)),
        SkipGram(3),
        torch.Generator().manual_seed(0),
    )
    examples, expected = SkipGram(3).build_examples(windows), np.zeros((8, 8))
    np.add.at(expected, (examples.inputs[:, 0].numpy(), examples.target.numpy()), 1 / 30)
    pairs = np.array([[0, 0], [0, 3], [3, 0], [5, 1]])
    counts, other_counts = estimate_pair_counts(markov_corpus, config, pairs)
    np.testing.assert_allclose(counts, expected[*pairs.T], rtol=0.03)
    np.testing.assert_allclose(counts + other_counts, expected.sum(1)[pairs[:, 0]], rtol=0.01)


@pytest.mark.parametrize(
    ("engine", "negatives", "noise_exponent"),
    [("numba", 1, 0), ("numba", 10, 1.5), ("torch", 5, 0)],
)
def test_dot_products_converge_to_shifted_pmi(markov_corpus, engine, negatives, noise_exponent):
    model, snapshots = train_with_snapshots(
        markov_corpus, engine=engine, negatives=negatives, noise_exponent=noise_exponent
    )
    result = compute_factorization(markov_corpus, model, snapshots)
    assert result.epochs == snapshots.epochs and len(result.pairs) == 36
    assert result.compute_correlations()[0] is None  # W′ starts at zero
    assert result.compute_correlations()[-1] > 0.98
    assert result.compute_rms_residuals()[-1] < 0.1
    mislabelled = replace(model, config=replace(model.config, noise_exponent=0.75))
    assert compute_factorization(markov_corpus, mislabelled, None).compute_rms_residuals()[0] > 0.3


def test_few_dimensions_leave_residual(markov_corpus):
    result = compute_factorization(markov_corpus, *train_with_snapshots(markov_corpus, dim=1))
    assert result.compute_rms_residuals()[-1] > 0.2


@pytest.mark.parametrize("subwords", ["none", "1-2"])
def test_last_snapshot_equals_final_weights(markov_corpus, subwords):
    model, snapshots = train_with_snapshots(markov_corpus, epochs=2, subwords=subwords)
    recorded, final = (compute_factorization(markov_corpus, model, s) for s in (snapshots, None))
    assert (final.epochs, final.pairs) == (None, recorded.pairs)
    np.testing.assert_allclose(recorded.dot_products[-1], final.dot_products[0], atol=1e-3)

    left_vectors, singular_values, _ = scipy.linalg.svd(model.matrix - model.matrix.mean(0))
    extremes = {model.vocabulary.words[row] for row in left_vectors[:, 0].argsort()[[0, -1]]}
    for source in (snapshots, replace(snapshots, dynamics=None)):
        directions = compute_spectrum(model.vectors, source).directions[-1]
        values = [direction.singular_value for direction in directions]
        assert values == pytest.approx(singular_values[:7], abs=2e-3)
        assert {directions[0].positive_pole[0], directions[0].negative_pole[0]} == extremes


def test_saved_run_has_dynamics_and_publishes_pairs_only_with_text(user, world):
    loaded_run = user.load_run(run_training(user, world, **SKIPGRAM).run)
    dynamics = loaded_run.snapshots.dynamics
    assert np.shape(dynamics["dot_products"]) == (len(loaded_run.snapshots.epochs), 300)
    for include_text in (True, False):
        publish_run(user.workspace, loaded_run, include_text)
        directory = user.workspace.publications.get_run_directory(loaded_run.run)
        removed = {} if include_text else {"pairs": [], "dot_products": []}
        assert files.read_snapshots(directory).dynamics == dynamics | removed
