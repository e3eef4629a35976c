"""The cached listing of runs, when another workspace object or process changes the directory."""

import os
from types import SimpleNamespace

import numpy as np
import pytest

from w2v_core.common.container import Container
from w2v_core.workspace.runs import files, metadata_cache
from w2v_core.workspace.runs.drafts import add_run
from w2v_core.workspace.runs.workspace import Workspace

VECTORS = Container("vectors", {"words": ["a"]}, {"input_vectors": np.ones((1, 1), "f")})


@pytest.fixture
def advance_clock(monkeypatch):
    """A function that advances the cache's clock, which is otherwise stopped, by over one tick."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(metadata_cache, "monotonic", lambda: clock.seconds)

    def advance_clock():
        clock.seconds += metadata_cache.MAX_TICK_SECONDS + 1

    return advance_clock


@pytest.fixture
def writer(home):
    workspace = Workspace(home)
    for name in ("one", "two"):
        add_run(workspace, name, "a file", VECTORS)
    return workspace


@pytest.fixture
def reader(home, writer, advance_clock):
    """A second workspace on the directory of `writer`, whose cache entries are trusted."""
    workspace = Workspace(home)
    workspace.list_runs()
    advance_clock()
    workspace.list_runs()
    return workspace


def list_names(workspace):
    return [run.name for run in workspace.list_runs()]


def test_listing_reads_only_changed_metadata(reader, writer, monkeypatch):
    writer.rename_run(writer.list_runs()[0], "new")
    read_names, read_metadata = [], files.read_metadata
    monkeypatch.setattr(
        files, "read_metadata", lambda path: read_names.append(path.name) or read_metadata(path)
    )
    assert (list_names(reader), read_names) == (["new", "one"], ["2"])


def test_listing_follows_additions_and_deletions(reader, writer):
    add_run(writer, "three", "a file", VECTORS)
    writer.delete_run(writer.list_runs()[-1])
    assert list_names(reader) == ["three", "two"]


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 9)])
def test_listing_repairs_cached_metadata_that_is_damaged(reader, home, damage):
    damage(home / "runs" / "1" / "run.json")
    assert list_names(reader) == ["two", "Imported vectors"]
    assert files.read_metadata(home / "runs" / "1").name == "Imported vectors"


def test_listing_reports_cached_metadata_that_becomes_unreadable(reader, home):
    (home / "runs" / "1" / "run.json").write_text('{"version": 2}')
    (home / "runs" / "7").touch()  # not a directory, so not a run
    runs, corruptions = reader.scan_runs()
    assert ([run.number for run in runs], [c.run_number for c in corruptions]) == ([2], [1])


@pytest.mark.parametrize("is_listed_within_tick", [True, False])
def test_listing_detects_change_with_equal_stat_result(
    home, writer, advance_clock, monkeypatch, is_listed_within_tick
):
    path, reader = home / "runs" / "1" / "run.json", Workspace(home)
    file_stat = path.stat()
    monkeypatch.setattr(metadata_cache, "os", SimpleNamespace(stat=lambda _: file_stat))
    assert list_names(reader) == list_names(reader) == ["two", "one"]
    path.write_text(path.read_text().replace('"one"', '"uno"'))
    if not is_listed_within_tick:
        advance_clock()
    assert list_names(reader) == ["two", "uno"]


def test_listing_follows_published_workspace(reader, writer, tmp_path):
    visitor = Workspace(tmp_path / "visitor", published=reader)
    assert [str(run.number) for run in visitor.list_runs()] == ["P2", "P1"]
    writer.delete_run(writer.list_runs()[0])
    assert [str(run.number) for run in visitor.list_runs()] == ["P1"]
