import gzip
import hashlib
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from tests.helpers import import_bytes, run_training, start_training, wait_until
from w2v_core import ExplorerError
from w2v_core.corpus.readers.sources import Upload
from w2v_core.workspace.sessions import training_job
from w2v_core.workspace.sessions.limits import VISITOR_LIMITS
from w2v_core.workspace.sessions.users import UserRegistry, generate_key


@pytest.fixture
def users(home, small_default_sample):
    users = UserRegistry(home, is_shared=True)
    yield users
    users.close()


def test_runs_are_isolated_by_key_and_survive_restart(users, world, home):
    own_key, other_key = generate_key(), generate_key()
    run = run_training(users.get_user(own_key), world).run
    assert users.get_user(other_key).workspace.list_runs() == []
    assert UserRegistry(home, is_shared=True).get_user(own_key).workspace.list_runs() == [run]
    assert not any(own_key in str(path) for path in home.rglob("*"))


@pytest.mark.parametrize("key", [None, "", "1", "../" * 14 + "a"])
def test_invalid_session_key_is_rejected(users, key):
    with pytest.raises(ExplorerError, match="cookie"):
        users.get_user(key)


def test_visitor_cannot_use_local_path_or_custom_model(users, tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    with pytest.raises(ExplorerError, match="Only samples"):
        users.get_user(generate_key()).text.with_sources([str(tmp_path / "private.txt")])
    with pytest.raises(ExplorerError, match="only the standard"):
        users.request_masked_model(str(tmp_path))


def test_paused_job_yields_to_queued_job(users, world, monkeypatch):
    monkeypatch.setattr("w2v_core.workspace.jobs.TIME_SLICE_SECONDS", 600)
    running_job = start_training(users.get_user(generate_key()), world)
    wait_until(lambda: running_job.progress)
    queued_job = start_training(users.get_user(generate_key()), world, epochs=2)
    wait_until(lambda: queued_job.queue_position == 1)
    assert queued_job.progress is None

    running_job.pause()
    queued_job.wait()
    assert queued_job.run is not None
    assert running_job.is_active


def test_ppmi_svd_is_time_sliced_and_stoppable(users, world, monkeypatch):
    def loop_forever(corpus, spans, config, on_progress):
        while True:
            on_progress(0.5)

    monkeypatch.setattr("w2v_core.training.training_run.compute_ppmi_svd", loop_forever)
    monkeypatch.setattr("w2v_core.workspace.jobs.TIME_SLICE_SECONDS", 0.2)
    user = users.get_user(generate_key())
    ppmi_svd_job = start_training(user, world, architecture="counts", engine="auto")
    wait_until(lambda: ppmi_svd_job.is_computing_ppmi_svd)
    assert run_training(users.get_user(generate_key()), world).run is not None
    ppmi_svd_job.stop()
    ppmi_svd_job.wait()
    assert (ppmi_svd_job.error, user.workspace.list_runs(), user.find_unfinished_job()) == (
        None,
        [],
        None,
    )


def test_oversized_cooccurrence_table_is_rejected(users, world, monkeypatch):
    monkeypatch.setattr("w2v_core.training.plan._MAX_PAIRS", 100)
    with pytest.raises(ExplorerError, match="co-occurrence matrix is too large"):
        start_training(users.get_user(generate_key()), world, aim="kind")


def test_busy_layout_queue_does_not_block_training(users, world):
    assert users.layout_process.queue.try_acquire(object())
    assert run_training(users.get_user(generate_key()), world).run is not None


def test_max_sessions_scales_with_available_memory(home, small_default_sample, monkeypatch):
    def create_registry(gigabytes):
        monkeypatch.setattr(
            "w2v_core.workspace.sessions.users.get_available_memory", lambda: int(gigabytes * 1e9)
        )
        return UserRegistry(home, is_shared=True)

    assert (
        1
        == create_registry(1).max_sessions
        < create_registry(4).max_sessions
        < 40
        <= create_registry(8).max_sessions
    )
    (users := create_registry(8)).get_user(key := generate_key())
    create_registry(0.5)
    with pytest.raises(ExplorerError, match="memory for only the 1 visitors"):
        users.get_user(generate_key())
    users.get_user(key)


def test_idle_session_job_yields_and_resumes_on_return(users, world):
    key = generate_key()
    idle_job = start_training(users.get_user(key), world)
    wait_until(lambda: idle_job.progress)
    users.get_user(key).last_seen_at -= 60
    assert run_training(users.get_user(generate_key()), world).run is not None
    word_count = idle_job.progress.words
    users.get_user(key)
    wait_until(lambda: idle_job.progress.words > word_count)


def test_long_job_is_time_sliced(users, world, monkeypatch):
    monkeypatch.setattr("w2v_core.workspace.jobs.TIME_SLICE_SECONDS", 0.2)
    long_job = start_training(users.get_user(generate_key()), world)
    wait_until(lambda: long_job.progress)
    assert run_training(users.get_user(generate_key()), world).run is not None
    assert long_job.is_active


def test_visitor_upload_matrix_and_disk_limits_are_enforced(users, world, home, monkeypatch):
    small_limits = replace(
        VISITOR_LIMITS, max_upload_bytes=10_000, quota_bytes=700_000, max_matrix_size=20_000
    )
    monkeypatch.setattr("w2v_core.workspace.sessions.users.VISITOR_LIMITS", small_limits)
    user = users.get_user(generate_key())
    for data in (b"word " * 3_000, gzip.compress(b"word " * 3_000)):
        text = user.text.with_uploads([Upload("a.txt", data)])
        text.latest.task.wait()
        assert "more than the limit" in text.error
    with pytest.raises(ExplorerError, match="limit of 20,000"):
        start_training(user, world, dim=500)
    with pytest.raises(ExplorerError, match="delete some runs"):
        for _ in range(10):
            if error := run_training(user, world).error:
                raise ExplorerError(error)
    assert sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) <= 700_000


