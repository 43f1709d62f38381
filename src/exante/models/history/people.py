"""What the platform has seen of a batch of users. Every prediction is computed afresh from this."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from exante.data.log import Log
from exante.models.history.events import Events, Statements
from exante.support.arrays import Floats, Ints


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

    taken = with_times(log.taken, 0.0)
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
