"""What the adapters share: a model that is trained on the warm-up log, and again on a schedule."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from exante.recommenders.view import Events, View
from exante.support.arrays import Floats, Ints
from exante.world.settings import Settings, Size


class _Options(Settings):
    retrain_every: Size


class _WarmStart:
    """The model of the latest warm-up log. All copies of a recommender share it, and it is no part of their state."""

    def __init__(self) -> None:
        self._lock, self._digest, self._model = threading.Lock(), b"", None

    def __deepcopy__(self, memo: Any) -> "_WarmStart":
        return self

    def __reduce__(self) -> Any:
        return _WarmStart, ()

    def model(self, log: Events, shape: tuple[int, int], train: Callable[[], Any]) -> Any:
        digest = hashlib.sha256(b"".join(column.tobytes() for column in (*log, np.array(shape)))).digest()
        with self._lock:
            if digest != self._digest:
                self._model, self._digest = train(), digest
            return self._model


class Retrained(ABC):
    """Between trainings the model stays as it is, but is told users' latest choices. Untrained, it shows nothing."""

    predicts = False
    _model: Any

    def __init__(self, name: str, retrain_every: int) -> None:
        self.name, self.retrain_every = name, _Options.checked({"retrain_every": retrain_every}).retrain_every
        self._warm = _WarmStart()

    def start(self, view: View) -> None:
        # Numbered as they appear, the users of a real log are the same for every population that is drawn from it.
        users, firsts = np.unique(np.append(view.warmup.user, np.arange(view.users)), return_index=True)
        self._numbers = np.zeros(users[-1] + 1, np.int32)
        self._numbers[users[firsts.argsort()]] = np.arange(len(users))
        self._shape, self._trained_at, self._model = (len(users), view.items), 0, None
        if len(view.warmup.item):
            log = self._log(view)
            self._model = self._warm.model(log, self._shape, lambda: self._train(log, None))

    def recommend(self, view: View) -> Ints | tuple[Ints, Floats]:
        log, scores = self._log(view), np.full((view.users, view.items), -np.inf)
        if view.period and (self._model is None or view.period >= self._trained_at + self.retrain_every):
            self._model, self._trained_at = self._train(log, self._model), view.period
        if self._model is not None:
            self._score(log, self._numbers[: view.users], view, scores)
        slates = view.top(scores)
        return (slates, np.take_along_axis(scores, slates, axis=1)) if self.predicts else slates

    def _log(self, view: View) -> Events:
        users, items, ratings = view.log()
        return Events(self._numbers[users], items, ratings)

    @abstractmethod
    def _train(self, log: Events, previous: Any) -> Any:
        """A newly trained model. `previous` may be shared, and must not change."""

    @abstractmethod
    def _score(self, log: Events, users: Ints, view: View, scores: Floats) -> None:
        """Fill in the scores of `users` for at least the best items that are not stale."""
