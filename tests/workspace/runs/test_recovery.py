"""Recovery of corrupt workspace files, and concurrent access by two processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from w2v_core import Corpus, ExplorerError
from w2v_core.common.config.training import format_model_name
from w2v_core.training.model import pack_model
from w2v_core.workspace.runs.drafts import (
    commit_draft,
    create_draft_path,
    recover_workspace,
    write_draft,
)
from w2v_core.workspace.runs.integrity import find_corruption, repair_corpus
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.selections import load_selections, save_selection
from w2v_core.workspace.runs.workspace import Workspace

WRITER_SCRIPT = """
import numpy as np
from w2v_core.common.container import Container
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.runs.workspace import Workspace

from w2v_core.workspace.runs.drafts import commit_draft, create_draft_path, write_draft
workspace, corpus = Workspace(), Corpus.from_text("one text that both use")
contents = Container("vectors", {"words": ["a"]}, {"input_vectors": np.ones((1, 1), "f")})
print(flush=True)
input()
for _ in range(100):
    draft = create_draft_path(workspace)
    write_draft(workspace, draft, "name", "source", contents, corpus)
    print((run := commit_draft(workspace, draft)).number)
    workspace.load_corpus(run)  # must survive deletions by the other process
    workspace.delete_run(run)
"""


@pytest.fixture
def workspace(home):
    return Workspace(home, quota_bytes=10**9)  # as on a shared server: no absolute paths in errors


@pytest.fixture
def save_run(workspace, world, model):
    def save_run(corpus=world):
        write_draft(
            workspace,
            draft := create_draft_path(workspace),
            "我的",
            corpus.name,
            pack_model(model),
            corpus,
        )
        return commit_draft(workspace, draft)

    return save_run


def truncate_file(path, length):
    path.write_bytes(remaining_bytes := path.read_bytes()[:length])
    return remaining_bytes


def test_corrupt_corpus_is_reported_and_repaired_by_next_run(workspace, save_run, world, home):
    loaded_run = LoadedRun(workspace, first := save_run())
    assert find_corruption(workspace, first) == []
    truncate_file(home / "corpora" / f"{first.corpus}.corpus", 500)
    assert find_corruption(workspace, first) == [
        ("text", 1, f"{Path('corpora', first.corpus)}.corpus")
    ]
    assert loaded_run.corpus is None
    save_run()
    assert (loaded_run.corpus.tokens, find_corruption(workspace, first)) == (world.tokens, [])


def test_matching_corpus_repairs_file_without_training(save_run, home, world):
    same, other = save_run(), save_run(Corpus.from_text("another text"))
    for path in (home / "corpora").iterdir():
        truncate_file(path, 100)
    workspace = Workspace(home)
    for run in (same, other):
        repair_corpus(workspace, run, world)
    assert find_corruption(workspace, same) == []
    assert str(home / "corpora" / other.corpus) in find_corruption(workspace, other)[0].detail


def test_truncated_run_metadata_is_rebuilt_with_corpus(workspace, save_run, world, model):
    save_run(Corpus.from_text("another text"))
    metadata_path = workspace.get_run_directory(run := save_run()) / "run.json"
    original_bytes = metadata_path.read_bytes()
    for length in range(0, len(original_bytes), 7):
        metadata_path.write_bytes(original_bytes[:length])
        recovered_run = workspace.list_runs()[0]
        assert (recovered_run.number, recovered_run.source, recovered_run.corpus) == (
            2,
            world.name,
            run.corpus,
        )
        assert recovered_run.name == format_model_name(model.config)
        assert original_bytes[:length] in [
            path.read_bytes() for path in metadata_path.parent.glob("*.damaged-*")
        ]
        assert workspace.list_runs()[0] == recovered_run
    assert LoadedRun(workspace, recovered_run).corpus.tokens == world.tokens


@pytest.mark.parametrize("text", ["", "[]", "7", '{"version": 1}', '{"version": "x"}', "\0" * 99])
def test_invalid_metadata_and_selections_are_recovered(workspace, save_run, text):
    directory = workspace.get_run_directory(run := save_run())
    for name in ("run.json", "lists.json"):
        (directory / name).write_text(text)
    save_selection(workspace, run, "New", ["king"])
    assert (workspace.list_runs()[0].corpus, load_selections(workspace, run)) == (
        run.corpus,
        {"New": ["king"]},
    )


def test_fully_corrupt_run_is_listed_and_error_names_model_file(workspace, save_run):
    for path in workspace.get_run_directory(save_run()).iterdir():
        truncate_file(path, 20)
    (run,) = workspace.list_runs()
    with pytest.raises(ExplorerError, match=r"^runs.1.model\.w2v is truncated"):
        LoadedRun(workspace, run)


def test_delete_retains_corpus_of_run_with_corrupt_metadata(workspace, save_run, world):
    first, second = save_run(), save_run()
    truncate_file(workspace.get_run_directory(first) / "run.json", 0)
    workspace.delete_run(second)
    assert workspace.load_corpus(workspace.list_runs()[0]).tokens == world.tokens


@pytest.mark.parametrize("text", ['{"version": 2, "title": "later"}', '{"version": 2, "ti'])
def test_newer_version_files_are_reported_and_unmodified(workspace, save_run, text):
    directory = workspace.get_run_directory(run := save_run())
    for name in ("run.json", "lists.json"):
        (directory / name).write_text(text)
    with pytest.raises(ExplorerError, match=r"^runs.1.lists\.json was saved in a newer format"):
        save_selection(workspace, run, "New", ["king"])
    assert workspace.list_runs() == []
    assert find_corruption(workspace)[0].detail.startswith(
        f"{Path('runs/1/run.json')} was saved in a newer"
    )
    assert [path.read_text() for path in directory.glob("*.json*")] == [text, text]


def test_truncated_selections_file_is_reported_and_backed_up_on_save(workspace, save_run):
    path = workspace.get_run_directory(run := save_run()) / "lists.json"
    save_selection(workspace, run, "Royals", ["king", "queen"])
    truncated_bytes = truncate_file(path, path.read_bytes().index(b"ueen"))
    assert (load_selections(workspace, run), path.read_bytes()) == ({}, truncated_bytes)
    assert find_corruption(workspace, run) == [("lists", 1, str(Path("runs/1/lists.json")))]
    save_selection(workspace, run, "New", ["man"])
    assert (load_selections(workspace, run), find_corruption(workspace, run)) == (
        {"New": ["man"]},
        [],
    )
    assert [backup.read_bytes() for backup in path.parent.glob("*.damaged-*")] == [truncated_bytes]


def test_recovery_publishes_draft_and_removes_partial_files(workspace, save_run, home):
    directory = workspace.get_run_directory(run := save_run())
    (directory / "run.json").unlink()
    directory.rename(home / "runs" / ".draft-999999999-0-0")
    (partial := home / "corpora" / f".elsewher-1-{'0' * 16}.partial").touch()
    os.utime(partial, (0, 0))
    recover_workspace(workspace)
    assert (
        [recovered_run.corpus for recovered_run in workspace.list_runs()],
        partial.exists(),
    ) == ([run.corpus], False)


def test_concurrent_processes_get_unique_run_numbers_and_retain_corpus():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER_SCRIPT], **pipes) for _ in range(2)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    numbers = [int(line) for writer in writers for line in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0, 0]
    assert sorted(numbers) == list(range(1, 201))
