"""Keeping BLAS to one thread for a while, cheaply enough to do so for each user, and from any thread.

Our products are small and our own threads are busy, so waiting for BLAS's takes many times as long as the work.
"""

import sys
import threading
from contextlib import ContextDecorator
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneBlasThread(ContextDecorator):
    """The limit is the whole process's, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = self._modules = 0
        self._libraries: list[Any] = []
        self._lowered: dict[Any, int] = {}

    def __enter__(self) -> None:
        with self._lock:
            # Finding the libraries takes milliseconds, and only an import can bring a new one.
            if imported := self._modules != len(sys.modules):
                self._modules = len(sys.modules)
                self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            for library in self._libraries if imported or not self._callers else ():
                if (count := library.get_num_threads()) > 1:
                    self._lowered[library] = count
                    library.set_num_threads(1)
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            while self._lowered and not self._callers:
                library, count = self._lowered.popitem()
                library.set_num_threads(count)


one_blas_thread = _OneBlasThread()
