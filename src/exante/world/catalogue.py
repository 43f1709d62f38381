"""What the item spaces made from a user's own numbers share."""

import hashlib
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.world.covariance import Covariance
from exante.world.spaces import Space

LOCAL_PAIRS = 0.02
"""Off the ring, this share of all pairs of items counts as local, as it does on the paper's ring of 1,000."""
_SAMPLED_ITEMS = 400
_CHUNK_PAIRS = 2**21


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
