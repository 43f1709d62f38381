"""The platform between a recommender and the people: it keeps the log, and lets nothing hidden through."""

import copy
from typing import Any

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.recommenders.entries import Entry
from exante.recommenders.protocol import Breach, blaming, checked_items, checked_slates
from exante.recommenders.view import Events, View
from exante.simulation.cell import Cell
from exante.simulation.people import People
from exante.support.arrays import Bools, Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import lean_kernel
from exante.world.draws import Population, Stream

NO_EVENTS = Events(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0))


def check_admissible(entry: Entry, cell: Cell) -> None:
    if entry.prototype is None or cell.experiment.disclosure != "prediction":
        return
    if not entry.predicts:
        raise InputError(f"disclosure must be 'common' for {entry.name!r}, which predicts no number on the value scale")
    if cell.experiment.disclosure_noise == 0 and "values" not in entry.knows:
        raise InputError(f"disclosure_noise must be above 0 for {entry.name!r}, whose predictions are not the truth")


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


class Platform:
    def __init__(self, entry: Entry, cell: Cell, people: People, population: Population, warmup: Events) -> None:
        self._entry, self._people, experiment = entry, people, cell.experiment
        users, items = people.tried.shape
        self._rows = np.arange(users)[:, None]
        self._choices = np.full((users, experiment.periods), NOTHING, np.int32)
        self._ratings = np.full(self._choices.shape, np.nan)
        rounds = -(-experiment.periods // experiment.every)
        self.slates = np.full((users, rounds, experiment.slate), NOTHING, np.int32)
        self.predictions = np.full(self.slates.shape if entry.predicts else 0, np.nan)
        self._tried, self._stale = people.tried.copy(), people.tried.copy()
        self._questions_left = np.full(users, experiment.questions)
        self._answers = NO_EVENTS
        self._exact = experiment.disclosure == "prediction" and experiment.disclosure_noise == 0

        secrets = {
            "laws": lambda: cell.laws,
            "common": lambda: _read_only(people.common[:items].copy()),
            "priors": lambda: _read_only(people.beliefs.prior[:, :items].copy()),
            "values": lambda: _read_only(people.values[:, :items].copy()),
        }
        self._start = View(
            cell.world.space,
            users,
            items,
            experiment.periods,
            experiment.slate,
            experiment.every,
            experiment.disclosure,
            experiment.choice,
            # Seeded from draws, since a generator keeps its seed, from which the whole world could be redrawn.
            np.random.default_rng(population.stream(Stream.RECOMMENDER).integers(2**63, size=2)),
            tried=_read_only(self._tried),
            stale=_read_only(self._stale),
            warmup=Events(*(_read_only(column.copy()) for column in warmup)),
            questions_left=_read_only(self._questions_left),
            period=0,
            choices=_read_only(self._choices),
            ratings=_read_only(self._ratings),
            slates=_read_only(self.slates),
            answers=NO_EVENTS,
            **{name: secrets[name]() for name in entry.knows},
            **(people.past.for_view(entry.knows) if people.past else {}),
        )
        with blaming(entry.name, 0):
            self._recommender = copy.deepcopy(entry.prototype)
            if hasattr(self._recommender, "start"):
                self._recommender.start(self._view(0))

    def show(self, period: int) -> Ints:
        """Put the recommender's questions, then its slates, to the people."""
        with blaming(self._entry.name, period):
            if hasattr(self._recommender, "ask") and self._questions_left.any():
                self._ask(period)
            returned = self._recommender.recommend(self._view(period))
            slates, predictions = checked_slates(returned, self._people.tried, self._start.slate, self._entry.predicts)
            if (
                self._exact
                and predictions is not None
                and not np.isclose(self._people.values[self._rows, slates], predictions)[slates != NOTHING].all()
            ):
                raise Breach("predicted something other than the true value, which a disclosure_noise of 0 forbids")
        self._people.see(slates, predictions)
        self.slates[:, period // self._start.every, : slates.shape[1]] = slates
        if self._entry.predicts:
            self.predictions[:, period // self._start.every, : slates.shape[1]] = predictions
        if self._start.choice == "free":
            _mark(self._stale, slates)
        return slates

    def record(self, period: int, items: Ints, values: Floats) -> None:
        self._choices[:, period], self._ratings[:, period] = items, values
        _mark(self._tried, items.reshape(-1, 1))
        _mark(self._stale, items.reshape(-1, 1))

    def _ask(self, period: int) -> None:
        asked = checked_items(self._recommender.ask(self._view(period)), self._people.tried, self._start.items)
        users, places = np.nonzero(asked != NOTHING)
        self._questions_left -= np.bincount(users, minlength=len(asked))
        if self._questions_left.min() < 0:
            raise Breach(f"asked user {self._questions_left.argmin()} more questions than her budget has left")
        if len(users):
            items = asked[users, places]
            new = Events(users, items, self._people.beliefs.scores()[users, items])
            self._answers = Events(*(_read_only(np.concatenate(pair)) for pair in zip(self._answers, new, strict=True)))

    def _view(self, period: int) -> View:
        start, view = self._start, object.__new__(View)
        vars(view).update(
            vars(start),
            period=period,
            choices=start.choices[:, :period],
            ratings=start.ratings[:, :period],
            slates=start.slates[:, : period // start.every],
            answers=self._answers,
        )
        return view


@lean_kernel
def _mark(table: Bools, items: Ints) -> None:
    for user in range(len(items)):
        for item in items[user]:
            if item != NOTHING:
                table[user, item] = True
