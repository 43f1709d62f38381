"""Correlation that falls with distance round a ring."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exante.support.arrays import Floats
from exante.support.jit import summing_kernel
from exante.support.lanes import WIDTH, padded
from exante.world.covariance import Covariance, Lookup

NEGLIGIBLE = 1e-15
"""A correlation that rounding would hide."""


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
