"""Real users carried on past the end of the log: what they have in mind, and how a recommendation gets a hearing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.models.advice.outlook import next_logits
from exante.models.fitted import Fitted
from exante.models.history.people import People
from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import summing_kernel
from exante.support.single import Single, exp, largest
from exante.world.draws import Block, Stream

REFRESH = 5
"""Periods for which what she has in mind stands. The choice model is fitted to foresee twice as many choices."""

_LEAST_TIME = Single(1e-30)


class Sequel:
    """Users as the models know them, with simulated choices added to their real ones just after the time `now`."""

    def __init__(self, people: People, now: Floats) -> None:
        self._people, self.now, self.periods = people, now, 0
        self._pending: list[tuple[Ints, Ints, Floats, Floats]] = []

    def add(self, items: Ints, values: Floats) -> None:
        self.periods += 1
        self._pending.append((np.arange(len(items)), items, values, self.now + self.periods))

    @property
    def people(self) -> People:
        if self._pending:
            self._people = self._people.after_taking(*map(np.concatenate, zip(*self._pending, strict=True)))
            self._pending = []
        return self._people


class FittedPast:
    """In each period one item comes to her mind, by the choice model's logit. She then takes the best of it and the
    recommended items that she has noticed, by her certainty equivalent plus what only she knows.

    The logit is drawn as a race of exponential clocks, one for each item. That leaves its chances as they are, and
    gives a user the same luck under every recommender, so that paired differences are sharp.
    """

    def __init__(
        self, fitted: Fitted, codes: Ints, now: Floats, blocks: Sequence[Block], learned: Callable[[People], Floats]
    ) -> None:
        assert fitted.belief is not None
        self._fitted, self._codes, self._learned = fitted, codes, learned
        self._start = fitted.people_at(codes)
        self._sequel = Sequel(self._start, now)
        self._rows = np.arange(len(codes))
        self._phase = blocks[0].population.number  # so that the rhythm of renewals does not show in time paths
        self._whim = np.sqrt(fitted.belief.private_variance) * fitted.belief.public.spread
        self._streams = [(block.stream(Stream.HABITS), len(block.users)) for block in blocks]

    @property
    def tried(self) -> tuple[Ints, Ints]:
        return self._start.taken.rows, self._start.taken.items

    def warmup(self) -> tuple[Ints, Ints, Floats]:
        rated, others = self._fitted.everyone.taken.valued(), np.ones(len(self._fitted.users), bool)
        others[self._codes] = False
        numbers = len(self._codes) + others.cumsum() - 1
        numbers[self._codes] = self._rows
        return numbers[rated.rows], rated.items, rated.values

    def for_view(self, knows: tuple[str, ...]) -> dict[str, Any]:
        learned = self._learned(self._start) if "laws" in knows else None
        return {"user_ids": list(self._start.ids), "model": self._fitted, "learned": learned}

    def choose(self, worth: Floats, barred: Bools, noticed: Ints | None, luck: Floats) -> Ints:
        unaided = self._come_to_mind(worth, barred, luck)
        if noticed is None:
            return unaided
        options, rows = np.column_stack([unaided, noticed]), self._rows[:, None]
        whims = np.concatenate([rng.standard_normal((users, options.shape[1])) for rng, users in self._streams])
        appeal = np.where(
            (options == NOTHING) | barred[rows, options], -np.inf, worth[rows, options] + self._whim * whims
        )
        return options[self._rows, appeal.argmax(axis=1)]

    def record(self, items: Ints, values: Floats) -> None:
        self._sequel.add(items, values)

    def _come_to_mind(self, worth: Floats, barred: Bools, luck: Floats) -> Ints:
        choice, sequel, items = self._fitted.choice, self._sequel, barred.shape[1]
        if not sequel.periods:
            self._clocks = np.concatenate(
                [rng.standard_exponential((users, items), np.float32) + _LEAST_TIME for rng, users in self._streams]
            )
        if not sequel.periods or (sequel.periods + self._phase) % REFRESH == 0:
            self._awareness = next_logits(self._fitted, sequel.people, sequel.now, None)
        winners, rates = np.empty(len(barred), np.int32), np.empty(items, np.float32)
        weight, fresh = Single(choice.per_rating), -np.log1p(-luck)
        _race(worth, weight, self._awareness, np.ascontiguousarray(barred), fresh, rates, self._clocks, winners)
        return winners


@summing_kernel
def _race(
    worth: Floats, weight: Single, awareness: Floats, barred: Bools, fresh: Floats, rates: Floats, clocks: Floats,
    winners: Ints,
) -> None:  # fmt: skip
    """Run each user's clocks until one rings. That one is wound afresh, in case she takes something else."""
    for user in range(len(clocks)):
        own, worths, aware, closed = clocks[user], worth[user], awareness[user], barred[user]
        for item in range(len(rates)):
            logit = weight * Single(worths[item]) + aware[item]
            rates[item] = Single(-np.inf) if closed[item] else logit
        best = largest(rates)
        for item in range(len(rates)):
            rates[item] = exp(rates[item] - best) / own[item]  # one over the wait
        soonest, winner = largest(rates), 0
        while rates[winner] != soonest and winner < len(rates) - 1:
            winner += 1
        for item in range(len(rates)):
            own[item] = max(own[item] * (Single(1) - rates[item] / soonest), _LEAST_TIME)
        own[winner], winners[user] = max(fresh[user], _LEAST_TIME), winner
