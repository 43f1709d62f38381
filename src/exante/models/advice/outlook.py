"""What the three models say of every item, for a batch of users."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from exante.models.advice.gain import LOGISTIC_PER_NORMAL, Appraiser, Prospect, worth_of
from exante.models.advice.policy import Policy, Settled
from exante.models.belief.model import Beliefs
from exante.models.choice.model import LASTING, NEXT, SITTING, chances_of
from exante.models.fitted import Fitted
from exante.models.history.cells import Everything, user_blocks
from exante.models.history.people import People
from exante.models.learning.taste import Tastes
from exante.support.arrays import Floats, Ints
from exante.support.blas import one_blas_thread
from exante.support.errors import InputError
from exante.support.jit import summing_kernel
from exante.support.single import Single
from exante.support.threads import map_with_progress

Result = TypeVar("Result")
Time = float | Floats | None
"""When the trend is read, for all users or for each. None is the time of her last choice where the question is
what she takes next, and the end of the log where it is what she takes in the long run."""
PASSED_OVER = 0.3
"""Take-up is multiplied by this once she has seen an item recommended and chosen another."""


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
        heed = np.broadcast_to(whole.heed, whole.rating.shape)[rows, items]
        return Prospect(whole.rating[rows, items], beliefs, whole.chance[rows, items], heed, *of_users)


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
def beliefs_of(fitted: Fitted, people: People, trust: float | None = None) -> Beliefs | None:
    """About every item; None where the log had no ratings."""
    everything = Everything(len(people), len(fitted.items))
    trust = fitted.influence.trust if trust is None else trust
    return fitted.belief.beliefs(people, everything, trust) if fitted.belief else None


@one_blas_thread
def outlook_of(fitted: Fitted, people: People, policy: Settled, at: Time = None) -> Outlook:
    everything, beliefs = Everything(len(people), len(fitted.items)), beliefs_of(fitted, people, policy.trust)
    logits = _logits(fitted, people, fitted.latest if at is None else at, beliefs, LASTING)
    chance = chances_of(logits)
    horizons = fitted.horizons(people) if policy.horizon is None else np.full(len(people), policy.horizon)
    horizon = horizons.astype(np.float32)[:, None]
    if not (beliefs and fitted.belief and fitted.rating):
        return Outlook(fitted, people, policy, at, beliefs, logits, chance, horizon, None)
    tastes = fitted.rating.tastes(people)
    rating, worth = fitted.rating.mean(people, tastes, everything), worth_of(beliefs, fitted.weight_on_risk)
    unaided_rating, unaided_worth, unaided_spread = moments = np.empty((3, len(people), 1), np.float32)
    _unaided(chance, rating, worth, moments)
    private = 2 * fitted.belief.private_variance * fitted.belief.public.spread**2
    whim = LOGISTIC_PER_NORMAL * np.sqrt(unaided_spread + private + 1e-12)
    prospect = Prospect(rating, beliefs, chance, _heed(fitted, people), horizon, unaided_rating, unaided_worth, whim)
    ratings = Ratings(tastes, prospect, Appraiser(fitted.belief, fitted.weight_on_risk, policy))
    return Outlook(fitted, people, policy, at, beliefs, logits, chance, horizon, ratings)


@summing_kernel
def _unaided(chance: Floats, rating: Floats, worth: Floats, moments: Floats) -> None:
    """Of her unaided choice: the mean rating, and the mean and variance of the certainty equivalent."""
    for user in range(len(chance)):
        rated = mean = variance = Single(0)
        for item in range(chance.shape[1]):
            rated += chance[user, item] * rating[user, item]
            mean += chance[user, item] * worth[user, item]
        for item in range(chance.shape[1]):
            variance += chance[user, item] * (worth[user, item] - mean) * (worth[user, item] - mean)
        moments[0, user, 0], moments[1, user, 0], moments[2, user, 0] = rated, mean, variance


def _heed(fitted: Fitted, people: People) -> Floats:
    """Less for a prediction that rests on few ratings, and for an item that she has passed over."""
    heed, shown = fitted.credibility, people.shown
    if len(shown):
        passed, heed = shown.times <= people.taken.last_times(-math.inf)[shown.rows], np.tile(heed, (len(people), 1))
        heed[shown.rows[passed], shown.items[passed]] *= PASSED_OVER
    return heed


def needs_ratings(outlook: Outlook) -> Ratings:
    if outlook.ratings is None:
        raise InputError("that needs predicted ratings, and the log has no ratings")
    return outlook.ratings


def over_blocks(
    work: Callable[[Outlook], Result],
    fitted: Fitted,
    people: People,
    policy: Policy,
    at: Time,
    threads: int | None,
    progress: bool = False,
) -> Iterator[Result]:
    """`work` on the outlook of each block of users, so that memory does not grow with users times items."""
    settled, blocks = policy.settled(fitted), user_blocks(len(people), len(fitted.items))

    def job(block: slice) -> Result:
        return work(outlook_of(fitted, people[block], settled, at[block] if isinstance(at, np.ndarray) else at))

    return map_with_progress("Ranking", job, blocks, threads, progress)
