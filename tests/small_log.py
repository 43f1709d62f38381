"""A small made-up log in which tastes, fame and users' prejudices are known."""

import functools

import numpy as np
import polars as pl

from exante.api.model import fit

USERS, ITEMS = 60, 80
MARKUP = '<img src=x onerror="document.title=1"> Amélie'
_random = np.random.default_rng(0)
_quality = _random.normal(0, 0.5, ITEMS)
_kind = np.arange(ITEMS) % 2
_taste = _random.normal(0, 0.6, USERS)

ITEM_IDS = [f"{item:03}" for item in range(ITEMS - 1)] + ["=1+1"]
USER_IDS = [f"{user:02}" for user in range(USERS)]
VALUES = 3.2 + _quality + np.outer(_taste, 2 * _kind - 1) + _random.normal(0, 0.3, (USERS, ITEMS))
RATINGS = np.clip(np.round(2 * VALUES) / 2, 1, 5)
BELIEFS = np.clip(2.4 + 0.5 * _quality + 0.8 * _kind + _random.normal(0, 0.15, (USERS, ITEMS)), 1, 5)
"""People are gloomy, and prejudiced against one genre. No rating shows either."""

items = pl.DataFrame(
    {
        "item": ITEM_IDS,
        "title": [MARKUP, "=SUM(A1)", *(f"Film {item}" for item in range(2, ITEMS))],
        "genres": np.where(_kind, "Comedy", "Drama"),
    }
)
_fame = np.exp(_quality + _random.normal(0, 0.7, ITEMS))
ratings = pl.DataFrame(
    [
        (USER_IDS[user], ITEM_IDS[item], RATINGS[user, item], 1_700_000_000 + 86_400 * day)
        for user in range(USERS)
        for day, item in enumerate(_random.choice(ITEMS, 20, replace=False, p=_fame / _fame.sum()))
    ],
    ["user", "item", "rating", "time"],
    orient="row",
)


@functools.cache
def model():
    return fit(ratings, items=items, progress=False)
