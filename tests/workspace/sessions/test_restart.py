"""Recovery of pending jobs and corpora after a server restart."""

import pytest

from tests.helpers import build_corpus, get_sentences, run_training, start_training, wait_until
from w2v_core import ExplorerError, TrainConfig
from w2v_core.corpus.readers.sources import PASTED_TEXT_NAME, InlineText, Upload
from w2v_core.workspace.experiments.trials import Trial, Variation, build_sweep_trials
from w2v_core.workspace.runs.drafts import recover_workspace
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.sessions.users import UserRegistry, generate_key

USER_TEXT = "my own words are here. " * 30


@pytest.fixture
def restart(home, small_default_sample):
    """Yield a function that closes the current `UserRegistry` and returns a new one."""
    servers = []

    def restart_server():
        for users in servers[-1:]:
            users.close()
        servers.append(UserRegistry(home, is_shared=True))
        return servers[-1]

    yield restart_server
    servers[-1].close()


def paste_text(user, text=USER_TEXT):
    user.text = user.text.with_sources([InlineText(PASTED_TEXT_NAME, text)])
    return user.text.latest.task.get_result()


def enqueue_blocked_trials(users, key, trials):
    """Submit `trials` for session `key` behind a job that never releases the queue."""
    assert users._queue.try_acquire(object())
    users.get_user(key).trainer.start_trials(trials)
    wait_until(lambda: users.get_user(key).trainer.job.queue_position)


def list_corpus_files(home):
    return list(home.rglob("corpora/*"))


def test_queued_job_and_corpus_are_resumable_after_restart(restart):
    users, key = restart(), generate_key()
    corpus = paste_text(users.get_user(key))
    enqueue_blocked_trials(users, key, [Trial(corpus, TrainConfig(dim=7, epochs=2), {})])
    assert users.get_user(key).find_unfinished_job() is None

    user = restart().get_user(key)
    assert (user.workspace.list_runs(), user.find_unfinished_job().source) == ([], PASTED_TEXT_NAME)
    assert get_sentences(user.text.latest.task.get_result()) == get_sentences(corpus)
    user.resume_job(user.find_unfinished_job())
    user.trainer.job.wait()
    loaded_run = user.load_run(user.trainer.job.run)
    assert (loaded_run.model.config.dim, loaded_run.corpus.tokens) == (7, corpus.tokens)
    assert restart().get_user(key).find_unfinished_job() is None


def test_shutdown_marks_run_interrupted_and_user_stop_marks_stopped(restart, world):
    users, interrupted_key, stopped_key = restart(), generate_key(), generate_key()
    for key in (stopped_key, interrupted_key):
        job = start_training(users.get_user(key), world)
        wait_until(lambda job=job: job.progress)
        if key == stopped_key:
            job.stop()
    users = restart()
    for key, outcome in ((interrupted_key, "interrupted"), (stopped_key, "stopped")):
        user = users.get_user(key)
        assert user.results.get_summary(user.workspace.list_runs()[0]).history.outcome == outcome
        assert bool(user.find_unfinished_job()) == (key == interrupted_key)


def test_sweep_and_fine_tuning_trials_resume_after_restart(restart, world):
    users, key = restart(), generate_key()
    first = (user := users.get_user(key)).load_run(run_training(user, world).run)
    trials = build_sweep_trials(world, TrainConfig(epochs=1), [Variation("min_count", (50, 5))])
    trials.append(Trial(trials[0].corpus, TrainConfig(epochs=1), {}, first.pretrained_source))
    enqueue_blocked_trials(users, key, trials)
    user = restart().get_user(key)
    user.resume_job(user.find_unfinished_job())
    user.trainer.job.wait()
    summaries = [user.results.get_summary(run) for run in user.trainer.job.runs]
    assert [summary.vocabulary_size for summary in summaries] == [
        len(t.corpus.vocabulary) for t in trials
    ]
    assert summaries[-1].history.started_from == "run 1"


def test_dismissing_pending_job_deletes_unreferenced_corpus(restart, home):
    users, key = restart(), generate_key()
    enqueue_blocked_trials(users, key, [Trial(build_corpus("a.txt", USER_TEXT), TrainConfig(), {})])
    user = restart().get_user(key)
    assert len(list_corpus_files(home)) == 2
    user.dismiss_job(user.find_unfinished_job())
    assert (user.find_unfinished_job(), list_corpus_files(home)) == (None, [])


def test_restart_restores_last_selected_or_trained_text(restart):
    key = generate_key()
    run_training(user := restart().get_user(key), build_corpus("a.txt", USER_TEXT))
    user = restart().get_user(key)
    assert user.text.latest.task.get_result().name == "a.txt"
    paste_text(user, "not yet trained on")
    user = restart().get_user(key)
    assert get_sentences(user.text.latest.task.get_result()) == ["not yet trained on"]
    user.text = user.text.with_sources(["sample:world-zh"]).with_options(min_count=9)
    user.text.latest.task.wait()
    text_state = restart().get_user(key).text.latest
    assert (text_state.sample, text_state.config.min_count) == ("sample:world-zh", 9)


def test_restart_does_not_restore_text_of_deleted_run(restart, home):
    key = generate_key()
    user = restart().get_user(key)
    user.workspace.delete_run(run_training(user, paste_text(user)).run)
    assert restart().get_user(key).text.latest.sample == "sample:world"
    assert list_corpus_files(home) == []


def test_partially_saved_or_orphaned_corpus_is_deleted(user, home, monkeypatch):
    def raise_disk_full(*_):
        raise ExplorerError("The disk is full.")

    monkeypatch.setattr("w2v_core.workspace.runs.files.serialize_metadata", raise_disk_full)
    assert run_training(user, build_corpus("a.txt", USER_TEXT)).error == "The disk is full."
    assert list_corpus_files(home) == []
    (home / "corpora" / f"{'a' * 32}.wording").write_text("as a killed server left it")
    recover_workspace(user.workspace)
    assert list_corpus_files(home) == []


def test_untrained_upload_survives_killed_server(user, home):
    """Simulate a kill by starting a second registry without closing the first."""
    for text in (b"an earlier text", b"my very own words"):
        user.text = user.text.with_sources([Upload("diary.txt", text)])
        digest = compute_digest(user.text.latest.task.get_result())
        wait_until(lambda digest=digest: user.workspace.corpus_store.list_digests() == {digest})
    restarted = UserRegistry(home, is_shared=False)
    assert restarted.get_user().text.latest.task.get_result().get_sentence(0) == [
        "my",
        "very",
        "own",
        "words",
    ]
    restarted.close()
