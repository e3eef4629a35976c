"""Temporary runs, which are evicted by newer ones."""

from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import run_training, start_training, wait_until
from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.training.defaults import apply_defaults
from w2v_core.workspace.experiments import (
    EXPERIMENT_PRESETS,
    Trial,
)
from w2v_core.workspace.runs import MAX_TEMPORARY_RUNS, save_selection


def start_temporary_run(user, corpus, **settings):
    config = TrainConfig(**{"aim": "classic", "epochs": 1, "threads": 1} | settings)
    user.trainer.start_trials([Trial(corpus, config, {})], is_temporary=True)
    return user.trainer.job


def train_temporary_run(user, corpus, **settings):
    (job := start_temporary_run(user, corpus, **settings)).wait()
    return job.run


def test_eviction_spares_pinned_renamed_selected_and_recent_runs(user, world):
    trained = run_training(user, world).run
    pinned, renamed, with_selection, in_use, evicted = (
        train_temporary_run(user, world, seed=seed) for seed in range(5)
    )
    user.workspace.pin_run(pinned)
    user.workspace.rename_run(renamed, "Mine")
    save_selection(user.workspace, with_selection, "Cast", ["king"])
    for seed in range(2 * MAX_TEMPORARY_RUNS):
        user.workspace.touch_run(in_use)
        train_temporary_run(user, world, seed=10 + seed)
    numbers = [run.number for run in user.workspace.list_runs()]
    assert {run.number for run in (trained, pinned, renamed, with_selection, in_use)} < set(numbers)
    assert (evicted.number in numbers, len(numbers)) == (False, 4 + MAX_TEMPORARY_RUNS)
    assert len([*user.workspace.runs_directory.iterdir()]) <= len(numbers) + 1


def test_superseded_temporary_run_leaves_no_files(user, world):
    first = start_temporary_run(user, world, epochs=10_000)
    wait_until(lambda: first.progress)
    second = train_temporary_run(user, world)
    first.wait()
    assert (first.runs, first.error, user.workspace.list_runs()) == ([], None, [second])
    assert [path.name for path in user.workspace.runs_directory.iterdir()] == ["1"]


def test_temporary_run_does_not_cancel_regular_job(user, world):
    job = start_training(user, world)
    with pytest.raises(ExplorerError, match="another of yours"):
        start_temporary_run(user, world)
    assert job.is_active


def test_temporary_run_with_cached_ppmi_svd_matches_direct_training(user, world):
    train_temporary_run(user, world, aim="kind")
    model = user.load_run(train_temporary_run(user, world, aim="kind", negatives=2)).model
    assert np.array_equal(model.matrix, train(world, model.config).matrix)
    other = Corpus.from_text("quite another text with its own words. " * 40)
    assert len(user.load_run(train_temporary_run(user, other, aim="kind")).vectors) == 7


def test_duration_estimate_scales_with_workload(user, addresses):
    def estimate_seconds(**settings):
        return user.trainer.estimate_seconds([Trial(addresses, TrainConfig(**settings), {})])

    assert estimate_seconds(epochs=40) == pytest.approx(4 * estimate_seconds(epochs=10), rel=0.5)
    assert (
        estimate_seconds(aim="classic")
        < estimate_seconds(aim="classic", engine="torch")
        < estimate_seconds(output_layer="softmax")
    )


def test_calibration_of_one_engine_does_not_affect_another(user, world):
    kernel_trial, softmax_trial = (
        Trial(world, TrainConfig(output_layer=layer), {}) for layer in ("negative", "softmax")
    )
    before = [user.trainer.estimate_seconds([trial]) for trial in (kernel_trial, softmax_trial)]
    for _ in range(2):
        user.trainer._record_duration(world, kernel_trial.resolve_config(), 20 * before[0])
    after = [user.trainer.estimate_seconds([trial]) for trial in (kernel_trial, softmax_trial)]
    assert after == pytest.approx([20 * before[0], before[1]])


def test_defaults_are_continuous_across_corpus_sizes(world):
    def get_defaults(token_count):
        config = apply_defaults(replace(world, ids=np.broadcast_to(0, token_count)), TrainConfig())
        return config.window, config.subsample, config.lr, config.needs_ppmi_svd

    assert [
        get_defaults(token_count)
        for token_count in (999_999, 1_000_000, 4_999_999, 5_000_000, 20_000_000)
    ] == [
        (3, 0.001, 0.025, True),
        (3, 0.001, 0.025, True),
        (4, 0.0004, 0.04, True),
        (4, 0.0004, 0.04, False),
        (4, 0.0003, 0.04, False),
    ]


def test_experiments_use_random_init(world):
    for preset in EXPERIMENT_PRESETS.values():
        configs = [trial.resolve_config() for trial in preset.build_trials(world)]
        assert {config.init for config in configs} == {"word2vec"}
        assert 2 < len(set(configs)) == len(configs) <= MAX_TEMPORARY_RUNS
