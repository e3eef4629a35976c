"""Advice on which torch build to install when the current one cannot use the NVIDIA GPU.

The limits are from the support matrix in PyTorch's RELEASE.md. Its last release with a build for
CUDA 12.6 is 2.14, and only that build supports a driver before 580 or a GPU before Turing.
"""

import subprocess
from contextlib import suppress
from typing import NamedTuple

from w2v_core.training.backends.hardware import get_available_devices


class _TorchBuild(NamedTuple):
    cuda_major: str
    min_driver: int
    min_capability: float
    max_capability: float
    install_options: str  # for `uv tool install`


_BUILDS = (
    _TorchBuild("13", 580, 7.5, 99, "--torch-backend cu132"),
    _TorchBuild("12", 525, 5.0, 9.0, "--torch-backend cu126 --with torch==2.14.1 and no -c"),
)


def query_nvidia_smi(fields: str) -> str:
    """Return one CSV line of `fields` per GPU, or "" if there is no NVIDIA driver."""
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(query, stderr=subprocess.DEVNULL, timeout=20, text=True)
    return ""


def get_install_advice() -> str | None:
    """Return why torch cannot use the NVIDIA GPU and what to do, or None if no fix is needed."""
    try:
        name, driver, capability = (
            query_nvidia_smi("name,driver_version,compute_cap").split("\n")[0].rsplit(", ", 2)
        )
        driver_major, compute_capability = int(driver.partition(".")[0]), float(capability)
    except ValueError:
        return None
    import torch  # slow, and needed only with an NVIDIA driver

    compatible_builds = [
        build
        for build in _BUILDS
        if build.min_capability <= compute_capability <= build.max_capability
    ]
    usable_builds = [build for build in compatible_builds if driver_major >= build.min_driver]
    cuda_major = (torch.version.cuda or "").partition(".")[0]
    is_card_too_old = cuda_major == _BUILDS[0].cuda_major and _BUILDS[0] not in compatible_builds
    is_usable = any(build.cuda_major == cuda_major for build in usable_builds)
    if is_usable or ("cuda" in get_available_devices() and not is_card_too_old):
        return None
    if not compatible_builds:
        return f"No build of torch can use the {name}, so training stays on the CPU."
    if not usable_builds:
        min_driver = min(build.min_driver for build in compatible_builds)
        return f"To train on the {name}, update its driver to {min_driver} or newer."
    return (
        f"This build of torch ({torch.__version__}) cannot use the {name} with driver {driver}. "
        f"Install again with --reinstall {usable_builds[0].install_options}, as "
        "docs/install.md shows."
    )