def test_session_limit_evicts_idle_session_and_saves_its_run(users, world):
    users.max_sessions = 1
    key = generate_key()
    job = start_training(users.get_user(key), world)
    wait_until(lambda: job.progress)
    with pytest.raises(ExplorerError, match="try again"):
        users.get_user(generate_key())
    idle_user = users.get_user(key)
    idle_user.last_seen_at -= 3_600
    users.get_user(generate_key())
    job.wait()
    assert idle_user.workspace.list_runs() == [job.run]


def test_saving_evicted_session_does_not_block_new_session(users, world, monkeypatch):
    commit_released, original_commit = threading.Event(), training_job.commit_draft
    monkeypatch.setattr(
        training_job, "commit_draft", lambda *a: commit_released.wait(60) and original_commit(*a)
    )
    idle_user = users.get_user(generate_key())
    job = start_training(idle_user, world)
    wait_until(lambda: job.progress)
    idle_user.last_seen_at -= 3_600
    users.get_user(generate_key())
    assert job.is_active
    commit_released.set()
    users.close()
    assert len(idle_user.workspace.list_runs()) == 1


def test_stored_visitor_count_is_limited(users, monkeypatch):
    monkeypatch.setattr("w2v_core.workspace.sessions.users.MAX_STORED_VISITORS", 1)
    import_bytes(users.get_user(key := generate_key()), "a.txt", b"a 1 0\nb 2 1\n")
    users.get_user(key).last_seen_at -= 3_600
    with pytest.raises(ExplorerError, match="no room for new visitors"):
        users.get_user(generate_key())
    assert len(users.get_user(key).workspace.list_runs()) == 1


def test_import_over_quota_fails_until_run_is_deleted(users, monkeypatch):
    monkeypatch.setattr(
        "w2v_core.workspace.sessions.users.VISITOR_LIMITS",
        replace(VISITOR_LIMITS, quota_bytes=150_000),
    )
    user = users.get_user(generate_key())
    file = b"".join(b"w%d%s\n" % (row, b" 1" * 100) for row in range(200))  # 80 kB when stored
    first = import_bytes(user, "a.txt", file)
    with pytest.raises(ExplorerError, match="delete some runs"):
        import_bytes(user, "b.txt", file)
    assert user.workspace.list_runs() == [first]
    user.workspace.delete_run(first)
    assert import_bytes(user, "b.txt", file).source == "b.txt"


def test_version_1_visitor_runs_are_listed(users, home):
    key = "k" * 43
    directory = home / "visitors" / hashlib.sha256(key.encode()).hexdigest()[:32]
    shutil.copytree(Path(__file__).parents[2] / "stored" / "version-1", directory)
    assert [run.number for run in users.get_user(key).workspace.list_runs()] == [3, 2, 1]


def create_disconnected_session(users):
    """Create an ephemeral session, import a run, disconnect, and return the session key."""
    key = generate_key()
    import_bytes(users.get_user(key, is_ephemeral=True), "a.txt", b"2 1\na 1\nb 2\n")
    users.mark_disconnected(key)
    return key


def test_disconnected_ephemeral_sessions_release_memory_and_disk(users, home, monkeypatch):
    users.max_sessions = 1
    for limit in ("MAX_STORED_VISITORS", "MAX_EVICTED_EPHEMERAL_SESSIONS"):
        monkeypatch.setattr(f"w2v_core.workspace.sessions.users.{limit}", 1)
    for _ in range(4):
        create_disconnected_session(users)
    assert users.get_user(generate_key()).workspace.list_runs() == []
    # A session's directory is retained until its jobs have been saved.
    for task in users._evicted_sessions:
        task.wait()
    users._delete_expired_sessions()
    assert len(list(home.glob("passing/*"))) == 1


def test_connected_ephemeral_session_is_not_evicted(users):
    users.max_sessions = 1
    users.get_user(create_disconnected_session(users), is_ephemeral=True)  # simulate a reconnection
    with pytest.raises(ExplorerError, match="try again"):
        users.get_user(generate_key())


def test_ephemeral_session_runs_persist_until_expiry(users):
    users.max_sessions = 1
    key = create_disconnected_session(users)
    create_disconnected_session(users)
    workspace = users.get_user(key, is_ephemeral=True).workspace
    assert len(workspace.list_runs()) == 1

    users.mark_disconnected(key)
    create_disconnected_session(users)
    os.utime(workspace.home, (0, 0))
    create_disconnected_session(users)
    assert not workspace.home.exists()
