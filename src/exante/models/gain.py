"""The value of a recommendation: the rating of what she takes after seeing it, less that of her unaided choice.

gain = take-up * (1 - chance that she takes it anyway) * (its predicted rating - that of her unaided choice)
"""

import math
import numbers
from dataclasses import dataclass, fields

import numpy as np

from exante.beliefs.choice import certainty_equivalent
from exante.models.belief import BeliefModel, Beliefs
from exante.models.blas import one_blas_thread
from exante.models.cells import Everything
from exante.models.choice import LASTING, NEXT, SITTING
from exante.models.fitted import Fitted
from exante.models.people import People
from exante.models.taste import Tastes
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError, unknown

Time = float | Floats | None
"""When the trend is read, for all users or for each. None is the time of her last choice where the question is
what she takes next, and the end of the log where it is what she takes in the long run."""

RANKINGS = ("gain", "rating", "choice")
LOGISTIC_PER_NORMAL = 0.588
"""The logistic curve of this scale is closest to the standard normal's."""
PASSED_OVER = 0.3
"""Take-up is multiplied by this once she has seen an item recommended and chosen another."""


@dataclass(frozen=True)
class Policy:
    """How to rank. None stands for the fitted model's own value."""

    by: str | None = None
    horizon: float | None = None
    crowding: float = 0.0
    narrowness: float = 0.0
    trust: float | None = None
    attention: float | None = None

    def __post_init__(self) -> None:
        if self.by is not None and self.by not in RANKINGS:
            raise unknown("ranking", self.by, RANKINGS)
        limits = {"horizon": (1, 1e6), "trust": (0, 1), "attention": (0.001, 1)}
        for field in fields(self)[1:]:
            value, (low, high) = getattr(self, field.name), limits.get(field.name, (0, 1e6))
            if value is None and field.name in limits:
                continue
            if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
                raise InputError(f"{field.name} must be a number from {low:g} to {high:,.0f}, not {value!r}")

    def settled(self, fitted: Fitted) -> "Settled":
        by = self.by or ("gain" if fitted.rating else "choice")
        if by != "choice" and fitted.rating is None:
            raise InputError(f"cannot rank by {by}, because the log has no ratings; rank by choice")
        if by != "gain" and (self.crowding or self.narrowness):
            raise InputError(f"the prices on crowding and narrowness apply to the ranking by gain, not by {by}")
        trust = fitted.influence.trust if self.trust is None else self.trust
        attention = self.attention or fitted.influence.attention
        return Settled(by, self.horizon, self.crowding, self.narrowness, float(trust), float(attention))


@dataclass(frozen=True)
class Settled:
    by: str
    horizon: float | None
    crowding: float
    narrowness: float
    trust: float
    attention: float


@dataclass(frozen=True)
class Prospect:
    """Items as a user stands toward them. The arrays broadcast together."""

    rating: Floats
    beliefs: Beliefs
    chance: Floats
    """That it is any one of her unaided choices, in the long run."""
    heed: Floats
    """How much of her attention a recommendation of it gets."""
    horizon: Floats
    unaided_rating: Floats
    unaided_worth: Floats
    """The certainty equivalent of her unaided choice."""
    whim: Floats
    """The scale of the logit between a recommended item and that choice."""


@dataclass(frozen=True)
class Appraiser:
    belief: BeliefModel
    risk_aversion: float
    policy: Settled

    def take_up(self, prospect: Prospect) -> Floats:
        """The chance that she notices the item and, with its prediction in mind, prefers it to her unaided choice."""
        told = self.belief.told(prospect.beliefs.mean, prospect.beliefs.variance, prospect.rating, self.policy.trust)
        against = (prospect.unaided_worth - worth_of(Beliefs(*told), self.risk_aversion)) / prospect.whim
        return self.policy.attention * prospect.heed / (1 + np.exp(np.minimum(against, 60)))

    def gain(self, prospect: Prospect) -> Floats:
        overlooked = 1 - anyway(prospect.chance, prospect.horizon)
        return self.take_up(prospect) * overlooked * (prospect.rating - prospect.unaided_rating)


def anyway(chance: Floats, horizon: float | Floats) -> Floats:
    """The chance that she takes an item within `horizon` unaided choices."""
    return 1 - np.exp(-horizon * chance / (1 - chance / 2))


def worth_of(beliefs: Beliefs, risk_aversion: float) -> Floats:
    return certainty_equivalent(beliefs.mean, beliefs.variance, risk_aversion) if risk_aversion else beliefs.mean


