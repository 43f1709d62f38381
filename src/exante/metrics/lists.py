"""The simulation's metrics, on one list of items for each user."""

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.metrics.crowd import CROWD_METRICS, compared_users, crowd_by_period
from exante.metrics.measures import diversity
from exante.support.arrays import Floats, Ints
from exante.world.spaces import Space


@np.errstate(invalid="ignore", divide="ignore")
def ranges(space: Space, lists: Ints) -> tuple[Floats, Floats]:
    """The mean step and the diversity of each list, short ones being padded with `NOTHING`. NaN for one item."""
    listed = (lists != NOTHING).T
    to_past, steps = ((each[:, : len(lists)] * listed).sum(axis=0) for each in space.path_distances(lists.clip(0)))
    counts = listed.sum(axis=0)
    return steps / (counts - 1), diversity(to_past, counts, space.span)


def crowd_of_lists(lists: Ints, items: int) -> dict[str, float]:
    """`CROWD_METRICS` of one list of distinct items for each user, short lists being padded with -1."""
    readings = np.arange(lists.shape[1]) == lists.shape[1] - 1
    paths = np.ascontiguousarray(lists[None], np.int32)
    table = crowd_by_period(paths, items, readings, compared_users(len(lists), None))
    return {name: float(table[index, 0, -1]) for index, name in enumerate(CROWD_METRICS)}
