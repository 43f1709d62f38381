"""The paper's item space."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.support.lanes import WIDTH, absolute, load, padded, spread, store
from exante.world.covariance import Covariance
from exante.world.ring_covariance import RingCovariance
from exante.world.settings import RingSize
from exante.world.spaces import Space

_ring_covariance = lru_cache(64)(RingCovariance)


@dataclass(frozen=True)
class Ring(Space):
    """The paper's space: `size` items in a circle, one apart."""

    size: int = 1000

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", RingSize.checked({"items": self.size}).items)

    @property
    def fingerprint(self) -> Hashable:
        return ("ring", self.size)

    @property
    def positions(self) -> Floats:
        angle = 2 * np.pi * np.arange(self.size) / self.size
        return np.column_stack([np.cos(angle), np.sin(angle)]) * self.size / (2 * np.pi)

    @property
    def span(self) -> float:
        return self.size

    @property
    def local_distance(self) -> float:
        return 10

    def covariance(self, rho: float) -> Covariance:
        return _ring_covariance(self.size, rho)

    def distance(self, a: Ints, b: Ints) -> Floats:
        apart = np.abs(np.subtract(a, b, dtype=float))
        return np.minimum(apart, self.size - apart)

    def nearest(self, items: Ints, count: int) -> Ints:
        rank = np.arange(count, dtype=np.int32)
        return (items[..., None] + (rank + 1) // 2 * (rank % 2 * 2 - 1)) % self.size

    def path_distances(self, paths: Ints) -> tuple[Floats, Floats]:
        to_past, steps = padded(2, *paths.T.shape, fill=None)
        to_past[0] = steps[0] = 0
        _ring_distances(paths, self.size / 2, padded(paths.shape[1], WIDTH), to_past, steps)
        return to_past, steps


@lean_kernel
def _ring_distances(paths: Ints, half: float, tile: Floats, to_past: Floats, steps: Floats) -> None:
    """One path in each lane."""
    count, periods = paths.shape
    for first in range(0, count, WIDTH):
        for lane in range(min(WIDTH, count - first)):
            path = paths[np.uint64(first + lane)]
            for period in range(periods):
                tile[period, lane] = path[period]
        for period in range(1, periods):
            # Two items are `half` apart, less the distance from one of them to the point opposite the other.
            here = load(tile, period * WIDTH)
            total = short = spread(0.0)
            for earlier in range(period):
                short = absolute(half - absolute(here - load(tile, earlier * WIDTH)))
                total = total + short
            store(to_past[period], first, half * period - total)
            store(steps[period], first, half - short)
