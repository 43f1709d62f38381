"""A few dense columns that sum up a large sparse matrix."""

import numpy as np
from scipy import sparse

from exante.support.arrays import Floats

SPARE_COLUMNS = 8
PASSES = 2


def leading_directions(matrix: sparse.sparray, rank: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Up to `rank` right singular vectors, as columns, and their singular values, by subspace iteration."""
    vectors = random.standard_normal((matrix.shape[1], rank + SPARE_COLUMNS), np.float32)
    for _ in range(PASSES):
        vectors = _orthonormal(matrix.T @ (matrix @ vectors))[0]
    vectors, values = _orthonormal(matrix.T @ _orthonormal(matrix @ vectors)[0])
    return vectors[:, :rank], values[:rank]


def _orthonormal(tall: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and singular values through the small Gram matrix, which is far quicker than QR."""
    exact = tall.astype(float)
    squares, rotation = principal_axes(exact.T @ exact, tall.shape[1])
    return tall @ (rotation / np.sqrt(squares)).astype(np.float32), np.sqrt(squares).astype(np.float32)


def principal_axes(covariance: Floats, most: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues that are clearly above zero, in falling order, and their vectors as columns."""
    values, vectors = np.linalg.eigh(covariance)
    kept = np.flatnonzero(values > 1e-10 * values.max(initial=1e-3))[::-1][:most]
    return values[kept], vectors[:, kept]


def unit_rows(vectors: Floats) -> Floats:
    """Rows scaled to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]
