"""What the models have to say, as tables, as arrays and as plain records."""

from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from exante.beliefs.choice import NOTHING
from exante.data.sources import MAX_ROWS
from exante.models.advice.gain import anyway
from exante.models.advice.outlook import Outlook, Time, outlook_of, over_blocks
from exante.models.advice.overrated import overrated
from exante.models.advice.policy import Policy
from exante.models.advice.questions import worth_asking
from exante.models.advice.ranking import Crowd, Ranked, list_length, scores_by, top
from exante.models.advice.reasons import reasons
from exante.models.fitted import Fitted
from exante.models.history.cells import Pairs
from exante.models.history.people import People
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError

_NAMES = {"user": pl.String(), "item": pl.String(), "rank": pl.Int32(), "title": pl.String()}
_NUMBER = pl.Float64()
LISTS = pl.Schema(
    _NAMES
    | dict.fromkeys(("rating", "low", "high", "belief"), _NUMBER)
    | {"calibrated": pl.Boolean(), "anyway": _NUMBER, "gain": _NUMBER, "reason": pl.String()}
)
QUESTIONS = pl.Schema(_NAMES | {"rating": _NUMBER, "belief": _NUMBER, "calibrated": pl.Boolean(), "value": _NUMBER})
DEFAULT = Policy()


class Listing(NamedTuple):
    """Users by places. A short list is padded with `NOTHING` and NaN."""

    items: Ints
    rating: Floats
    belief: Floats
    anyway: Floats
    gain: Floats


def table(
    fitted: Fitted,
    people: People,
    kind: Literal["recommendations", "warnings", "questions"],
    n: int,
    policy: Policy = DEFAULT,
    at: Time = None,
    threads: int | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Up to `n` rows for each user."""
    n, schema = list_length(fitted, n), QUESTIONS if kind == "questions" else LISTS
    if len(people) * n > MAX_ROWS:
        raise InputError(
            f"{len(people):,} users x {n:,} items is over the limit of {MAX_ROWS:,} rows; ask for fewer at once"
        )
    settled = policy.settled(fitted)

    def frame(outlook: Outlook, picks: Ranked) -> pl.DataFrame:
        columns = _described(outlook, {settled.by if kind == "recommendations" else kind: picks})
        return pl.DataFrame([pl.Series(name, columns[name], dtype) for name, dtype in schema.items()])

    def pick(outlook: Outlook) -> Ranked:
        if kind == "recommendations":
            return top(scores_by(outlook, settled.by), n)
        return overrated(outlook, n) if kind == "warnings" else worth_asking(outlook, n)

    blocks = partial(
        over_blocks, fitted=fitted, people=people, policy=policy, at=at, threads=threads, progress=progress
    )
    if settled.crowding:  # scores come from all threads, but users are served in turn
        crowd = Crowd(fitted, settled)
        scored = blocks(lambda outlook: (outlook, scores_by(outlook, "gain")))
        frames = [frame(outlook, crowd.top(scores, n)) for outlook, scores in scored]
    else:
        frames = list(blocks(lambda outlook: frame(outlook, pick(outlook))))
    return frames[0] if len(frames) == 1 else pl.concat(frames, rechunk=True)


def consult(fitted: Fitted, people: People, n: int) -> dict[str, list[dict[str, Any]]]:
    """From one pass over the catalogue, the rows of four lists. That by "choice" is for the long run."""
    n, outlook = list_length(fitted, n), outlook_of(fitted, people, DEFAULT.settled(fitted))
    picks = {"choice": top(outlook.logits, n)}
    if outlook.ratings:
        gains = scores_by(outlook, "gain")
        picks["gain"] = top(gains, n)
        picks |= {"warnings": overrated(outlook, n), "questions": worth_asking(outlook, n, gains)}
    columns = _described(outlook, picks)
    lists: dict[str, list[dict[str, Any]]] = {"gain": [], "choice": [], "warnings": [], "questions": []}
    listed, asked = LISTS.names(), QUESTIONS.names()
    for row, kind in enumerate(columns["kind"]):
        lists[kind].append({name: columns[name][row] for name in (asked if kind == "questions" else listed)})
    return lists


def listing(outlook: Outlook, items: Ints) -> Listing:
    """The figures of any lists, which have a row for each user of the outlook."""
    figures = _figures(outlook, np.arange(len(items))[:, None], items)
    return Listing(items, *(np.where(items == NOTHING, np.nan, figures[name]) for name in Listing._fields[1:]))


def _figures(outlook: Outlook, rows: Ints, items: Ints) -> dict[str, Floats]:
    chance = anyway(outlook.chance[rows, items].astype(float), outlook.horizon[rows, 0])
    if not (outlook.ratings and outlook.fitted.scale):
        return dict.fromkeys(("rating", "belief", "gain"), np.full(chance.shape, np.nan)) | {"anyway": chance}
    prospect, scale = outlook.ratings.at(rows, items), outlook.fitted.scale
    rating, belief = np.array([prospect.rating, prospect.beliefs.mean], float).clip(scale.low, scale.high)
    return {"rating": rating, "belief": belief, "anyway": chance, "gain": outlook.ratings.appraiser.gain(prospect)}


def _described(outlook: Outlook, picks: dict[str, Ranked]) -> dict[str, list[Any]]:
    """The columns of both schemas, and `kind`, for lists of one length. One call for several lists is the quicker."""
    items, scores = (np.stack(part, axis=1) for part in zip(*picks.values(), strict=True))
    found = rows, lists, places = (items != NOTHING).nonzero()
    pairs, fitted, labels = Pairs.of(len(items), rows, items[found]), outlook.fitted, list(picks)
    figures, codes, kinds = (
        _figures(outlook, rows, pairs.items),
        pairs.items.tolist(),
        [labels[at] for at in lists.tolist()],
    )
    columns: dict[str, list[Any]] = dict.fromkeys(LISTS, [None] * len(pairs)) | {
        "kind": kinds,
        "user": [outlook.people.ids[row] for row in rows.tolist()],
        "item": [fitted.items[item] for item in codes],
        "rank": (places + 1).tolist(),
        "title": [fitted.titles[item] for item in codes],
        "anyway": figures["anyway"].tolist(),
        "value": scores[found].tolist(),
        "reason": reasons(outlook, pairs, figures, kinds),
    }
    if outlook.ratings and fitted.rating:
        low, high = fitted.rating.interval(figures["rating"], fitted.rating.sd(outlook.ratings.tastes, pairs))
        columns |= {name: values.tolist() for name, values in (figures | {"low": low, "high": high}).items()}
        columns["calibrated"] = [fitted.calibrated] * len(pairs)
    return columns
