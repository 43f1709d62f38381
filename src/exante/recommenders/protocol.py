"""The plug-in protocol, and the checks on what a recommender returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.recommenders.view import KNOWLEDGE, View
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError, PluginError, unknown


class Recommender(Protocol):
    """Any object with a `recommend` method. Each population gets its own deep copy, so it may keep state.

    It may also have:

    - `name`, for tables; else its class gives one.
    - `knows`: any of "laws", "common", "priors" and "values". The view holds those declared, and reports list them.
    - `predicts = True`, if it returns predictions on the scale of values. The `prediction` disclosure needs them.
    - `start(view)`, called before the first period.
    - `ask(view)`, called before each slate while questions are left. It returns users x any number of items.
    """

    def recommend(self, view: View) -> Ints | tuple[Ints, Floats]:
        """Users x at most `view.slate` distinct untried items, -1 for none; and their predictions, if it predicts."""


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


def checked_slates(returned: Any, tried: Any, slate: int, predicts: bool) -> tuple[Ints, Floats | None]:
    predictions = None
    if isinstance(returned, tuple) and len(returned) == 2 and np.ndim(returned[0]) == 2:
        returned, predictions = returned
    items = checked_items(returned, tried, slate)
    if predictions is None:
        if predicts:
            raise Breach("declares predicts, but returned items without predictions")
        return items, None
    predictions = np.array(predictions, dtype=float)
    if predictions.shape != items.shape:
        raise Breach(f"returned predictions of shape {predictions.shape} for items of shape {items.shape}")
    if not np.isfinite(predictions[items != NOTHING]).all():
        raise Breach("returned NaN or infinity as a prediction")
    return items, predictions


def checked_items(returned: Any, tried: Any, most: int) -> Ints:
    """A private copy of users x at most `most` distinct untried items."""
    given, (users, size) = np.asarray(returned), tried.shape
    if given.ndim != 2 or len(given) != users or given.shape[1] > most:
        raise Breach(f"returned shape {given.shape}; expected {users} users x at most {most} items")
    if given.dtype.kind == "f" and np.isnan(given).any():
        raise Breach("returned NaN as an item")
    if given.dtype.kind not in "iuf" or (given.dtype.kind == "f" and (given != np.floor(given)).any()):
        raise Breach(
            f"returned {given.dtype} values that are not item numbers; view.top(scores) turns scores into items"
        )
    if given.size and (given.min() < NOTHING or given.max() >= size):
        wrong = given[(given < NOTHING) | (given >= size)][0]
        raise Breach(f"returned item {wrong}; items are 0 to {size - 1}, and -1 stands for none")
    items = given.astype(np.int32, order="C")
    _refuse(tried[np.arange(users)[:, None], items], items, "returned item {} for user {}, who has tried it")
    if items.shape[1] > 1:
        ordered = np.sort(items, axis=1)
        _refuse(ordered[:, 1:] == ordered[:, :-1], ordered[:, 1:], "returned item {} twice for user {}")
    return items


def _refuse(wrong: Any, items: Ints, complaint: str) -> None:
    wrong &= items != NOTHING
    if wrong.any():
        user, place = np.argwhere(wrong)[0]
        raise Breach(complaint.format(items[user, place], user))
