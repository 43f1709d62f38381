"""One line of an evaluation: a figure, its 95% interval over users, and what it rests on."""

from typing import NamedTuple

import numpy as np
import polars as pl

from exante.metrics.intervals import mean_intervals
from exante.support.arrays import Bools, Floats, Ints

OBSERVED, MODEL_BASED, OF_LISTS = "observed", "model-based", "of the lists"


class Figure(NamedTuple):
    metric: str
    method: str
    value: float
    low: float | None
    high: float | None
    basis: str


def mean_of(
    metric: str, method: str, values: Floats | Bools, users: Ints | None = None, basis: str = OBSERVED
) -> list[Figure]:
    """The mean of the `values` that are not NaN, or nothing if there are none. Each is one user's, unless `users` says.

    One user's rows are not independent, so she is one unit: the ratio of total to count is linearised around the mean.
    """
    known = ~np.isnan(units := np.asarray(values, float))
    if not known.any():
        return []
    units = units[known]
    if users is not None:
        rows, mean = np.unique(users[known], return_inverse=True)[1], units.mean()
        units = mean + np.bincount(rows, units - mean) / np.bincount(rows).mean()
    _, value, low, high = mean_intervals(pl.DataFrame({"metric": metric, "value": units}), ["metric"]).row(0)
    return [Figure(metric, method, value, low, high, basis)]


def rmse_of(metric: str, method: str, errors: Floats, users: Ints) -> list[Figure]:
    def root(square: float | None) -> float | None:
        return None if square is None else max(square, 0) ** 0.5

    squares = mean_of(metric, method, errors**2, users)
    return [mean._replace(value=mean.value**0.5, low=root(mean.low), high=root(mean.high)) for mean in squares]
