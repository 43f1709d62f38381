"""How far to trust a fitted world: its unaided users against real ones whom the fit has not seen go on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from exante.beliefs.choice import NOTHING, best_items
from exante.data.log import Log
from exante.data.splits import split_by_user
from exante.metrics.lists import crowd_of_lists, ranges
from exante.models.fitting import fit_models
from exante.models.history.events import Events
from exante.models.history.people import people_of
from exante.models.world.world import FittedWorld
from exante.simulation.cell import Cell
from exante.simulation.loop import UNAIDED, Episode
from exante.support.arrays import Floats, Ints
from exante.support.threads import map_with_progress
from exante.world.draws import Block, Population, blocks
from exante.world.settings import Experiment

RATING_TOLERANCE = 0.15
"""In standard deviations of the held-out ratings."""
GAP_TO_CLOSE = 2 / 3
"""Of the gap between uniformly random picks and the real users."""
BURST_SECONDS = 60
"""Choices logged closer together than this are in no known order."""

_LEAST_USERS = 10
_OF_RATINGS = ("mean_rating", "rating_spread")

Lists = tuple[Ints, Floats]
"""Users x places: items, padded with `NOTHING`, and their ratings."""


@dataclass(frozen=True)
class Trust:
    table: pl.DataFrame
    """`metric, real, simulated, random`, then `off_by` for ratings or `gap_closed` for the rest, and `met`."""
    users: int
    choices: int


def check_world(
    log: Log, periods: int = 25, users: int = 600, seed: int = 0, threads: int | None = None, progress: bool = True
) -> Trust | None:
    """Fit all but each user's last fifth, and let her make as many choices as are held out, up to `periods`.

    She starts at the time of the first of them. Uses a sample of the users who have two or more held out, and gives
    None if there are too few of those.
    """
    train, test = split_by_user(log, seed=seed)
    rng = np.random.default_rng(seed)
    later = people_of(test, rng).taken.valued() if len(test.ratings) else None
    if later is None or periods < 2:
        return None
    room = np.bincount(train.ratings["user"].to_numpy(), minlength=log.n_users) + periods <= log.n_items
    if np.count_nonzero(room & (later.counts > 1)) < _LEAST_USERS:
        return None
    fitted = fit_models(train, seed, threads, progress)
    resumed = later.take(np.arange(log.n_users), later.counts.clip(max=1)).last_times(0.0)
    world, population = FittedWorld(fitted, np.flatnonzero(later.counts > 1), resumed), Population(seed, 0)
    users = min(users, len(world.eligible(periods)))
    if users < _LEAST_USERS:
        return None
    cell = Cell(world, Experiment.checked({"users": users, "periods": periods}))
    codes = world.codes(population, range(users), periods)
    real = _lists(later.take(codes, np.minimum(later.counts[codes], periods)), periods, rng)
    simulated, random = _simulate(cell, population, real[0] != NOTHING, threads, progress)
    columns = {"real": real, "simulated": simulated, "random": random}
    measured = {name: _measure(world, fitted.item_counts, *lists) for name, lists in columns.items()}
    table = pl.DataFrame(
        {"metric": list(measured["real"])} | {name: list(by.values()) for name, by in measured.items()}
    )
    return Trust(_judged(table), users, int((real[0] != NOTHING).sum()))


def _lists(events: Events, periods: int, rng: np.random.Generator) -> Lists:
    order = np.lexsort((rng.random(len(events)), np.cumsum(events.gaps() >= BURST_SECONDS)))
    items, ratings = np.full((events.n_rows, periods), NOTHING), np.zeros((events.n_rows, periods))
    places = events.rows, np.arange(len(events)) - events.starts[events.rows]
    items[places], ratings[places] = events.items[order], events.values[order]
    return items, ratings


def _simulate(cell: Cell, population: Population, made: Ints, threads: int | None, progress: bool) -> list[Lists]:
    """Her choices unaided, then uniformly random ones. `made` marks as many of each as she really made."""
    periods = cell.experiment.periods

    def run(rows: range) -> tuple[Ints, Floats, Ints, Floats]:
        block = Block(population, rows)
        episode = Episode(cell, UNAIDED, [(block, cell.world.draw(block, periods))])
        tried, rng = episode.people.tried, np.random.default_rng([population.seed, rows.start])
        picks = best_items(rng.random(tried.shape), tried, np.zeros((len(rows), periods)))
        for period in range(made[rows].sum(axis=1).max()):
            episode.advance(period)
        return episode.paths, episode.values, picks, np.take_along_axis(episode.people.values, picks, axis=1)

    parts = map_with_progress("Checking the world", run, blocks(len(made), cell.world.space.size), threads, progress)
    columns = [np.where(made, np.concatenate(column), NOTHING) for column in zip(*parts, strict=True)]
    return [(columns[0], columns[1]), (columns[2], columns[3])]


def _measure(world: FittedWorld, takers: Ints, items: Ints, ratings: Floats) -> dict[str, float]:
    """Each user counts once, however many choices she made. Only the spread is over all ratings."""
    made = items != NOTHING
    steps, diversity = ranges(world.space, items)
    return {
        "mean_rating": float(ratings.mean(axis=1, where=made).mean()),
        "rating_spread": float(ratings[made].std()),
        "log_popularity": float(np.log1p(takers[items]).mean(axis=1, where=made).mean()),
        "step_distance": float(steps.mean()),
        "diversity": float(diversity.mean()),
        "overlap": crowd_of_lists(items, world.space.size)["homogeneity"],
    }


def _judged(table: pl.DataFrame) -> pl.DataFrame:
    """Going past the real users counts against the world as much as falling short of them."""
    miss, of_ratings = pl.col("simulated") - pl.col("real"), pl.col("metric").is_in(_OF_RATINGS)
    spread = table.filter(metric="rating_spread")["real"].item()
    figures = {
        "off_by": pl.when(of_ratings).then(miss / spread),
        "gap_closed": pl.when(~of_ratings).then(1 - miss.abs() / (pl.col("random") - pl.col("real")).abs()),
    }
    table = table.with_columns(**{name: pl.when(each.is_finite()).then(each) for name, each in figures.items()})
    return table.with_columns(
        met=pl.coalesce(pl.col("off_by").abs() <= RATING_TOLERANCE, pl.col("gap_closed") >= GAP_TO_CLOSE, miss == 0)
    )
