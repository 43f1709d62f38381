"""Picking items from an outlook: recommendations, warnings and belief questions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.models.advice.outlook import Outlook, needs_ratings, next_logits
from exante.models.advice.policy import Policy, Settled
from exante.models.fitted import Fitted
from exante.models.history.cells import Everything
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import kernel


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


def list_length(fitted: Fitted, n: int) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"the length of a list must be a whole number from 1 up, not {n!r}")
    return min(int(n), len(fitted.items))
