"""Summing up a population's paths, a block of users at a time."""

from typing import NamedTuple

import numpy as np

from exante.metrics.crowd import crowd_by_period
from exante.metrics.measures import Totals
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.world.spaces import Space


class Runs(NamedTuple):
    """What a block of users did in each of several runs on the same draws."""

    paths: Ints
    """Runs x users x periods."""
    values: Floats
    followed: Floats
    """Runs x periods: users who took a recommended item."""
    advised: Floats
    """Runs x periods: users who had a recommendation."""


class Roles(NamedTuple):
    """For each result wanted: its own run, and the same users' runs unaided and fully informed."""

    own: Ints
    unaided: Ints
    informed: Ints


class Tally:
    """Sums over one population. Memory grows with its users only for their paths and the worst-off tenth."""

    def __init__(self, space: Space, roles: Roles, shape: tuple[int, int, int], local: float, crowd_every: int) -> None:
        self._space, self._roles, self._local = space, roles, local
        runs, self._users, periods = self._shape = shape
        self._readings = np.zeros(periods, bool)
        self._readings[crowd_every - 1 :: crowd_every] = self._readings[-1] = True
        self._reading_count = -(-periods // crowd_every)
        self._sums = np.zeros((6, runs, periods))
        self._moments = np.zeros((runs, 5))
        self._kept = np.zeros((len(roles.own), periods), np.int64)
        self._unaided_at = np.full(space.size, periods, np.uint32)
        self._lowest: list[Floats] = []
        self._counted = 0
        self._wanted = np.flatnonzero(np.bincount(roles.own))

    def add(self, runs: Runs) -> tuple[Floats, Floats]:
        """Count the next block. Returns, as runs x users, the sums of her values and of her items' distances."""
        count, users, periods = runs.paths.shape
        to_past, steps = self._space.path_distances(runs.paths.reshape(-1, periods))
        running, own_sums = np.empty((count, self._reading_count, users)), np.zeros((2, count, users))
        sums = self._sums, self._moments, running, own_sums
        _sum_users(runs.values, to_past, steps, runs.followed, runs.advised, self._local, self._readings, *sums)
        _count_kept(runs.paths, self._roles.own, self._roles.unaided, self._unaided_at, self._kept)
        self._lowest.append(running)
        if len(self._lowest) * users > self._tenth:
            self._lowest = [self._worst_off()]
        if users == self._users:
            self._paths = runs.paths
        else:
            if self._counted == 0:
                self._paths = np.empty(self._shape, np.int32)
            self._paths[:, self._counted : self._counted + users] = runs.paths
        self._counted += users
        return own_sums[0], own_sums[1]

    def totals(self, compared: Ints) -> Totals:
        """`compared` are the users whose pairs give homogeneity."""
        own, unaided, informed = self._roles
        means = self._sums / self._users
        worst = np.full(self._kept.shape, np.nan)
        worst[:, self._readings] = self._worst_off().sum(axis=2)[own] / self._tenth
        paths = self._paths if len(self._wanted) == len(self._paths) else self._paths[self._wanted]
        crowd = crowd_by_period(paths, self._space.size, self._readings, compared)
        series = [*means[:, own], means[0, unaided], means[0, informed], self._kept / self._users, worst]
        return Totals._make([*series, *crowd[:, self._wanted.searchsorted(own)], self._moments[own] / self._users])

    @property
    def _tenth(self) -> int:
        return -(-self._users // 10)

    def _worst_off(self) -> Floats:
        """Runs x readings x the lowest tenth of the running sums of value."""
        candidates = self._lowest[0] if len(self._lowest) == 1 else np.concatenate(self._lowest, axis=2)
        if candidates.shape[2] <= self._tenth:
            return candidates
        candidates.partition(self._tenth - 1)
        return candidates[..., : self._tenth].copy()


@lean_kernel
def _sum_users(
    values: Floats,
    to_past: Floats,
    steps: Floats,
    followed: Floats,
    advised: Floats,
    local: float,
    readings: Ints,
    sums: Floats,
    moments: Floats,
    running: Floats,
    own_sums: Floats,
) -> None:
    runs, users, periods = values.shape
    for run in range(runs):
        so_far, distance, reading = own_sums[0, run], own_sums[1, run], 0
        for period in range(periods):
            apart, moved = to_past[period, run * users :], steps[period, run * users :]
            value_sum = apart_sum = moved_sum = near = 0.0
            for user in range(users):
                value = values[run, user, period]
                so_far[user] += value
                distance[user] += apart[user]
                value_sum += value
                apart_sum += apart[user]
                moved_sum += moved[user]
                near += moved[user] < local
            sums[0, run, period] += value_sum
            sums[1, run, period] += apart_sum
            sums[2, run, period] += moved_sum
            sums[3, run, period] += near
            sums[4, run, period] += followed[run, period]
            sums[5, run, period] += advised[run, period]
            if readings[period]:
                for user in range(users):
                    running[run, reading, user] = so_far[user]
                reading += 1
        for user in range(users):
            v, d = so_far[user], distance[user]
            for index, term in enumerate((v, d, v * v, d * d, v * d)):
                moments[run, index] += term


@lean_kernel
def _count_kept(paths: Ints, own: Ints, unaided: Ints, unaided_at: Ints, kept: Ints) -> None:
    """Count each item of both paths in the period by which both have it. `unaided_at` is `periods` off the path."""
    _, users, periods = paths.shape
    for result in range(len(own)):
        counts = kept[result]
        if own[result] == unaided[result]:
            for period in range(periods):
                counts[period] += users
            continue
        for user in range(users):
            path, alone = paths[own[result], user], paths[unaided[result], user]
            for period in range(periods):
                unaided_at[np.uint32(alone[period])] = period
            for period in range(periods):
                other = unaided_at[np.uint32(path[period])]
                shared = other < periods
                counts[np.uint32(max(period, other * shared))] += shared
            for period in range(periods):
                unaided_at[np.uint32(alone[period])] = periods
