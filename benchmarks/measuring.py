"""Time and memory measurement. A subprocess isolates the peak memory of each call."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.gensim_reference.environment import GENSIM_PYTHON, run_with_gensim

__all__ = ["GENSIM_PYTHON", "run_with_gensim"]


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float
    result: Any


def measure_call(function: Callable[..., Any], *arguments: Any) -> Measurement:
    start = time.perf_counter()
    result = function(*arguments)
    return Measurement(time.perf_counter() - start, get_peak_megabytes(), result)


def run_in_subprocess(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def get_peak_megabytes() -> float:
    """Return this process's peak resident memory, in MB."""
    if sys.platform == "linux":  # there, getrusage includes the parent's memory
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
