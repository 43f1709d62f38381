"""Covariances between items, each stored by its structure."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from exante.support.arrays import Floats
from exante.support.jit import summing_kernel, summing_step
from exante.support.lanes import WIDTH, padded

NEGLIGIBLE = 1e-15
"""A correlation that rounding would hide."""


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


@dataclass(frozen=True)
class RingCovariance(Covariance):
    """Correlation rho ** distance round a ring."""

    size: int
    rho: float

    @cached_property
    def reach(self) -> int:
        """The greatest distance at which the correlation is not negligible."""
        if self.rho in (0, 1):
            return int(self.rho) * self.size
        return min(int(math.log(NEGLIGIBLE) / math.log(self.rho)), self.size)

    @property
    def is_markov(self) -> bool:
        """Whether correlation dies out within half the ring, so that the nearest known items screen off the rest."""
        return self.reach < self.size // 2

    @cached_property
    def lookup(self) -> Lookup:
        row = np.where(self._distances <= self.reach, self.rho ** np.minimum(self._distances, self.reach), 0.0)
        return Lookup(np.resize(row, 2 * self.size + WIDTH), self.size, -1)

    @property
    def diagonal(self) -> Floats:
        return np.ones(self.size)

    def fields(self, normals: Floats) -> Floats:
        out = padded(len(normals), self.size, fill=None)
        if self.is_markov:
            _autoregress(normals, self.size, self.rho, self.reach, out)
        else:
            out[:, : self.size] = self._filter(normals[:, : self.size], np.sqrt(self._spectrum))
        return out

    def times(self, vector: Floats) -> Floats:
        return self._filter(vector, self._spectrum)

    @property
    def _distances(self) -> Floats:
        offsets = np.arange(self.size, dtype=float)
        return np.minimum(offsets, self.size - offsets)

    @cached_property
    def _spectrum(self) -> Floats:
        # Transforming correlation - 1 keeps the small eigenvalues accurate as rho nears 1, and exactly 0 at 1.
        below_one = np.expm1(self._distances * math.log(max(self.rho, 1e-300)))
        spectrum = np.fft.rfft(below_one).real
        spectrum[0] += self.size
        return spectrum.clip(0)

    def _filter(self, rows: Floats, gains: Floats) -> Floats:
        return np.fft.irfft(np.fft.rfft(rows) * gains, self.size)


@summing_kernel
def _autoregress(normals: Floats, items: int, rho: float, reach: int, out: Floats) -> None:
    """An AR(1) process that closes on itself: it starts from the end of its own row."""
    scale = np.sqrt(1 - rho**2)
    for row in range(np.uint64(0), np.uint64(len(out)), np.uint64(2)):
        other = np.uint64(min(row + 1, len(out) - 1))  # two rows at once hide the latency of each recursion
        level = other_level = 0.0
        for item in range(items - reach, items):
            level, other_level = rho * level + normals[row, item], rho * other_level + normals[other, item]
        for item in range(items):
            level, other_level = rho * level + normals[row, item], rho * other_level + normals[other, item]
            out[row, item], out[other, item] = scale * level, scale * other_level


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
    def parts(self) -> list[Covariance]:
        """The covariances that carry any variance."""
        return [part for part, variance in (self[:2], self[2:]) if variance > 0]
