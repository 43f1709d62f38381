"""What a study will take in time and memory, roughly, before it runs."""

import time
from collections.abc import Sequence

import psutil

from exante.beliefs.solvers import bytes_per_user
from exante.metrics.crowd import MAX_COMPARED
from exante.metrics.names import METRICS
from exante.recommenders.entries import Entry
from exante.simulation.batch import Arm, Batch, Oversight
from exante.simulation.cell import Cell
from exante.studies.study import Study
from exante.support.errors import InputError
from exante.world.draws import BLOCK_VALUES, Population
from exante.world.ring_covariance import RingCovariance
from exante.world.settings import Experiment

_PILOT_USERS, _PILOT_PERIODS = 16, 10
_GUIDED_SLOWDOWN = 60
"""How much slower than a regime a recommender is taken to be, until it has been timed."""


class Pace:
    """Seconds of one core for one population of an arm."""

    def __init__(self) -> None:
        self._slowdown: dict[Entry, float] = {}

    def seconds(self, arm: Arm) -> float:
        guided = arm.entry.prototype is not None
        return _regime_seconds(arm.cell) * (self._slowdown.get(arm.entry, _GUIDED_SLOWDOWN) if guided else 1)

    def time_recommenders(self, study: Study) -> bool:
        """Try each on a few users of a middling cell, since a plug-in's pace cannot be guessed. Were there any?"""
        cell = study.cells[len(study.cells) // 2]
        users = cell.world.fixed.get("users", min(cell.experiment.users, _PILOT_USERS))
        smaller = {"users": users, "periods": min(cell.experiment.periods, _PILOT_PERIODS), "warmup": 0}
        pilot = Cell(cell.world, Experiment.checked(vars(cell.experiment) | smaller))
        for entry in study.entries:
            if entry.prototype is not None:
                batch = Batch([Arm(pilot, entry)])
                for _ in range(2):  # the first pass may compile
                    start = time.perf_counter()
                    batch.run(Population(study.seed, 0), Oversight())
                self._slowdown[entry] = (time.perf_counter() - start) / _regime_seconds(pilot)
        return bool(self._slowdown)


def _regime_seconds(cell: Cell) -> float:
    experiment, items = cell.experiment, cell.world.space.size
    per_user = 0.4 * items + (80 + cell.world.effort * items) * experiment.periods
    if experiment.choice_noise or experiment.private_signals:
        per_user += (3.5 if experiment.choice_noise else 1.5) * items * experiment.periods
    return (5000 + experiment.users * per_user) * 1e-9


def threads_that_fit(study: Study, batches: Sequence[Batch], in_memory: bool) -> int:
    """How many populations can run at once. Refuses a study of which not even one can."""
    spare = psutil.virtual_memory().available - _result_bytes(study, in_memory)
    needs = {batch: _working_bytes(batch) for batch in batches}
    heaviest = max(needs, key=needs.__getitem__, default=None)
    if heaviest is None:
        return 1
    if needs[heaviest] > spare:
        raise _too_big(study, heaviest.arms[0].cell, needs[heaviest] - spare)
    return spare // needs[heaviest]


def check_results_fit(study: Study, in_memory: bool) -> None:
    if (lacking := _result_bytes(study, in_memory) - psutil.virtual_memory().available) > 0:
        raise _too_big(study, study.cells[0], lacking)


def _too_big(study: Study, cell: Cell, lacking: int) -> InputError:
    free = psutil.virtual_memory().available
    sizes = {name: cell.settings[name] for name in ("items", "users", "periods", "slate", "warmup")}
    listed = ", ".join(f"{name} {size:,}" for name, size in (sizes | {"populations": study.populations}).items())
    return InputError(
        f"this needs about {(free + lacking) / 1e9:,.1f} GB and {free / 1e9:.1f} GB are free; lower one of: {listed}"
    )


def _result_bytes(study: Study, in_memory: bool) -> int:
    per_cell = 0
    for cell in study.cells:
        users, periods = cell.experiment.users, cell.experiment.periods
        per_cell += 600 + in_memory * (30 + 4 * len(METRICS)) * periods
        per_cell += users * (100 * ("users" in study.keep) + 100 * periods * ("paths" in study.keep))
    return per_cell * len(study.entries) * study.populations


def _working_bytes(batch: Batch) -> int:
    cell = batch.arms[0].cell
    users, periods, items = cell.experiment.users, cell.experiment.periods, cell.world.space.size
    block = min(users, max(BLOCK_VALUES // items, 1))
    runs = len(batch.arms) + 2
    total = 200 * items * block + runs * periods * (7 * users + 200 * block) + min(users, MAX_COMPARED) * items // 8
    if any(isinstance(part, RingCovariance) and not part.is_markov for part in cell.assumed.parts):
        total += 8 * periods * items
    heaviest = 0
    for arm in batch.arms:
        at = arm.cell.experiment
        if arm.entry.prototype is not None:
            seen = periods + at.private_signals + min(at.slate * -(-periods // at.every), items)
            per_user = 90 * items + 2 * bytes_per_user(arm.cell.assumed, seen) + 12 * at.slate * periods // at.every
            heaviest = max(heaviest, users * per_user + 100 * at.warmup * periods)
        elif at.choice_noise or at.private_signals:
            heaviest = max(heaviest, block * bytes_per_user(arm.cell.assumed, periods + at.private_signals))
    return total + heaviest
