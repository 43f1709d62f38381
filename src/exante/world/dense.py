"""Covariances kept as a whole matrix, and the spaces that need one."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.lanes import padded_copy
from exante.world.catalogue import Catalogue
from exante.world.covariance import Covariance, Lookup

MAX_ITEMS = 10_000
"""A matrix of this many rows takes 0.8 GB, and a world holds three."""

ROUNDING = 1e-5
"""How far off an entry may be, as a share of the usual one, from having been saved with few digits."""

_AXES, _LANDMARKS = 16, 500
_TILE = 250


def check_size(kind: str, items: int) -> None:
    if items > MAX_ITEMS:
        raise InputError(
            f"{kind} need a matrix of pairs, so at most {MAX_ITEMS:,} items, not {items:,}; Embeddings have no limit"
        )


class NotACovariance(Exception):  # noqa: N818
    """Holds the first item with which some weighted sum of values would have a negative variance."""


class DenseCovariance(Covariance):
    """A symmetric matrix whose diagonal averages 1. Eigenvalues that rounding has put just below 0 are taken as 0."""

    def __init__(self, matrix: Floats) -> None:
        from scipy.linalg.lapack import dpotrf  # slow to import, and no other space needs it

        self.size = len(matrix)
        root, failed_at = dpotrf(matrix.T, lower=True)  # the same matrix, in the order that LAPACK reads
        if failed_at:
            if failed_at := dpotrf(matrix + np.diag(np.full(self.size, ROUNDING * self.size**0.5)), lower=True)[1]:
                raise NotACovariance(failed_at - 1)
            values, vectors = np.linalg.eigh(matrix)
            root = vectors * np.sqrt(values.clip(0))
            matrix = root @ root.T
        self._root, self._rows = root, padded_copy(matrix)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self._rows.ravel(), 0, self._rows.shape[1])

    @property
    def diagonal(self) -> Floats:
        return self._rows.diagonal()

    def fields(self, normals: Floats) -> Floats:
        return padded_copy(normals[:, : self.size] @ self._root.T)

    def times(self, vector: Floats) -> Floats:
        return self._rows[:, : self.size] @ vector


class Tabulated(Catalogue):
    """A space with a table of the distances between all its items."""

    _distances: Floats

    @cached_property
    def positions(self) -> Floats:
        """Coordinates that keep the distances as well as a few can: classical scaling on a sample of landmarks."""
        landmarks = np.random.default_rng(0).permutation(self.size)[:_LANDMARKS]
        squares = self._distances[:, landmarks] ** 2
        products = (squares[landmarks].mean(axis=0) - squares) / 2
        products -= products.mean(axis=1, keepdims=True)
        values, vectors = np.linalg.eigh(products[landmarks])
        kept = np.flatnonzero(values > 1e-9 * values.max())[::-1][:_AXES]
        return products @ (vectors[:, kept] / np.sqrt(values[kept]))

    def distance(self, a: Ints, b: Ints) -> Floats:
        return self._distances[a, b]

    def _distances_from(self, items: Ints) -> Floats:
        return self._distances[items]

    def _symmetric(self, kind: str, matrix: Floats) -> Floats:
        """`matrix` itself, which must be a private copy."""
        check_size(kind, len(matrix))
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"{kind} must be a square matrix, not {matrix.shape[0]:,} x {matrix.shape[1]:,}")
        a, b, gap = _average_with_transpose(matrix)
        if abs(gap) > ROUNDING * _largest_size(matrix):
            raise InputError(
                f"{kind} must be symmetric, but between {self.label(a)} and {self.label(b)} they hold both "
                f"{matrix[a, b] + gap / 2:g} and {matrix[a, b] - gap / 2:g}. Average the matrix with its transpose"
            )
        return matrix


def _largest_size(matrix: Floats) -> float:
    return float(max(matrix.max(), -matrix.min()))


def _average_with_transpose(matrix: Floats) -> tuple[int, int, float]:
    """In place and in tiles, since the matrix may fill the memory. Returns the pair that differed most, and by what."""
    worst = 0, 0, 0.0
    for top, left in itertools.combinations_with_replacement(range(0, len(matrix), _TILE), 2):
        upper, lower = matrix[top : top + _TILE, left : left + _TILE], matrix[left : left + _TILE, top : top + _TILE].T
        gaps = upper - lower
        row, column = divmod(int(np.abs(gaps).argmax()), gaps.shape[1])
        if gaps[row, column]:
            worst = max(worst, (top + row, left + column, float(gaps[row, column])), key=lambda pair: abs(pair[2]))
            upper[:] = lower[:] = (upper + lower) / 2
    return worst


class ByDistance(Tabulated):
    """Values correlate as `rho ** (distance / unit)`, where the unit is the median distance to a nearest item."""

    def __init__(self, distances: Floats, ids: Sequence[str] | None = None) -> None:
        super().__init__(distances, ids)
        self._distances = distances = self._symmetric("distances", distances)
        slack = ROUNDING * _largest_size(distances)
        if (own := np.abs(distances.diagonal())).max() > slack:
            raise InputError(
                f"the distance from {self.label(int(own.argmax()))} to itself must be 0, not {own.max():g}. "
                "If these are similarities, give them as Covariances"
            )
        if distances.min() < -slack:
            a, b = divmod(int(distances.argmin()), self.size)
            raise InputError(f"distances must be 0 or more, not {distances[a, b]:g} ({self.label(a)}, {self.label(b)})")
        if not distances.any():
            raise InputError("every distance is 0; at least two items must differ")
        np.fill_diagonal(distances, 0)
        distances.clip(0, out=distances)
        self._unit = float(np.median(distances.min(axis=1, where=distances > 0, initial=distances.max())))

    @cached_property
    def span(self) -> float:
        return 2 * float(self._distances.max())

    def _covariance(self, rho: float) -> Covariance:
        try:
            powers = self._distances / self._unit
            return DenseCovariance(np.power(float(rho), powers, out=powers))
        except NotACovariance:
            raise InputError(
                f"with these distances, rho ** distance is no covariance at rho {rho:g}: it gives some sum of values a "
                "negative variance. Lower rho, or use distances between points in space, which suit every rho"
            ) from None


class ByCovariance(Tabulated):
    """Distance is one less the correlation."""

    has_rho = False
    span = 2.0

    def __init__(self, matrix: Floats, ids: Sequence[str] | None = None) -> None:
        super().__init__(matrix, ids)
        matrix = self._symmetric("covariances", matrix)
        variances = matrix.diagonal()
        if variances.min() <= 0:
            raise InputError(
                f"the variance of {self.label(int(variances.argmin()))} must be above 0, not {variances.min():g}. "
                "If the matrix holds distances, give it as Distances"
            )
        self.variance = float(variances.mean())
        try:
            self._whole = DenseCovariance(np.divide(matrix, self.variance, out=matrix))
        except NotACovariance as failure:
            raise InputError(
                f"the matrix is not a covariance: it gives a negative variance to a weighted sum of the items up to "
                f"{self.label(failure.args[0])}. Estimate it from complete rows, or set its negative eigenvalues to 0"
            ) from None
        deviations = np.sqrt(matrix.diagonal())
        matrix /= deviations
        matrix /= deviations[:, None]
        self._distances = np.subtract(1, matrix, out=matrix).clip(0, 2, out=matrix)
        np.fill_diagonal(matrix, 0)

    def _covariance(self, rho: float) -> Covariance:
        return self._whole
