"""Beliefs under a covariance of low rank plus a diagonal.

The Cholesky factor of what she has seen gives each number a weight, as for any covariance. The weighted sum of
covariance rows then folds into one loading for each axis, so a period costs items x rank however much she has seen.
"""

from typing import Any

import numpy as np

from exante.beliefs.choice import certainty_equivalent
from exante.beliefs.cholesky import CholeskyBeliefs, catch_up, solve_upper, weigh
from exante.beliefs.evidence import Evidence, Sign
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.support.lanes import padded
from exante.world.covariance import Factors, Uncertainty
from exante.world.low_rank import LowRankCovariance

Parts = tuple[Factors, float, Factors, float]

_USERS_PER_PASS = 8
"""So many users share each pass over the basis, which is larger than the cache."""


class LowRankBeliefs(CholeskyBeliefs):
    _parts: Any

    def __init__(self, prior: Floats, uncertainty: Uncertainty) -> None:
        super().__init__(prior, uncertainty)
        assert isinstance(uncertainty.own, LowRankCovariance)
        self._basis, self._zeros = uncertainty.own.basis, padded(1, prior.shape[1])
        if self._chunk < (wanted := min(_USERS_PER_PASS, len(prior))):
            self._chunk, self._buffer = wanted, padded(wanted, prior.shape[1], fill=None)

    def _solve(self, first: int, risk_aversion: Floats, common_only: bool, out: Floats) -> None:
        users = slice(first, first + len(out))
        weights = np.empty((len(out), self.evidence.item.shape[1]))
        _weigh(self.evidence, self.prior, self._factor, self._done[0], self._parts, first, weights)
        self._sum_rows(first, weights, common_only, self._zeros if common_only else self.prior[users], out)
        if risk_aversion[users].any():
            out[:] = certainty_equivalent(out, self._variances_of(users), risk_aversion[users, None])

    def _variances_of(self, users: slice) -> Floats:
        """Each number takes off the square of its column of the factor, once."""
        self._keep_variances()
        variances, counted, count = self._variances[users], self._done[1, users], self.evidence.count[users]
        weights, columns = np.empty((len(count), self.evidence.item.shape[1])), padded(*variances.shape, fill=None)
        while (counted < count).any():
            _weigh_next_column(self._factor[users], counted, count, weights)
            self._sum_rows(users.start, weights, False, self._zeros, columns)
            variances -= np.square(columns, out=columns)
        return variances

    def _sum_rows(self, first: int, weights: Floats, common_only: bool, base: Floats, out: Floats) -> None:
        """`base` plus the weighted sum of the covariances with each thing seen."""
        loadings = np.zeros((len(out), self._basis.rows.shape[1]))
        _fold(self.evidence, self._parts, first, weights, common_only, loadings)
        self._basis.add(loadings, base, out)
        _add_specific(self.evidence, self._parts, first, weights, common_only, out)


@lean_kernel
def _weigh(
    evidence: Evidence, prior: Floats, factors: Floats, done: Ints, parts: Any, first: int, weights: Floats
) -> None:
    for user in range(first, first + len(weights)):
        catch_up(evidence, user, factors[user], done, parts)
        weigh(evidence, prior, user, factors[user], weights[user - first, : evidence.count[user]])


@lean_kernel
def _weigh_next_column(factors: Floats, counted: Ints, count: Ints, weights: Floats) -> None:
    for user in range(len(weights)):
        weights[user, : count[user]] = 0
        if counted[user] < count[user]:
            weights[user, counted[user]] = 1
            counted[user] += 1
            solve_upper(factors[user], weights[user, : counted[user]])


@lean_kernel
def _fold(evidence: Evidence, parts: Parts, first: int, weights: Floats, common_only: bool, loadings: Floats) -> None:
    common, common_variance, own, own_variance = parts
    for row in range(len(weights)):
        for index in range(evidence.count[first + row]):
            with_own = evidence.sign[first + row, index] != Sign.COMMON and not common_only
            axes = own.basis[evidence.item[first + row, index]]
            for axis in range(len(axes)):
                variance = common_variance * common.weights[axis] + with_own * own_variance * own.weights[axis]
                loadings[row, axis] += weights[row, index] * variance * axes[axis]


@lean_kernel
def _add_specific(
    evidence: Evidence, parts: Parts, first: int, weights: Floats, common_only: bool, out: Floats
) -> None:
    common, common_variance, own, own_variance = parts
    for row in range(len(weights)):
        for index in range(evidence.count[first + row]):
            with_own = evidence.sign[first + row, index] != Sign.COMMON and not common_only
            item = evidence.item[first + row, index]
            variance = common_variance * common.specific[item] + with_own * own_variance * own.specific[item]
            out[row, item] += weights[row, index] * variance
