"""The decorators that compile this package's functions and cache them on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from w2v_core.common.machine import hash_source_files

compile_inline = njit(inline="always")


def compile_function(function: Callable[..., Any], **options: bool) -> Any:
    """Compile `function`, with a cache entry that any change in this directory invalidates.

    numba keys its cache on a function's name and checks only that function's file. These functions
    inline code from other files, so the name gets a fingerprint of the directory.
    """
    function.__qualname__ += f"_{hash_source_files(Path(__file__).parent)}"
    return njit(nogil=True, cache=True, error_model="numpy", **options)(function)


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile a `function` that allocates no memory, without reference counting."""
    return compile_function(function, _nrt=False)
