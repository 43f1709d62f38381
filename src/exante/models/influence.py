"""How far recommending moves beliefs and choices, estimated from logged slates.

Where recommendations were withheld at random, the withheld ones are the control. Elsewhere the models' own prediction
stands in for it, which credits the recommender with whatever it knew and they do not.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from exante.models.advice.gain import anyway
from exante.models.advice.outlook import Outlook, over_blocks
from exante.models.advice.policy import Policy
from exante.models.fitted import Effect, Fitted, Influence
from exante.models.history.moments import Sample, moments_of
from exante.models.learning.regression import Estimate
from exante.support.arrays import Floats, Ints

LEAST_ROWS, MOST_ROWS = 30, 100_000
MOST_SLATES = 1_000
MOST_STATEMENTS = 8_000
DEFAULT_SD = 0.3
"""Of the default trust, which a rough estimate only nudges."""

_RANDOMISED = pl.col("probability").is_between(0, 1, closed="none")


def estimate_influence(
    fitted: Fitted, shown: pl.DataFrame, stated: pl.DataFrame, random: np.random.Generator
) -> Influence:
    influence = Influence()
    if shown.is_empty() or shown["time"].has_nulls() or not fitted.everyone.taken.times.any():
        return influence  # without times, what came of a recommendation cannot be told from what came before it
    shown = shown.with_columns(pl.col("held_out").fill_null(False)).sort("time", maintain_order=True)
    shown = shown.unique(["user", "item", "time"], maintain_order=True)
    if on_beliefs := _effect_on_beliefs(fitted, shown, stated, random):
        value, error = on_beliefs.estimate
        trust = influence.trust + (value - influence.trust) * DEFAULT_SD**2 / (DEFAULT_SD**2 + error**2)
        influence = replace(influence, trust=float(np.clip(trust, 0, 1)), on_beliefs=on_beliefs)
    return _with_attention(replace(fitted, influence=influence), _outcomes(fitted, shown), random)


def _effect_on_beliefs(
    fitted: Fitted, shown: pl.DataFrame, stated: pl.DataFrame, random: np.random.Generator
) -> Effect | None:
    """The slope of her stated belief on the prediction, each less what she would have believed without it."""
    if fitted.belief is None or stated["time"].has_nulls():
        return None
    pair = ["user", "item"]
    # The first draw decides the arm, and the pair counts until a later draw puts it in the other.
    arms = shown.group_by(pair, maintain_order=True).agg(
        pl.first("held_out", "probability", "prediction"),
        since=pl.first("time"),
        until=pl.col("time").filter(pl.first("held_out") & ~pl.col("held_out")).min().fill_null(np.inf),
    )
    after = stated.join(arms.drop_nulls("prediction"), pair, maintain_order="left")
    after = after.filter(pl.col("time").is_between("since", "until", closed="left")).unique(
        pair, keep="first", maintain_order=True
    )
    said = moments_of(fitted.everyone, after, Sample(MOST_STATEMENTS, MOST_ROWS, random)).untaken()
    if len(said.pairs) < LEAST_ROWS:
        return None
    unaided = fitted.belief.inferred(said.people, said.pairs).mean
    table = said.table.with_columns(gap=pl.col("prediction") - unaided, moved=pl.col("belief") - unaided)
    return _contrast(table, "moved", "gap", of_the_rest=True)


def _outcomes(fitted: Fitted, shown: pl.DataFrame) -> pl.DataFrame:
    """Whether she took each item before it was next on a slate, and how many choices she made meanwhile."""
    taken = fitted.everyone.taken
    took = pl.DataFrame({"user": taken.rows, "item": taken.items, "taken_at": taken.times})
    table = shown.with_columns(until=pl.col("time").shift(-1).over("user", "item").fill_null(1e18))
    table = table.join(took, ["user", "item"], "left", maintain_order="left")
    table = table.filter(pl.col("taken_at").is_null() | (pl.col("taken_at") >= pl.col("time")))
    before, after = (taken.count_before(table["user"].to_numpy(), table[time].to_numpy()) for time in ("time", "until"))
    return table.with_columns(
        took=(pl.col("taken_at") < pl.col("until")).fill_null(False).cast(float), choices=after - before, one=1.0
    )


def _with_attention(fitted: Fitted, outcomes: pl.DataFrame, random: np.random.Generator) -> Influence:
    """Attention is set so that the modelled rise in taking equals the measured one."""
    if len(outcomes) < LEAST_ROWS:
        return fitted.influence
    slates = moments_of(fitted.everyone, outcomes, Sample(MOST_SLATES, MOST_ROWS, random))
    people = replace(slates.people, shown=fitted.everyone.shown.before(slates.users, slates.times))
    pairs, done = slates.pairs, 0

    def appraise(outlook: Outlook) -> tuple[Floats, Floats]:
        nonlocal done
        own = pairs.take(np.arange(done, done + len(outlook.people)))
        done += len(outlook.people)
        ratings = outlook.ratings
        take_up = ratings.appraiser.take_up(ratings.at(own.rows, own.items)) if ratings else np.ones(len(own))
        return outlook.chance[own.rows, own.items], take_up

    blocks = over_blocks(appraise, fitted, people, Policy(), slates.times, threads=1)
    chance, take_up = map(np.concatenate, zip(*blocks, strict=True))
    unaided = anyway(chance, slates.table["choices"].to_numpy().astype(float))
    effect = _contrast(outcomes, "took", "one")
    if not (effect and effect.randomised):
        effect = _contrast(slates.table.with_columns(pl.col("took") - unaided, probability=None), "took", "one")
    if effect is None:
        return fitted.influence
    # An effect that may well be 0 would make every gain 0, so it counts as no less than its standard error.
    attention = max(effect.estimate) / max(float(np.mean(take_up * (1 - unaided))), 1e-9)
    return replace(fitted.influence, attention=float(np.clip(attention, 0.001, 1)), on_choices=effect)


def _contrast(table: pl.DataFrame, outcome: str, dose: str, of_the_rest: bool = False) -> Effect | None:
    """The slope of `outcome` on `dose` among the shown, less that among the withheld where there are enough.

    With `of_the_rest`, as a share of what the withheld ones' slope lacks of 1.
    """
    trial = table.filter(_RANDOMISED)
    withheld = trial["held_out"].to_numpy()
    if randomised := bool(min(withheld.sum(), (~withheld).sum()) >= LEAST_ROWS // 3):
        chance = trial["probability"].to_numpy()
        table, arms = trial, [~withheld / (1 - chance), withheld / chance]
    else:
        table = table.filter(~pl.col("held_out"))
        arms = [np.ones(len(table))]
    users = np.unique(table["user"].to_numpy(), return_inverse=True)[1]
    doses, outcomes = table[dose].to_numpy(), table[outcome].to_numpy()
    if len(table) < LEAST_ROWS or not all(weights @ doses**2 > 0 for weights in arms):
        return None
    shown, shown_pulls = _slope(doses, outcomes, arms[0])
    control, control_pulls = _slope(doses, outcomes, arms[1]) if randomised else (0.0, np.zeros(len(table)))
    rest = max(1 - control, 0.05) if of_the_rest else 1.0
    effect = (shown - control) / rest
    pulls = (shown_pulls - control_pulls * (1 - effect * of_the_rest)) / rest
    return Effect(Estimate(effect, _clustered_error(pulls, users)), randomised)


def _slope(doses: Floats, outcomes: Floats, weights: Floats) -> tuple[float, Floats]:
    """Of a line through the origin, and how far each row pulls it."""
    leverage = weights * doses / (weights @ doses**2)
    slope = float(leverage @ outcomes)
    return slope, leverage * (outcomes - slope * doses)


def _clustered_error(pulls: Floats, users: Ints) -> float:
    """One user's rows are not independent, so each user is one unit, where there are enough of them."""
    units = np.bincount(users, pulls) if users.max() >= 9 else pulls
    return float(np.sqrt(units @ units * len(units) / (len(units) - 1)))
