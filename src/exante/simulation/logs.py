"""A simulated population as the logs that a real platform would keep."""

import numpy as np
import polars as pl

from exante.beliefs.choice import NOTHING, best_items
from exante.simulation.batch import Arm
from exante.simulation.loop import Played, play
from exante.simulation.people import People
from exante.support.arrays import Bools, Ints
from exante.world.draws import Block, Population, Stream, blocks
from exante.world.settings import Count, Settings, Size

_FIRST_DAY, _DAY = 1_577_836_800, 86_400  # period 1 is 2020-01-01


class _Options(Settings):
    choice_set: Size
    stated: Count | None


def simulated_logs(arm: Arm, population: Population, choice_set: int, stated: int | None) -> dict[str, pl.DataFrame]:
    """The tables `items`, `ratings`, `choices`, `beliefs` and, if anything was shown, `shown`."""
    _Options.checked({"choice_set": choice_set, "stated": stated})
    world, experiment = arm.cell.world, arm.cell.experiment
    users, periods, items = experiment.users, experiment.periods, world.space.size
    drawn = [(block := Block(population, rows), world.draw(block, periods)) for rows in blocks(users, items)]
    played = play(*arm, drawn)
    rng = population.stream(Stream.EXPORT)
    asked = rng.multinomial(stated or 0, np.full(periods, 1 / periods), users)
    choices, beliefs = [], []

    def sample(barred: Bools, count: int) -> Ints:
        return best_items(rng.random(barred.shape), barred, np.zeros((users, min(count, items))))

    def take_notes(period: int, people: People) -> None:
        taken = played.paths[:, period, None]
        barred = people.barred(_slate_in_force(arm, played, period)).copy()
        np.put_along_axis(barred, taken, True, axis=1)
        offered = np.sort(np.hstack([taken, sample(barred, choice_set - 1)]), axis=1)
        choices.append(
            _events(offered, period, chosen=(offered == taken).astype(int)).with_columns(occasion=period + 1)
        )
        if stated is not None:
            offered = sample(people.tried, asked[:, period].max())
            offered[np.arange(offered.shape[1]) >= asked[:, period, None]] = NOTHING
        mean, variance = (
            np.take_along_axis(each, offered, 1) for each in (people.beliefs.scores(), people.beliefs.variances())
        )
        beliefs.append(_events(offered, period, belief=mean, sd=np.sqrt(variance)))

    play(*arm, drawn, take_notes)  # again, now that it is known what each user takes
    positions = world.space.positions
    names = ["x", "y"] if positions.shape[1] == 2 else [f"x{axis}" for axis in range(positions.shape[1])]
    tables = {
        "items": [pl.DataFrame({"item": np.arange(items), **dict(zip(names, positions.T, strict=True))})],
        "ratings": [_events(played.paths[:, [at]], at, rating=played.values[:, [at]]) for at in range(periods)],
        "choices": choices,
        "beliefs": beliefs,
    }
    if platform := played.platform:
        tables["shown"] = [
            _events(
                platform.slates[:, at],
                at * experiment.every,
                **({"prediction": platform.predictions[:, at]} if arm.entry.predicts else {}),
            )
            for at in range(platform.slates.shape[1])
        ]
    return {name: pl.concat(frames) for name, frames in tables.items()}


def _slate_in_force(arm: Arm, played: Played, period: int) -> Ints | None:
    experiment = arm.cell.experiment
    if played.platform is None or experiment.choice == "free":
        return None
    return played.platform.slates[:, period // experiment.every]


def _events(items: Ints, period: int, **columns: np.ndarray) -> pl.DataFrame:
    there = items != NOTHING
    kept = {name: column[there] for name, column in {"item": items, **columns}.items()}
    return pl.DataFrame({"user": there.nonzero()[0], **kept}).with_columns(
        time=pl.lit(_FIRST_DAY + period * _DAY, pl.Int64)
    )
