"""What the models have to say, as tables, as arrays and as plain records."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from exante.beliefs.choice import NOTHING
from exante.models.cells import Pairs
from exante.models.fitted import Fitted
from exante.models.forecast import interval
from exante.models.gain import Outlook, Policy, anyway, outlook_of
from exante.models.people import People
from exante.models.ranking import (
    Crowd,
    Picks,
    list_length,
    over_blocks,
    overrated,
    recommender,
    scores_by,
    top,
    worth_asking,
)
from exante.models.reasons import reasons
from exante.support.arrays import Floats, Ints

_NAMES = {"user": pl.String(), "item": pl.String(), "rank": pl.Int32(), "title": pl.String()}
_NUMBER = pl.Float64()
LISTS = pl.Schema(
    _NAMES
    | dict.fromkeys(("rating", "low", "high", "belief"), _NUMBER)
    | {"calibrated": pl.Boolean(), "anyway": _NUMBER, "gain": _NUMBER, "reason": pl.String()}
)
QUESTIONS = pl.Schema(_NAMES | {"rating": _NUMBER, "belief": _NUMBER, "calibrated": pl.Boolean(), "value": _NUMBER})
DEFAULT = Policy()

Time = float | Floats | None
Columns = dict[str, list[Any]]


class Listing(NamedTuple):
    """Users by places. A short list is padded with `NOTHING` and NaN."""

    items: Ints
    rating: Floats
    belief: Floats
    anyway: Floats
    gain: Floats


def recommend(
    fitted: Fitted,
    people: People,
    n: int,
    policy: Policy = DEFAULT,
    at: Time = None,
    threads: int | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    pick, by = recommender(fitted, policy, list_length(fitted, n)), policy.settled(fitted).by
    return _table(
        LISTS, lambda outlook: _described(outlook, pick(outlook), by), fitted, people, policy, at, threads, progress
    )


def warnings(
    fitted: Fitted,
    people: People,
    n: int,
    policy: Policy = DEFAULT,
    at: Time = None,
    threads: int | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    n = list_length(fitted, n)
    return _table(
        LISTS,
        lambda outlook: _described(outlook, overrated(outlook, n), "warnings"),
        fitted,
        people,
        policy,
        at,
        threads,
        progress,
    )


def questions(
    fitted: Fitted,
    people: People,
    n: int,
    policy: Policy = DEFAULT,
    at: Time = None,
    threads: int | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    n = list_length(fitted, n)
    return _table(
        QUESTIONS,
        lambda outlook: _asked(outlook, worth_asking(outlook, n)),
        fitted,
        people,
        policy,
        at,
        threads,
        progress,
    )


def consult(
    fitted: Fitted, people: People, n: int, policy: Policy = DEFAULT, at: Time = None
) -> dict[str, list[dict[str, Any]]]:
    """From one pass over the catalogue, the rows of the lists "gain", "choice", "warnings" and "questions"."""
    n, outlook = list_length(fitted, n), outlook_of(fitted, people, policy.settled(fitted), at)
    lists: dict[str, Columns] = {
        "gain": {},
        "choice": _described(outlook, top(outlook.logits, n), "choice"),
        "warnings": {},
        "questions": {},
    }
    if outlook.ratings:
        gains = scores_by(outlook, "gain")
        lists["gain"] = _described(outlook, Crowd(fitted, outlook.policy).top(gains, n), "gain")
        lists["warnings"] = _described(outlook, overrated(outlook, n), "warnings")
        lists["questions"] = _asked(outlook, worth_asking(outlook, n, gains))
    return {
        kind: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        for kind, columns in lists.items()
    }


def top_items(
    fitted: Fitted, people: People, n: int, policy: Policy = DEFAULT, at: Time = None, threads: int | None = None
) -> Listing:
    """The items of `recommend` by code, without the intervals and the words."""
    pick = recommender(fitted, policy, list_length(fitted, n))

    def work(outlook: Outlook) -> Listing:
        items = pick(outlook).items
        figures = _figures(outlook, np.arange(len(items))[:, None], items)
        return Listing(items, *(np.where(items == NOTHING, np.nan, figures[name]) for name in Listing._fields[1:]))

    return Listing(*map(np.concatenate, zip(*over_blocks(work, fitted, people, policy, at, threads), strict=True)))


def _table(
    schema: pl.Schema, work: Callable[[Outlook], Columns], fitted: Fitted, people: People, policy: Policy, at: Time,
    threads: int | None, progress: bool,
) -> pl.DataFrame:  # fmt: skip
    frames = over_blocks(
        lambda outlook: pl.DataFrame(work(outlook), schema), fitted, people, policy, at, threads, progress
    )
    return pl.concat(frames, rechunk=True)


def _figures(outlook: Outlook, rows: Ints, items: Ints) -> dict[str, Floats]:
    chance = anyway(outlook.chance[rows, items].astype(float), outlook.horizon[rows, 0])
    if not (outlook.ratings and outlook.fitted.scale):
        return dict.fromkeys(("rating", "belief", "gain"), np.full(chance.shape, np.nan)) | {"anyway": chance}
    prospect, scale = outlook.ratings.at(rows, items), outlook.fitted.scale
    rating, belief = (
        np.clip(values.astype(float), scale.low, scale.high) for values in (prospect.rating, prospect.beliefs.mean)
    )
    return {"rating": rating, "belief": belief, "anyway": chance, "gain": outlook.ratings.appraiser.gain(prospect)}


def _named(outlook: Outlook, picks: Picks) -> tuple[Pairs, Columns]:
    rows, places = np.nonzero(picks.items != NOTHING)
    pairs, fitted = Pairs.of(len(outlook.people), rows, picks.items[rows, places]), outlook.fitted
    items = pairs.items.tolist()
    return pairs, {
        "user": [outlook.people.ids[row] for row in rows.tolist()],
        "item": [fitted.items[item] for item in items],
        "rank": (places + 1).tolist(),
        "title": [fitted.titles[item] for item in items],
    }


def _described(outlook: Outlook, picks: Picks, kind: str) -> Columns:
    (pairs, columns), fitted = _named(outlook, picks), outlook.fitted
    figures = _figures(outlook, pairs.rows, pairs.items)
    columns |= {name: [None] * len(pairs) for name in LISTS if name not in columns}
    columns |= {"anyway": figures["anyway"].tolist(), "reason": reasons(outlook, pairs, figures, kind)}
    if outlook.ratings and fitted.rating:
        low, high = interval(fitted, figures["rating"], fitted.rating.sd(outlook.ratings.tastes, pairs))
        columns |= {name: values.tolist() for name, values in (figures | {"low": low, "high": high}).items()}
        columns["calibrated"] = [fitted.calibrated] * len(pairs)
    return columns


def _asked(outlook: Outlook, picks: Picks) -> Columns:
    pairs, columns = _named(outlook, picks)
    figures = _figures(outlook, pairs.rows, pairs.items)
    return columns | {
        "rating": figures["rating"].tolist(),
        "belief": figures["belief"].tolist(),
        "calibrated": [outlook.fitted.calibrated] * len(pairs),
        "value": picks.scores[picks.items != NOTHING].tolist(),
    }
