"""Windows' rules for files, simulated: an open file cannot be replaced, deleted or moved."""

import errno
import os
from pathlib import Path

import psutil
import pytest

from tests.helpers import build_corpus, run_training
from w2v_core.common import atomic
from w2v_core.workspace.runs.drafts import recover_workspace
from w2v_core.workspace.runs.workspace import Workspace


def create_permission_error():
    return PermissionError(errno.EACCES, "Access is denied")


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    def guard_open_files(original, path_count):
        def call_unless_open(*arguments, **options):
            open_paths = [Path(file.path) for file in psutil.Process().open_files()]
            if any(f.is_relative_to(path) for path in arguments[:path_count] for f in open_paths):
                raise create_permission_error()
            return original(*arguments, **options)

        return call_unless_open

    for name, path_count in (("replace", 2), ("rename", 2), ("unlink", 1)):
        monkeypatch.setattr(os, name, guard_open_files(getattr(os, name), path_count))
    monkeypatch.setattr(atomic, "_RETRY_DELAYS", (0, 0, 0))


def fail_directory_renames(monkeypatch, failure_count):
    original_replace, remaining_failures = os.replace, [failure_count]

    def replace_or_fail(old, new):
        if Path(old).is_dir() and remaining_failures[0]:
            remaining_failures[0] -= 1
            raise create_permission_error()
        original_replace(old, new)

    monkeypatch.setattr(os, "replace", replace_or_fail)
    monkeypatch.setattr(os, "rename", replace_or_fail)


def test_loaded_corpus_can_be_deleted_and_retrained(user, home):
    run = run_training(user, build_corpus("a.txt", "The words, as written.")).run
    corpus = user.load_run(run).corpus
    user.workspace.delete_run(run)
    assert list(home.glob("corpora/*")) == []
    assert (job := run_training(user, corpus)).error is None
    assert user.load_run(job.run).corpus.documents.get_sentence_text(0) == "The words, as written."


def test_transient_rename_failure_is_retried(user, world, monkeypatch):
    fail_directory_renames(monkeypatch, 2)
    run = run_training(user, world).run
    assert user.workspace.list_runs() == [run]
    fail_directory_renames(monkeypatch, 2)
    user.workspace.delete_run(run)
    assert user.workspace.list_runs() == []


def test_unpublished_draft_is_recovered_at_startup(user, world, monkeypatch):
    fail_directory_renames(monkeypatch, 4)
    assert "listed when the app next starts" in run_training(user, world).error
    monkeypatch.setattr("w2v_core.workspace.runs.drafts.has_live_owner", lambda name: False)
    recover_workspace(workspace := Workspace())
    (run,) = workspace.list_runs()
    assert (workspace.read_summary(run).is_finished, workspace.load_corpus(run).tokens) == (
        True,
        world.tokens,
    )
