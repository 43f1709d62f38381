"""A collaborative filter that learns from the population's ratings so far, and so from its own effects."""

import numpy as np

from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.world.settings import Settings, Size
from exante.world.spaces import Space

_BIAS_PENALTY = 1.0
_FACTOR_PENALTY = 12.0
_SWEEPS = 2
_NEIGHBOURS = 6


class _Options(Settings):
    rank: Size


class Collaborative:
    """The top of a matrix factorisation with item biases, refitted before each slate.

    An item's bias is shrunk toward what those of the rated items near it predict, by a slope learned from the same
    ratings, so that it can recommend items that nobody has rated.
    """

    name = "collaborative"
    predicts = True

    def __init__(self, rank: int = 8) -> None:
        self.rank = _Options.checked({"rank": rank}).rank

    def start(self, view: View) -> None:
        raters = max(view.users, int(view.warmup.user.max(initial=0)) + 1)
        self._users = np.zeros((self.rank, raters))
        self._items = np.zeros((self.rank, view.items))

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        users, items, ratings = view.log()
        scores = np.zeros((view.users, view.items))
        if len(ratings):
            centre, scale = ratings.mean(), ratings.std() or 1.0
            standard = (ratings - centre) / scale
            biases = self._biases(items, standard, view.space)
            self._factorise(users, items, standard - biases[items], view.rng)
            scores = centre + scale * (biases + self._users[:, : view.users].T @ self._items)
        slates = view.top(scores)
        return slates, np.take_along_axis(scores, slates, axis=1)

    def _biases(self, items: Ints, ratings: Floats, space: Space) -> Floats:
        """Each rated item speaks for its nearest, so only those need looking up, however large the catalogue."""
        counts, sums = np.bincount(items, minlength=space.size), np.bincount(items, ratings, space.size)
        rated, alone = np.flatnonzero(counts), sums / (counts + _BIAS_PENALTY)
        near = space.nearest(rated, min(_NEIGHBOURS + 1, space.size))[:, 1:]
        heard = np.bincount(near.ravel(), alone[rated].repeat(near.shape[1]), space.size)
        around = heard / (np.bincount(near.ravel(), minlength=space.size) + 1)
        slope = np.clip(alone @ around / (around[rated] @ around[rated] + 1), 0, 1)
        return (sums + _BIAS_PENALTY * slope * around) / (counts + _BIAS_PENALTY)

    def _factorise(self, users: Ints, items: Ints, residuals: Floats, rng: np.random.Generator) -> None:
        """Coordinate descent, one factor at a time. A nudge revives factors that the penalty has shrunk to zero."""
        self._items += 0.1 * rng.standard_normal(self._items.shape)
        residuals = residuals - (self._users[:, users] * self._items[:, items]).sum(axis=0)
        for user_factor, item_factor in zip(self._users, self._items, strict=True):
            residuals += user_factor[users] * item_factor[items]
            for _ in range(_SWEEPS):
                user_factor[:] = _ridge(users, item_factor[items], residuals, len(user_factor))
                item_factor[:] = _ridge(items, user_factor[users], residuals, len(item_factor))
            residuals -= user_factor[users] * item_factor[items]


def _ridge(groups: Ints, inputs: Floats, targets: Floats, size: int) -> Floats:
    return np.bincount(groups, inputs * targets, size) / (np.bincount(groups, inputs**2, size) + _FACTOR_PENALTY)
