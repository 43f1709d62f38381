"""Beliefs under any covariance that can be looked up, through a Cholesky factor of what each user has seen.

The factor grows by a row with each number. Scores are weighted sums of covariance rows, so nothing of size items x
evidence is stored.
"""

from typing import Any

import numpy as np

from exante.beliefs.choice import compiled_certainty_equivalent
from exante.beliefs.evidence import SETTLED, Beliefs, Evidence, Sign, surprise, widened
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step, summing_step
from exante.support.lanes import WIDTH, Lanes, load, padded, spread, store
from exante.world.covariance import Uncertainty, between

Parts = tuple[Any, float, Any, float]
"""An `Uncertainty` as kernels read it: each lookup, then its variance."""


def parts_of(uncertainty: Uncertainty) -> Parts:
    common, common_variance, own, own_variance = uncertainty
    return common.lookup, float(common_variance), own.lookup, float(own_variance)


@step
def covariance(parts: Parts, a: int, b: int, with_own: bool) -> float:
    """Between two values or, without the own part, between a common part and anything."""
    common, common_variance, own, own_variance = parts
    return common_variance * between(common, a, b) + (own_variance * between(own, a, b) if with_own else 0.0)


@step
def explain(prior_covariance: Lanes, factors: Floats, count: int, item: int, start: int) -> Lanes:
    """Lanes of an item's covariance from `start`, less what the first `count` rows of `factors` account for."""
    for row in range(count):
        prior_covariance = prior_covariance - factors[row, item] * load(factors, row * factors.shape[1] + start)
    return prior_covariance


class CholeskyBeliefs(Beliefs):
    def __init__(self, prior: Floats, uncertainty: Uncertainty) -> None:
        super().__init__(prior, uncertainty)
        self._parts = parts_of(uncertainty)
        self._factor = np.zeros((len(prior), 0))  # rows of a triangle end to end; the diagonal holds reciprocals
        self._done = np.zeros((2, len(prior)), np.int64)  # rows in the factor, and rows counted in the variances
        self._variances = padded(0, prior.shape[1])

    def _grow(self, extra: int) -> None:
        super()._grow(extra)
        room = self.evidence.item.shape[1]
        self._factor = widened(self._factor, room * (room + 1) // 2 - self._factor.shape[1])

    def _keep_variances(self) -> None:
        """They take as much room as the prior, and only users who mind risk need them."""
        if not len(self._variances):
            self._variances = padded(*self.prior.shape)
            self._variances[:, : self.uncertainty.own.size] = self.uncertainty.variances

    def _solve(self, first: int, risk_aversion: Floats, common_only: bool, out: Floats) -> None:
        if risk_aversion.any():
            self._keep_variances()
        state = self.evidence, self.prior, self._factor, self._done, self._variances
        weights = np.empty(self.evidence.item.shape[1])
        _solve(*state, self._parts, weights, first, risk_aversion, common_only, out)


@lean_kernel
def _solve(
    evidence: Evidence,
    prior: Floats,
    factors: Floats,
    done: Ints,
    variances: Floats,
    parts: Parts,
    weights: Floats,
    first: int,
    risk_aversion: Floats,
    common_only: bool,
    out: Floats,
) -> None:
    for user in range(first, first + len(out)):
        count, factor = evidence.count[user], factors[user]
        seen = evidence.item[user], evidence.sign[user]
        catch_up(evidence, user, factor, done[0], parts)
        if risk_aversion[user] != 0:
            for new in range(done[1, user], count):
                weights[:new], weights[new] = 0, 1
                solve_upper(factor, weights[: new + 1])
                for start in range(0, out.shape[1], WIDTH):
                    column = _combine(weights[: new + 1], *seen, parts, False, start)
                    store(variances[user], start, load(variances[user], start) - column * column)
            done[1, user] = count
        weigh(evidence, prior, user, factor, weights[:count])
        for start in range(0, out.shape[1], WIDTH):
            score = _combine(weights[:count], *seen, parts, common_only, start)
            if not common_only:
                score = score + load(prior[user], start)
            if risk_aversion[user] != 0:
                score = compiled_certainty_equivalent(score, load(variances[user], start), risk_aversion[user])
            store(out[user - first], start, score)


@step
def _row_start(index: int) -> int:
    return index * (index + 1) // 2


@summing_step
def _dot(left: Floats, right: Floats, count: int) -> float:
    total = 0.0
    for index in range(count):
        total += left[index] * right[index]
    return total


@step
def catch_up(evidence: Evidence, user: int, factor: Floats, done: Ints, parts: Parts) -> None:
    """Add to her factor a row for each number that it lacks."""
    for new in range(done[user], evidence.count[user]):
        _extend(factor, new, evidence.item[user], evidence.sign[user], evidence.noise[user, new], parts)
    done[user] = evidence.count[user]


@step
def weigh(evidence: Evidence, prior: Floats, user: int, factor: Floats, weights: Floats) -> None:
    """The weight of each number's covariance row in her means."""
    for index in range(len(weights)):
        weights[index] = surprise(evidence, prior, user, index)
    _solve_lower(factor, weights)
    solve_upper(factor, weights)


@step
def _extend(factor: Floats, new: int, items: Ints, signs: Ints, noise: float, parts: Parts) -> None:
    row = factor[_row_start(new) :]
    for index in range(new + 1):
        row[index] = covariance(parts, items[new], items[index], min(signs[new], signs[index]) != Sign.COMMON)
    _solve_lower(factor, row[:new])
    variance = row[new] + noise - _dot(row, row, new)
    row[new] = 1 / np.sqrt(variance) if variance > SETTLED * (parts[1] + parts[3]) else 0.0


@step
def _solve_lower(factor: Floats, vector: Floats) -> None:
    for index in range(len(vector)):
        row = factor[_row_start(index) :]
        vector[index] = (vector[index] - _dot(row, vector, index)) * row[index]


@step
def solve_upper(factor: Floats, vector: Floats) -> None:
    for index in range(len(vector) - 1, -1, -1):
        row = factor[_row_start(index) :]
        vector[index] = solved = vector[index] * row[index]
        for earlier in range(index):
            vector[earlier] -= solved * row[earlier]


@step
def _combine(weights: Floats, items: Ints, signs: Ints, parts: Parts, common_only: bool, start: int) -> Lanes:
    """Lanes of the weighted sum of the covariances with each thing seen."""
    common, common_variance, own, own_variance = parts
    total = spread(0.0)
    for index in range(len(weights)):
        item = items[index]
        if common_variance:
            total = total + weights[index] * common_variance * load(
                common.table, common.start + item * common.stride + start
            )
        if own_variance and signs[index] != Sign.COMMON and not common_only:
            total = total + weights[index] * own_variance * load(own.table, own.start + item * own.stride + start)
    return total
