"""Commands save their model on every termination signal."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.helpers import wait_until
from w2v_core import Model
from w2v_core.word2vec.loop import Loop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
TRAIN = ["train", "sample:world", "--out", "m.w2v", "--epochs", "2"]
SWEEP = ["sweep", "sample:world", "--out", "d", "--epochs", "2", "--vary", "dim=4,5"]


@pytest.fixture(params=["SIGINT", "SIGTERM", "SIGHUP"])
def signum(request):
    """Yield a signal number whose handler fails the test unless the command replaces it."""
    signum = signal.Signals[request.param]
    previous_handler = signal.signal(
        signum, lambda *_: pytest.fail("the signal would have killed it")
    )
    yield signum
    signal.signal(signum, previous_handler)


def raise_signal_during_training(monkeypatch, signum, dim=100):
    step = Loop._create_step

    def run_step_with_signal(training, *arguments):
        if training.history.words and training._config.dim == dim:
            signal.raise_signal(signum)
        return step(training, *arguments)

    monkeypatch.setattr(Loop, "_create_step", run_step_with_signal)


def raise_signal_during_save(monkeypatch, signum):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signum))


def load_outcomes(directory="."):
    return {path.name: Model.load(path).history.outcome for path in Path(directory).iterdir()}


def test_repeated_signal_saves_interrupted_model(run, signum, monkeypatch):
    raise_signal_during_training(monkeypatch, signum)
    raise_signal_during_save(monkeypatch, signum)
    status, _, stderr = run(*TRAIN)
    assert (status, "m-interrupted.w2v" in stderr, stderr.count("\n")) == (128 + signum, True, 1)
    assert load_outcomes() == {"m-interrupted.w2v": "stopped"}


def test_signal_during_final_save_keeps_finished_model(run, signum, monkeypatch):
    raise_signal_during_save(monkeypatch, signum)
    assert (run(*TRAIN)[0], load_outcomes()) == (128 + signum, {"m.w2v": "finished"})


def test_signal_during_export_leaves_no_partial_file(run, signum, monkeypatch):
    Path("v.txt").write_text("a 1 0\n")
    raise_signal_during_save(monkeypatch, signum)
    assert run("export", "v.txt", "v.bin")[0] == 128 + signum
    assert list(Path().iterdir()) == [Path("v.txt")]


def test_ignored_sighup_does_not_interrupt_training(run, monkeypatch):
    raise_signal_during_training(monkeypatch, signal.SIGHUP)
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert (run(*TRAIN)[0], load_outcomes()) == (0, {"m.w2v": "finished"})
    finally:
        signal.signal(signal.SIGHUP, previous_handler)


def test_interrupted_sweep_saves_current_run_and_retrains_it(run, signum, monkeypatch):
    with monkeypatch.context() as patch:
        raise_signal_during_training(patch, signum, dim=5)
        assert run(*SWEEP)[0] == 128 + signum
    assert load_outcomes("d") == {"dim=4.w2v": "finished", "dim=5-interrupted.w2v": "stopped"}
    assert (run(*SWEEP)[0], load_outcomes("d")["dim=5.w2v"]) == (0, "finished")


def test_signal_stops_sweep_while_saving_diverged_run(run, signum, monkeypatch):
    raise_signal_during_save(monkeypatch, signum)
    assert (run(*SWEEP, "--lr", "100")[0], load_outcomes("d")) == (
        128 + signum,
        {"dim=4.w2v": "diverged"},
    )


def test_full_disk_saves_model_to_temporary_directory(run, tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        if list(tmp_path.glob(".*.partial")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, _, stderr = run(*TRAIN)
    (fallback_path,) = tmp_path.rglob("*.w2v")
    assert (status, "No space left" in stderr, str(fallback_path) in stderr) == (1, True, True)
    assert Model.load(fallback_path).history.outcome == "finished"


def test_terminal_hangup_saves_model_and_preserves_existing_file(tmp_path):
    script = """
import contextlib, fcntl, pathlib, signal, sys, termios
from w2v_core.cli import main, signals
fcntl.ioctl(2, termios.TIOCSCTTY)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
held = signals.defer_signals
@contextlib.contextmanager
def announced():
    with held() as waiting:
        pathlib.Path("training").touch()
        yield waiting
signals.defer_signals = announced
sys.exit(main("train sample:world --out m.w2v --epochs 10000".split()))
"""
    (tmp_path / "m.w2v").write_text("an earlier model")
    master_fd, terminal_fd = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        stdout=terminal_fd,
        stderr=terminal_fd,
        start_new_session=True,
    ) as process:
        os.close(terminal_fd)
        wait_until(lambda: (tmp_path / "training").exists() or process.poll() is not None)
        os.close(master_fd)
    assert process.returncode == 128 + signal.SIGHUP
    assert Model.load(tmp_path / "m-interrupted.w2v").history.outcome == "stopped"
    assert (tmp_path / "m.w2v").read_text() == "an earlier model"


def test_ctrl_break_saves_interrupted_model(tmp_path):
    """SIGUSR1 stands in for SIGBREAK, which only Windows has."""
    program = """
import signal, sys
signal.SIGBREAK = signal.SIGUSR1
from w2v_core.cli import main
from w2v_core.word2vec.loop import Loop
step = Loop._create_step
def interrupt_step(loop, *arguments):
    if loop.history.words:
        signal.raise_signal(signal.SIGBREAK)
    return step(loop, *arguments)
Loop._create_step = interrupt_step
sys.exit(main())
"""
    result = subprocess.run([sys.executable, "-c", program, *TRAIN], cwd=tmp_path)
    assert result.returncode == 128 + signal.SIGUSR1
    assert load_outcomes(tmp_path) == {"m-interrupted.w2v": "stopped"}
