"""Serving together the requests that arrive while earlier ones are being served.

Scoring thirty users costs far less than thirty times one, and their slates share one commit. Nobody waits for company:
a request that finds the worker idle is a batch of one.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_BATCH = 32


class Batches(Generic[Job, Result]):
    def __init__(self, work: Callable[[Sequence[Job]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def submit(self, job: Job) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, result))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return await asyncio.shield(result)

    async def _drain(self) -> None:
        while self._waiting:
            jobs, futures = zip(
                *(self._waiting.popleft() for _ in range(min(MAX_BATCH, len(self._waiting)))), strict=True
            )
            try:
                results = await asyncio.to_thread(self._work, jobs)
            except Exception as error:
                for future in futures:
                    future.set_exception(error)
            else:
                for future, result in zip(futures, results, strict=True):
                    future.set_result(result)
