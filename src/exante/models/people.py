"""What the platform has seen of a batch of users. Every prediction is computed afresh from this."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from exante.data.log import Log
from exante.models.cells import Pairs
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


@dataclass(frozen=True, eq=False)
class People:
    ids: list[str]
    taken: Events
    """What she took. The values are her ratings."""
    stated: Statements
    shown: Events
    """Recommendations that she saw. The values are the predictions that came with them."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Ints) -> "People":
        if isinstance(rows, slice):
            if rows.indices(len(self)) == (0, len(self), 1):
                return self
            rows = np.arange(*rows.indices(len(self)))
        return self.take(rows, [self.ids[row] for row in rows])

    def take(self, rows: Ints, ids: list[str]) -> "People":
        """Row -1 is a user of whom nothing is known."""
        return People(ids, self.taken.take(rows), self.stated.take(rows), self.shown.take(rows))

    def before(self, rows: Ints, times: Floats) -> "People":
        """Each of `rows` as she was just before the matching time. She has seen a slate of that very time."""
        shown = self.shown.before(rows, np.nextafter(times, np.inf))
        return People(
            [self.ids[row] for row in rows], self.taken.before(rows, times), self.stated.before(rows, times), shown
        )

    def after_taking(self, rows: Ints, items: Ints, ratings: Floats, times: Floats) -> "People":
        return replace(self, taken=self.taken.plus(rows, items, times=times, values=ratings))

    def after_seeing(self, rows: Ints, items: Ints, predictions: Floats, times: Floats) -> "People":
        return replace(self, shown=self.shown.plus(rows, items, times=times, values=predictions))

    def after_stating(
        self, rows: Ints, items: Ints, beliefs: Floats, certainties: Floats, sds: Floats, times: Floats
    ) -> "People":
        stated = self.stated.plus(rows, items, times=times, values=beliefs, certainties=certainties, sds=sds)
        return replace(self, stated=stated)


def people_of(log: Log, random: np.random.Generator) -> People:
    """Everyone in a log. A choice that she never rated still counts as taken.

    Events that share a time are shuffled, since the log has them in order of id.
    """

    def columns(table: pl.DataFrame, **names: str) -> dict[str, Floats]:
        order = random.permutation(len(table))
        names = {"rows": "user", "items": "item", "times": "time"} | names
        return {name: table[column].to_numpy()[order] for name, column in names.items()}

    chosen = log.choices.filter("chosen").select("user", "item", "time")
    chosen = chosen.join(log.ratings, ["user", "item"], "anti", maintain_order="left") if len(chosen) else chosen
    taken = with_times(pl.concat([log.ratings, chosen], how="diagonal"), 0.0)
    end = float(taken["time"].to_numpy().max(initial=0.0))
    stated = columns(with_times(log.beliefs, end + 1), values="belief", certainties="certainty", sds="sd")
    seen = with_times(log.shown.filter(~pl.col("held_out").fill_null(False)), end + 1)
    return People(
        log.users.to_list(),
        Events.merged(log.n_users, **columns(taken, values="rating")),  # type: ignore[arg-type]
        Statements.merged(log.n_users, **stated),  # type: ignore[arg-type]
        Events.merged(log.n_users, **columns(seen, values="prediction")),  # type: ignore[arg-type]
    )


def with_times(table: pl.DataFrame, default: float) -> pl.DataFrame:
    return table.with_columns(pl.col("time").fill_null(default))
