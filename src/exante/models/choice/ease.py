"""EASE (Steck, 2019), a ridge regression of each item on the others, for the most taken items alone.

It is the one dense item-by-item matrix in the models, and its size is fixed whatever that of the catalogue.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from exante.models.history.cells import Pairs, table_of
from exante.support.arrays import Floats, Ints

MOST_ITEMS = 1500
PENALTY = 300.0


@dataclass(frozen=True)
class Ease:
    items: Ints
    places: Ints
    """Each item's place in `items`, or -1."""
    weights: Floats

    def scores(self, taken: Pairs, weights: Floats) -> Floats:
        """Users by `items`."""
        kept, among = _among(taken, self.places)
        return among.sums(weights[None, kept], self.weights)[0]


def ease_of(taken: Pairs, counts: Ints) -> Ease:
    too_few = np.sort(counts)[-MOST_ITEMS - 1] if len(counts) > MOST_ITEMS else 0
    items, places = np.flatnonzero(counts > too_few), np.full(len(counts), -1)
    places[items] = np.arange(len(items))
    _, among = _among(taken, places)
    took = sparse.csr_array((np.ones(len(among), np.float32), among.items, among.starts), (taken.n_rows, len(items)))
    identity = np.eye(len(items), dtype=np.float32)
    inverse = linalg.cho_solve(linalg.cho_factor((took.T @ took).toarray() + PENALTY * identity), identity)
    return Ease(items, places, table_of(identity - inverse / np.diag(inverse)))


def _among(taken: Pairs, places: Ints) -> tuple[Ints, Pairs]:
    kept = np.flatnonzero(places[taken.items] >= 0)
    return kept, Pairs.of(taken.n_rows, taken.rows[kept], places[taken.items[kept]])
