"""Item spaces: where items lie, and so which are alike."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import lean_kernel
from exante.support.lanes import WIDTH, absolute, load, padded, spread, store
from exante.world.covariance import Covariance, RingCovariance
from exante.world.settings import RingSize

LOCAL_PAIRS = 0.02
"""Off the ring, this share of all pairs of items counts as local, as it does on the paper's ring of 1,000."""

_SAMPLED_ITEMS = 400
_CHUNK_PAIRS = 2**21


class Space(ABC):
    size: int
    ids: list[str] | None = None
    """What the user's files call the items, where they do."""
    variance: float = 1.0
    """Of values, unless the world says otherwise."""
    has_rho: bool = True
    """Whether `rho` shapes the covariance."""

    @property
    @abstractmethod
    def fingerprint(self) -> Hashable:
        """Plain data that is equal exactly when two spaces are."""

    @property
    @abstractmethod
    def positions(self) -> Floats:
        """Items x coordinates, for recommenders that use content."""

    @property
    @abstractmethod
    def span(self) -> float:
        """What `diversity` divides distances by."""

    @property
    @abstractmethod
    def local_distance(self) -> float:
        """A step shorter than this is local, unless the experiment says otherwise."""

    @abstractmethod
    def covariance(self, rho: float) -> Covariance: ...

    @abstractmethod
    def distance(self, a: Ints, b: Ints) -> Floats:
        """Between items, element by element with broadcasting."""

    @abstractmethod
    def nearest(self, items: Ints, count: int) -> Ints:
        """Along a new last axis, the `count` items nearest to each of `items`, itself first."""

    def path_distances(self, paths: Ints) -> tuple[Floats, Floats]:
        """For paths x periods: each item's summed distance to all earlier ones, and its distance to the last one.

        Both come as periods x paths, and rows may be padded.
        """
        to_past, steps = np.zeros((2, *paths.T.shape))
        for period in range(1, paths.shape[1]):
            distances = self.distance(paths[:, period, None], paths[:, :period])
            to_past[period], steps[period] = distances.sum(axis=1), distances[:, -1]
        return to_past, steps


class Catalogue(Space):
    """A space made from the user's own `numbers`, which have a row for each item."""

    def __init__(self, numbers: Floats, ids: Sequence[str] | None) -> None:
        self.size, self.ids = len(numbers), None if ids is None else list(ids)
        self._digest = hashlib.sha256(np.ascontiguousarray(numbers).data).hexdigest()
        self._covariances: dict[float, Covariance] = {}
        self._neighbours: dict[int, Ints] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size:,} items)"

    def label(self, item: int) -> str:
        """An item as a message names it."""
        return f"item {item}" if self.ids is None else f"item {self.ids[item]!r}"

    @property
    def fingerprint(self) -> Hashable:
        return type(self).__name__, self.size, self._digest

    @cached_property
    def local_distance(self) -> float:
        sample = np.random.default_rng(0).permutation(self.size)[:_SAMPLED_ITEMS]
        others = np.random.default_rng(1).permutation(self.size)[: _CHUNK_PAIRS // _SAMPLED_ITEMS]
        distances = self._distances_from(sample)[:, others][sample[:, None] != others]
        return float(np.quantile(distances, LOCAL_PAIRS, method="inverted_cdf"))

    def covariance(self, rho: float) -> Covariance:
        if rho not in self._covariances:
            self._covariances.setdefault(rho, self._covariance(rho))
        return self._covariances[rho]

    def nearest(self, items: Ints, count: int) -> Ints:
        """Each item's neighbours are found when first asked for."""
        if count not in self._neighbours:
            self._neighbours.setdefault(count, np.full((self.size, count), -1, np.int32))
        table = self._neighbours[count]
        lacking = np.unique(items[(table[items] < 0).any(axis=-1)])
        for rows in np.array_split(lacking, len(lacking) * self.size // _CHUNK_PAIRS + 1):
            distances = self._distances_from(rows)
            distances[np.arange(len(rows)), rows] = -1
            near = np.argpartition(distances, count - 1, axis=1)[:, :count]
            order = np.lexsort((near, np.take_along_axis(distances, near, axis=1)))
            table[rows] = np.take_along_axis(near, order, axis=1)
        return table[items]

    @abstractmethod
    def _distances_from(self, items: Ints) -> Floats:
        """A new array of `items` x every item."""

    @abstractmethod
    def _covariance(self, rho: float) -> Covariance: ...


def checked_table(kind: str, values: object) -> Floats:
    """A private copy of a table of finite numbers with a row for each of two items or more."""
    try:
        table = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{kind} must be a table of numbers: {error}") from None
    if table.ndim != 2 or len(table) < 2 or not table.size:
        raise InputError(f"{kind} must be a table with a row for each of at least 2 items, not of shape {table.shape}")
    if not (finite := np.isfinite(table)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"{kind} have a gap: row {row}, column {column} holds {table[row, column]}. Fill it, or leave that item out"
        )
    return table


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
