"""Cuts what a study still lacks into tasks."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from exante.metrics.measures import Totals, measures
from exante.metrics.names import METRICS, MOMENTS
from exante.simulation.batch import Batch, Oversight, batch_key
from exante.studies.costs import Pace
from exante.studies.parts import Part
from exante.studies.study import Study
from exante.support.arrays import Bools
from exante.world.draws import Population

_BATCH_CHOICES = 150_000
"""A batch makes about this many choices for a block of users, so that its arrays stay in the cache."""
_TASK_SECONDS = (0.005, 0.25)
_TASKS_WANTED = 40


class Piece(NamedTuple):
    batch: Batch
    keys: list[str]
    seconds: float


class Task(NamedTuple):
    """Batches of one shape, which share the normal draws of each of some populations."""

    pieces: list[Piece]
    seed: int
    populations: Sequence[int]

    @property
    def seconds(self) -> float:
        return sum(piece.seconds for piece in self.pieces) * len(self.populations)

    def run(self, oversight: Oversight) -> Part:
        outcomes = []
        for number in self.populations:
            population = Population(self.seed, number)
            outcomes += [piece.batch.run(population, oversight.scaled(piece.seconds)) for piece in self.pieces]
        totals = Totals(*map(np.concatenate, zip(*(each.totals for each in outcomes), strict=True)))
        overall, by_period = measures(totals, self.pieces[0].batch.arms[0].cell.world.space.span)
        details = {name: np.concatenate([each.details[name] for each in outcomes]) for name in outcomes[0].details}
        columns: dict[str, dict[str, Any]] = {
            "populations": dict(zip((*METRICS, *MOMENTS), overall, strict=True)),
            "periods": dict(zip(METRICS, by_period, strict=True)),
            "users": {name: details[name] for name in ("welfare", "diversity") if name in details},
            "paths": {name: details[name] for name in ("item", "value") if name in details},
        }
        keys = [key for piece in self.pieces for key in piece.keys]
        return Part(keys, self.populations, {table: arrays for table, arrays in columns.items() if arrays})


def plan_tasks(study: Study, lacking: Bools, pace: Pace) -> list[Task]:
    """`lacking` is arms x populations. How the work is cut changes no result."""
    groups: dict[Hashable, dict[Hashable, list[int]]] = {}
    for number in np.flatnonzero(lacking.any(axis=1)).tolist():
        cell = study.arms[number].cell
        shape = cell.world.fingerprint, cell.experiment.users, cell.experiment.periods
        groups.setdefault((lacking[number].tobytes(), shape), {}).setdefault(batch_key(cell), []).append(number)

    work = [
        (
            [piece for numbers in group.values() for piece in _pieces(study, numbers, pace)],
            np.flatnonzero(lacking[next(iter(group.values()))[0]]).tolist(),
        )
        for group in groups.values()
    ]
    total = sum(Task(pieces, study.seed, populations).seconds for pieces, populations in work)
    target = float(np.clip(total / _TASKS_WANTED, *_TASK_SECONDS))
    tasks = []
    for pieces, populations in work:
        for packed in _packed(pieces, target):
            size = max(int(target / sum(piece.seconds for piece in packed)), 1)
            tasks += [Task(packed, study.seed, populations[at : at + size]) for at in range(0, len(populations), size)]
    return tasks


def _pieces(study: Study, numbers: list[int], pace: Pace) -> Iterator[Piece]:
    experiment = study.arms[numbers[0]].cell.experiment
    guided = any(study.arms[number].entry.prototype is not None for number in numbers)
    size = 1 if guided else max(_BATCH_CHOICES // (3 * experiment.users * experiment.periods), 1)
    cells = [list(same) for _, same in itertools.groupby(numbers, lambda number: study.arms[number].cell)]
    for at in range(0, len(cells), size):
        chosen = list(itertools.chain(*cells[at : at + size]))
        arms = [study.arms[number] for number in chosen]
        yield Piece(Batch(arms, study.keep), [study.keys[number] for number in chosen], sum(map(pace.seconds, arms)))


def _packed(pieces: list[Piece], target: float) -> Iterator[list[Piece]]:
    packed, seconds = [], 0.0
    for piece in pieces:
        packed.append(piece)
        seconds += piece.seconds
        if seconds >= target:
            yield packed
            packed, seconds = [], 0.0
    if packed:
        yield packed
