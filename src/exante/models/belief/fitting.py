"""Calibrating the belief model: on what people went on to rate, and on what they said that they expected."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from exante.models.belief.model import BeliefModel, Doubt, inexperience
from exante.models.history.cells import Pairs
from exante.models.history.events import Events
from exante.models.history.moments import Moments, Sample, moments_of
from exante.models.history.people import People
from exante.models.learning.nearby import fit_nearby
from exante.models.learning.regression import ridge
from exante.support.arrays import Floats

DEFAULT_WORTH = 15.0
"""The model that is being calibrated counts as this many observations."""
SHAPE_WORTH = 2_000.0
LEAST_TO_CALIBRATE = 20
LEAST_TO_MEASURE_DOUBT = 50
MOST_MOMENTS, MOST_STATEMENTS = 8_000, 100_000


def calibrate_on_ratings(model: BeliefModel, people: People, later: Events, places: Floats | None) -> BeliefModel:
    """Rational expectations: she expects what, given all that she can know, people like her went on to rate."""
    if not len(later):
        return model
    model = _fit_mean(model, people, later, later.values, places)
    squares = ((later.values - model.inferred(people, later).mean) / model.public.spread) ** 2
    return replace(model, doubt=Doubt(_fit_variance(model, people, later, squares)))


def calibrate_on_statements(
    model: BeliefModel, everyone: People, stated: pl.DataFrame, places: Floats | None, random: np.random.Generator
) -> BeliefModel:
    """Each statement is explained by what she knew when she made it."""
    certainties = stated["certainty"].drop_nulls().to_numpy()
    if len(certainties) and np.ptp(certainties):
        ends = float(certainties.min()), float(certainties.max())
        model = replace(model, doubt=replace(model.doubt, certainty_ends=ends))
    said = moments_of(everyone, stated, Sample(MOST_MOMENTS, MOST_STATEMENTS, random)).untaken()
    unaided = said.where(~said.among(said.people.shown))
    if len(unaided.pairs) < LEAST_TO_CALIBRATE:
        return model
    beliefs = unaided.table["belief"].to_numpy()
    model = _fit_mean(model, unaided.people, unaided.pairs, beliefs, places)
    model = replace(model, reputations=_reputations(model, unaided, beliefs), calibrated=True)
    errors = (beliefs - model.inferred(unaided.people, unaided.pairs).mean) / model.public.spread
    return replace(model, private_variance=float(np.mean(errors**2)), doubt=_stated_doubt(model, everyone, unaided))


@dataclass(frozen=True)
class _Linear:
    """The belief as columns that `prior` and `gains` weigh, at the pairs to explain and at the items that she rated."""

    at_pairs: Floats
    at_rated: Floats
    rated: Events

    @classmethod
    def of(cls, model: BeliefModel, people: People, pairs: Pairs) -> "_Linear":
        rated, cues = people.taken.valued(), model.public.cues
        lessons = model.lessons(rated, people.stated)
        columns = [np.column_stack([cues[at.items], *(at.dots(own, cues) for own in lessons)]) for at in (pairs, rated)]
        return cls(columns[0], columns[1], rated)


def _fit_mean(model: BeliefModel, people: People, pairs: Pairs, targets: Floats, places: Floats | None) -> BeliefModel:
    """What she learns from a rating depends on her prior, so the two are fitted in turns."""
    default, targets = np.r_[model.prior, model.gains], model.standard(targets)
    coefficients = default
    for turn in range(3):
        linear = _Linear.of(model, people, pairs)
        rated, ratings = linear.rated, model.standard(linear.rated.values)
        columns = np.column_stack([linear.at_pairs, targets])
        if turn == 1 or (turn and model.nearby):
            surprises, errors = ratings - linear.at_rated @ coefficients, targets - linear.at_pairs @ coefficients
            model = replace(model, nearby=fit_nearby(places, rated, surprises, pairs, errors))
        if model.nearby:
            for column, known in zip(columns.T, [*linear.at_rated.T, ratings], strict=True):
                column -= model.nearby.shifts(rated, known, pairs)
        coefficients = ridge(columns[:, :-1], columns[:, -1], default, DEFAULT_WORTH)
        model = replace(model, prior=coefficients[: len(model.prior)], gains=coefficients[len(model.prior) :])
    return model


def _reputations(model: BeliefModel, said: Moments, beliefs: Floats) -> Floats:
    """Each item's mean error over users, shrunk by as much as the errors' spread between items warrants."""
    errors = (beliefs - model.inferred(said.people, said.pairs).mean) / model.public.spread
    by_user = said.table.with_columns(error=errors).group_by("user", "item", maintain_order=True).agg(pl.mean("error"))
    items, errors = by_user["item"].to_numpy(), by_user["error"].to_numpy()
    counts, sums = (np.bincount(items, weights, len(model.reputations)) for weights in (None, errors))
    shared = (sums @ sums - errors @ errors) / (counts @ (counts - 1) + DEFAULT_WORTH)
    if shared <= 0:
        return model.reputations
    return (sums / (counts + max(float(np.mean(errors**2) / shared) - 1, 0.5))).astype(np.float32)


def _stated_doubt(model: BeliefModel, everyone: People, said: Moments) -> Doubt:
    """From stated standard deviations or, failing those, from how far later ratings fell from stated beliefs."""
    table, spread = said.table, model.public.spread
    squares = (table["sd"].to_numpy() / spread) ** 2
    if not (exact := bool(np.isfinite(squares).sum() >= LEAST_TO_MEASURE_DOUBT)):
        eventually = everyone.taken.take(said.users)
        squares = ((said.value_in(eventually) - table["belief"].to_numpy()) / spread) ** 2
    known = np.isfinite(squares)
    if known.sum() < LEAST_TO_MEASURE_DOUBT:
        return model.doubt
    said, squares = said.where(known), squares[known]
    # She may have spoken of one item many times before she rated it, and that is still one rating.
    error = squares.std() / (squares.mean() + 1e-12) / np.sqrt(said.table.n_unique(["user", "item"]))
    doubt = replace(
        model.doubt, weights=_fit_variance(model, said.people, said.pairs, squares, exact), error=float(error)
    )
    variances = _variance_parts(model, said.people, said.pairs) @ doubt.weights
    unsureness = doubt.unsureness(said.table["certainty"].to_numpy())
    columns = (variances[:, None] * np.column_stack([1 - unsureness, unsureness]))[np.isfinite(unsureness)]
    sure, unsure = np.maximum(ridge(columns, squares[np.isfinite(unsureness)], [0.5, 1.5], DEFAULT_WORTH / 10), 0.01)
    return replace(doubt, by_certainty=(float(sure), float(unsure - sure)))


def _variance_parts(model: BeliefModel, people: People, pairs: Pairs) -> Floats:
    rated = people.taken.valued()
    left = model.nearby.learn(rated, rated.values, pairs)[1] if model.nearby else np.zeros(len(pairs))
    obscurity, green = pairs.of_items(model.public.obscurity), pairs.of_users(inexperience(rated))
    return np.column_stack([np.ones(len(pairs)), obscurity, green, left])


def _fit_variance(model: BeliefModel, people: People, pairs: Pairs, squares: Floats, exact: bool = False) -> Floats:
    """Least squares in which a part whose weight comes out negative is left out.

    Squared errors are noisy, so where she learns from nearby items, the shape that this implies is the firm default.
    """
    parts, default, strength = _variance_parts(model, people, pairs), model.doubt.weights, 1.0
    if model.nearby and not exact:
        shape = np.array([model.nearby.noise, 0, 0, 1])
        default, strength = shape * squares.mean() / max((parts @ shape).mean(), 1e-9), SHAPE_WORTH
    used = np.array([True, True, True, model.nearby is not None])
    while True:
        weights = np.zeros(len(used))
        weights[used] = ridge(parts[:, used], squares, default[used], strength)
        if weights.min() >= 0:
            return np.maximum(weights, [1e-3, 0, 0, 0])
        used[weights.argmin()] = False
