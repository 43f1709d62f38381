"""How much each item was being taken at a given time, counted from earlier events alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exante.models.history.events import Events
from exante.support.arrays import Floats, Ints

MOST_PERIODS = 160
MOST_CELLS = 4_000_000
MEMORIES = (0.005, 0.125, np.inf)
"""As shares of the log's events, not in days, so that they suit a busy site and a quiet one alike."""


@dataclass(frozen=True)
class Trend:
    """The log in periods with equally many events. Row `k` of a table knows the first `k` periods."""

    ends: Floats
    counts: Ints
    """Of each item in each period, after a first row of zeros."""

    def rows_at(self, times: Floats) -> Ints:
        return np.searchsorted(self.ends, times, side="right")

    @cached_property
    def tables(self) -> list[Floats]:
        """The log of the fading count for each of `MEMORIES`, and whether nobody had yet taken the item."""
        tables = []
        for memory in MEMORIES:
            faded, kept = self.counts.astype(np.float32), np.float32(np.exp(-1 / (memory * len(self.ends))))
            for period in range(1, len(faded)):
                faded[period] += kept * faded[period - 1]
            tables.append(np.log(faded + 0.3))
        return [*tables, (faded == 0).astype(np.float32)]


def trend_of(taken: Events, n_items: int) -> Trend:
    periods = min(MOST_PERIODS, max(MOST_CELLS // n_items, 4))
    ends = np.unique(np.quantile(taken.times, np.linspace(0, 1, periods + 1)[1:], method="higher"))
    counts = np.bincount(
        (np.searchsorted(ends, taken.times) + 1) * n_items + taken.items, minlength=(len(ends) + 1) * n_items
    )
    return Trend(ends, counts.reshape(-1, n_items).astype(np.min_scalar_type(counts.max())))
