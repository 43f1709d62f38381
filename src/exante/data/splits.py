"""Splitting a log into what a model may learn from and what it is tested on.

Both parts keep the whole log's codes. Nothing that a user did after her cut stays in the training part: not a belief,
a choice, a slate, nor the later value of a re-rating.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from exante.data.log import Log
from exante.support.errors import InputError


def split_by_user(log: Log, test_share: float = 0.2, seed: int = 0) -> tuple[Log, Log]:
    """Each user's last `test_share` of ratings, rounded down, is for testing; a random share if there are no times.

    Her other events are cut at the time of her first test rating. Where that cannot be done, for want of times or of
    any ratings, each table is split by share as the ratings are.
    """
    if not 0 < test_share < 1:
        raise InputError(f"the test share must be above 0 and below 1, not {test_share}")
    random = np.random.default_rng(seed)
    later = _last_share(log.ratings, None, test_share, random)
    cuts = np.full(log.n_users, np.inf)
    first = log.ratings.filter(later).group_by("user").agg(pl.col("time").min())
    if log.has_times:
        cuts[first["user"].to_numpy()] = first["time"].to_numpy()
    masks = {"ratings": later}
    for kind, group in (("beliefs", None), ("choices", "occasion"), ("shown", "slate")):
        table = getattr(log, kind)
        timed = log.has_times and not table["time"].has_nulls()
        masks[kind] = _from_cut(table, cuts) if timed else _last_share(table, group, test_share, random)
    return _parts(log, masks, cuts)


def split_at(log: Log, time: float) -> tuple[Log, Log]:
    """Everything from `time` on is for testing."""
    cuts = np.full(log.n_users, time)
    masks = {}
    for kind in ("ratings", "beliefs", "choices", "shown"):
        table = getattr(log, kind)
        if table["time"].has_nulls():
            raise InputError(f"cannot split at a date, because the {kind} have no times")
        masks[kind] = _from_cut(table, cuts)
    return _parts(log, masks, cuts)


def _from_cut(table: pl.DataFrame, cuts: np.ndarray) -> pl.Series:
    return pl.Series(table["time"].to_numpy() >= cuts[table["user"].to_numpy()])


def _last_share(table: pl.DataFrame, group: str | None, share: float, random: np.random.Generator) -> pl.Series:
    """Which rows are in each user's last share of rows, or of groups of rows."""
    if group is not None:
        groups = table.unique(group, keep="first", maintain_order=True)
        return table[group].is_in(groups[group].filter(_last_share(groups, None, share, random)).implode())
    users = table["user"].to_numpy()
    counts = np.bincount(users)
    kept = counts - np.floor(counts * share + 1e-9).astype(int)
    later = np.arange(len(users)) >= (np.cumsum(counts) - counts + kept)[users]
    if table["time"].has_nulls():
        later = later[np.lexsort((random.random(len(users)), users))]
    return pl.Series(later)


def _parts(log: Log, later: dict[str, pl.Series], cuts: np.ndarray) -> tuple[Log, Log]:
    train = {kind: getattr(log, kind).filter(~mask) for kind, mask in later.items()}
    test = {kind: getattr(log, kind).filter(mask) for kind, mask in later.items()}
    pair = ["user", "item"]
    first = log.reratings.select(pl.struct(pair).is_first_distinct()).to_series()
    known = log.reratings.filter(first | ~_from_cut(log.reratings, cuts)).join(
        train["ratings"], pair, "semi", maintain_order="left"
    )
    if len(known):
        as_it_stood = known.unique(pair, keep="last").select(*pair, "rating")
        train["ratings"] = train["ratings"].update(as_it_stood, pair, maintain_order="left")
    return replace(log, **train, reratings=known), replace(log, **test, reratings=known.clear())
