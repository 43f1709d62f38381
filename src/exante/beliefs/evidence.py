"""Gaussian beliefs of a batch of users: what each has seen, and what every solver answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from exante.beliefs.choice import NOTHING, Picks, new_board, new_picks, pick_all
from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import padded
from exante.world.covariance import Uncertainty

SETTLED = 1e-13
"""A number whose variance is below this share of a value's prior one was already known, and teaches nothing."""

_CHUNK_VALUES = 2**16


class Sign(IntEnum):
    """What a number is a sign of."""

    COMMON = 0
    """The common part of an item's value, weight included. A later sign of it replaces this one."""
    VALUE = 1
    PREDICTION = 2
    """Also her value, but a later prediction for the item replaces this one."""


class Evidence(NamedTuple):
    """Users x what they have seen, in order. Each row is filled up to its `count`."""

    count: Ints  # type: ignore[assignment]  # hides tuple.count
    item: Ints
    sign: Ints
    number: Floats
    noise: Floats
    """A variance."""


@step
def surprise(evidence: Evidence, prior: Floats, user: int, index: int | np.uint32) -> float:
    """How far a number lies from its prior mean."""
    expected = 0.0 if evidence.sign[user, index] == Sign.COMMON else prior[user, evidence.item[user, index]]
    return evidence.number[user, index] - expected


class Beliefs(ABC):
    """Each user's joint belief over the common part and her own. `prior` is users x items, padded to whole lanes."""

    def __init__(self, prior: Floats, uncertainty: Uncertainty) -> None:
        self.prior, self.uncertainty = prior, uncertainty
        users = len(prior)
        self.evidence = Evidence(
            np.zeros(users, np.int64), *(np.zeros((users, 0), kind) for kind in (np.int32, np.int8, float, float))
        )
        self._most_seen = 0
        self._replacements = 0
        self._chunk = min(max(_CHUNK_VALUES // prior.shape[1], 1), users)
        self._buffer = padded(self._chunk, prior.shape[1], fill=None)
        self._neutral = np.zeros(users)
        self._board = new_board(uncertainty.own.size)

    def observe(self, items: Ints, numbers: Floats, noise: Floats | float = 0.0, sign: Sign = Sign.VALUE) -> None:
        """Condition on `numbers` about `items`, both users x any count. A row's items differ, or are `NOTHING`.

        `noise` is a variance: one for all, or one for each.
        """
        self._most_seen += items.shape[1]
        room = self.evidence.item.shape[1]
        if self._most_seen > room:
            self._most_seen = int(self.evidence.count.max()) + items.shape[1]
        if self._most_seen > room:
            self._grow(self._most_seen + max(self._most_seen // 4, 63) - room)  # a factor grows with its square
        noises = np.ascontiguousarray(noise, float).ravel()
        seen = np.ascontiguousarray(items, np.int32), np.ascontiguousarray(numbers), noises
        self._replacements += _record(*self.evidence, *seen, sign.value)

    def scores(self, risk_aversion: Floats | None = None) -> Floats:
        """Certainty equivalents, or without `risk_aversion` the means: users x items, padded."""
        out = padded(*self.prior.shape, fill=None)
        self._solve(0, self._neutral if risk_aversion is None else risk_aversion, False, out)
        return out

    def variances(self) -> Floats:
        return (self.scores() - self.scores(self._neutral + 2)).clip(0)

    def common_means(self) -> Floats:
        out = padded(*self.prior.shape, fill=None)
        self._solve(0, self._neutral, True, out)
        return out

    def chunks(self, risk_aversion: Floats | None = None) -> Iterator[tuple[slice, Floats]]:
        """`scores` for a few users at a time, in a buffer that stays in the cache and is reused."""
        for first in range(0, len(self.prior), self._chunk):
            out = self._buffer[: len(self.prior) - first]
            self._solve(first, self._neutral if risk_aversion is None else risk_aversion, False, out)
            yield slice(first, first + len(out)), out

    def best(self, barred: Bools, luck: Floats, tolerance: float, risk_aversion: Floats | None = None) -> Picks:
        """Each user's best items that are not barred, one for each column of `luck`, with their scores.

        A solver may reuse its work if given the same `barred` array again. So between such calls `prior` and the
        answer must stay as they are, and only items picked or observed may become barred.
        """
        picks = new_picks(barred, luck, tolerance)
        self._pick(picks, self._neutral if risk_aversion is None else risk_aversion)
        return picks

    def _pick(self, picks: Picks, risk_aversion: Floats) -> None:
        for rows, scores in self.chunks(risk_aversion):
            pick_all(self._board, scores, picks, rows.start)

    def _grow(self, extra: int) -> None:
        self.evidence = Evidence(self.evidence.count, *(widened(column, extra) for column in self.evidence[1:]))

    @abstractmethod
    def _solve(self, first: int, risk_aversion: Floats, common_only: bool, out: Floats) -> None:
        """Fill `out` with the scores of users from `first` on, reading `prior` and the numbers as they now stand."""


def widened(array: Any, extra: int) -> Any:
    return np.concatenate([array, np.zeros((len(array), extra), array.dtype)], axis=1)


@lean_kernel
def _record(
    count: Ints,
    item: Ints,
    sign: Ints,
    number: Floats,
    noise: Floats,
    items: Ints,
    numbers: Floats,
    noises: Floats,
    of: int,
) -> int:
    """Adds to the columns of an `Evidence`, and returns how many earlier numbers it changed."""
    changed = 0
    for user in range(len(items)):
        replaceable = 0 if of == Sign.VALUE else count[user]
        for place in range(items.shape[1]):
            new, index = items[user, place], count[user]
            variance = noises[min(user * items.shape[1] + place, len(noises) - 1)]
            if new == NOTHING or variance == np.inf:
                continue
            for earlier in range(replaceable):
                if item[user, earlier] == new and sign[user, earlier] == of:
                    index = earlier
                    changed += number[user, index] != numbers[user, place]
            item[user, index], sign[user, index] = new, of
            number[user, index], noise[user, index] = numbers[user, place], variance
            count[user] = max(count[user], index + 1)
    return changed
