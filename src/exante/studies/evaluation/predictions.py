"""How well ratings and stated beliefs are predicted, beside baselines."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from exante.data.log import Log
from exante.models.advice.forecast import forecast
from exante.models.fitted import Fitted
from exante.studies.evaluation.figures import Figure, mean_of, rmse_of
from exante.support.arrays import Floats, Ints

DAMPING = 5
"""The baselines shrink a user's or an item's mean as if she or it had this many more average ratings."""


def rating_figures(fitted: Fitted, train: Log, test: Log, threads: int | None) -> list[Figure]:
    if fitted.scale is None or train.ratings.is_empty() or test.ratings.is_empty():
        return []
    users, items, ratings = _arrays(test.ratings, "rating")
    model = forecast(fitted, fitted.everyone, users, items, threads)
    past_users, past_items, past = _arrays(train.ratings, "rating")
    item_means = past.mean() + _damped_means(past_items, past - past.mean(), train.n_items)
    user_offsets = _damped_means(past_users, past - item_means[past_items], train.n_users)
    means = np.clip(item_means[items] + user_offsets[users], fitted.scale.low, fitted.scale.high)
    reach = ndtri(0.95) * np.std(past - item_means[past_items] - user_offsets[past_users])
    return [
        *rmse_of("rating_rmse", "exante", model.rating - ratings, users),
        *rmse_of("rating_rmse", "user and item means", means - ratings, users),
        *rmse_of("rating_rmse", "overall mean", past.mean() - ratings, users),
        *mean_of("interval_coverage", "exante", (model.low <= ratings) & (ratings <= model.high), users),
        *mean_of("interval_coverage", "user and item means", np.abs(means - ratings) <= reach, users),
    ]


def belief_figures(fitted: Fitted, train: Log, test: Log, threads: int | None) -> list[Figure]:
    if fitted.scale is None or test.beliefs.is_empty():
        return []
    users, items, beliefs = _arrays(test.beliefs, "belief")
    model = forecast(fitted, fitted.everyone, users, items, threads)
    methods = {"exante": model.belief, "predicted rating": model.rating}
    if len(train.beliefs):
        _, past_items, past = _arrays(train.beliefs, "belief")
        methods["item's mean belief"] = (
            past.mean() + _damped_means(past_items, past - past.mean(), train.n_items)[items]
        )
    return [
        figure for name, guess in methods.items() for figure in rmse_of("belief_rmse", name, guess - beliefs, users)
    ]


def _arrays(table: pl.DataFrame, value: str) -> tuple[Ints, Ints, Floats]:
    return table["user"].to_numpy(), table["item"].to_numpy(), table[value].to_numpy()


def _damped_means(groups: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count) / (np.bincount(groups, minlength=count) + DAMPING)
