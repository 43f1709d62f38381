"""Means with 95% intervals over independent units, such as populations or users."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import stdtrit


def mean_intervals(table: pl.DataFrame, by: Sequence[str], value: str = "value") -> pl.DataFrame:
    """Columns `by`, `mean`, `low`, `high`: Student's t interval, each row of `table` being one independent unit.

    Missing values are left out. The interval is missing where fewer than two units remain.
    """
    known = pl.col(value).fill_nan(None)
    groups = table.group_by(by, maintain_order=True).agg(mean=known.mean(), spread=known.std(), units=known.count())
    units = groups["units"].to_numpy().astype(float)
    quantile = pl.Series(stdtrit(units - 1, 0.975) / np.sqrt(np.maximum(units, 1)))
    margin = (pl.col("spread") * quantile).fill_nan(None)
    return groups.select(*by, "mean", low=pl.col("mean") - margin, high=pl.col("mean") + margin)
