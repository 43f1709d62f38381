"""The decorators behind every compiled function.

Kernels are serial and release the GIL; parallelism comes from `support.threads`, because Numba's own aborts the
process when called from threads or before a fork.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileNotice(event.Listener):
    """Explains the pause, once, when one of our kernels is not in the cache."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and str(compilation.data["dispatcher"].py_func.__module__).startswith("exante."):
            self.said = True
            print("Compiling for this machine, which takes some seconds; later runs reuse it.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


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

lean_kernel = _decorator(_nrt=False)
"""Cannot allocate, and in return counts no references to arrays, which would cost more than a short loop does."""

step = _decorator(_nrt=False, forceinline=True, no_cpython_wrapper=True)
"""A part of kernels: inlined into them, and not callable from Python."""

summing_step = _decorator(_nrt=False, forceinline=True, no_cpython_wrapper=True, fastmath={"reassoc", "contract"})
