"""The two recommenders that need no model."""

import numpy as np

from exante.recommenders.view import View
from exante.support.arrays import Ints


class Random:
    """Fresh items, drawn uniformly for each user."""

    name = "random"

    def recommend(self, view: View) -> Ints:
        return view.top(view.rng.random((view.users, view.items)))


class Popular:
    """The items that most users have taken; among equals, the best rated."""

    name = "popular"

    def recommend(self, view: View) -> Ints:
        _, items, ratings = view.log()
        takers = np.bincount(items, minlength=view.items)
        mean = np.bincount(items, ratings, view.items) / takers.clip(1)
        return view.top(takers + mean / (4 * np.abs(mean).max() or 1))
