"""What tends to be taken around the same point of a user's history: for each item, its strongest companions."""

import numpy as np
from scipy import sparse

from exante.models.history.cells import Pairs
from exante.models.learning.embedding import leading_directions, unit_rows
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.support.threads import map_on_threads

COMPANIONS = 160
WINDOW = 40
WIDE, NEAR = 0, 1
FADING = (20.0, 3.0)
"""In events, for the `WIDE` and the `NEAR` weights."""
BACKWARD = 0.5
"""What came before an item counts this much of what came after it."""
PRIOR_TAKERS = 3.0
ITEMS_PER_JOB = 1024


def embedding_of(wide: sparse.csr_array, counts: Ints, rank: int, random: np.random.Generator) -> Floats:
    """Unit rows that lie close where items have the same companions."""
    root = np.sqrt(counts + 1, dtype=np.float32)
    balanced = wide.data * root.repeat(np.diff(wide.indptr)) / root[wide.indices]
    matrix = sparse.csr_array((balanced, wide.indices, wide.indptr), wide.shape)
    directions, strengths = leading_directions(matrix, rank, random)
    return unit_rows(directions * strengths)


def companions_of(taken: Pairs, n_items: int, random: np.random.Generator, threads: int) -> list[sparse.csr_array]:
    """Each companion's `WIDE` and `NEAR` share of all that is taken around the item."""
    positions = np.argsort(taken.items, kind="stable")
    by_item = np.searchsorted(taken.items[positions], np.arange(n_items + 1))
    lags = np.arange(-WINDOW, WINDOW + 1)[:, None]
    weights = (np.exp(-(abs(lags) - 1) / np.array(FADING)) * np.where(lags < 0, BACKWARD, lags > 0)).astype(np.float32)
    prior = PRIOR_TAKERS * weights[WINDOW:].sum(axis=0)
    # Equal counts are common, and the order in which the companions turn up must not decide which are kept.
    luck = random.uniform(1, 1.001, n_items).astype(np.float32)

    def job(first: int) -> tuple[Ints, Ints, Floats]:
        starts = by_item[first : first + ITEMS_PER_JOB + 1]
        sizes = np.zeros(len(starts) - 1, np.int64)
        companions, shares = (
            np.empty(len(sizes) * COMPANIONS, np.int32),
            np.empty((len(sizes) * COMPANIONS, 2), np.float32),
        )
        _gather(
            starts, positions, taken.starts, taken.rows, taken.items, weights, prior, luck,
            np.zeros((n_items, 2), np.float32), np.empty(n_items + 1, np.int32), np.empty(n_items, np.float32), sizes,
            companions, shares,
        )  # fmt: skip
        return sizes, companions[: sizes.sum()], shares[: sizes.sum()]

    sizes, companions, shares = map(
        np.concatenate, zip(*map_on_threads(job, range(0, n_items, ITEMS_PER_JOB), threads), strict=True)
    )
    starts = np.r_[0, np.cumsum(sizes)]
    return [sparse.csr_array((column.copy(), companions, starts), (n_items, n_items)) for column in shares.T]


@lean_kernel
def _gather(
    item_starts: Ints, positions: Ints, user_starts: Ints, rows: Ints, items: Ints, weights: Floats, prior: Floats,
    luck: Floats, sums: Floats, met: Ints, strengths: Floats, sizes: Ints, companions: Ints, shares: Floats,
) -> None:  # fmt: skip
    written = 0
    for item in range(len(sizes)):
        count, wide, near = 0, prior[WIDE], prior[NEAR]
        for occurrence in range(item_starts[item], item_starts[item + 1]):
            here = positions[occurrence]
            user = rows[here]
            for there in range(max(user_starts[user], here - WINDOW), min(user_starts[user + 1], here + WINDOW + 1)):
                other, lag = items[there], there - here + WINDOW
                if there != here:
                    met[count] = other
                    count += sums[other, WIDE] == 0
                    sums[other, WIDE] += weights[lag, WIDE]
                    sums[other, NEAR] += weights[lag, NEAR]
                    wide += weights[lag, WIDE]
                    near += weights[lag, NEAR]
        for at in range(count):
            strengths[at] = sums[met[at], WIDE] * luck[met[at]]
        too_low, floor = np.float32(0), wide if count > COMPANIONS else np.float32(0)
        for _ in range(26 if count > COMPANIONS else 0):  # bisection is quicker to compile and to run than a sort
            middle, above = (too_low + floor) / np.float32(2), 0
            for at in range(count):
                above += strengths[at] > middle
            too_low, floor = (middle, floor) if above > COMPANIONS else (too_low, middle)
            if above == COMPANIONS:
                break
        for at in range(count):
            other = met[at]
            if strengths[at] > floor:
                companions[written] = other
                shares[written, WIDE], shares[written, NEAR] = sums[other, WIDE] / wide, sums[other, NEAR] / near
                written += 1
                sizes[item] += 1
            sums[other, WIDE] = sums[other, NEAR] = 0
