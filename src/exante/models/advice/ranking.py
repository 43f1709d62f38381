"""Picking each user's best items from an outlook, by gain, rating or choice."""

from typing import NamedTuple

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.models.advice.outlook import Outlook, needs_ratings, next_logits
from exante.models.advice.policy import Settled
from exante.models.fitted import Fitted
from exante.models.history.cells import Everything
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import kernel
from exante.support.single import largest

_MOST_BY_INSERTION = 500
_RUN = 128


class Ranked(NamedTuple):
    """Each user's items, best first and padded with `NOTHING`, and their scores."""

    items: Ints
    scores: Floats


def top(scores: Floats, n: int) -> Ranked:
    """The `n` highest in each row, leaving out minus infinity."""
    if n > _MOST_BY_INSERTION:
        items = np.argsort(-scores, axis=1, kind="stable")[:, :n]
        best = np.take_along_axis(scores, items, axis=1)
        return Ranked(np.where(best > -np.inf, items, NOTHING), best)
    picks = Ranked(np.full((len(scores), n), NOTHING), np.full((len(scores), n), -np.inf, np.float32))
    _top(np.ascontiguousarray(scores, np.float32), *picks)
    return picks


@kernel
def _top(scores: Floats, items: Ints, best: Floats) -> None:
    last = items.shape[1] - 1
    for row in range(len(scores)):
        bar = best[row, last]
        for first in range(0, scores.shape[1], _RUN):
            run = scores[row, first : first + _RUN]
            for at in range(0 if largest(run) <= bar else len(run)):
                if run[at] > bar:
                    place = last
                    while place and best[row, place - 1] < run[at]:
                        best[row, place], items[row, place] = best[row, place - 1], items[row, place - 1]
                        place -= 1
                    best[row, place], items[row, place] = run[at], first + at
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
        self._price = policy.crowding * policy.attention
        self._toll = (self._price * fitted.item_counts / len(fitted.users)).astype(np.float32)
        self._sent, self._served = np.zeros(len(fitted.items), np.float32), 0

    def top(self, scores: Floats, n: int) -> Ranked:
        """It remembers whom it has served, so blocks of users must come in order."""
        rows = []
        for own in scores:
            rows.append(top((own - self._toll - self._price / (self._served + 10) * self._sent)[None], n))
            self._sent[rows[-1].items[rows[-1].items != NOTHING]] += 1
            self._served += 1
        return Ranked(*map(np.concatenate, zip(*rows, strict=True))) if rows else top(scores, n)


def list_length(fitted: Fitted, n: int) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"the length of a list must be a whole number from 1 up, not {n!r}")
    return min(int(n), len(fitted.items))
