"""Picking items from an outlook: recommendations, warnings and belief questions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.models.belief import Beliefs
from exante.models.cells import CELLS_PER_BLOCK, Everything
from exante.models.choice import LASTING
from exante.models.fitted import Fitted
from exante.models.gain import Outlook, Policy, Ratings, Settled, Time, anyway, next_logits, outlook_of
from exante.models.people import People
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import kernel
from exante.support.progress import progress_bar
from exante.support.threads import map_on_threads

Result = TypeVar("Result")

LIKELY = 0.1
OVERRATED = 0.15
"""A warning needs a `LIKELY` chance that she takes the item, and a gap of this many standard deviations of ratings."""
LIST_TO_IMPROVE = 10
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


class Picks(NamedTuple):
    """Each user's items, best first and padded with `NOTHING`, and their scores."""

    items: Ints
    scores: Floats


def top(scores: Floats, n: int) -> Picks:
    """The `n` highest in each row, leaving out minus infinity."""
    if n > 64:
        items = np.argsort(-scores, axis=1, kind="stable")[:, :n]
        best = np.take_along_axis(scores, items, axis=1)
        return Picks(np.where(best > -np.inf, items, NOTHING), best)
    picks = Picks(np.full((len(scores), n), NOTHING), np.full((len(scores), n), -np.inf, np.float32))
    _top(np.ascontiguousarray(scores, np.float32), *picks)
    return picks


@kernel
def _top(scores: Floats, items: Ints, best: Floats) -> None:
    last = items.shape[1] - 1
    for row in range(len(scores)):
        bar = best[row, last]
        for item in range(scores.shape[1]):
            if scores[row, item] > bar:
                place = last
                while place and best[row, place - 1] < scores[row, item]:
                    best[row, place], items[row, place] = best[row, place - 1], items[row, place - 1]
                    place -= 1
                best[row, place], items[row, place] = scores[row, item], item
                bar = best[row, last]


def scores_by(outlook: Outlook, by: str) -> Floats:
    """What a ranking sorts on, before the price on crowding."""
    if by == "choice":
        return next_logits(outlook.fitted, outlook.people, outlook.at, outlook.beliefs)
    ratings, taken, policy = needs_ratings(outlook), outlook.people.taken, outlook.policy
    scores = ratings.prospect.rating.copy() if by == "rating" else ratings.appraiser.gain(ratings.prospect)
    if by == "gain" and policy.narrowness:
        vectors = outlook.fitted.item_vectors
        centres = taken.sums(1 / taken.counts[None, taken.rows], vectors)[0]
        scores -= policy.narrowness * policy.attention / 2 * Everything(*scores.shape).dots(centres, vectors)
    scores[taken.rows, taken.items] = -np.inf
    return scores


class Crowd:
    """The share of users at each item: those who took it in the log, plus those sent to it so far in this call."""

    def __init__(self, fitted: Fitted, policy: Settled) -> None:
        self.price, self.fitted = policy.crowding * policy.attention, fitted
        self.sent, self.served = np.zeros(len(fitted.items)), 0

    def top(self, scores: Floats, n: int) -> Picks:
        if not self.price:
            return top(scores, n)
        rows, took = [], self.fitted.item_counts / len(self.fitted.users)
        for own in scores:
            rows.append(top((own - self.price * (took + self.sent / (self.served + 10)))[None], n))
            self.sent[rows[-1].items[rows[-1].items != NOTHING]] += 1
            self.served += 1
        return Picks(*map(np.concatenate, zip(*rows, strict=True)))


def recommender(fitted: Fitted, policy: Policy, n: int) -> Callable[[Outlook], Picks]:
    """With a price on crowding it remembers whom it has served, so it must be called in order."""
    settled = policy.settled(fitted)
    crowd = Crowd(fitted, settled)
    return lambda outlook: crowd.top(scores_by(outlook, settled.by), n)


def overrated(outlook: Outlook, n: int) -> Picks:
    """Items that she is likely to take, overrates, and would like less than her usual, by expected disappointment."""
    ratings = needs_ratings(outlook)
    rows, items = np.divmod(np.flatnonzero(outlook.chance > LIKELY / 2 / outlook.horizon), outlook.chance.shape[1])
    likely = ratings.at(rows, items)
    gap, chance = likely.beliefs.mean - likely.rating, anyway(likely.chance, likely.horizon)
    warned = (chance >= LIKELY) & (gap >= OVERRATED * ratings.appraiser.belief.public.spread)
    warned &= likely.rating < likely.unaided_rating
    scores = np.full_like(outlook.chance, -np.inf)
    scores[rows[warned], items[warned]] = (gap * chance)[warned]
    return top(scores, n)


def worth_asking(outlook: Outlook, n: int, gains: Floats | None = None) -> Picks:
    """Items by the expected rise in the gain of her top list, were she to state her belief about one.

    Her answer would move the item's take-up, its chance of being taken anyway, and its predicted rating. That helps
    only if it carries the item into the list, or out of it.
    """
    ratings, fitted, stated = needs_ratings(outlook), outlook.fitted, outlook.people.stated
    gains = scores_by(outlook, "gain") if gains is None else gains.copy()
    listed = top(gains, LIST_TO_IMPROVE).scores
    bar = np.where(listed[:, -1] > -np.inf, listed[:, -1], 0)[:, None]
    gains[stated.rows, stated.items] = -np.inf
    candidates = top(gains, min(max(40, 2 * n), gains.shape[1])).items
    now, belief = ratings.at(np.arange(len(gains))[:, None], candidates), ratings.appraiser.belief
    surprises = (_NODES * np.sqrt(belief.private_variance) * belief.public.spread)[:, None, None]
    odds = now.chance * np.exp(np.clip(fitted.choice.coefficients[LASTING, -1] * surprises, -20, 20))
    answered = replace(
        now,
        rating=now.rating + (fitted.rating.calibration.own_word if fitted.rating else 0) * surprises,
        beliefs=Beliefs(now.beliefs.mean + surprises, now.beliefs.variance),
        chance=odds / (odds + 1 - now.chance),
    )
    outcomes, weights = ratings.appraiser.gain(answered), _WEIGHTS / _WEIGHTS.sum()
    value = np.einsum("k,kui->ui", weights, np.maximum(outcomes, bar)) - np.maximum(
        np.einsum("k,kui->ui", weights, outcomes), bar
    )
    picks = top(np.where(candidates != NOTHING, np.maximum(value, 0), -np.inf), n)
    return Picks(
        np.where(picks.items != NOTHING, np.take_along_axis(candidates, picks.items, 1), NOTHING), picks.scores
    )


def needs_ratings(outlook: Outlook) -> Ratings:
    if outlook.ratings is None:
        raise InputError("that needs predicted ratings, and the log has no ratings")
    return outlook.ratings


def list_length(fitted: Fitted, n: int) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"the length of a list must be a whole number from 1 up, not {n!r}")
    return min(int(n), len(fitted.items))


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
    settled, size = policy.settled(fitted), max(CELLS_PER_BLOCK // len(fitted.items), 8)

    def job(first: int) -> Result:
        block = slice(first, first + size)
        return work(outlook_of(fitted, people[block], settled, at[block] if isinstance(at, np.ndarray) else at))

    if len(people) <= size:
        yield job(0)
        return
    firsts = range(0, len(people), size)
    with progress_bar("Ranking", len(firsts), progress) as advance:
        for result in map(job, firsts) if settled.crowding or threads == 1 else map_on_threads(job, firsts, threads):
            advance(1)
            yield result
