"""Runs cells that share their draws, each under its recommenders, one population at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from exante.beliefs.walk import plan, walk
from exante.metrics.crowd import MAX_COMPARED, compared_users
from exante.metrics.measures import Totals, diversity
from exante.metrics.tally import Roles, Runs, Tally
from exante.recommenders.entries import REGIMES, Entry
from exante.simulation.cell import Cell
from exante.simulation.loop import Played, play
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.world.draws import Block, Draws, Population, Stream, blocks
from exante.world.ring_covariance import RingCovariance

_REGIME_ENTRIES = {name: Entry(name, name) for name in REGIMES}


class Arm(NamedTuple):
    """One cell under one recommender: what each row of results is about."""

    cell: Cell
    entry: Entry


class Outcome(NamedTuple):
    """One population's results, for each arm of a batch."""

    totals: Totals
    details: dict[str, Any]
    """Where asked for: `welfare` and `diversity` as arms x users, `item` and `value` as arms x users x periods."""


class Oversight(NamedTuple):
    """How the caller follows and spreads the work."""

    tick: Callable[[float], None] = lambda share: None
    """Told each share of a population's work that is done. It may raise, to stop the run."""
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map
    """Runs the blocks of a population."""

    def scaled(self, whole: float) -> "Oversight":
        return Oversight(lambda share: self.tick(share * whole), self.map)


def batch_key(cell: Cell) -> Hashable:
    """Equal for cells that can run in one batch."""
    experiment = cell.experiment
    return cell.world.draws_key, experiment.users, experiment.periods, cell.local_distance, experiment.crowd_every


class _Walk(NamedTuple):
    ring: RingCovariance
    plan: tuple[float, ...]
    regime: str


def _route(cell: Cell, entry: Entry) -> _Walk | Arm:
    """The whole-path kernel where it applies, else the loop. Equal routes give equal paths."""
    experiment = cell.experiment
    if entry.prototype is None and not experiment.choice_noise and not experiment.private_signals:
        expected, uncertainty = cell.start(entry.name)
        ring, *others = uncertainty.parts or [uncertainty.own]
        if isinstance(ring, RingCovariance) and all(other == ring for other in others):
            risk = experiment.risk_aversion, experiment.risk_aversion_spread
            variance = uncertainty.common_variance + uncertainty.own_variance
            return _Walk(ring, plan(expected, cell.world.scales, variance, *risk, cell.tolerance), entry.name)
    return Arm(cell, entry)


