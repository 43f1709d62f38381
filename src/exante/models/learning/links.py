"""A sparse weighted relation from items to items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from exante.models.history.cells import Pairs
from exante.support.arrays import Floats, Ints
from exante.support.jit import summing_kernel, summing_step
from exante.support.single import Single, log

Arrays = tuple[Ints, Ints, Floats]

_ITEMS_PER_LINK = 12
"""Following one link costs about as much as passing over this many items."""


@dataclass(frozen=True)
class Links:
    """An item's *pull* on a user is log(1 + the weighted sum of the links to it from her items).

    The log keeps one strong link from swamping the rest. `weights` have a row for each way of weighing her items.
    """

    starts: Ints
    targets: Ints
    strengths: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array, weakest: float) -> "Links":
        """The entries above `weakest`."""
        kept = matrix.data > weakest
        starts = np.r_[0, np.cumsum(kept)][matrix.indptr]
        return cls(starts, matrix.indices[kept].astype(np.int32), matrix.data[kept].astype(np.float32))

    def pulls(self, taken: Pairs, weights: Floats, pairs: Pairs) -> Floats:
        """Rows of `weights` x pairs."""
        pulls = np.empty((len(weights), len(pairs)), np.float32)
        _read_pulls(*self._arguments(taken, weights), pairs.starts, pairs.items, pulls)
        return pulls

    def add_pulls(self, taken: Pairs, weights: Floats, coefficients: Floats, scores: Floats) -> None:
        """Add every item's pulls, times a coefficient for each row of `weights`, to `scores`: users x items."""
        _add_pulls(*self._arguments(taken, weights), coefficients, scores)

    def _arguments(self, taken: Pairs, weights: Floats) -> tuple[Arrays, Arrays, Floats]:
        own = taken.starts, taken.items, np.ascontiguousarray(weights, np.float32)
        return (self.starts, self.targets, self.strengths), own, np.zeros(len(self.starts) - 1, np.float32)


@summing_step
def _spread(links: Arrays, own: Arrays, user: int, kind: int, sums: Floats) -> int:
    """Adds up her links, and returns how many there were. Unsigned indices need no wrapping."""
    (starts, targets, strengths), (own_starts, items, weights) = links, own
    count = 0
    for event in range(own_starts[user], own_starts[user + 1]):
        item, weight = items[event], weights[kind, event]
        for at in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            sums[np.uint32(targets[at])] += weight * strengths[at]
        count += starts[item + 1] - starts[item]
    return count


@summing_step
def _pull(total: Single) -> Single:
    return log(Single(1) + total)


@summing_kernel
def _read_pulls(links: Arrays, own: Arrays, sums: Floats, starts: Ints, items: Ints, pulls: Floats) -> None:
    for user in range(len(starts) - 1):
        for kind in range(len(pulls)):
            _spread(links, own, user, kind, sums)
            for pair in range(starts[user], starts[user + 1]):
                pulls[kind, pair] = _pull(sums[items[pair]])
            for item in range(len(sums)):
                sums[item] = 0


@summing_kernel
def _add_pulls(links: Arrays, own: Arrays, sums: Floats, coefficients: Floats, scores: Floats) -> None:
    (starts, targets, _), (own_starts, items, _) = links, own
    for user in range(len(scores)):
        row = scores[user]
        for kind in range(len(coefficients)):
            coefficient = coefficients[kind]
            if _spread(links, own, user, kind, sums) * _ITEMS_PER_LINK > len(sums):
                for item in range(len(sums)):
                    row[item] += coefficient * _pull(sums[item])
                    sums[item] = 0
                continue
            for source in items[own_starts[user] : own_starts[user + 1]]:
                for target in targets[starts[source] : starts[source + 1]]:
                    row[target] += coefficient * _pull(sums[target])
                    sums[target] = 0
