"""Cache invalidation on source changes. Each test edits a package copy to simulate an upgrade."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import w2v_core
from w2v_core.common.machine import hash_source_files
from w2v_core.training.backends import checks

# With zero weights, the loss of a single window is ln 2 per target.
LOSS_SCRIPT = """
import numpy as np
from w2v_core.training.engines.numba import kernels, sampling
from w2v_core.training.engines.numba.simd import to_rows
rows, ids = lambda: to_rows(np.zeros((2, 1), "f")), lambda *values: np.array(values, np.int32)
windows = sampling.WindowRanges(ids(0, 1), ids(0, 0), ids(2, 2))
targets = sampling.pad_targets(ids([0], [1]), np.ones((2, 1), np.int8), ids(1, 1))
scratch = kernels.ScratchBuffers(ids(0, 0), rows(), np.zeros((2, 16), "f"), np.zeros(0, "f"))
loss, _ = kernels.train_windows(rows(), rows(), windows, (0, 1), targets, True, 0.0, scratch)
print(f"{loss:.2f}", "cached" if kernels.train_windows.stats.cache_hits else "compiled")
"""
CACHE_PATH_SCRIPT = """
from w2v_core.training.backends import checks
print(checks._get_cache_path(checks.Backend("numba", "cpu")).name)
"""


@pytest.fixture
def package_copy(tmp_path):
    source, ignore_caches = Path(w2v_core.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "w2v_core", ignore=ignore_caches)


def run_script(script, package_copy):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=package_copy.parent, text=True).strip()


def test_kernel_recompiles_when_dependency_source_changes(package_copy):
    assert [run_script(LOSS_SCRIPT, package_copy) for _ in range(2)] == [
        "0.69 compiled",
        "0.69 cached",
    ]
    with (package_copy / "training/engines/numba/simd.py").open("a") as file:
        file.write("import numba\ncompute_logistic_steps = numba.njit(lambda *_: np.float32(7))\n")
    assert run_script(LOSS_SCRIPT, package_copy) == "7.00 compiled"


def test_check_cache_path_changes_with_source(package_copy, monkeypatch):
    def get_cache_name():
        return checks._get_cache_path(checks.Backend("numba", "cpu")).name

    monkeypatch.setattr(checks, "_PACKAGE_DIRECTORY", package_copy)
    monkeypatch.setattr(checks, "hash_source_files", hash_source_files.__wrapped__)
    monkeypatch.setattr(checks, "_describe_environment", checks._describe_environment.__wrapped__)
    original_name = run_script(CACHE_PATH_SCRIPT, package_copy)
    assert get_cache_name() == original_name
    with (package_copy / "training/engines/numba/kernels.py").open("a") as file:
        file.write("_INPUT_PREFETCH_DISTANCE = 7\n")
    assert get_cache_name() != original_name
