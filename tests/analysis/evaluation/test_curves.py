"""The overfitting mark, and the scores over a run."""

import numpy as np
import pytest

from tests.helpers import run_training
from w2v_core.analysis.evaluation import find_overfitting_point
from w2v_core.common.progress import ignore_progress
from w2v_core.word2vec.history import History, LossPoint

EPOCHS = np.linspace(0.1, 10, 100)
FALLING = 2 + np.exp(-EPOCHS)


def build_history(training, validation):
    rows = zip(EPOCHS, training, validation, strict=True)
    return History(tuple(LossPoint(0, epoch, 0, *losses) for epoch, *losses in rows))


def test_mark_is_at_minimum_of_validation_loss():
    index = find_overfitting_point(build_history(FALLING, 2.5 + 0.01 * (EPOCHS - 4) ** 2))
    assert EPOCHS[index] == pytest.approx(4)


@pytest.mark.parametrize("noise", [0, 0.002, 0.02, 0.2])
def test_noisy_plateau_is_not_overfitting(noise):
    noise_rows = np.random.default_rng(0).normal(0, noise, (100, len(EPOCHS)))
    marks = [find_overfitting_point(build_history(FALLING, FALLING + row)) for row in noise_rows]
    assert set(marks) == {None}


def test_divergence_and_missing_validation_are_not_overfitting():
    assert find_overfitting_point(build_history(2 + EPOCHS, 3 + EPOCHS)) is None
    assert find_overfitting_point(build_history(FALLING, [None] * len(EPOCHS))) is None


@pytest.mark.parametrize(("aim", "start_range"), [("classic", (-0.2, 0.33)), ("kind", (0.8, 1.2))])
def test_score_curve_runs_from_initialization_to_final_score(user, world, aim, start_range):
    loaded_run = user.load_run(run_training(user, world, aim=aim, epochs=20).run)
    curve = loaded_run.compute_score_curve(ignore_progress)
    epochs, seconds, scores = zip(*curve, strict=True)
    assert (len(curve), epochs[0], epochs[-1]) == (8, 0, 20)
    assert [*epochs] == sorted(epochs) and [*seconds] == sorted(seconds)
    assert scores[-1]["kind"] == loaded_run.score.estimate_mean().value
    assert start_range[0] < scores[0]["kind"] / scores[-1]["kind"] < start_range[1]
