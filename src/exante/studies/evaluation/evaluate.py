"""Offline evaluation: fit on the earlier part of a log, and test on the later."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from exante.data.log import Log
from exante.data.splits import split_at, split_by_user
from exante.data.times import date_of
from exante.models.advice.ranking import list_length
from exante.models.fitting import fit_models
from exante.studies.evaluation.choices import MAX_USERS, choice_figures, choice_set_figures, future_of
from exante.studies.evaluation.figures import MODEL_BASED, OBSERVED, OF_LISTS
from exante.studies.evaluation.predictions import belief_figures, rating_figures
from exante.studies.evaluation.rankings import ranking_figures
from exante.support.errors import InputError
from exante.world.settings import checked_seed

TABLE = pl.Schema(
    {"metric": pl.String(), "method": pl.String()}
    | dict.fromkeys(("value", "low", "high"), pl.Float64())
    | {"basis": pl.String()}
)
BASES = {
    OBSERVED: "is checked against what users really did after the split. They never saw these lists, so no such "
    "figure is the effect of showing them.",
    MODEL_BASED: "is the models' own estimate, which favours the ranking that maximises it.",
    OF_LISTS: "is a plain count on the lists.",
}


@dataclass(frozen=True, repr=False)
class Evaluation:
    table: pl.DataFrame
    """`metric`, `method`, `value`, its 95% interval over users `low` to `high`, and the `basis` that it rests on."""
    notes: list[str]
    """What was read, how it was split, and how to read the table."""

    def __repr__(self) -> str:
        with pl.Config(tbl_rows=-1, float_precision=3, fmt_str_lengths=40, tbl_hide_column_data_types=True):
            return "\n".join([str(self.table), *self.notes])


def evaluate_log(
    log: Log, at: float | None, test_share: float, n: int, seed: int, threads: int | None, progress: bool
) -> Evaluation:
    seed = checked_seed(seed)
    train, test = split_by_user(log, test_share, seed) if at is None else split_at(log, at)
    split = _split_in_words(log, at, test_share)
    for part, name in ((train, "fit"), (test, "test")):
        if part.ratings.is_empty() and part.choices.is_empty():
            raise InputError(f"{split} That leaves nothing to {name} on; choose another date or share")
    fitted, random = fit_models(train, seed, threads, progress), np.random.default_rng(seed)
    n, future = list_length(fitted, n), future_of(train, test, random)
    figures = [
        *rating_figures(fitted, train, test, threads),
        *belief_figures(fitted, train, test, threads),
        *choice_set_figures(fitted, log, test, random),
    ]
    notes = [*log.account, f"{split} Fitted on {_contents(train)}; tested on {_contents(test)}."]
    if len(future.users):
        figures += choice_figures(fitted, future, n, threads, progress)
        figures += ranking_figures(fitted, future, n, random, threads, progress)
        horizon = np.median(fitted.horizons(fitted.people_at(future.users)))
        sampled = "a random sample of " * (len(future.users) == MAX_USERS)
        notes.append(f"NDCG and the lists are for the top {n} of {sampled}{len(future.users):,} users.")
        notes.append(
            f"The predicted chance of taking an item anyway looks {horizon:.0f} choices ahead "
            f"for the median user; the observed share has {np.median(np.bincount(future.rows)):.0f} to go on."
        )
        if unknown := np.count_nonzero(fitted.item_counts[future.items] == 0):
            notes.append(
                f"Test events on items new since the split ({unknown:,}) count as misses and have no log-likelihood."
            )
    if fitted.scale and test.beliefs.is_empty():
        notes.append("Belief error is not measured, because the test part has no stated beliefs.")
    if fitted.scale and not fitted.calibrated:
        notes.append("Beliefs are not calibrated on stated ones, and the gain rests on them.")
    table = pl.DataFrame(figures, TABLE, orient="row")
    notes.append("Low and high are a 95% interval over users. Predicted intervals should cover 0.9.")
    notes += [f'A figure marked "{basis}" {meaning}' for basis, meaning in BASES.items() if basis in table["basis"]]
    return Evaluation(table, notes)


def _split_in_words(log: Log, at: float | None, test_share: float) -> str:
    if at is not None:
        return f"Split at {date_of(at)}."
    if log.has_times or (log.ratings.is_empty() and log.choices["time"].count()):
        return f"Split by time: each user's last {100 * test_share:g}%, rounded down."
    return f"Split at random, for want of times: {100 * test_share:g}% of each user's events, rounded down."


def _contents(log: Log) -> str:
    counts = {
        "ratings" if log.scale else "items taken": len(log.ratings),
        "beliefs": len(log.beliefs),
        "choices": log.choices["chosen"].sum(),
    }
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
