"""How the items that users take overlap: homogeneity, coverage and concentration."""

import numpy as np

from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import count_bits

MAX_COMPARED = 1000
"""In a larger crowd, homogeneity is over all pairs among this many users, picked at random. That has no bias."""

_WORD = 64

CROWD_METRICS = ("homogeneity", "same_period_match", "coverage", "gini")


def compared_users(users: int, rng: np.random.Generator | None) -> Ints:
    if users <= MAX_COMPARED:
        return np.arange(users)
    return np.sort((rng or np.random.default_rng(0)).choice(users, MAX_COMPARED, replace=False))


def crowd_by_period(paths: Ints, items: int, readings: Bools, compared: Ints) -> Floats:
    """`CROWD_METRICS` x runs x periods, for `paths` of runs x users x periods in which -1 stands for no item.

    `same_period_match` is that of each period alone. The others count everything taken up to it, and are NaN in
    periods without a reading.
    """
    runs, _, periods = paths.shape
    out = np.full((len(CROWD_METRICS), runs, periods), np.nan)
    _concentration(paths, readings, np.zeros((items, 3), np.uint32), np.empty(paths.shape[1] + 1, np.int64), *out[1:])
    if len(compared) > 1:
        sample = paths if len(compared) == paths.shape[1] else np.ascontiguousarray(paths[:, compared])
        words = -(-len(compared) // _WORD)
        holders, met = np.zeros((items, words), np.uint64), np.empty((len(compared), words * _WORD), np.uint16)
        reciprocals = 1 / np.arange(2 * periods + 1).clip(1)
        _homogeneity(sample, readings, holders, met, np.empty(len(compared), np.uint32), reciprocals, out[0])
    return out


@lean_kernel
def _concentration(
    paths: Ints, readings: Bools, counts: Ints, above: Ints, same: Floats, coverage: Floats, gini: Floats
) -> None:
    """`counts` holds each item's takers ever, in its last period, and that period. `above[c]` items have over c."""
    runs, users, periods = paths.shape
    items = len(counts)
    for run in range(runs):
        above[:] = 0
        for period in range(periods):
            matches = 0
            for user in range(users):
                if paths[run, user, period] >= 0:
                    takers = counts[np.uint32(paths[run, user, period])]
                    ever, now = takers[0], takers[1] * (takers[2] == period)
                    above[ever] += 1
                    matches += now
                    takers[0], takers[1], takers[2] = ever + 1, now + 1, period
            same[run, period] = matches / (users * (users - 1) / 2)
            if readings[period]:
                total = differences = 0.0
                for count in above:
                    total += count
                    differences += count * (items - count)
                coverage[run, period], gini[run, period] = above[0] / items, differences / (items * total)
        _forget(counts, paths[run])


@lean_kernel
def _homogeneity(
    paths: Ints, readings: Bools, holders: Ints, met: Ints, sizes: Ints, reciprocals: Floats, homogeneity: Floats
) -> None:
    """`holders[item]` has a bit for each user who has it, and `met[u, v]` counts the items that u took after v."""
    runs, users, periods = paths.shape
    for run in range(runs):
        _clear(met)
        sizes[:] = 0
        for period in range(periods):
            for word in range(holders.shape[1]):
                bit = np.uint64(1)
                for user in range(np.uint64(word * _WORD), np.uint64(min((word + 1) * _WORD, users))):
                    if paths[run, user, period] >= 0:
                        held = holders[np.uint32(paths[run, user, period])]
                        count_bits(met[user], 0, held[0])
                        for later in range(1, len(held)):
                            count_bits(met[user], later * _WORD, held[later])
                        held[word] |= bit
                        sizes[user] += 1
                    bit <<= np.uint64(1)
            if readings[period]:
                homogeneity[run, period] = _mean_jaccard(met, sizes, reciprocals)
        _forget(holders, paths[run])


@step
def _mean_jaccard(met: Ints, sizes: Ints, reciprocals: Floats) -> float:
    total = 0.0
    for user in range(len(sizes)):
        row = 0.0  # rows are summed apart, so that their additions overlap in time
        for other in range(user):
            shared = np.uint32(met[user, other] + met[other, user])
            row += shared * reciprocals[np.uint32(sizes[user] + sizes[other] - shared)]
        total += row
    return total / (len(sizes) * (len(sizes) - 1) / 2)


@step
def _forget(by_item: Ints, paths: Ints) -> None:
    """Zero the rows that the paths touched, in the time of whichever is shorter."""
    if len(by_item) < 4 * paths.size:
        _clear(by_item)
    else:
        for item in paths.flat:
            by_item[item] = 0  # -1 clears the last row, which does no harm


@step
def _clear(array: Ints) -> None:
    for index in range(array.size):
        array.flat[index] = 0
