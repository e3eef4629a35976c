"""Atomic writes: symlinks, FIFOs, permission modes and partial files."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from w2v_core import ExplorerError, Vectors
from w2v_core.common.atomic import check_writable, write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="requires Unix file types")
VECTORS, TEXT = Vectors(["a"], [[1, 2]]), "1 2\na 1 2\n"
WRITER_SCRIPT = """
import pathlib, sys
from w2v_core.common.atomic import write_atomically
with write_atomically(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("exists", [True, False])
def test_export_writes_through_symlink(tmp_path, exists):
    (tmp_path / "far").mkdir()
    if exists:
        (tmp_path / "far" / "real").write_text("old")
    (link := tmp_path / "link").symlink_to("far/real")
    VECTORS.export(link)
    assert (link.is_symlink(), (tmp_path / "far" / "real").read_text()) == (True, TEXT)


def test_export_rejects_symlink_cycle(tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    with pytest.raises(ExplorerError, match="could not be written"):
        VECTORS.export(link)


def test_export_writes_to_fifo(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_writable(pipe)  # must not block without a reader
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        VECTORS.export(pipe)
        assert (reader.read(), pipe.is_fifo()) == (TEXT, True)
    with pytest.raises(ExplorerError, match="two files"):
        VECTORS.export(pipe, "projector")


def test_export_appends_to_open_file_descriptor(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    with log.open("a") as file:
        (stdout := tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")
        VECTORS.export(stdout)
        file.write("after\n")
    assert log.read_text() == f"before\n{TEXT}after\n"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_write_atomically_preserves_mode_and_keeps_partial_file_private(tmp_path, mode):
    (path := tmp_path / "file").touch()
    path.chmod(mode)
    with write_atomically(path) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_new_file_has_default_mode(tmp_path):
    (tmp_path / "usual").touch()
    VECTORS.export(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_write_removes_partial_file_only_after_writer_exits(tmp_path):
    command = [sys.executable, "-c", WRITER_SCRIPT, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        VECTORS.export(tmp_path / "ours")
        assert len(list(tmp_path.glob(".*.partial"))) == 1
        writer.kill()
    VECTORS.export(tmp_path / "ours")
    assert list(tmp_path.iterdir()) == [tmp_path / "ours"]


def test_write_removes_stale_partial_file_of_unknown_owner(tmp_path):
    names = ("elsewher-1-" + "0" * 16, "elsewher-1-" + "1" * 16, "notes")
    old, recent, foreign = (tmp_path / f".{name}.partial" for name in names)
    for path in (old, recent, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, 0))
    VECTORS.export(tmp_path / "ours")
    assert [path.exists() for path in (old, recent, foreign)] == [False, True, True]


@pytest.mark.skipif(
    sys.platform != "linux", reason="requires /proc, which even root cannot write to"
)
@pytest.mark.parametrize(
    "command",
    [
        "train missing.txt --out /proc/m.w2v",
        "export missing.txt /proc/m.txt",
        "export missing.txt /proc --format projector",
        "sweep sample:world --vary dim=2,3 --out /proc",
        "sweep sample:world --vary dim=2,3 --out /proc/new",
    ],
)
def test_unwritable_output_directory_is_rejected_early(run, command, monkeypatch):
    monkeypatch.setattr("w2v_core.training.training_run.Training.run_steps", None)
    status, _, errors = run(*command.split())
    assert (status, "could not be written" in errors, errors.count("\n")) == (1, True, 1)
    assert list(Path().iterdir()) == []
