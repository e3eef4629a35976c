from dataclasses import replace

import pytest

from tests.helpers import run_training, start_training, wait_until
from w2v_core.workspace.runs import LoadedRun, files
from w2v_core.workspace.runs.store import FileStore
from w2v_core.workspace.sessions import plan_split_halves


def submit_split_halves(user, loaded_run):
    return user.scheduler.submit(plan_split_halves(loaded_run))


def test_selecting_run_submits_split_halves(user, world):
    loaded_run = user.load_run(run_training(user, world).run)
    key = plan_split_halves(loaded_run).key
    assert user.scheduler.get_task(key) is None
    user.handle_run_selected(loaded_run.run)
    assert user.scheduler.get_task(key).get_result() and loaded_run.split_half_embeddings


def test_split_halves_are_saved_and_retrained_when_corrupt(user, world):
    loaded_run = user.load_run(run_training(user, world).run)
    submit_split_halves(user, loaded_run).wait()
    fresh_run = LoadedRun(user.workspace, loaded_run.run)
    assert plan_split_halves(fresh_run) is None
    assert fresh_run.split_half_embeddings.quantized.shape == (6, *loaded_run.model.matrix.shape)
    (loaded_run.directory / files.SPLIT_HALVES_FILE).write_bytes(b"damaged")
    submit_split_halves(user, fresh_run := LoadedRun(user.workspace, loaded_run.run)).wait()
    assert (
        files.read_split_halves(loaded_run.directory).quantized.shape
        == fresh_run.split_half_embeddings.quantized.shape
    )


def test_slow_split_halves_require_explicit_request(user, world):
    loaded_run = user.load_run(run_training(user, world).run)
    loaded_run.model = replace(
        loaded_run.model, history=replace(loaded_run.model.history, seconds=100)
    )
    assert submit_split_halves(user, loaded_run) is None
    user.scheduler.request(plan_split_halves(loaded_run)).wait()
    assert loaded_run.split_half_embeddings


def test_automatic_split_halves_wait_for_training_job(user, world):
    loaded_run = user.load_run(run_training(user, world).run)
    job = start_training(user, world)
    wait_until(lambda: job.progress)
    task = submit_split_halves(user, loaded_run)
    initial_word_count = job.progress.words
    wait_until(lambda: job.progress.words > initial_word_count + 50 * world.tokens)
    assert (task.is_active, task.fraction) == (True, 0)
    job.stop()
    assert task.get_result()


def test_only_latest_two_split_half_tasks_complete(user, world):
    loaded_runs = [
        LoadedRun(user.workspace, run_training(user, world, seed=n).run) for n in range(3)
    ]
    job = start_training(user, world)
    wait_until(lambda: job.progress)
    tasks = [submit_split_halves(user, run) for run in loaded_runs]
    job.stop()
    assert [task.wait() and bool(task.value) for task in tasks] == [False, True, True]


def test_split_halves_stay_in_memory_when_quota_is_exceeded(user, world):
    loaded_run = user.load_run(run_training(user, world).run)
    user.workspace.store = FileStore(user.workspace.home, 1)
    submit_split_halves(user, loaded_run).wait()
    assert (
        loaded_run.split_half_embeddings
        and not (loaded_run.directory / files.SPLIT_HALVES_FILE).exists()
    )
    submit_split_halves(user, reloaded := LoadedRun(user.workspace, loaded_run.run)).wait()
    assert reloaded.split_half_embeddings


@pytest.mark.parametrize("change", [{"started_from": "run 1"}, {"outcome": "diverged"}])
def test_irreproducible_run_has_no_split_halves(user, world, change):
    loaded_run = user.load_run(run_training(user, world).run)
    loaded_run.model = replace(
        loaded_run.model, history=replace(loaded_run.model.history, **change)
    )
    assert plan_split_halves(loaded_run) is None
