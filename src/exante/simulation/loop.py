"""The period-by-period loop, for any recommender and for users whom the whole-path kernel does not cover."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from exante.beliefs.choice import NOTHING, best_items
from exante.recommenders.entries import Entry
from exante.recommenders.view import Events
from exante.simulation.cell import Cell
from exante.simulation.people import Drawn, People
from exante.simulation.platform import NO_EVENTS, Platform
from exante.support.arrays import Floats, Ints
from exante.world.draws import Block, blocks

Watcher = Callable[[int, People], None]
"""Called in each period once the slates are seen, before the people choose."""

UNAIDED = Entry("none", "none")


class Played(NamedTuple):
    paths: Ints
    """Users x periods."""
    values: Floats
    followed: Ints
    """Users x periods: 1 or 0, or -1 where nothing was recommended."""
    platform: Platform | None


class Episode:
    """Some users under one regime, or a whole population under one recommender, a period at a time."""

    def __init__(self, cell: Cell, entry: Entry, drawn: Drawn) -> None:
        self.people, self._experiment = People(cell, entry.name, drawn), cell.experiment
        shape = len(self.people.tried), cell.experiment.periods
        self.paths, self.values = np.empty(shape, np.int32), np.empty(shape)
        self.platform: Platform | None = None
        self._allowed: Ints | None = None
        if entry.prototype is not None:
            warmup = Events(*self.people.past.warmup()) if self.people.past else _warmup(cell, drawn)
            self.platform = Platform(entry, cell, self.people, drawn[0][0].population, warmup)

    def advance(self, period: int, watch: Watcher | None = None) -> None:
        platform, experiment = self.platform, self._experiment
        if platform and period % experiment.every == 0:
            slates = platform.show(period)
            self._allowed = slates if experiment.choice == "slate" else None
        if watch:
            watch(period, self.people)
        self.paths[:, period], self.values[:, period] = items, realised = self.people.choose(period, self._allowed)
        if platform:
            platform.record(period, items, realised)


def play(cell: Cell, entry: Entry, drawn: Drawn, watch: Watcher | None = None) -> Played:
    """A regime may be played on any blocks of users. A recommender needs them all."""
    episode, experiment = Episode(cell, entry, drawn), cell.experiment
    people, paths, platform = episode.people, episode.paths, episode.platform
    best = np.full((*paths.shape, 1), NOTHING, np.int32) if people.plan is None else people.plan[..., None]
    for period in range(experiment.periods):
        if entry.name == "omniscient" and people.plan is None:
            best[:, period] = best_items(people.values, people.tried, np.zeros((len(paths), 1)))
        episode.advance(period, watch)
    followed = _followed(paths, platform.slates, experiment.every) if platform else _followed(paths, best, 1)
    return Played(paths, episode.values, followed, platform)


def _followed(paths: Ints, advice: Ints, every: int) -> Ints:
    followed = np.full(paths.shape, -1, np.int8)
    taken = (advice == paths[:, ::every, None]).any(axis=2)
    followed[:, ::every] = np.where((advice != NOTHING).any(axis=2), taken, -1)
    return followed


def _warmup(cell: Cell, drawn: Drawn) -> Events:
    """The ratings of earlier users of the same population, who had no recommender."""
    experiment, population = cell.experiment, drawn[0][0].population

    def make() -> Events:
        earlier = [Block(population, users, warmup=True) for users in blocks(experiment.warmup, cell.world.space.size)]
        played = [play(cell, UNAIDED, [(each, cell.world.draw(each, experiment.periods))]) for each in earlier]
        users = experiment.users + np.repeat(np.arange(experiment.warmup), experiment.periods)
        items, values = (np.concatenate([each[column] for each in played]).ravel() for column in (0, 1))
        return Events(users, items, values)

    return population.once(("warmup", cell), make) if experiment.warmup else NO_EVENTS
