"""A sparse weighted relation from items to items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from exante.models.history.cells import Pairs
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel


@dataclass(frozen=True)
class Links:
    starts: Ints
    targets: Ints
    strengths: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array, weakest: float) -> "Links":
        """The entries above `weakest`."""
        kept = matrix.data > weakest
        starts = np.r_[0, np.cumsum(kept)][matrix.indptr]
        return cls(starts, matrix.indices[kept].astype(np.int32), matrix.data[kept].astype(np.float32))

    def spread(self, taken: Pairs, weights: Floats, sums: Floats) -> None:
        """Add the links of each user's items, by these weights, to her row of `sums`."""
        _spread(taken.rows, taken.items, weights.astype(np.float32), self.starts, self.targets, self.strengths, sums)


@lean_kernel
def _spread(
    rows: Ints, items: Ints, weights: Floats, starts: Ints, targets: Ints, strengths: Floats, sums: Floats
) -> None:
    for event in range(len(items)):
        own, item, weight = sums[rows[event]], items[event], weights[event]
        for at in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):  # unsigned indices need no wrapping
            own[np.uint64(targets[at])] += weight * strengths[at]
