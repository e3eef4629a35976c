"""The devices and engines available on this machine, and memory checks for a run."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.config.variants import (
    ARCHITECTURES,
    ENGINES,
    OPTIMIZER_LABELS,
    OUTPUT_LAYERS,
    EngineInfo,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_available_memory
from w2v_core.common.messages import Message, join_with_or
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.engines.interface import Engine
from w2v_core.training.parameters import NetworkParameters

_MATRIX_COPIES = 6  # input and output: in the network, in the engine, and in the file being saved


class Backend(NamedTuple):
    """An engine on a device."""

    engine: str
    device: str

    @property
    def name(self) -> str:
        return Message("{engine} on {device}", engine=self.engine, device=self.device)


FALLBACK_BACKEND = Backend("torch", "cpu")


@cache
def get_available_devices() -> tuple[str, ...]:
    """Return the device names. Only the first call queries the drivers; the app makes it early."""
    if not _has_gpu_driver():
        return ("cpu",)
    import torch

    availability = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return ("cpu", *(device for device, is_available in availability.items() if is_available))


def _has_gpu_driver() -> bool:
    """Return whether torch could find a GPU, without the seconds that importing it takes."""
    with suppress(OSError):
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        return True
    return sys.platform == "darwin" or Path("/dev/kfd").exists() or "rocm" in version("torch")


def restrict_device_to_cpu(config: TrainConfig) -> TrainConfig:
    """Return `config` with the CPU as its device, unless its device or engine rules that out."""
    has_cpu_engine = config.engine == "auto" or "cpu" in ENGINES[config.engine].devices
    return replace(config, device="cpu") if config.device == "auto" and has_cpu_engine else config


def list_backends(devices: Sequence[str] = ()) -> list[Backend]:
    """Return the installed backends on `devices`, by default all. Custom kernels come first."""
    return [
        Backend(engine.name, device)
        for engine in ENGINES.values()
        for device in devices or get_available_devices()
        if device in engine.devices and find_spec(engine.name)
    ]


def list_allowed_backends(config: TrainConfig) -> list[Backend]:
    """Return the backends that support and are allowed by `config`, or raise if there are none."""
    device, engine = config.device, config.engine
    if device not in ("auto", "cpu") and device not in get_available_devices():
        raise ExplorerError(
            "This machine has no {device} device; choose auto or cpu.", device=device
        )
    if engine not in ("auto", *config.list_supported_engines()):
        raise ExplorerError(
            "The {engine} engine has only {models}; choose the {other} engine.",
            engine=engine,
            models=_format_supported_models(ENGINES[engine]),
            other=config.list_supported_engines()[0],
        )
    allowed = [
        backend
        for backend in list_backends(() if device == "auto" else [device])
        if engine in ("auto", backend.engine)
        if backend.engine in config.list_supported_engines()
    ]
    if not allowed:
        devices = join_with_or(map(str.upper, ENGINES[engine].devices))
        raise ExplorerError(
            "The {engine} engine needs a {devices} device and the {engine} package; choose another "
            "engine.",
            engine=engine,
            devices=devices,
        )
    return allowed


@contextmanager
def translate_gpu_memory_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # Apple's GPU has no error class of its own
        if "out of memory" not in str(error):
            raise
        raise ExplorerError(
            "The GPU ran out of memory; close other programs that use it, lower the dimensions, "
            "raise min count, or set the device to CPU."
        ) from error


def check_memory(row_count: int, config: TrainConfig) -> None:
    """Raise, before any allocation, if a model of `row_count` rows exceeds the free memory."""
    dim, matrix_count = config.dim, _MATRIX_COPIES * (2 if config.optimizer == "adam" else 1)
    required_bytes, free_bytes = matrix_count * 4 * row_count * dim, get_available_memory()
    if required_bytes > free_bytes:
        raise ExplorerError(
            "{rows:,} vectors of {dim} dimensions need {needed:.1f} GB of memory and {free:.1f} GB "
            "is free; raise min count or lower the dimensions.",
            rows=row_count,
            dim=dim,
            needed=required_bytes / 1000000000.0,
            free=free_bytes / 1000000000.0,
        )


def start_engine(parameters: NetworkParameters, corpus: Corpus, config: TrainConfig) -> Engine:
    """Create the engine that `config.engine` names, which must not be "auto"."""
    if config.engine == "numba":
        from w2v_core.training.engines.numba.engine import NumbaEngine

        return NumbaEngine(parameters, corpus, config)
    if config.engine == "triton":
        from w2v_core.training.engines.triton.engine import TritonEngine

        return TritonEngine(parameters, corpus, config)
    from w2v_core.training.engines.torch.engine import TorchEngine

    return TorchEngine(parameters, corpus, config)


def _format_supported_models(engine: EngineInfo) -> str:
    labels: tuple[list[str], ...] = (
        [ARCHITECTURES[name].label for name in engine.architectures],
        [OUTPUT_LAYERS[name].label for name in engine.output_layers],
        [OPTIMIZER_LABELS[name] for name in engine.optimizers],
    )
    networks, layers, optimizers = map(join_with_or, labels)
    models = Message(
        "{networks} with {layers}, and {optimizers}",
        networks=networks,
        layers=layers,
        optimizers=optimizers,
    )
    if engine.has_extensions:
        return models
    return Message("{models}, without position-aware context or subwords", models=models)
