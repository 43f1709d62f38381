"""The random numbers behind a population. Worlds that differ only in their settings share them."""

from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np

from exante.support.arrays import Floats
from exante.support.jit import lean_kernel
from exante.support.lanes import padded
from exante.world.normals import fill_normals

Made = TypeVar("Made")

BLOCK_VALUES = 2**17
"""Users are drawn and run in blocks of about this many user-item pairs, which stay in the processor's cache."""

KEPT_VALUES = 2**21
"""The normals of a population's first user-item pairs, up to this many, are kept for the next world."""


class Stream(IntEnum):
    """Each purpose has its own stream, so using one never shifts another."""

    COMMON = 0
    USERS = 1
    PRIVATE_SIGNALS = 2
    DISCLOSURE = 3
    RECOMMENDER = 4
    PAIRS = 5
    EXPORT = 6
    ATTENTION = 7
    HABITS = 8
    RATING_NOISE = 9


class Draws(NamedTuple):
    """A block of users before weights and variances apply. Rows over items are padded to whole lanes."""

    prior: Floats
    """Users x items: the part of her own taste that she knows."""
    taste: Floats
    """Users x items: the part that she does not."""
    common: Floats
    luck: Floats
    """Users x periods, uniform on [0, 1): settles ties and noisy choices."""
    caution: Floats
    """Uniform on [-1, 1): where her risk aversion lies in its spread."""


class Mix(NamedTuple):
    """Weights on the three parts of `Draws`."""

    prior: float
    taste: float
    common: float

    def fill(self, out: Floats, draws: Draws) -> None:
        _mix(*self, draws.prior, draws.taste, draws.common, out)


@lean_kernel
def _mix(a: float, b: float, c: float, prior: Floats, taste: Floats, common: Floats, out: Floats) -> None:
    for user in range(len(out)):
        for item in range(len(common)):
            out[user, item] = a * prior[user, item] + b * taste[user, item] + c * common[item]


def normals(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    out = padded(rows, columns, fill=None)
    fill_normals(out, columns, rng.bit_generator.random_raw(4))
    return out


class Population:
    """One replicate of a seed, with what has been drawn for it so far."""

    def __init__(self, seed: int, number: int) -> None:
        self.seed, self.number = seed, number
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """What `make` returned the first time that `key` was asked for."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def stream(self, purpose: Stream, *part: int) -> np.random.Generator:
        key = (self.number, purpose, *part)
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.seed, spawn_key=key)))

    def common_normals(self, count: int) -> Floats:
        return self.once(count, lambda: normals(self.stream(Stream.COMMON), 1, count))


class Block(NamedTuple):
    """Consecutive users of a population, who share their streams. Those of a warm-up came before it."""

    population: Population
    users: range
    warmup: bool = False

    def stream(self, purpose: Stream) -> np.random.Generator:
        return self.population.stream(purpose, self.users.start, self.warmup)

    def randomness(self, items: int, tastes: int, periods: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Normals for priors and for own tastes, then `luck` and `caution`."""

        def make() -> tuple[Floats, Floats, Floats, Floats]:
            rng, users = self.stream(Stream.USERS), len(self.users)
            prior, taste, caution = normals(rng, users, items), normals(rng, users, tastes), rng.uniform(-1, 1, users)
            return prior, taste, rng.random((periods, users)).T.copy(), caution

        if self.users.stop * items > KEPT_VALUES:
            return make()
        return self.population.once((self.users, self.warmup, items, tastes, periods), make)


def blocks(users: int, items: int) -> list[range]:
    size = min(max(BLOCK_VALUES // items, 1), 1024)
    return [range(first, min(first + size, users)) for first in range(0, users, size)]
