"""The device that a run will use, from the cached self-checks. It initialises no GPU."""

from functools import cache
from typing import NamedTuple

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.backends import checks, hardware
from w2v_core.training.backends.advice import get_install_advice
from w2v_core.training.backends.choice import list_candidate_backends

_get_install_advice = cache(get_install_advice)  # it starts nvidia-smi


class DeviceForecast(NamedTuple):
    description: str  # the device and, unless it is a GPU, the reason
    speedup: float = 1  # over the CPU


def forecast_device(corpus: Corpus, config: TrainConfig) -> DeviceForecast:
    """Return what `choose_backend` will choose for `config`, whose defaults must be filled in."""
    if hardware.get_available_devices() == ("cpu",):
        if advice := _get_install_advice():
            return DeviceForecast(Message("CPU. {advice}", advice=advice))
        return DeviceForecast(Message("CPU, since PyTorch finds no GPU"))
    if not config.architecture_info.is_network:
        return DeviceForecast(Message("CPU, since PPMI-SVD has no GPU code"))
    if all(backend.device == "cpu" for backend in hardware.list_allowed_backends(config)):
        return DeviceForecast(Message("CPU, since the device or the engine is set to it"))
    faster_on_cpu = DeviceForecast(Message("CPU, since it will finish sooner than the GPU"))
    results = {b: checks.load_cached_check(b) for b in list_candidate_backends(corpus, config)}
    if not (gpu_checks := [check for b, check in results.items() if b.device != "cpu"]):
        return faster_on_cpu
    if not all(results.values()):
        return DeviceForecast(Message("GPU, if it passes its self-check"))
    speeds = {b: c.words_per_second for b, c in results.items() if c and c.words_per_second}
    cpu_speed = max((speed for b, speed in speeds.items() if b.device == "cpu"), default=None)
    if speeds and (fastest := max(speeds, key=speeds.__getitem__)).device != "cpu":
        description = Message("GPU ({backend})", backend=fastest.name)
        return DeviceForecast(description, speeds[fastest] / (cpu_speed or speeds[fastest]))
    if all(reasons := [check and check.reason for check in gpu_checks]):
        return DeviceForecast(
            Message("CPU, since the GPU failed its self-check: {reason}", reason=reasons[0])
        )
    return faster_on_cpu
