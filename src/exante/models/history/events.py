"""Each user's events in order of time, for a batch of users."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from exante.models.history.cells import Pairs
from exante.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Events(Pairs):
    """Each user's events in order of time, one for each item. A value that is not known is NaN."""

    times: Floats
    values: Floats

    @classmethod
    def merged(cls, n_rows: int, rows: Ints, items: Ints, **columns: Floats) -> Self:
        """From events in any order. Those that share a time keep their order."""
        keys, times = rows.astype(np.int64) << 32 | items, columns["times"]
        order = np.lexsort((times, keys))
        heads = np.flatnonzero(np.diff(keys[order], prepend=-1))
        known = np.where(np.isnan(columns["values"][order]), 0, np.arange(len(order)))
        latest = order[np.maximum(np.maximum.reduceat(known, heads), heads)]
        dated = cls._dated_by(order[heads], latest)
        by_time = np.lexsort((dated, times[dated], rows[dated]))
        latest = latest[by_time]
        columns = {name: column[latest] for name, column in columns.items()} | {"times": times[dated[by_time]]}
        return cls.of(n_rows, rows[latest], items[latest], **columns)

    @staticmethod
    def _dated_by(first: Ints, latest: Ints) -> Ints:
        """A repeat keeps the first time and the latest known value."""
        return first

    def plus(self, rows: Ints, items: Ints, **columns: Floats) -> Self:
        """With these further events, given as one array for each column."""
        joined = {name: np.concatenate([column, columns[name]]) for name, column in self.columns.items()}
        return self.merged(
            self.n_rows, np.concatenate([self.rows, rows]), np.concatenate([self.items, items]), **joined
        )

    def before(self, rows: Ints, times: Floats) -> Self:
        """For each of `rows`, her events before the matching time."""
        return self.take(rows, self.count_before(rows, times))

    def count_before(self, rows: Ints, times: Floats) -> Ints:
        # NumPy orders complex numbers by their real part, then their imaginary part.
        return np.searchsorted(self.rows + 1j * self.times, rows + 1j * times) - self.starts[rows]

    def valued(self) -> Self:
        unknown = np.isnan(self.values)
        return self.where(~unknown) if unknown.any() else self

    def last_times(self, default: float) -> Floats:
        return np.where(self.counts > 0, np.concatenate([[default], self.times])[self.starts[1:]], default)

    def gaps(self) -> Floats:
        """Seconds since the user's previous event, and infinity for her first."""
        gaps = np.full(len(self), np.inf)
        np.subtract(self.times[1:], self.times[:-1], out=gaps[1:], where=self.rows[1:] == self.rows[:-1])
        return gaps

    def steps_back(self) -> Floats:
        """How many of her events lie between each one and her last. Events that share a time share the answer."""
        moment = np.cumsum(self.gaps() > 0) - 1
        sizes = np.bincount(moment)
        middle = (np.cumsum(sizes) - sizes / 2)[moment]
        return middle[self.starts[self.rows + 1] - 1] - middle


@dataclass(frozen=True, eq=False)
class Statements(Events):
    """Stated beliefs: `values` are expected ratings."""

    certainties: Floats
    sds: Floats

    @staticmethod
    def _dated_by(first: Ints, latest: Ints) -> Ints:
        return latest
