"""Keeping BLAS to one thread for a moment, cheaply enough to do so for each user.

One user's products are small. On a busy machine, waiting for BLAS's other threads takes many times as long as they do.
"""

import threading
from contextlib import ContextDecorator
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneBlasThread(ContextDecorator):
    """The limit is the whole process's, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0
        self._libraries: list[Any] | None = None

    def __enter__(self) -> None:
        with self._lock:
            if self._libraries is None:  # finding them takes milliseconds
                self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            if not self._callers:
                self._lowered = [(each, count) for each in self._libraries if (count := each.get_num_threads()) > 1]
                for library, _ in self._lowered:
                    library.set_num_threads(1)
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            for library, count in () if self._callers else self._lowered:
                library.set_num_threads(count)


one_blas_thread = _OneBlasThread()
