"""What a user's ratings say of items that lie close by, where items have coordinates.

Values correlate as exp(-distance / length). On a ring that is the simulated user's own model, which no low-rank
design can follow.
"""

from dataclasses import dataclass, replace

import numpy as np

from exante.models.history.cells import Cells, Pairs
from exante.models.learning.triangular import factorise, unwhiten, whiten
from exante.support.arrays import Floats, Ints
from exante.support.jit import summing_kernel

REMEMBERED = 64
"""Only this many of her latest ratings count, since the cost grows with their cube."""
REACH = 10.0
"""In lengths. Further apart, the correlation is taken as 0."""
PAIRS_TO_TUNE, ENTRIES_TO_TUNE = 8_000, 400_000
LEAST_IMPROVEMENT = 0.01


@dataclass(frozen=True)
class Nearby:
    places: Floats
    length: float
    noise: float
    """Over the variance of the values."""

    def shifts(self, rated: Pairs, surprises: Floats, cells: Cells) -> Floats:
        """How far her `surprises` at the items that she rated move the mean at each cell."""
        return self.learn(rated, surprises, cells, with_variance=False)[0]

    def learn(self, rated: Pairs, surprises: Floats, cells: Cells, with_variance: bool = True) -> tuple[Floats, Floats]:
        """`shifts`, and the share of each cell's variance that her ratings leave."""
        pairs = cells.listed()
        shifts, left = np.zeros(len(pairs), np.float32), np.ones(len(pairs), np.float32)
        _learn(
            rated.starts, rated.items, surprises.astype(float), pairs.starts, pairs.items, self.places, self.length,
            self.noise, with_variance, np.empty((REMEMBERED, REMEMBERED)), np.empty(REMEMBERED), np.empty(REMEMBERED),
            shifts, left,
        )  # fmt: skip
        shape = (-1,) if isinstance(cells, Pairs) else (cells.n_rows, cells.n_items)
        return shifts.reshape(shape), left.reshape(shape)

    def with_blank_item(self) -> "Nearby":
        return replace(self, places=np.pad(self.places, ((0, 1), (0, 0)), constant_values=np.nan))


def fit_nearby(places: Floats | None, rated: Pairs, surprises: Floats, pairs: Pairs, errors: Floats) -> Nearby | None:
    """The length and noise that best explain `errors` at `pairs` by `surprises` at `rated`; None if none helps."""
    if places is None or len(pairs) < 30:
        return None
    from scipy.optimize import minimize  # slow to import, and only fitting with coordinates needs it

    # Whole users are sampled, since the cost is mostly that of factorising.
    work = np.sum(np.minimum(rated.counts, REMEMBERED) ** 2) // ENTRIES_TO_TUNE
    sampled = pairs.rows % max(len(pairs) // PAIRS_TO_TUNE, work, 1) == 0
    pairs, errors = pairs.where(sampled), errors[sampled]
    extent = np.sqrt(np.nanvar(places, axis=0).sum())

    def nearby(logs: Floats) -> Nearby:
        return Nearby(places, float(extent * np.exp(logs[0])), float(np.exp(logs[1])))

    def loss(logs: Floats) -> float:
        return float(np.sum((errors - nearby(logs).shifts(rated, surprises, pairs)) ** 2) / (errors @ errors + 1e-12))

    first = min((np.array([length, noise]) for length in range(-8, 2) for noise in (-1.0, 2.0)), key=loss)
    if loss(first) > 1 - LEAST_IMPROVEMENT / 2:
        return None
    options = {"initial_simplex": first + np.array([[0, 0], [0.5, 0], [0, -1.5]]), "xatol": 0.02, "maxfev": 60}
    best = minimize(loss, first, method="Nelder-Mead", bounds=[(-12, 3), (-9, 6)], options=options)
    return nearby(best.x) if best.fun < 1 - LEAST_IMPROVEMENT else None


@summing_kernel
def _correlate(places: Floats, item: int, others: Ints, length: float, correlations: Floats) -> bool:
    """Whether any of `others` is within reach. An item without coordinates is within nobody's."""
    reached = False
    for at in range(len(others)):
        square = 0.0
        for axis in range(places.shape[1]):
            square += (places[item, axis] - places[others[at], axis]) ** 2
        correlations[at] = 0.0
        if square < (REACH * length) ** 2:
            correlations[at], reached = np.exp(-np.sqrt(square) / length), True
    return reached


@summing_kernel
def _learn(
    rated_starts: Ints, rated_items: Ints, surprises: Floats, starts: Ints, items: Ints, places: Floats, length: float,
    noise: float, with_variance: bool, root: Floats, pulls: Floats, scratch: Floats, shifts: Floats, left: Floats,
) -> None:  # fmt: skip
    for user in range(len(starts) - 1):
        if starts[user] == starts[user + 1]:
            continue
        end = rated_starts[user + 1]
        count = min(end - rated_starts[user], REMEMBERED)
        known = rated_items[end - count : end]
        for row in range(count):
            _correlate(places, known[row], known[:row], length, root[row])
            root[row, row], pulls[row] = 1 + noise, surprises[end - count + row]
        factorise(root, count)
        whiten(root, pulls, count)
        unwhiten(root, pulls, count)
        for pair in range(starts[user], starts[user + 1]):
            if _correlate(places, items[pair], known, length, scratch):
                shift = 0.0
                for row in range(count):
                    shift += scratch[row] * pulls[row]
                shifts[pair] = shift
                if with_variance:
                    left[pair] = max(1 - whiten(root, scratch, count), 0.0)
