"""How an audit's ranking of recommenders moves with what a log cannot pin down."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from exante.metrics.intervals import mean_intervals
from exante.models.fitted import Fitted
from exante.models.world.world import FittedWorld
from exante.recommenders.entries import Entry
from exante.simulation.loop import UNAIDED
from exante.studies.results import Results
from exante.studies.runner import Runner
from exante.studies.study import Study

AS_AUDITED = "As audited"
FLATTERY = 0.5
_METRICS = ("welfare", "diversity", "homogeneity")


def contenders(study: Study) -> list[Entry]:
    """The recommenders that know only what a platform does. The others are ceilings."""
    return [entry for entry in study.entries if entry.prototype is not None and not entry.knows]


def vary_assumptions(
    study: Study, results: Results, fitted: Fitted, runner: Runner, folder: Path | None
) -> pl.DataFrame:
    """`assumption, recommender, metric, mean, low, high` of each contender less `none`, and its `rank` on welfare.

    Each assumption is changed alone, on the first third of the populations and at least four.
    """
    populations, entries = min(max(study.populations // 3, 4), study.populations), contenders(study)
    audited = _less_none(results, entries).filter(pl.col("population") < populations)
    tables = {AS_AUDITED: audited}
    for name, label, changes in _variants(study, fitted):
        moved = [entry for entry in entries if entry.predicts or changes.get("disclosure") != "prediction"]
        if moved:
            varied = study.varied(recommenders=[UNAIDED, *moved], populations=populations, keep=(), **changes)
            rows = _less_none(replace(runner, label=f"Assuming: {label}").run(varied, folder and folder / name), moved)
            tables[label] = audited.update(
                rows, ["recommender", "population"], include_nulls=True, maintain_order="left"
            )
    rows = pl.concat(table.with_columns(assumption=pl.lit(label)) for label, table in tables.items())
    long = rows.unpivot(list(_METRICS), index=["assumption", "recommender"], variable_name="metric")
    rank = pl.col("mean").rank("min", descending=True).over("assumption", "metric")
    table = mean_intervals(long, ["assumption", "recommender", "metric"])
    return table.with_columns(rank=pl.when(pl.col("metric") == "welfare").then(rank))


def _variants(study: Study, fitted: Fitted) -> Iterator[tuple[str, str, dict[str, Any]]]:
    cell = study.cells[0]
    attention = cell.attention / 4 if cell.attention > 0.25 else min(4 * cell.attention, 1) or 0.25
    yield "attention", f"Users notice {attention:.0%} of recommendations", {"attention": attention}
    if cell.experiment.disclosure == "common":
        yield "predictions", "Users are shown predicted ratings", {"disclosure": "prediction", "disclosure_noise": None}
    else:
        yield "averages", "Users are shown average ratings", {"disclosure": "common", "disclosure_noise": None}
    if cell.disclosure_deviation < math.inf:
        yield "reminders", "Users learn nothing from what is shown", {"disclosure_noise": math.inf}
    if fitted.risk_aversion is None and fitted.rating:
        yield "caution", "Users shun uncertain items", {"risk_aversion": cell.risk_aversion + 2 / fitted.rating.spread}
    yield "flattery", "The log flatters unfamiliar items", {"world": FittedWorld(fitted, flattery=FLATTERY)}


def _less_none(results: Results, entries: list[Entry]) -> pl.DataFrame:
    unaided = pl.col("recommender") == UNAIDED.name
    gains = results.replicates().select(
        "recommender",
        "population",
        *((pl.col(name) - pl.col(name).filter(unaided).first().over("population")) for name in _METRICS),
    )
    return gains.filter(pl.col("recommender").is_in([entry.name for entry in entries]))