class Batch:
    """`none` and `omniscient` always run, since the other results are measured against them."""

    def __init__(self, arms: Sequence[Arm], keep: Sequence[str] = ()) -> None:
        self.arms, self._cell, self._keep = arms, arms[0].cell, keep
        route_of, unaided, informed = cache(_route), _REGIME_ENTRIES["none"], _REGIME_ENTRIES["omniscient"]
        routes = [
            [route_of(cell, each) for each in (_REGIME_ENTRIES.get(entry.name, entry), unaided, informed)]
            for cell, entry in arms
        ]
        by_ring: dict[RingCovariance, list[_Walk]] = {}
        self._looped: list[Arm] = []
        for route in dict.fromkeys(route for column in zip(*routes, strict=True) for route in column):
            if isinstance(route, _Walk):
                by_ring.setdefault(route.ring, []).append(route)
            else:
                self._looped.append(route)
        walks = [each for group in by_ring.values() for each in group]
        number = {route: index for index, route in enumerate([*walks, *self._looped])}
        self._plans = {ring: np.array([each.plan for each in group]) for ring, group in by_ring.items()}
        self._roles = Roles(*np.array([[number[route] for route in each] for each in routes]).T.copy())
        regimes = np.array([*(each.regime for each in walks), *(arm.entry.name for arm in self._looped)])
        self._partial = np.flatnonzero(regimes == "partial")
        self._omniscient_walks = np.flatnonzero(regimes[: len(walks)] == "omniscient")
        self._runs = len(number)

    def run(self, population: Population, oversight: Oversight) -> Outcome:
        cell, space = self._cell, self._cell.world.space
        users, periods = cell.experiment.users, cell.experiment.periods
        ranges = blocks(users, space.size)
        guided = [arm for arm in self._looped if arm.entry.prototype is not None]
        drawn = {each: self._draw(population, each) for each in ranges} if guided else {}
        step = 1 / (len(guided) * periods + 1)
        played = {arm: play(*arm, list(drawn.values()), lambda *_: oversight.tick(step))[:3] for arm in guided}

        def run_block(rows: range) -> Runs:
            block, draws = drawn.get(rows) or self._draw(population, rows)
            looped = [
                Played._make([*(column[rows.start : rows.stop] for column in played[arm]), None])
                if arm in played
                else play(*arm, [(block, draws)], lambda *_: oversight.tick(0))
                for arm in self._looped
            ]
            return self._gather(population, draws, looped)

        tally = Tally(
            space, self._roles, (self._runs, users, periods), cell.local_distance, cell.experiment.crowd_every
        )
        details: dict[str, list[Any]] = {}
        for runs in oversight.map(run_block, ranges):
            value, distance = tally.add(runs)
            kept: dict[str, Any] = {}
            if "users" in self._keep:
                kept = {"welfare": value / periods, "diversity": diversity(distance, periods, space.span)}
            kept |= {"item": runs.paths, "value": runs.values} if "paths" in self._keep else {}
            for name, array in kept.items():
                details.setdefault(name, []).append(array[self._roles.own])
            oversight.tick(step / len(ranges))
        compared = compared_users(users, population.stream(Stream.PAIRS) if users > MAX_COMPARED else None)
        return Outcome(tally.totals(compared), {name: np.concatenate(parts, 1) for name, parts in details.items()})

    def _draw(self, population: Population, rows: range) -> tuple[Block, Draws]:
        block = Block(population, rows)
        return block, self._cell.world.draw(block, self._cell.experiment.periods)

    def _gather(self, population: Population, draws: Draws, looped: list[Played]) -> Runs:
        periods = self._cell.experiment.periods
        pieces = [walk(draws, ring, plans, periods) for ring, plans in self._plans.items()]
        pieces += [(each.paths[None], each.values[None]) for each in looped]
        paths, values = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
        followed, advised = np.zeros((2, self._runs, periods))
        for run, each in enumerate(looped, self._runs - len(looped)):
            followed[run], advised[run] = (each.followed == 1).sum(axis=0), (each.followed >= 0).sum(axis=0)
        followed[self._omniscient_walks] = advised[self._omniscient_walks] = advised[self._partial] = paths.shape[1]
        if len(self._partial):
            common = draws.common[: self._cell.world.space.size]
            ranks = population.once(("ranks", self._cell.world.draws_key, periods), lambda: _ranks(common, periods))
            _count_followers(paths, self._partial, ranks, np.empty(periods + 1, bool), followed)
        return Runs(paths, values, followed, advised)


def _ranks(common: Floats, periods: int) -> Ints:
    """Each item's rank by common value, or `periods` for all that are too low ever to be recommended."""
    top = np.argpartition(-common, periods - 1)[:periods]
    ranks = np.full(len(common), periods, np.uint32)
    ranks[top[np.argsort(-common[top])]] = np.arange(periods)
    return ranks


@lean_kernel
def _count_followers(paths: Ints, runs: Ints, ranks: Ints, taken: Ints, followed: Floats) -> None:
    """`partial` recommends the untried item with the highest common value."""
    for run in runs:
        for path in paths[run]:
            taken[:], best = False, 0
            for period in range(len(path)):
                rank = ranks[np.uint32(path[period])]
                taken[rank] = True
                if rank == best:
                    followed[run, period] += 1
                    while best < len(path) and taken[best]:
                        best += 1