@dataclass(frozen=True)
class Ratings:
    """The part of an outlook that needs ratings."""

    tastes: Tastes
    prospect: Prospect
    appraiser: Appraiser

    def at(self, rows: Ints, items: Ints) -> Prospect:
        whole = self.prospect
        beliefs = Beliefs(whole.beliefs.mean[rows, items], whole.beliefs.variance[rows, items])
        of_users = (
            column[rows, 0] for column in (whole.horizon, whole.unaided_rating, whole.unaided_worth, whole.whim)
        )
        return Prospect(
            whole.rating[rows, items], beliefs, whole.chance[rows, items], whole.heed[rows, items], *of_users
        )


@dataclass(frozen=True)
class Outlook:
    """The three models' view of every item, for a batch of users."""

    fitted: Fitted
    people: People
    policy: Settled
    at: Time
    beliefs: Beliefs | None
    logits: Floats
    """Of her unaided choices in the long run."""
    chance: Floats
    horizon: Floats
    """One row for each user."""
    ratings: Ratings | None


def _logits(fitted: Fitted, people: People, at: Time, beliefs: Beliefs | None, span: int) -> Floats:
    if at is not None and not np.isfinite(at).all():
        raise InputError(f"at must be a time in seconds since 1970, not {at!r}")
    times = people.taken.last_times(fitted.latest) if at is None else np.broadcast_to(at, len(people))
    worth = worth_of(beliefs, fitted.weight_on_risk) if beliefs else None
    return fitted.choice.scores(people.taken, times, worth, span)


def next_logits(fitted: Fitted, people: People, at: Time, beliefs: Beliefs | None) -> Floats:
    """For her next choice: straight after her last one or, given a time `at` well after that, in a new sitting."""
    away = np.zeros(len(people), bool) if at is None else at > people.taken.last_times(fitted.latest) + SITTING
    if away.all() or not away.any():
        return _logits(fitted, people, at, beliefs, LASTING if away.any() else NEXT)
    return np.where(away[:, None], *(_logits(fitted, people, at, beliefs, span) for span in (LASTING, NEXT)))


@one_blas_thread
def choice_log_probabilities(fitted: Fitted, people: People, at: Time = None) -> Floats:
    """Users by items: the log chance of being her next choice; minus infinity for an item that she has taken."""
    logits = next_logits(fitted, people, at, _beliefs(fitted, people, fitted.influence.trust))
    return logits - np.log(np.maximum(np.exp(logits).sum(axis=1, keepdims=True), 1))


def _beliefs(fitted: Fitted, people: People, trust: float) -> Beliefs | None:
    return fitted.belief.beliefs(people, Everything(len(people), len(fitted.items)), trust) if fitted.belief else None


@one_blas_thread
def outlook_of(fitted: Fitted, people: People, policy: Settled, at: Time = None) -> Outlook:
    everything, beliefs = Everything(len(people), len(fitted.items)), _beliefs(fitted, people, policy.trust)
    logits = _logits(fitted, people, fitted.latest if at is None else at, beliefs, LASTING)
    chance = np.exp(logits)
    chance /= np.maximum(chance.sum(axis=1, keepdims=True), 1)
    horizons = fitted.horizons(people) if policy.horizon is None else np.full(len(people), policy.horizon)
    horizon = horizons.astype(np.float32)[:, None]
    if not (beliefs and fitted.belief and fitted.rating):
        return Outlook(fitted, people, policy, at, beliefs, logits, chance, horizon, None)
    tastes = fitted.rating.tastes(people)
    rating, worth = fitted.rating.mean(people, tastes, everything), worth_of(beliefs, fitted.weight_on_risk)
    unaided_rating, unaided_worth = (np.vecdot(chance, values)[:, None] for values in (rating, worth))
    private = 2 * fitted.belief.private_variance * fitted.belief.public.spread**2
    whim = LOGISTIC_PER_NORMAL * np.sqrt(np.vecdot(chance, (worth - unaided_worth) ** 2)[:, None] + private + 1e-12)
    prospect = Prospect(rating, beliefs, chance, _heed(fitted, people), horizon, unaided_rating, unaided_worth, whim)
    ratings = Ratings(tastes, prospect, Appraiser(fitted.belief, fitted.weight_on_risk, policy))
    return Outlook(fitted, people, policy, at, beliefs, logits, chance, horizon, ratings)


def _heed(fitted: Fitted, people: People) -> Floats:
    """Less for a prediction that rests on few ratings, and for an item that she has passed over."""
    heed, shown = np.broadcast_to(fitted.credibility, (len(people), len(fitted.items))), people.shown
    if len(shown):
        passed, heed = shown.times <= people.taken.last_times(-math.inf)[shown.rows], heed.copy()
        heed[shown.rows[passed], shown.items[passed]] *= PASSED_OVER
    return heed
