"""Fault tolerance: killed processes, a full disk, and corrupt files."""

import errno
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import run_training
from w2v_core import ExplorerError, Model, Vectors
from w2v_core.common.container import VERSIONS
from w2v_core.workspace.runs.drafts import recover_workspace
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.users import UserRegistry

SERVER_SCRIPT = """
import os, sys, time
from pathlib import Path
from w2v_core import Corpus, TrainConfig
from w2v_core.workspace.sessions import training_job as training
from w2v_core.workspace.jobs import JobQueue
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.runs.workspace import Workspace

def start_job(epochs):
    config = TrainConfig(epochs=epochs, engine="numba")
    trial = Trial(Corpus.from_files(["sample:world"]), config, {})
    return training.TrainingJob([trial], Workspace(), JobQueue(), lambda: False).start()

def block_during_save(descriptor):
    os.ftruncate(descriptor, 100)
    print("ready", flush=True)
    time.sleep(600)

start_job(2).wait()
training.CHECKPOINT_SECONDS = 0.1
job = start_job(10_000)
while not list(Workspace().home.glob("runs/.draft-*/run.json")):
    time.sleep(0.01)
if sys.argv[1] == "saving":
    os.fsync = block_during_save
else:
    print("ready", flush=True)
job.wait()
"""


@pytest.mark.parametrize("phase", ["training", "saving"])
def test_kill_preserves_saved_runs_and_marks_last_interrupted(phase, home):
    workspace = Workspace()
    with subprocess.Popen(
        [sys.executable, "-c", SERVER_SCRIPT, phase], stdout=subprocess.PIPE
    ) as server:
        try:
            assert server.stdout.readline().strip() == b"ready"
            recover_workspace(workspace)  # must not recover a live process's draft
            assert len(workspace.list_runs()) == 1
        finally:
            server.kill()
    recover_workspace(workspace)
    last, first = (LoadedRun(workspace, run) for run in workspace.list_runs())
    assert (first.model.history.outcome, last.model.history.outcome) == ("finished", "interrupted")
    assert last.model.history.words > 0
    assert last.corpus.tokens == first.corpus.tokens
    assert list(home.rglob(".*")) == []


def test_full_disk_loses_no_data_and_leaves_no_partial_file(world, home, monkeypatch, tmp_path):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("w2v_core.workspace.sessions.user_state.DEFAULT_SAMPLE", "sample:world")
    user = UserRegistry(home, is_shared=False).get_user()
    first = run_training(user, world).run
    (tmp_path / "m.w2v").write_text("an earlier model")
    paths_before = set(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    job = run_training(user, world)
    assert "No space left" in job.error
    assert "king" in job.unsaved_model.vectors
    with pytest.raises(ExplorerError, match="No space left"):
        job.unsaved_model.save(tmp_path / "m.w2v")
    assert (tmp_path / "m.w2v").read_text() == "an earlier model"
    assert (set(tmp_path.rglob("*")), user.workspace.list_runs()) == (paths_before, [first])


@pytest.mark.parametrize("load", [Model.load, Vectors.load])
def test_truncated_model_file_is_rejected(model, tmp_path, load):
    model.save(path := tmp_path / "m.w2v")
    original_bytes = path.read_bytes()
    for length in np.geomspace(20, len(original_bytes) - 1, 12).astype(int):
        path.write_bytes(original_bytes[:length])
        with pytest.raises(ExplorerError, match="truncated"):
            load(path)


@pytest.mark.parametrize("load", [Model.load, Vectors.load])
def test_model_file_with_newer_version_is_rejected(model, tmp_path, load, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(VERSIONS, "model", VERSIONS["model"] + 1)
        model.save(path := tmp_path / "m.w2v")
    with pytest.raises(ExplorerError, match="newer"):
        load(path)
