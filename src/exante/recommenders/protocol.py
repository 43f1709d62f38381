"""The checks that hold a recommender to the plug-in protocol, which docs/recommenders.md describes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.recommenders.view import KNOWLEDGE
from exante.support.arrays import Bools, Floats, Ints
from exante.support.errors import InputError, PluginError, unknown
from exante.support.jit import lean_kernel


def knowledge_of(recommender: object, name: str) -> tuple[str, ...]:
    declared = getattr(recommender, "knows", ())
    declared = (declared,) if isinstance(declared, str) else tuple(declared)
    for each in declared:
        if each not in KNOWLEDGE:
            raise InputError(f"recommender {name!r} declares {unknown('knowledge', each, KNOWLEDGE)}")
    return tuple(each for each in KNOWLEDGE if each in declared)


class Breach(Exception):  # noqa: N818
    """What a recommender did wrong, as the end of a sentence about it."""


@contextmanager
def blaming(name: str, period: int) -> Iterator[None]:
    """Whatever goes wrong inside becomes an error that names the recommender and the period, counted from 1."""
    try:
        yield
    except Breach as breach:
        raise PluginError(f"recommender {name!r} in period {period + 1} {breach}") from None
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise PluginError(f"recommender {name!r} in period {period + 1} raised {cause}") from error


def checked_slates(returned: Any, tried: Bools, slate: int, predicts: bool) -> tuple[Ints, Floats | None]:
    if not (isinstance(returned, tuple) and len(returned) == 2 and np.ndim(returned[0]) == 2):
        if predicts:
            raise Breach("declares predicts, but returned items without predictions")
        return checked_items(returned, tried, slate), None
    items, predictions = checked_items(returned[0], tried, slate), np.array(returned[1], dtype=float)
    if predictions.shape != items.shape:
        raise Breach(f"returned predictions of shape {predictions.shape} for items of shape {items.shape}")
    if not math.isfinite(predictions.sum()) and not np.isfinite(predictions[items != NOTHING]).all():
        raise Breach("returned NaN or infinity as a prediction")
    return items, predictions


def checked_items(returned: Any, tried: Bools, most: int) -> Ints:
    """A private copy of users x at most `most` distinct untried items."""
    given, (users, size) = np.asarray(returned), tried.shape
    if given.ndim != 2 or len(given) != users or given.shape[1] > most:
        raise Breach(f"returned shape {given.shape}; expected {users} users x at most {most} items")
    if given.dtype.kind == "f" and np.isnan(given).any():
        raise Breach("returned NaN as an item")
    if given.dtype.kind not in "iuf" or (given.dtype.kind == "f" and (given != np.floor(given)).any()):
        raise Breach(f"returned {given.dtype} values that are not item numbers; view.top(scores) picks items by score")
    user, place, fault = _first_fault(given.astype(float, order="C"), tried, np.zeros(size, np.int32))
    if fault:
        raise Breach(_FAULTS[fault].format(item=f"{given[user, place]:.0f}", user=user, last=size - 1))
    return given.astype(np.int32, order="C")


_FAULTS = {
    1: "returned item {item}; items are 0 to {last}, and -1 stands for none",
    2: "returned item {item} for user {user}, who has tried it",
    3: "returned item {item} twice for user {user}",
}


@lean_kernel
def _first_fault(items: Floats, tried: Bools, last_holder: Ints) -> tuple[int, int, int]:
    for user in range(len(items)):
        for place in range(items.shape[1]):
            if items[user, place] == NOTHING:
                continue
            if not 0 <= items[user, place] < tried.shape[1]:
                return user, place, 1
            item = int(items[user, place])
            if tried[user, item]:
                return user, place, 2
            if last_holder[item] == user + 1:
                return user, place, 3
            last_holder[item] = user + 1
    return 0, 0, 0
