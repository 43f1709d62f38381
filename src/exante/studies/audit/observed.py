"""What the log itself shows: how widely users range and how much they overlap, over time. Nothing is simulated."""

import numpy as np
import polars as pl

from exante.metrics.intervals import mean_intervals
from exante.metrics.lists import crowd_of_lists, ranges
from exante.models.history.events import Events
from exante.models.history.people import People
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.world.spaces import Space

_STRETCHES, _ERAS, _FOLDS = 12, 8, 10
_LEAST_USERS = 4


def has_times(people: People) -> bool:
    return bool(np.ptp(people.taken.times))


def stretch_length(people: People) -> int:
    """Ten choices, or fewer where under a twentieth of users have made twice that many."""
    return int(np.clip(np.quantile(people.taken.counts, 0.95) // 2, 2, 10))


def observe(people: People, space: Space) -> pl.DataFrame:
    """`stretch, date, group, metric, users, mean, low, high` of `diversity` and `overlap`.

    Each history is cut into stretches of equal length, so that long and short ones compare. A row has either the number
    of her `stretch`, or the `date` in the middle of an era, in which her first stretch counts.
    """
    if not has_times(people):
        raise InputError("the log has no times, so nothing in it can be followed over time")
    taken, length = people.taken, stretch_length(people)
    place = np.arange(len(taken)) - taken.starts[taken.rows]
    firsts = np.flatnonzero((place % length == 0) & (place + length <= taken.counts[taken.rows]))
    lists, users, times = taken.items[firsts[:, None] + np.arange(length)], taken.rows[firsts], taken.times[firsts]
    stretches = pl.DataFrame(
        {"user": users, "group": _groups(people)[users], "history": place[firsts] // length + 1.0, "time": times}
    ).with_row_index("list")
    era = ((pl.col("time").rank("min") - 1) * _ERAS // pl.len()).alias("era")
    stretches = stretches.with_columns(calendar=pl.col("time").median().over(era))
    axes = {
        "history": stretches.filter(pl.col("history") <= _STRETCHES),
        "calendar": stretches.unique(["user", "calendar"], keep="first", maintain_order=True),
    }
    rows = [
        (axis, at, group, metric, len(part), value)
        for axis, table in axes.items()
        for (at, group), part in table.sort(axis, "group", "list").group_by(axis, "group", maintain_order=True)
        if len(part) >= _LEAST_USERS
        for metric, values in _measured(space, lists[part["list"].to_numpy()]).items()
        for value in values
    ]
    schema = {"axis": str, "at": float, "group": str, "metric": str, "users": int, "value": float}
    table = mean_intervals(pl.DataFrame(rows, schema, orient="row"), list(schema)[:-1])
    at, by_date = pl.col("at").cast(pl.Int64), pl.col("axis") == "calendar"
    date = pl.when(by_date).then(pl.from_epoch(at).dt.strftime("%FT%T"))
    return table.select(pl.when(~by_date).then(at).alias("stretch"), date.alias("date"), pl.exclude("axis", "at"))


def _measured(space: Space, lists: Ints) -> dict[str, list[float]]:
    """Independent readings of each metric: one for each user, and one for each of some disjoint groups of users."""
    order = np.random.default_rng(0).permutation(len(lists))
    folds = np.array_split(order, min(_FOLDS, len(lists) // 2))
    return {
        "diversity": ranges(space, lists)[1].tolist(),
        "overlap": [crowd_of_lists(lists[fold], space.size)["homogeneity"] for fold in folds],
    }


def _groups(people: People) -> np.ndarray:
    """Users split at the median share of their choices, from their first recommendation on, that had been shown."""
    taken, shown = people.taken, people.shown
    if not len(shown) or shown.times.min() > taken.times.max():  # recommendations without times are dated after all
        return np.full(len(people), "all users")
    here, there = taken.find(shown)
    followed = np.bincount(taken.rows[here[shown.times[there] <= taken.times[here]]], minlength=len(people))
    since = taken.totals(taken.times >= _first_times(shown)[taken.rows])
    shares = followed / since.clip(1)
    middle = np.median(shares[since > 0])
    more = shares >= middle if 0 < middle == shares.max() else shares > middle
    return np.select([since == 0, more], ["were shown none", "followed more"], "followed less or never")


def _first_times(events: Events) -> Floats:
    return np.where(events.counts > 0, np.append(events.times, np.inf)[events.starts[:-1]], np.inf)
