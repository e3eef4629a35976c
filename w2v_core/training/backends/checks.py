"""Running a backend's self-check in a child process, and caching the result on disk.

A broken driver or a miscompiled kernel can crash or hang a process, so the check must not run in
the one that holds the user's work.
"""

import hashlib
import os
import platform
import threading
import time
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_default_threads, hash_source_files, lower_priority
from w2v_core.common.messages import Message
from w2v_core.common.processes import WorkerExitError, WorkerProcess
from w2v_core.training.backends.advice import query_nvidia_smi
from w2v_core.training.backends.check_result import CheckResult, summarize_error
from w2v_core.training.backends.hardware import Backend

TIMEOUT_SECONDS = 300  # Triton compiles its kernels first
_FAILURE_TTL_SECONDS = 24 * 3600  # failures expire: another program may have filled the GPU
# SIGHUP, SIGINT, SIGKILL and SIGTERM, and Windows' status for Ctrl-Break or a closed console.
_KILLED_EXIT_CODES = (-1, -2, -9, -15, 0xC000013A)
_PACKAGE_DIRECTORY = Path(__file__).parents[2]
_LIBRARIES = ("torch", "triton", "numba", "llvmlite", "numpy")
_check_lock = threading.Lock()  # concurrent checks would distort each other's timing


def load_cached_check(backend: Backend) -> CheckResult | None:
    """Return the unexpired result for `backend` with this driver, libraries and source, or None."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        check = CheckResult.from_json(_get_cache_path(backend).read_bytes())
        if check.passed or time.time() - check.made_at < _FAILURE_TTL_SECONDS:
            return check
    return None


def get_or_run_check(backend: Backend, is_timed: bool = True) -> CheckResult:
    """Return the cached result for `backend`, or run the check if it or its timing is missing."""
    with _check_lock:
        check = load_cached_check(backend)
        lacks_timing = check and check.passed and is_timed and not check.words_per_second
        return check if check and not lacks_timing else run_and_cache_check(backend, is_timed)


def run_and_cache_check(backend: Backend, is_timed: bool = True) -> CheckResult:
    """Run the self-check of `backend` in a child process, and cache the result.

    Unless `is_timed`, it runs at idle priority with no timeout. A check that was killed from
    outside is not cached.
    """
    try:
        with closing(WorkerProcess(is_quiet=True)) as process:
            timeout = TIMEOUT_SECONDS if is_timed else None
            check = CheckResult.from_json(
                process.call(_run_self_check, backend, is_timed, timeout=timeout)
            )
    except TimeoutError:
        check = CheckResult(
            Message(
                "its check timed out after {timeout_seconds} seconds",
                timeout_seconds=TIMEOUT_SECONDS,
            )
        )
    except OSError as error:
        check = CheckResult(
            Message("its check could not be started ({strerror})", strerror=error.strerror)
        )
    except WorkerExitError as error:
        check = CheckResult(
            Message("it crashed with status {returncode}", returncode=error.exit_code)
        )
        if error.exit_code in _KILLED_EXIT_CODES or not error.has_started:  # not the engine's fault
            return check
    except Exception as error:  # from an import in the child
        check = CheckResult(summarize_error(error))
    with suppress(OSError, ExplorerError):  # only a cache
        _get_cache_path(backend).parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(_get_cache_path(backend)) as file:
            file.write(check.to_json().encode())
    return check


def _run_self_check(backend: Backend, is_timed: bool) -> str:
    """Run in the child process, and return the result as JSON."""
    if not is_timed:
        lower_priority()
    from w2v_core.training.backends.self_check import run_check  # imports torch, for seconds

    return run_check(backend, is_timed).to_json()


def get_cache_directory() -> Path:
    return user_cache_path("word2vec-explorer", appauthor=False) / "checks"


def _get_cache_path(backend: Backend) -> Path:
    digest = hashlib.sha256(_describe_environment(backend.device).encode()).hexdigest()[:16]
    return get_cache_directory() / f"{backend.engine}-{backend.device}-{digest}.json"


@cache
def _describe_environment(device: str) -> str:
    """Return all that a check on `device` depends on. The OS version covers Apple's driver."""
    components: list[object] = [platform.platform(), platform.python_version()]
    components += [
        np.show_config("dicts")["SIMD Extensions"],  # those of this CPU
        get_default_threads(),
        hash_source_files(_PACKAGE_DIRECTORY),
    ]
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            components.append(version(library))
    if device == "cuda":
        components.append(os.environ.get("CUDA_VISIBLE_DEVICES"))
        components.append(query_nvidia_smi("uuid,name,driver_version"))
    return repr(components)
