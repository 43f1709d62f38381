"""Runs tasks on this machine's threads."""

import threading
from collections.abc import Callable, Generator, Sequence
from functools import partial

from exante.simulation.batch import Oversight
from exante.studies.parts import Part
from exante.studies.tasks import Task
from exante.support.threads import map_on_threads
from exante.world.draws import BLOCK_VALUES

_LARGE_POPULATION = 32 * BLOCK_VALUES


class _Abandoned(BaseException):
    """Ends a worker whose result nobody waits for any more."""


def run_on_threads(
    tasks: Sequence[Task], advance: Callable[[float], None], threads: int, at_once: int
) -> Generator[Part, None, None]:
    """Small populations run side by side, at most `at_once`. Large ones run in turn, with their blocks spread out."""
    abandoned = threading.Event()

    def tick(seconds: float) -> None:
        if abandoned.is_set():
            raise _Abandoned
        advance(seconds)

    try:
        small = [task for task in tasks if not _is_large(task)]
        yield from map_on_threads(lambda task: task.run(Oversight(tick)), small, min(threads, at_once))
        for task in filter(_is_large, tasks):
            yield task.run(Oversight(tick, partial(map_on_threads, threads=threads)))
    finally:
        abandoned.set()


def _is_large(task: Task) -> bool:
    cell = task.pieces[0].batch.arms[0].cell
    if cell.experiment.users * cell.world.space.size < _LARGE_POPULATION:
        return False
    return all(arm.entry.prototype is None for piece in task.pieces for arm in piece.batch.arms)
