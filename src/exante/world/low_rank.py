"""Covariances of low rank plus a diagonal, and the space of embeddings that has one. Nothing is items x items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.jit import lean_kernel
from exante.support.lanes import WIDTH, load, padded, padded_copy, store, whole
from exante.world.catalogue import Catalogue
from exante.world.covariance import Covariance, Factors

_CHUNK_VALUES = 2**18


class Basis:
    """Items x axes, kept a second time in tiles of one set of lanes, which stay in the cache for a block of users."""

    def __init__(self, rows: Floats) -> None:
        self.rows = np.ascontiguousarray(rows, float)
        items, rank = rows.shape
        self._tiles = padded(whole(items) // WIDTH, rank, WIDTH)
        self._tiles[:] = padded_copy(rows.T).reshape(rank, -1, WIDTH).transpose(1, 0, 2)

    def add(self, loadings: Floats, base: Floats, out: Floats) -> None:
        """`out = base + loadings @ rows.T`, all padded. A `base` of one row serves every user."""
        _add_products(loadings, self._tiles, base, out)


@lean_kernel
def _add_products(loadings: Floats, tiles: Floats, base: Floats, out: Floats) -> None:
    for tile in range(len(tiles)):
        axes = tiles[tile]
        for user in range(len(out)):
            total, own = load(base[min(user, len(base) - 1)], tile * WIDTH), loadings[user]
            for axis in range(len(own)):
                total = total + own[axis] * load(axes, axis * WIDTH)
            store(out[user], tile * WIDTH, total)


@dataclass(frozen=True, eq=False)
class LowRankCovariance(Covariance):
    """`basis @ diag(weights) @ basis.T + diag(specific)`. The two parts of an `Uncertainty` share one basis."""

    basis: Basis
    weights: Floats
    specific: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", len(self.specific))

    @property
    def normals(self) -> int:
        return self.size + len(self.weights)

    @cached_property
    def lookup(self) -> Factors:
        return Factors(self.basis.rows, self.weights, self.specific)

    @cached_property
    def diagonal(self) -> Floats:
        return self.basis.rows**2 @ self.weights + self.specific

    def fields(self, normals: Floats) -> Floats:
        out = padded(len(normals), self.size, fill=None)
        np.multiply(normals[:, : self.size], self._deviations, out=out[:, : self.size])
        self.basis.add(normals[:, self.size : self.normals] * np.sqrt(self.weights), out, out)
        return out

    def times(self, vector: Floats) -> Floats:
        return self.basis.rows @ (self.weights * (vector @ self.basis.rows)) + self.specific * vector

    @cached_property
    def _deviations(self) -> Floats:
        return np.sqrt(self.specific)


class Directions(Catalogue):
    """Items as unit vectors. Distance is one less the cosine, and values correlate as `rho` times the cosine."""

    span = 2.0

    def __init__(self, vectors: Floats, ids: Sequence[str] | None = None) -> None:
        super().__init__(vectors, ids)
        self._vectors = vectors

    @property
    def positions(self) -> Floats:
        return self._vectors.copy()

    def distance(self, a: Ints, b: Ints) -> Floats:
        return np.where(np.equal(a, b), 0, (1 - np.vecdot(self._vectors[a], self._vectors[b])).clip(0))

    def path_distances(self, paths: Ints) -> tuple[Floats, Floats]:
        to_past, steps = np.zeros((2, *paths.T.shape))
        size = max(_CHUNK_VALUES // (paths.shape[1] * self._vectors.shape[1]), 1)
        for first in range(0, len(paths), size):
            vectors, rows = self._vectors[paths[first : first + size].T], slice(first, first + size)
            to_past[1:, rows] = np.arange(1, len(vectors))[:, None] - np.vecdot(vectors[1:], vectors[:-1].cumsum(0))
            steps[1:, rows] = 1 - np.vecdot(vectors[1:], vectors[:-1])
        return to_past, steps

    def _distances_from(self, items: Ints) -> Floats:
        return 1 - self._vectors[items] @ self._vectors.T

    def _covariance(self, rho: float) -> Covariance:
        return LowRankCovariance(
            self._basis, np.full(self._vectors.shape[1], float(rho)), np.full(self.size, 1.0 - rho)
        )

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self._vectors)

    def _scale_to_unit_length(self) -> None:
        lengths = np.linalg.norm(self._vectors, axis=1, keepdims=True)
        if not lengths.all():
            raise InputError(
                f"the embedding of {self.label(int(lengths.argmin()))} is all zeros, so it has no direction. "
                "Give it a vector, or leave it out"
            )
        self._vectors = self._vectors / lengths
