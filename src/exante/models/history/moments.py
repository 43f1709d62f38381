"""Rows of a log beside what each row's user knew at the time, so that nothing later leaks into a fit."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from exante.models.history.cells import Pairs
from exante.models.history.events import Events
from exante.models.history.people import People
from exante.support.arrays import Bools, Floats, Ints

MOST_EVENTS = 5_000_000
"""In the histories of one sample, since each moment holds a copy of her own."""


@dataclass(frozen=True)
class Moments:
    """A moment is one user at one time."""

    users: Ints
    times: Floats
    people: People
    """A row for each moment."""
    pairs: Pairs
    table: pl.DataFrame
    """The log's rows, in the order of `pairs`."""

    def where(self, kept: Bools) -> "Moments":
        return replace(self, pairs=self.pairs.where(kept), table=self.table.filter(kept))

    def untaken(self) -> "Moments":
        """Without the items that she had taken already."""
        return self.where(~self.among(self.people.taken))

    def among(self, events: Events) -> Bools:
        """Whether each pair is among `events`, which have a row for each moment."""
        found = np.zeros(len(self.pairs), bool)
        found[self.pairs.find(events)[0]] = True
        return found

    def value_in(self, events: Events) -> Floats:
        """For each pair, its value among such `events`; NaN where it has none."""
        values, (here, there) = np.full(len(self.pairs), np.nan), self.pairs.find(events)
        values[here] = events.values[there]
        return values


class Sample(NamedTuple):
    """Random moments, up to this many and with up to this many pairs."""

    moments: int
    pairs: int
    random: np.random.Generator


def moments_of(everyone: People, table: pl.DataFrame, sample: Sample | None = None, by: str = "time") -> Moments:
    """One moment for each user and value of `by`."""
    table = table.with_columns(_moment=pl.struct("user", by).rank("dense").cast(pl.Int64))
    heads = table.group_by("_moment").agg(pl.first("user", "time"), pl.len()).sort("_moment")
    if sample:
        heads = heads[sample.random.permutation(len(heads))[: sample.moments]]
        events = (everyone.taken.counts + everyone.stated.counts + everyone.shown.counts)[heads["user"].to_numpy()]
        fitting = (events.cumsum() <= MOST_EVENTS) & (heads["len"].to_numpy().cumsum() <= sample.pairs)
        heads = heads.head(max(int(fitting.sum()), 1)).sort("_moment")
    table = table.join(heads.select("_moment").with_row_index("_row"), "_moment", maintain_order="left")
    table = table.sort("_row", maintain_order=True)
    users, times = heads["user"].to_numpy(), heads["time"].to_numpy()
    pairs = Pairs.of(len(heads), table["_row"].to_numpy(), table["item"].to_numpy())
    return Moments(users, times, everyone.before(users, times), pairs, table.drop("_moment", "_row"))
