"""Running GIL-free work on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from exante.support.blas import one_blas_thread
from exante.support.errors import InputError
from exante.support.progress import progress_bar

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
    with one_blas_thread:
        try:
            for job in jobs:
                in_flight.append(pool.submit(work, job))
                if len(in_flight) > 2 * count:
                    yield _awaited(in_flight.popleft())
            while in_flight:
                yield _awaited(in_flight.popleft())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for running jobs


def map_with_progress(
    description: str, work: Callable[[Job], Result], jobs: Sequence[Job], threads: int | None, show: bool
) -> Iterator[Result]:
    """`map_on_threads` under a progress bar. A lone job, or a lone thread's, runs here and spares the pool."""
    if len(jobs) == 1:
        yield work(jobs[0])
        return
    with progress_bar(description, len(jobs), show) as advance:
        for result in map(work, jobs) if threads == 1 else map_on_threads(work, jobs, threads):
            advance(1)
            yield result


def _awaited(future: Future[Result]) -> Result:
    # Polars' handler for Ctrl-C restarts an untimed wait, which would then last until the job is done.
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()
