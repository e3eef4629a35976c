"""Import of umap-learn without a minute of eager JIT compilation.

It and pynndescent declare signatures for many functions that we never call, and numba compiles a
function with a signature as soon as it is defined. Neither library has an option for that. So
during the import, `numba.njit` drops the signatures, and such a function compiles on first use.
It also drops `parallel=True`, which triples the compilation of loops that take milliseconds.

This patches another library, so only the layout process may use it.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any
from unittest.mock import patch

_EAGERLY_COMPILED = {"umap.layouts.rdist", "umap.utils.tau_rand_int"}  # signatures affect results
_MAIN_LOOP = "_optimize_layout_euclidean_single_epoch"  # UMAP compiles it in every process
deferred_functions: list[Any] = []  # a test checks that none of these is called


@cache
def import_umap() -> Any:
    import numba

    njit = numba.njit

    def compile_lazily(*signature: Any, **options: Any) -> Any:
        options.pop("parallel", None)
        if signature and isinstance(signature[0], FunctionType):
            options["cache"] = options.get("cache") or signature[0].__name__ == _MAIN_LOOP
            return njit(*signature, **options)
        if not signature:
            return njit(**options)

        def wrap_function(function: Callable[..., Any]) -> Any:
            if f"{function.__module__}.{function.__name__}" in _EAGERLY_COMPILED:
                return njit(*signature, **options)(function)
            deferred_functions.append(njit(**options)(function))
            return deferred_functions[-1]

        return wrap_function

    with patch.object(numba, "njit", compile_lazily):
        from umap import UMAP
    return UMAP
