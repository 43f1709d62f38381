"""The three fitted models, with the catalogue and the histories that they were fitted to."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from exante.data.log import Scale
from exante.models.belief.model import BeliefModel
from exante.models.choice.model import ChoiceModel
from exante.models.choice.sets import Option, SetModel, with_statements
from exante.models.history.cells import table_of
from exante.models.history.people import People
from exante.models.learning.embedding import unit_rows
from exante.models.learning.regression import Estimate
from exante.models.rating.model import RatingModel
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError

CREDIBLE_COUNT = 3.0

Rating = tuple[str, str, float | None, float | None]
"""User, item, rating and time. A rating of None is a choice that she has not rated."""
Statement = tuple[str, str, float, float | None, float | None]
"""User, item, expected rating, certainty and time."""
Showing = tuple[str, str, float | None, float | None]
"""User, item, the prediction that she saw, and time."""


@dataclass(frozen=True)
class Effect:
    estimate: Estimate
    randomised: bool


@dataclass(frozen=True)
class Influence:
    """How far a recommendation moves her. Ratings cannot tell, so without logged slates these are assumptions."""

    trust: float = 0.5
    """The share of the way from her belief to a prediction that she moves on seeing it."""
    attention: float = 1.0
    """The chance that she considers a recommended item at all."""
    on_beliefs: Effect | None = None
    on_choices: Effect | None = None
    """The rise in the chance that she takes an item."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """Nothing here changes after the fit, so threads may share it. A log with no ratings has only a choice model."""

    items: list[str]
    titles: list[str | None]
    everyone: People
    scale: Scale | None
    rating: RatingModel | None
    belief: BeliefModel | None
    choice: ChoiceModel
    sets: SetModel | None
    risk_aversion: Estimate | None
    unidentified: str
    """Why `risk_aversion` is None."""
    influence: Influence
    account: list[str]

    @property
    def users(self) -> list[str]:
        return self.everyone.ids

    @property
    def item_counts(self) -> Ints:
        return self.choice.awareness.counts

    @property
    def calibrated(self) -> bool:
        return self.belief is not None and self.belief.calibrated

    @property
    def weight_on_risk(self) -> float:
        """Risk aversion as the models use it: 0 where it is not identified."""
        return self.risk_aversion.value if self.risk_aversion else 0.0

    @property
    def latest(self) -> float:
        """The time of the last choice in the log."""
        return float(self.choice.awareness.trend.ends[-1])

    @cached_property
    def user_index(self) -> dict[str, int]:
        return {user: code for code, user in enumerate(self.users)}

    @cached_property
    def item_index(self) -> dict[str, int]:
        return {item: code for code, item in enumerate(self.items)}

    @cached_property
    def item_vectors(self) -> Floats:
        """Unit rows from companions and content; zeros for an item with neither."""
        awareness = self.choice.awareness
        return table_of(unit_rows(awareness.likeness * np.repeat([1, 0.7, 0.4], awareness.block_widths)))

    @cached_property
    def credibility(self) -> Floats:
        """From near 0 for an item that nobody has taken to 1. Its few raters chose it themselves, and she did not."""
        return (1 - np.exp(-(((self.item_counts + 1) / CREDIBLE_COUNT) ** 2))).astype(np.float32)

    def horizons(self, people: People) -> Floats:
        """The choices that each user is taken to have ahead of her: the more she has made, the more she will."""
        return np.minimum(self._usual_history + 2.0 * people.taken.counts, max(len(self.items) / 15, 1))

    @cached_property
    def _usual_history(self) -> float:
        return float(np.clip(len(self.everyone.taken) / np.count_nonzero(self.everyone.taken.counts), 10, 150))

    def people_at(self, codes: Ints) -> People:
        return self.everyone[np.asarray(codes)]

    def people(
        self,
        users: Sequence[str],
        ratings: Iterable[Rating] = (),
        beliefs: Iterable[Statement] = (),
        shown: Iterable[Showing] = (),
        forget: bool = False,
    ) -> People:
        """What the fit saw of `users`, unless it is to `forget` that, and these further events.

        An unknown user is a new one. An event that repeats another replaces it. A time of None is just after the log.
        """
        codes = [-1 if forget else self.user_index.get(user, -1) for user in users]
        people = self.everyone.take(np.array(codes, np.int64), list(users))
        if ratings := list(ratings):
            people = people.after_taking(*self._coded(users, ratings, "rating"))
        if beliefs := list(beliefs):
            rows, items, values, certainties, times = self._coded(users, beliefs, "belief")
            people = people.after_stating(rows, items, values, certainties, np.full(len(rows), np.nan), times)
        if shown := list(shown):
            people = people.after_seeing(*self._coded(users, shown, None))
        return people

    def option_log_probabilities(self, choices: pl.DataFrame, stated: pl.DataFrame, everyone: People) -> Floats:
        """The log chance of each row of a table of choice sets, given the histories of `everyone` until then."""
        if self.sets is None:
            raise InputError("the model was fitted without choice sets")
        option = Option(self.choice.awareness, self.belief, self.influence.trust, self.weight_on_risk)
        return self.sets.log_probabilities(everyone, with_statements(choices, stated, everyone), option)

    def _coded(self, users: Sequence[str], events: Sequence[tuple[Any, ...]], on_scale: str | None) -> list[Any]:
        """Events as arrays: rows, items, then each column of numbers."""
        whose, items, *numbers = zip(*events, strict=True)
        rows = _codes("user", whose, {user: row for row, user in enumerate(users)})
        codes, (low, high) = _codes("item", items, self.item_index), self._allowed
        if on_scale and self.scale:
            for item, value in zip(items, numbers[0], strict=True):
                unrated = value is None and on_scale == "rating"
                if not (unrated or (isinstance(value, (float, Real)) and low <= float(value) <= high)):
                    raise InputError(
                        f"the {on_scale} of item {item!r} is {value!r}, which is off the scale {low:g} to {high:g}"
                    )
        *values, times = (np.array(column, float) for column in numbers)
        times[np.isnan(times)] = self.latest + 1
        return [rows, codes, *values, times]

    @property
    def _allowed(self) -> tuple[float, float]:
        """The ends of a continuous scale are only the extremes seen so far, so a new rating may pass them a little."""
        if self.scale is None:
            return -math.inf, math.inf
        slack = 0 if self.scale.step else (self.scale.high - self.scale.low) / 2
        return self.scale.low - slack, self.scale.high + slack


def _codes(kind: str, ids: Sequence[str], known: dict[str, int]) -> Ints:
    try:
        return np.fromiter(map(known.__getitem__, ids), np.int64, len(ids))
    except KeyError as stranger:
        raise InputError(f"unknown {kind} {stranger}. Ids are text, so 007 and 7 differ") from None
