"""A study's results, and the tables with intervals that are drawn from them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from exante.metrics.intervals import mean_intervals
from exante.metrics.names import METRICS
from exante.studies.parts import Sources
from exante.support.errors import InputError, unknown

By = str | Sequence[str]


class Results:
    """Intervals are 95% and over populations. Cells share their draws, so a pooled figure first averages the cells
    within each population.
    """

    def __init__(self, about: Mapping[str, Any], populations: pl.DataFrame, tables: Sources) -> None:
        self.about = dict(about)
        """The title, seed, version, swept settings, and what each recommender knew."""
        self.populations = populations
        """A row for each cell, recommender and population, with every setting and metric."""
        self._tables = dict(tables)
        self._periods: dict[tuple[str, ...], pl.DataFrame] = {}

    def __repr__(self) -> str:
        means = self.summary().pivot("recommender", index="metric", values="mean")
        with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_hide_dataframe_shape=True):
            return f"{self.about['title']}\n{means}"

    @property
    def recommenders(self) -> list[str]:
        return [each["name"] for each in self.about["recommenders"]]

    @cached_property
    def settings(self) -> dict[str, list[Any]]:
        """The values that each setting took."""
        names = self.populations.columns[2 : self.populations.columns.index("recommender")]
        return {name: self.populations[name].unique(maintain_order=True).to_list() for name in names}

    def summary(self, by: By = ()) -> pl.DataFrame:
        """`recommender, metric, mean, low, high`, pooled over all cells or split `by` settings."""
        groups = [*self._checked(by), "recommender"]
        return _intervals(self.replicates(by), groups)

    def compare(self, recommender: str, baseline: str = "none", by: By = ()) -> pl.DataFrame:
        """`metric, mean, low, high` of `recommender` less `baseline`, paired on the same users."""
        groups = self._checked(by)
        first, second = (self._rows_of(name) for name in (recommender, baseline))
        differences = first.with_columns(first[name] - second[name] for name in METRICS)
        return _intervals(_per_population(differences, groups), groups)

    def by_period(self, by: By = ()) -> pl.DataFrame:
        """`recommender, period, metric, mean, low, high`. Periods count from 1."""
        return _intervals(self.period_replicates(by), [*self._checked(by), "recommender", "period"])

    def users(self, recommender: str | None = None) -> pl.DataFrame:
        """Each user's welfare and diversity. Needs `keep="users"`."""
        return self._details("users", ["user"], recommender)

    def paths(self, recommender: str | None = None) -> pl.DataFrame:
        """Each user's item and its value in each period. Needs `keep="paths"`."""
        return self._details("paths", ["user", "period"], recommender)

    def replicates(self, by: By = ()) -> pl.DataFrame:
        """The independent rows behind `summary`: one for each group, recommender and population."""
        return _per_population(self.populations, [*self._checked(by), "recommender"])

    def period_replicates(self, by: By = ()) -> pl.DataFrame:
        """The independent rows behind `by_period`."""
        by = tuple(self._checked(by))
        if by not in self._periods:
            groups = [*by, "recommender"]
            arms = self._arms.select("key", *groups, group=pl.col("arm").min().over(groups))
            rows = self._tables["periods"]().lazy().join(arms.lazy().select("key", "group"), on="key")
            means = rows.group_by("group", "period", "population").agg(pl.col(*METRICS).cast(pl.Float64).mean())
            # Rounding to the precision stored hides the order in which the parts were summed.
            means = means.with_columns(pl.col(*METRICS).cast(pl.Float32).cast(pl.Float64))
            labelled = arms.unique("group").drop("key").join(means.collect(engine="streaming"), on="group")
            self._periods[by] = labelled.sort("group", "period", "population").drop("group")
        return self._periods[by]

    @property
    def _arms(self) -> pl.DataFrame:
        return self.populations.filter(pl.col("population") == 0).with_row_index("arm")

    def _details(self, name: str, axes: list[str], recommender: str | None) -> pl.DataFrame:
        if name not in self._tables:
            raise InputError(f"this run did not keep {name}; run it with keep={name!r}")
        arms = (
            self._arms if recommender is None else self._rows_of(recommender).filter(population=0).with_row_index("arm")
        )
        labels = arms.lazy().select("key", "arm", *self.about["swept"], "recommender")
        return (
            labels.join(self._tables[name]().lazy(), on="key")
            .sort("arm", "population", *axes)
            .drop("key", "arm")
            .collect()
        )

    def _rows_of(self, recommender: str) -> pl.DataFrame:
        if recommender not in self.recommenders:
            raise unknown("recommender", recommender, self.recommenders)
        return self.populations.filter(pl.col("recommender") == recommender)

    def _checked(self, by: By) -> list[str]:
        names = [by] if isinstance(by, str) else list(by)
        known = self.populations.columns[1 : self.populations.columns.index("recommender")]
        for name in names:
            if name not in known:
                raise unknown("setting", name, known)
        return names


def _per_population(rows: pl.DataFrame, groups: list[str]) -> pl.DataFrame:
    return rows.group_by(*groups, "population", maintain_order=True).agg(pl.col(*METRICS).mean())


def _intervals(replicates: pl.DataFrame, groups: list[str]) -> pl.DataFrame:
    ranked = replicates.with_row_index("rank").with_columns(pl.col("rank").min().over(groups or pl.lit(0)))
    long = ranked.unpivot(list(METRICS), index=["rank", *groups], variable_name="metric")
    return mean_intervals(long, ["rank", *groups, "metric"]).sort("rank", maintain_order=True).drop("rank")
