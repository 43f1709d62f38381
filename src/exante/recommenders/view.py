"""What a recommender is handed: only what a platform could see, and what it has declared beyond that."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from exante.beliefs.choice import NOTHING, best_items
from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import lean_kernel
from exante.world.covariance import Uncertainty
from exante.world.spaces import Space

KNOWLEDGE = {
    "laws": "the laws of the world",
    "common": "every common value",
    "priors": "each user's priors",
    "values": "each user's true values",
}
"""What a recommender may declare in `knows`, and how reports put it."""


class Events(NamedTuple):
    """A number that a user gave an item, one row each."""

    user: Ints
    item: Ints
    value: Floats

    def extended(self, later: "Events") -> "Events":
        return Events._make(map(np.concatenate, zip(self, later, strict=True)))


class Laws(NamedTuple):
    """The distributions behind a world and its users, with none of its draws. All are on the scale of values."""

    true: Uncertainty
    assumed: Uncertainty
    """The covariance that users take to hold."""
    prior_variance: float
    """Of the part of her own taste that a user knows, which is independent across items."""
    prior_bias: float
    risk_aversion: float
    disclosure_variance: float
    """Of the noise in what a shown item tells her."""

    @property
    def expectation_variance(self) -> float:
        """Of what users expect at the start, bias included."""
        return self.prior_variance + self.prior_bias**2 * self.true.own_variance

    @property
    def trust(self) -> float:
        """The slope of her true value on what she expects at the start: 1 unless priors are biased."""
        if not self.expectation_variance:
            return 1.0
        return (self.prior_variance - self.prior_bias * self.true.own_variance) / self.expectation_variance


@dataclass(eq=False)
class View:
    """One population, as the platform sees it. Arrays are read-only, and -1 stands for no item."""

    space: Space
    users: int
    items: int
    periods: int
    slate: int
    every: int
    disclosure: str
    choice: str
    rng: np.random.Generator

    period: int
    """Periods gone by, so 0 at first."""
    choices: Ints
    """Users x periods gone by."""
    ratings: Floats
    """The value that each choice turned out to have."""
    slates: Ints
    """Users x slates so far x `slate`."""
    tried: Bools
    """Users x items."""
    stale: Bools
    """Users x items: those that she has tried or, if she is free to choose, been shown."""
    warmup: Events
    """Ratings from before the first period. Users from `users` up are not in this population."""
    answers: Events
    """What users said that they expect, in the order asked."""
    questions_left: Ints
    """By user."""

    laws: Laws | None = None
    common: Floats | None = None
    """By item: the common part of its value, weight included."""
    priors: Floats | None = None
    """Users x items: what each expects at the start."""
    values: Floats | None = None
    """Users x items."""

    user_ids: list[str] | None = None
    """In a fitted world: each user's id in the log. Those of the items are `space.ids`."""
    model: Any = None
    """In a fitted world: the models fitted to the warm-up log."""
    learned: Floats | None = None
    """In a fitted world, with "laws": users x items, what the log implies of each value beyond its common part."""

    def log(self) -> Events:
        """Every rating so far, the warm-up first."""
        users = np.repeat(np.arange(self.users), self.period)
        own = Events(users, self.choices.ravel(), self.ratings.ravel())
        return self.warmup.extended(own)

    def top(self, scores: ArrayLike, count: int | None = None) -> Ints:
        """Slates of each user's best items that are not stale, from scores by item or users x items.

        Ties fall at random. An item scored minus infinity is never shown.
        """
        scores = np.ascontiguousarray(scores, dtype=float)
        if scores.shape not in ((self.items,), (self.users, self.items)):
            raise ValueError(f"scores must be {(self.items,)} or {(self.users, self.items)}, not {scores.shape}")
        if not scores.max() < np.inf:
            raise ValueError("scores hold NaN or plus infinity")
        count = self.slate if count is None else count
        if scores.ndim == 2:
            return best_items(scores, self.stale, self.rng.random((self.users, count)))
        shuffled = self.rng.permutation(np.flatnonzero(scores > -np.inf))
        slates = np.full((self.users, count), NOTHING, np.int32)
        _first_open(shuffled[np.argsort(-scores[shuffled])], self.stale, slates)
        return slates


@lean_kernel
def _first_open(ranking: Ints, stale: Bools, slates: Ints) -> None:
    for user in range(len(slates)):
        place = 0
        for item in ranking:
            if place == slates.shape[1]:
                break
            if not stale[user, item]:
                slates[user, place] = item
                place += 1
