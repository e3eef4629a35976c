"""The self-check, and backend selection on mocked hardware."""

import json
import os
import signal
import time
from dataclasses import replace

import pytest

from w2v_core import ExplorerError, TrainConfig, train
from w2v_core.common import machine
from w2v_core.common.processes import WorkerExitError, WorkerProcess
from w2v_core.training.backends import checks, choice, hardware, self_check
from w2v_core.training.backends.check_result import CheckResult
from w2v_core.training.backends.hardware import Backend
from w2v_core.training.duration import get_slow_softmax_warning
from w2v_core.training.engines.numba.engine import NumbaEngine
from w2v_core.training.plan import resolve_config
from w2v_core.word2vec.loop import Loop

NUMBA, TORCH = Backend("numba", "cpu"), Backend("torch", "cpu")
TRITON, CUDA, MPS = Backend("triton", "cuda"), Backend("torch", "cuda"), Backend("torch", "mps")
CHECK_RESULTS = {
    NUMBA: CheckResult(None, 5e6),
    TORCH: CheckResult(None, 5e5),
    TRITON: CheckResult(None, 2e8),
    CUDA: CheckResult(None, 2e7),
    MPS: CheckResult(None, 2e6),
}
NO_KERNELS = CheckResult("CUDA error: no kernel image is available for execution on the device")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "get_cache_directory", lambda: tmp_path / "checks")


@pytest.fixture
def mock_hardware(monkeypatch):
    """Return a function that mocks `gpus` and check `results`, and returns the check log."""

    def configure_hardware(*gpus, results=CHECK_RESULTS):
        checked_backends = []

        def mock_call(process, function, backend, is_timed, timeout):
            checked_backends.append(backend)
            return json.dumps(vars((CHECK_RESULTS | results)[backend]))

        monkeypatch.setattr(hardware, "get_available_devices", lambda: ("cpu", *gpus))
        monkeypatch.setattr(hardware, "find_spec", lambda name: True)
        monkeypatch.setattr(checks, "_describe_environment", lambda device: "this machine")
        monkeypatch.setattr(WorkerProcess, "call", mock_call)
        return checked_backends

    return configure_hardware


def choose_test_backend(corpus, **settings):
    return choice.choose_backend(
        corpus, resolve_config(corpus, TrainConfig(aim="classic", **settings))
    )


@pytest.mark.parametrize(
    ("gpu", "settings", "backend"),
    [
        ("cuda", {}, NUMBA),
        ("cuda", {"epochs": 10_000}, TRITON),
        ("cuda", {"epochs": 10_000, "device": "cpu"}, NUMBA),
        ("cuda", {"epochs": 10_000, "engine": "numba"}, NUMBA),
        ("cuda", {"epochs": 10_000, "optimizer": "adam"}, CUDA),
        ("cuda", {"epochs": 1, "optimizer": "adam"}, TORCH),
        ("cuda", {"epochs": 1, "output_layer": "softmax"}, CUDA),
        ("cuda", {"epochs": 1, "device": "cuda", "engine": "torch"}, CUDA),
        ("mps", {"epochs": 10_000}, NUMBA),
        ("mps", {"epochs": 1_000, "optimizer": "adam", "dim": 100}, MPS),
        ("mps", {"device": "mps"}, MPS),
    ],
)
def test_auto_selects_fastest_backend(world, mock_hardware, gpu, settings, backend):
    mock_hardware(gpu)
    assert choose_test_backend(world, **settings) == (backend, None)


def test_cpu_only_selection_runs_no_check(world, mock_hardware):
    checked_backends = mock_hardware()
    assert (
        choose_test_backend(world)[0],
        choose_test_backend(world, optimizer="adam")[0],
        checked_backends,
    ) == (NUMBA, TORCH, [])


def test_short_run_queries_no_gpu(world, mock_hardware, monkeypatch):
    checked_backends = mock_hardware("cuda")
    monkeypatch.setattr(hardware, "get_available_devices", lambda: pytest.fail("it was queried"))
    assert (choose_test_backend(world), checked_backends) == ((NUMBA, None), [])


@pytest.mark.parametrize("has_driver", [True, False])
def test_torch_is_asked_for_devices_only_with_driver(has_driver, monkeypatch):
    def load_library(name):
        if not has_driver:
            raise OSError(name)

    monkeypatch.setattr(hardware.sys, "platform", "linux")
    monkeypatch.setattr(hardware, "version", lambda _: "2.16.0")
    monkeypatch.setattr(hardware.Path, "exists", lambda _: False)
    monkeypatch.setattr(hardware.ctypes, "CDLL", load_library)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert ("cuda" in hardware.get_available_devices.__wrapped__()) == has_driver


def test_backend_that_failed_precheck_is_skipped(world, mock_hardware):
    mock_hardware(results={NUMBA: CheckResult("it crashed with status -4")})
    choice.precheck_backends()
    with pytest.warns(UserWarning, match="uses torch on cpu, because numba on cpu .* crashed"):
        assert train(world, TrainConfig(epochs=3)).config.engine == "torch"


@pytest.mark.parametrize("settings", [{}, {"device": "cuda"}, {"engine": "triton"}])
def test_unsupported_gpu_falls_back_with_warning(world, mock_hardware, settings):
    mock_hardware("cuda", results={TRITON: NO_KERNELS, CUDA: NO_KERNELS})
    assert choose_test_backend(world, epochs=10_000, **settings) == (
        NUMBA,
        "This run uses numba on cpu, because triton on cuda does not work here: "
        "CUDA error: no kernel image is available for execution on the device.",
    )


