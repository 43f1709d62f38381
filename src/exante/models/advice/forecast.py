"""Predicted ratings, intervals and beliefs for given pairs of user and item."""

from typing import NamedTuple

import numpy as np
import polars as pl

from exante.data.ids import check_spelled_alike, codes_of
from exante.models.fitted import Fitted
from exante.models.history.cells import Pairs
from exante.models.history.people import People
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.threads import map_with_progress

USERS_PER_BLOCK = 512


class Forecast(NamedTuple):
    rating: Floats
    low: Floats
    high: Floats
    belief: Floats
    sd: Floats


def forecast(
    fitted: Fitted, people: People, rows: Ints, items: Ints, threads: int | None = None, progress: bool = False
) -> Forecast:
    """For pairs of a row of `people` and an item's code, in any order. Row -1 is a new user, and item -1 a new item."""
    if not (fitted.rating and fitted.belief and fitted.scale):
        raise InputError("cannot predict ratings, because the log has none")
    rating_model, belief_model, scale = fitted.rating, fitted.belief, fitted.scale
    items = np.asarray(items)
    if (items < 0).any():
        rating_model, belief_model = (
            rating_model.with_blank_item(fitted.item_counts),
            belief_model.with_blank_item(fitted.item_counts),
        )
        items = np.where(items < 0, len(fitted.items), items)
    users, rows = np.unique(rows, return_inverse=True)
    order = np.argsort(rows, kind="stable")
    wanted, table = Pairs.of(len(users), rows[order], items[order]), np.empty((len(Forecast._fields), len(order)))

    def job(first: int) -> None:
        block = np.arange(first, min(first + USERS_PER_BLOCK, len(users)))
        own, pairs = people.take(users[block], [""] * len(block)), wanted.take(block)
        tastes = rating_model.tastes(own)
        rating = np.clip(rating_model.mean(own, tastes, pairs).astype(float), scale.low, scale.high)
        belief = np.clip(
            belief_model.beliefs(own, pairs, fitted.influence.trust).mean.astype(float), scale.low, scale.high
        )
        sd, places = rating_model.sd(tastes, pairs), order[wanted.starts[first] : wanted.starts[block[-1] + 1]]
        table[:, places] = rating, *rating_model.interval(rating, sd), belief, sd

    list(map_with_progress("Predicting", job, range(0, len(users), USERS_PER_BLOCK), threads, progress))
    return Forecast(*table)


def predict(fitted: Fitted, pairs: pl.DataFrame, progress: bool) -> pl.DataFrame:
    """`pairs` of ids as text, with the columns of `Forecast`."""
    known = pl.Series("user", fitted.users, pl.String), pl.Series("item", fitted.items, pl.String)
    rows, items = (codes_of(pairs[ids.name], ids).fill_null(-1).to_numpy() for ids in known)
    for ids, codes in zip(known, (rows, items), strict=True):
        if (codes < 0).all():
            check_spelled_alike(ids, pairs[ids.name])
    return pairs.with_columns(**forecast(fitted, fitted.everyone, rows, items, progress=progress)._asdict())
