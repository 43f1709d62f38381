"""Testing a claim against a run: effects, their intervals, and the verdict that follows from them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from exante.metrics.intervals import mean_intervals
from exante.studies.results import Results
from exante.support.arrays import Floats

POSITIVE, NEGATIVE = (0.0, math.inf), (-math.inf, 0.0)


class Effect(NamedTuple):
    label: str
    mean: float | None
    low: float | None
    high: float | None
    claimed: tuple[float, float]
    """The range in which the claim puts it."""

    @property
    def verdict(self) -> str:
        """It holds if the whole interval lies in the claimed range, and fails if none of it does."""
        if self.low is None or self.high is None:
            return "inconclusive"
        if self.claimed[0] < self.low and self.high < self.claimed[1]:
            return "holds"
        return "fails" if self.high <= self.claimed[0] or self.low >= self.claimed[1] else "inconclusive"


class Claim(NamedTuple):
    text: str
    effects: Sequence[Effect]

    @property
    def verdict(self) -> str:
        verdicts = {effect.verdict for effect in self.effects}
        if len(verdicts) == 1:
            return verdicts.pop()
        return "holds in part" if {"holds", "fails"} <= verdicts else "fails" if "fails" in verdicts else "inconclusive"


def effect(label: str, replicates: Floats, claimed: tuple[float, float]) -> Effect:
    row = mean_intervals(pl.DataFrame({"all": 0, "value": replicates}), ["all"]).row(0)
    return Effect(label, row[1], row[2], row[3], claimed)


def level(results: Results, metric: str, recommender: str, **where: Any) -> Floats:
    """A metric in each population, averaged over the cells that match `where`."""
    return _by_population(results, pl.col(metric).mean(), recommender, where)


def gap(
    results: Results, metric: str, first: str, second: str, claimed: tuple[float, float] = POSITIVE, **where: Any
) -> Effect:
    """The paired difference of two recommenders."""
    at = "".join(f", {name}\N{NO-BREAK SPACE}{each:g}" for name, each in where.items() if not isinstance(each, list))
    difference = level(results, metric, first, **where) - level(results, metric, second, **where)
    return effect(f"{metric}, {first} less {second}{at}", difference, claimed)


def correlation(results: Results, recommender: str, pooled: bool = True, **where: Any) -> Floats:
    """Of welfare with diversity in each population: over the users of all matching cells, or within each cell."""
    w, d = pl.col("welfare"), pl.col("diversity")
    ww, dd, wd = pl.col("welfare_variance"), pl.col("diversity_variance"), pl.col("welfare_diversity_covariance")
    if not pooled:
        return _by_population(results, (wd / (ww * dd).sqrt()).mean(), recommender, where)
    spreads = (ww.mean() + w.var(ddof=0)) * (dd.mean() + d.var(ddof=0))
    return _by_population(results, (wd.mean() + pl.cov(w, d, ddof=0)) / spreads.sqrt(), recommender, where)


def change(results: Results, metric: str, recommender: str, first: int, last: int) -> Floats:
    """How far a metric moves between two periods, in each population."""
    rows = results.period_replicates().filter(recommender=recommender)
    return (rows.filter(period=last)[metric] - rows.filter(period=first)[metric]).to_numpy()


def _by_population(results: Results, value: pl.Expr, recommender: str, where: dict[str, Any]) -> Floats:
    conditions = [
        pl.col(name).is_in(each) if isinstance(each, list) else pl.col(name) == each for name, each in where.items()
    ]
    rows = results.populations.lazy().filter(*conditions, recommender=recommender)
    return rows.group_by("population").agg(value=value).sort("population").collect()["value"].to_numpy()