def test_numba_init_failure_falls_back_to_torch(world, mock_hardware, monkeypatch):
    def raise_import_error(*_):
        raise ImportError("libLLVM is missing\nand much else")

    mock_hardware()
    monkeypatch.setattr(NumbaEngine, "__init__", raise_import_error)
    with pytest.warns(UserWarning, match=r"does not work here: libLLVM is missing\.$"):
        assert train(world, TrainConfig(epochs=3)).config.engine == "torch"


def test_check_reruns_only_for_new_driver_or_expired_failure(world, mock_hardware, monkeypatch):
    old_results = {b: replace(CHECK_RESULTS[b], made_at=0) for b in CHECK_RESULTS}
    checked_backends = mock_hardware(
        "mps", results=old_results | {MPS: CheckResult("out of memory", made_at=0)}
    )
    choose_test_backend(world, epochs=10_000)
    choose_test_backend(world, epochs=10_000)
    assert checked_backends == [NUMBA, TORCH, MPS, MPS]
    monkeypatch.setattr(checks, "_describe_environment", lambda device: "a new driver")
    choose_test_backend(world, epochs=10_000)
    assert checked_backends[4:] == [NUMBA, TORCH, MPS]


def test_slow_softmax_warning_runs_no_gpu_check(world, mock_hardware, monkeypatch):
    checked_backends = mock_hardware("cuda")
    monkeypatch.setattr(
        "w2v_core.training.backends.cpu_time._measure_seconds_per_logit", lambda: 1e-5
    )
    config = resolve_config(world, TrainConfig(output_layer="softmax"))
    assert "hours" in get_slow_softmax_warning(world, config)
    assert checked_backends == []
    checks.get_or_run_check(CUDA)
    assert get_slow_softmax_warning(world, config) is None


@pytest.mark.parametrize(
    ("check_function", "reason"),
    [(lambda *_: os.abort(), "it crashed"), (lambda *_: time.sleep(60), "timed out")],
)
def test_crashed_or_hung_check_is_cached_as_failure(check_function, reason, monkeypatch):
    monkeypatch.setattr(checks, "_run_self_check", check_function)
    monkeypatch.setattr(checks, "TIMEOUT_SECONDS", 0.3 if reason == "timed out" else 60)
    assert reason in checks.get_or_run_check(NUMBA).reason
    assert reason in checks.load_cached_check(NUMBA).reason


def test_ctrl_c_does_not_stop_check(monkeypatch):
    result_json = CheckResult().to_json()

    def interrupt_check(*_):
        signal.raise_signal(signal.SIGINT)
        return result_json

    monkeypatch.setattr(checks, "_run_self_check", interrupt_check)
    assert checks.get_or_run_check(NUMBA).passed


@pytest.mark.parametrize(
    "error",
    [WorkerExitError(0xC000013A), WorkerExitError(1, has_started=False)],
    ids=["Ctrl-Break on Windows", "Ctrl-C during start-up"],
)
def test_check_killed_by_console_is_not_cached(error, monkeypatch):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(WorkerProcess, "call", raise_error)
    assert not checks.get_or_run_check(NUMBA).passed
    assert checks.load_cached_check(NUMBA) is None


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM", "SIGKILL"])
def test_check_killed_by_signal_is_not_cached(name, monkeypatch):
    def kill_check(*_):
        for ignored in signal.SIGINT, signal.SIGHUP:
            signal.signal(ignored, signal.SIG_DFL)
        os.kill(os.getpid(), getattr(signal, name))

    monkeypatch.setattr(checks, "_run_self_check", kill_check)
    assert not checks.get_or_run_check(NUMBA).passed
    assert checks.load_cached_check(NUMBA) is None


def test_self_check_detects_incorrect_update(monkeypatch):
    original_train_windows = NumbaEngine.train_windows
    monkeypatch.setattr(
        NumbaEngine,
        "train_windows",
        lambda e, w, d, rate, *_, **k: original_train_windows(e, w, d, 0.9 * rate, **k),
    )
    assert "differs from autograd" in self_check.run_check(NUMBA, is_timed=False).reason


def test_self_check_detects_engine_that_does_not_learn(monkeypatch):
    monkeypatch.setattr(Loop, "_compute_learning_rate", lambda *_: 1e-5)
    assert "analogy accuracy" in self_check.run_check(NUMBA, is_timed=False).reason


def test_check_command_reports_all_backends(run, monkeypatch):
    monkeypatch.setattr("w2v_core.cli.training.DEFAULT_SAMPLE", "sample:world")
    status, stdout, _ = run("check", "--json")
    report = json.loads(stdout)
    assert [(row["engine"], row["device"]) for row in report["engines"]] == hardware.list_backends()
    assert all(row["passed"] and row["reason"] is None for row in report["engines"]), report
    assert all(row["words_per_second"] > 0 for row in report["engines"])
    assert (status, report["auto"]) == (0, {"engine": "numba", "device": "cpu"})


def test_missing_device_error_names_device(world, mock_hardware):
    mock_hardware()
    with pytest.raises(ExplorerError, match="no cuda device"):
        train(world, TrainConfig(device="cuda"))


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": 900, "memory.current": 500, "memory.stat": "anon 7\ninactive_file 100"},
        {
            "memory/memory.limit_in_bytes": 900,
            "memory/memory.usage_in_bytes": 500,
            "memory/memory.stat": "total_inactive_file 100",
        },
    ],
)
def test_available_memory_respects_cgroup_limit(files, tmp_path, monkeypatch, world):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    assert machine.get_available_memory() == 500
    with pytest.raises(ExplorerError, match="lower the dimensions"):
        train(world)
    (tmp_path / next(iter(files))).write_text("max\n")
    assert machine.get_available_memory() > 10**6


def test_default_threads_respect_cgroup_limit(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert machine.get_default_threads.__wrapped__() == 1
