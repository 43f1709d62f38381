"""Running GIL-free work on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from threadpoolctl import threadpool_limits

from exante.support.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """`threads` checked, or the number of cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}")
    return threads


def map_on_threads(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None) -> Iterator[Result]:
    """`map` on a pool with one BLAS thread per worker. Few jobs are in flight, so memory stays flat."""
    count = thread_count(threads)
    pool = ThreadPoolExecutor(count)
    in_flight: deque[Future[Result]] = deque()
    with threadpool_limits(1, "blas"):
        try:
            for job in jobs:
                in_flight.append(pool.submit(work, job))
                if len(in_flight) > 2 * count:
                    yield _awaited(in_flight.popleft())
            while in_flight:
                yield _awaited(in_flight.popleft())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for running jobs


def _awaited(future: Future[Result]) -> Result:
    # Polars' handler for Ctrl-C restarts an untimed wait, which would then last until the job is done.
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()
