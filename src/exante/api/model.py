"""Fitting models to logs, and asking them for advice."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from exante.data.ids import id_text
from exante.data.log import Log
from exante.data.reading import LogOptions, TableOptions, read_history, read_log, read_pairs
from exante.data.sources import Source, Sources
from exante.data.times import parse_time
from exante.models.advice import tables
from exante.models.advice.forecast import predict
from exante.models.advice.policy import Policy
from exante.models.fitted import Fitted
from exante.models.fitting import fit_models
from exante.models.history.people import People
from exante.models.learning.regression import Estimate
from exante.models.store import load_fitted, save_fitted
from exante.models.summary import summary
from exante.support.errors import InputError

if TYPE_CHECKING:
    from exante.world.world import World

Users = str | int | Iterable[str | int] | None
OwnRatings = Mapping[Any, float | None] | Source | None

When = str | float | date | None
NEW_USER = "new"


def fit(
    ratings: Sources | Log | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
    **options: Unpack[LogOptions],
) -> "Model":
    """Fit the rating, belief and choice models.

    `ratings`, and the optional `items`, `beliefs`, `choices` and `shown`, are paths or pandas, Polars or Arrow tables.
    One seed gives the same model on any number of threads.
    """
    return Model(fit_models(read_log(ratings, progress, **options), seed, threads, progress))


def load(path: str | os.PathLike[str]) -> "Model":
    """A model that `Model.save` or `exante fit` wrote."""
    return Model(load_fitted(path))


class Model:
    """What each user will think of an item, what she expects of it, and what she would take unaided.

    In each method `user` is an id, several, or None for everyone. `ratings` adds events of one user, new or known,
    without a refit: a dictionary from item to rating, or a table or file with the columns `item` and `rating`.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    def __repr__(self) -> str:
        return f"<exante.Model of {len(self._fitted.users):,} users and {len(self._fitted.items):,} items>"

    @property
    def users(self) -> list[str]:
        return list(self._fitted.users)

    @property
    def items(self) -> list[str]:
        return list(self._fitted.items)

    @property
    def scale(self) -> tuple[float, float] | None:
        """The lowest and highest rating; None where the log had only choices."""
        return (scale.low, scale.high) if (scale := self._fitted.scale) else None

    @property
    def calibrated(self) -> bool:
        """Whether stated beliefs calibrated the belief model."""
        return self._fitted.calibrated

    @property
    def risk_aversion(self) -> Estimate | None:
        """The weight on uncertainty, with its standard error; None where the data cannot identify it."""
        return self._fitted.risk_aversion

    def summary(self) -> list[str]:
        """What was read, what was left out, and what the fit found."""
        return summary(self._fitted)

    def choice_coefficients(self) -> pl.DataFrame:
        """The logit within the logged choice sets: `name`, `estimate` and `standard_error`."""
        if (sets := self._fitted.sets) is None:
            raise InputError("the model was fitted without choice sets")
        return pl.DataFrame(
            {"name": sets.names, "estimate": sets.logit.coefficients, "standard_error": sets.logit.standard_errors}
        )

    def recommend(
        self,
        user: Users = None,
        n: int = 10,
        by: str | None = None,
        *,
        ratings: OwnRatings = None,
        horizon: float | None = None,
        crowding: float = 0.0,
        narrowness: float = 0.0,
        trust: float | None = None,
        attention: float | None = None,
        at: When = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> pl.DataFrame:
        """Each user's top `n` untaken items by "gain" (the default), "rating" or "choice".

        `horizon` is the number of choices within which an item counts as taken anyway. `crowding` and `narrowness`
        are prices in rating units: on the share of users at an item, and on its nearness to her history. `trust` and
        `attention`, from 0 to 1, say how far a recommendation moves her. `at` is the date or epoch time at
        which she will choose; the default is that of her last choice for the ranking by choice, and the end of the
        log for the chance that she takes an item anyway.
        """
        policy = Policy(by, horizon, crowding, narrowness, trust, attention)
        return tables.table(
            self._fitted, self._people(user, ratings), "recommendations", n, policy, _seconds(at), threads, progress
        )

    def warnings(
        self,
        user: Users = None,
        n: int = 10,
        *,
        ratings: OwnRatings = None,
        horizon: float | None = None,
        at: When = None,
        progress: bool = True,
    ) -> pl.DataFrame:
        """Up to `n` items that she is likely to take and overrates, with the columns of `recommend`."""
        return tables.table(
            self._fitted,
            self._people(user, ratings),
            "warnings",
            n,
            Policy(horizon=horizon),
            _seconds(at),
            progress=progress,
        )

    def ask(
        self, user: Users = None, n: int = 10, *, ratings: OwnRatings = None, progress: bool = True
    ) -> pl.DataFrame:
        """The items whose stated belief would most improve her list. `value` is the expected rise in its gain."""
        return tables.table(self._fitted, self._people(user, ratings), "questions", n, progress=progress)

    def predict(self, pairs: Source, *, progress: bool = True, **options: Unpack[TableOptions]) -> pl.DataFrame:
        """`user`, `item`, `rating`, its 90% interval `low` to `high`, and `belief`, in the order of `pairs`.

        A user or an item that the model has never seen gets the prediction for a typical newcomer.
        """
        return predict(self._fitted, read_pairs(pairs, **options), progress).drop("sd")

    def world(self) -> "World":
        """A world to simulate: these items and users as they stand now, with true values drawn from the posterior."""
        from exante.models.world.world import FittedWorld  # recommending needs none of the simulator

        return FittedWorld(self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, atomically. It holds the users' histories, so guard it as you do the log."""
        save_fitted(self._fitted, path)

    def _people(self, user: Users, ratings: OwnRatings) -> People:
        fitted = self._fitted
        if user is None and ratings is None:
            return fitted.everyone
        several = isinstance(user, Iterable) and not isinstance(user, str)
        ids = [] if user is None else list(map(id_text, user if several else [user]))  # type: ignore[arg-type]
        if ratings is None:
            if (stranger := next((name for name in ids if name not in fitted.user_index), None)) is not None:
                raise InputError(
                    f"unknown user {stranger!r}. Ids are text, like {fitted.users[0]!r}; a new user needs ratings"
                )
            return fitted.people(ids)
        if len(ids) > 1:
            raise InputError("ratings belong to one user, so name one or none")
        name = ids[0] if ids else NEW_USER
        if isinstance(ratings, Mapping):
            events = [(name, id_text(item), rating, None) for item, rating in ratings.items()]
        else:
            events = [(name, item, rating, time) for item, time, rating in read_history(ratings).iter_rows()]
        return fitted.people([name], events, forget=not ids)


def _seconds(at: When) -> float | None:
    return None if at is None else parse_time(at)
