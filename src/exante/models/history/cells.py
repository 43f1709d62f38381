"""Where a model is read: at some (user, item) pairs, or at every item for each user of a batch.

A formula that is written with these methods serves both: it gives a flat array for pairs, and a users by items
matrix for everything.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import summing_kernel

CELLS_PER_BLOCK = 1_000_000
LEAST_USERS_PER_BLOCK = 16
"""So many share each pass over the items' tables, however large the catalogue."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Items by user. `rows` never falls, and user `row` owns the positions `starts[row]:starts[row + 1]`."""

    starts: Ints
    rows: Ints
    items: Ints

    @classmethod
    def of(cls, n_rows: int, rows: Ints, items: Ints, **columns: Floats) -> Self:
        starts = rows.searchsorted(np.arange(n_rows + 1, dtype=rows.dtype))
        return cls(starts, np.array(rows, np.int32), np.array(items, np.int32), **columns)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def counts(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def keys(self) -> Ints:
        """One number for each distinct pair."""
        return self.rows.astype(np.int64) << 32 | self.items

    @property
    def columns(self) -> dict[str, Floats]:
        """What a subclass records of each pair."""
        return {field.name: getattr(self, field.name) for field in fields(self)[3:]}

    def where(self, kept: Bools | Ints) -> Self:
        columns = {name: column[kept] for name, column in self.columns.items()}
        return self.of(self.n_rows, self.rows[kept], self.items[kept], **columns)

    def take(self, rows: Ints, counts: Ints | None = None) -> Self:
        """A batch of these rows, or of the first `counts` pairs of each. Row -1 is an empty one."""
        if not len(self.items):
            return replace(self, starts=np.zeros(len(rows) + 1, np.int64))
        if counts is None:
            counts = np.maximum(self.starts[rows + 1] - self.starts[rows], 0)
        starts = np.zeros(len(rows) + 1, np.int64)
        counts.cumsum(out=starts[1:])
        new_rows = np.arange(len(rows), dtype=np.int32).repeat(counts)
        kept = np.arange(starts[-1]) + (self.starts[rows] - starts[:-1])[new_rows]
        columns = {name: column[kept] for name, column in self.columns.items()}
        return replace(self, starts=starts, rows=new_rows, items=self.items[kept], **columns)

    def totals(self, values: NDArray[Any]) -> Floats:
        """Each user's sum of `values`, which has one number for each pair."""
        return np.bincount(self.rows, values, self.n_rows).astype(float, copy=False)

    def sums(self, weights: Floats, table: Floats) -> Floats:
        """For each row of `weights` and each user, the weighted sum of her items' rows of `table`."""
        sums = np.zeros((len(weights), self.n_rows, table.shape[1]), np.float32)
        _add_rows(self.rows, self.items, np.ascontiguousarray(weights, np.float32), table, sums)
        return sums

    def of_users(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[self.rows]

    def of_items(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[self.items]

    def dots(self, weights: Floats, table: Floats) -> Floats:
        """Each user's row of `weights` times each item's row of `table`."""
        dots = np.empty(len(self), np.float32)
        _pair_dots(self.rows, self.items, np.ascontiguousarray(weights, np.float32), table, dots)
        return dots

    def find(self, others: "Pairs") -> tuple[Ints, Ints]:
        """The flat positions here, and the positions in `others`, of the pairs that both hold."""
        if not len(others):
            return others.rows, others.rows
        keys, their_keys = self.keys, others.keys
        order = np.argsort(their_keys)
        theirs = order[np.minimum(np.searchsorted(their_keys, keys, sorter=order), len(order) - 1)]
        mine = np.flatnonzero(their_keys[theirs] == keys)
        return mine, theirs[mine]

    def listed(self) -> "Pairs":
        return self


@dataclass(frozen=True)
class Everything:
    """Every item for each user, with the methods of `Pairs`."""

    n_rows: int
    n_items: int

    def of_users(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[:, None]

    def of_items(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    def dots(self, weights: Floats, table: Floats) -> Floats:
        return weights.astype(np.float32, copy=False) @ table.T

    def find(self, others: Pairs) -> tuple[Ints, Ints]:
        return others.rows.astype(np.int64) * self.n_items + others.items, np.arange(len(others))

    def listed(self) -> Pairs:
        return grid(np.broadcast_to(np.arange(self.n_items), (self.n_rows, self.n_items)))


Cells = Pairs | Everything


def user_blocks(n_users: int, n_items: int) -> list[slice]:
    """Users in blocks whose (user, item) cells stay in the outer cache. No users are one empty block."""
    size = max(CELLS_PER_BLOCK // n_items, LEAST_USERS_PER_BLOCK)
    return [slice(first, min(first + size, n_users)) for first in range(0, n_users or 1, size)]


def grid(items: Ints) -> Pairs:
    """The pairs in a matrix of items with a row for each user."""
    return Pairs.of(len(items), np.arange(len(items)).repeat(items.shape[1]), items.ravel())


def table_of(*columns: NDArray[Any]) -> Floats:
    """Columns side by side, in the one layout that the kernels are compiled for."""
    return np.ascontiguousarray(np.column_stack(columns), np.float32)


@summing_kernel
def _pair_dots(rows: Ints, items: Ints, weights: Floats, table: Floats, dots: Floats) -> None:
    for pair in range(len(items)):
        row, item, total = rows[pair], items[pair], np.float32(0)
        for column in range(table.shape[1]):
            total += weights[row, column] * table[item, column]
        dots[pair] = total


@summing_kernel
def _add_rows(rows: Ints, items: Ints, weights: Floats, table: Floats, sums: Floats) -> None:
    for pair in range(len(items)):
        row, item = rows[pair], items[pair]
        for kind in range(len(weights)):
            weight = weights[kind, pair]
            for column in range(table.shape[1]):
                sums[kind, row, column] += weight * table[item, column]
