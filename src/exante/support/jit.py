"""The decorators behind every compiled function.

Kernels are serial and release the GIL; parallelism comes from `support.threads`, because Numba's own aborts the
process when called from threads or before a fork.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _decorator(**options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        compile_with = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return cast(Function, numba.njit(cache=True, **compile_with)(function))
        except RuntimeError:  # no cache folder is writable
            return cast(Function, numba.njit(**compile_with)(function))

    return decorate


kernel = _decorator()
"""Strict IEEE arithmetic."""

summing_kernel = _decorator(fastmath={"reassoc", "contract", "nsz"})
"""May reorder sums, so that reductions vectorise. Infinities and NaN keep their meaning."""
