"""Small Cholesky factors and their solves, for kernels."""

import numpy as np

from exante.support.arrays import Floats
from exante.support.jit import summing_kernel


@summing_kernel
def factorise(matrix: Floats, size: int) -> None:
    """Cholesky in place, on the lower triangle of the leading `size` rows."""
    for row in range(size):
        for column in range(row + 1):
            total = matrix[row, column]
            for inner in range(column):
                total -= matrix[row, inner] * matrix[column, inner]
            matrix[row, column] = total / matrix[column, column] if column < row else np.sqrt(max(total, 1e-12))


@summing_kernel
def whiten(root: Floats, vector: Floats, size: int) -> float:
    """Solve root x = vector in place, and return the squared length of x."""
    length = 0.0
    for row in range(size):
        total = vector[row]
        for column in range(row):
            total -= root[row, column] * vector[column]
        vector[row] = total / root[row, row]
        length += vector[row] ** 2
    return length


@summing_kernel
def unwhiten(root: Floats, vector: Floats, size: int) -> None:
    """Solve root.T x = vector in place."""
    for row in range(size - 1, -1, -1):
        vector[row] /= root[row, row]
        for column in range(row):
            vector[column] -= root[row, column] * vector[row]
