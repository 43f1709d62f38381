"""A model of the implicit library as a recommender."""

import copy
from typing import Any

import numpy as np
from scipy import sparse

from exante.integrations.retraining import Retrained
from exante.recommenders.view import Events, View
from exante.support.arrays import Floats, Ints
from exante.support.blas import one_blas_thread
from exante.support.errors import InputError, require_extra

_REFINING_ITERATIONS = 2


class Implicit(Retrained):
    """A model of the implicit library, retrained on a schedule.

    `model` is an untrained one, such as `BayesianPersonalizedRanking()`. Without it, `options` go to ALS.
    It learns from who took what, and not from ratings. Factors are refined from where they stood at each retraining.
    """

    def __init__(self, model: Any = None, retrain_every: int = 5, name: str | None = None, **options: Any) -> None:
        require_extra("implicit", "implicit")
        super().__init__(name or ("implicit-als" if model is None else type(model).__name__), retrain_every)
        if model is not None and options:
            raise InputError(f"give {', '.join(options)} to the model itself, or leave the model out to get ALS")
        if model is not None and (not hasattr(model, "fit") or getattr(model, "item_factors", None) is not None):
            raise InputError("model must be an untrained model of implicit, since it is trained here on the log")
        self.model = _als(options) if model is None else model

    def _train(self, log: Events, previous: Any) -> Any:
        model = copy.deepcopy(previous or self.model)
        if getattr(model, "random_state", 0) is None:
            model.random_state = 0
        if hasattr(model, "num_threads"):
            model.num_threads = 1  # populations already run side by side, and more threads make some results vary
        if previous and hasattr(model, "iterations"):
            model.iterations = min(model.iterations, _REFINING_ITERATIONS)
        model.fit(self._matrix(log), show_progress=False)
        return model

    def _score(self, log: Events, users: Ints, view: View, scores: Floats) -> None:
        own = np.isin(log.user, users, kind="table")
        taken = self._matrix(Events(log.user[own], log.item[own], log.value[own]))[users]
        model = self._model
        if hasattr(model, "item_factors"):  # the product that its `recommend` ranks by, without a slow filter
            is_als = hasattr(model, "partial_fit_users")  # only ALS can work a user's factors out anew
            factors = model.recalculate_user(users, taken) if is_als else model.user_factors[users]
            scores[:] = factors @ model.item_factors.T
            return
        wanted = min(view.slate + int((view.stale.sum(axis=1) - np.diff(taken.indptr)).max()), view.items)
        items, found = model.recommend(users, taken, N=wanted)
        scores[(items >= 0).nonzero()[0], items[items >= 0]] = found[items >= 0]

    def _matrix(self, log: Events) -> sparse.csr_matrix:
        kind = np.float32 if hasattr(self.model, "item_factors") else np.float64  # as each family of models requires
        return sparse.csr_matrix((np.ones(len(log.item), kind), (log.user, log.item)), self._shape)


def _als(options: dict[str, Any]) -> Any:
    from implicit.cpu.als import AlternatingLeastSquares

    with one_blas_thread:  # as it will be in training; else it warns
        return AlternatingLeastSquares(**{"factors": 32, "regularization": 50.0, "alpha": 5.0} | options)
