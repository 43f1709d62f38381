"""Covariances between items, each stored by its structure."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from exante.support.arrays import Floats
from exante.support.jit import summing_step


class Lookup(NamedTuple):
    """A covariance as kernels read it: that of items a and b is `table[start + a * stride + b]`.

    A matrix has the stride of its rows. A ring needs only one row, written twice, and a stride of -1.
    """

    table: Floats
    start: int
    stride: int


class Factors(NamedTuple):
    """A covariance too large to tabulate, as kernels read it: `basis @ diag(weights) @ basis.T + diag(specific)`."""

    basis: Floats
    weights: Floats
    specific: Floats


def between(lookup: Any, a: int, b: int) -> float:
    """The covariance of two items, from a `Lookup` or from `Factors`. Kernels are compiled apart for each."""
    raise TypeError("only compiled code can call this")


@summing_step
def _from_factors(factors: Factors, a: int, b: int) -> float:
    total, left, right = 0.0, factors.basis[a], factors.basis[b]
    for axis in range(len(factors.weights)):
        total += left[axis] * factors.weights[axis] * right[axis]
    return total + (factors.specific[a] if a == b else 0.0)


_AS_A_STEP: Any = {"forceinline": True, "_nrt": False}


@overload(between, jit_options=_AS_A_STEP)
def _between(lookup, a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambdas' bare signature
    if lookup.instance_class is Factors:
        return lambda lookup, a, b: _from_factors(lookup, a, b)
    return lambda lookup, a, b: lookup.table[np.uint64(lookup.start + a * lookup.stride + b)]


class Covariance(ABC):
    """How values move together across items, before a variance scales them."""

    size: int

    @property
    def normals(self) -> int:
        """Standard normal draws that one field takes."""
        return self.size

    @property
    @abstractmethod
    def lookup(self) -> Lookup | Factors:
        """A table may be read up to whole lanes past the end of any row."""

    @property
    @abstractmethod
    def diagonal(self) -> Floats: ...

    @abstractmethod
    def fields(self, normals: Floats) -> Floats:
        """Rows with this covariance, from rows of independent normals. Both are padded to whole lanes."""

    @abstractmethod
    def times(self, vector: Floats) -> Floats:
        """The product of this matrix and a vector."""


class Uncertainty(NamedTuple):
    """The covariance of a user's values: that of a common part plus that of her own, weights included."""

    common: Covariance
    common_variance: float
    own: Covariance
    own_variance: float

    @property
    def deviation(self) -> float:
        """The prior standard deviation of a value."""
        return math.sqrt(self.common_variance + self.own_variance)

    @property
    def variances(self) -> Floats:
        """The prior variance of each item's value."""
        return self.common_variance * self.common.diagonal + self.own_variance * self.own.diagonal

    @property
    def parts(self) -> list[Covariance]:
        """The covariances that carry any variance."""
        return [part for part, variance in (self[:2], self[2:]) if variance > 0]
