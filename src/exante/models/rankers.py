"""The rankings of `exante recommend` as recommenders in a fitted world. They see the log and what happens next."""

import numpy as np

from exante.models.cells import CELLS_PER_BLOCK, Everything
from exante.models.fitted import Fitted
from exante.models.gain import Policy, outlook_of
from exante.models.past import Sequel
from exante.models.people import People
from exante.models.ranking import needs_ratings, scores_by
from exante.recommenders.protocol import Breach
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints


class ByRating:
    """The items with the highest predicted rating."""

    name = "by-rating"
    predicts = True

    def start(self, view: View) -> None:
        if view.model is None or view.user_ids is None:
            raise Breach("needs a fitted world, as Model.world() and `exante audit` give")
        self._fitted: Fitted = view.model
        self._sequel = Sequel(self._fitted.people(view.user_ids), np.full(view.users, self._fitted.latest))

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        for period in range(self._sequel.periods, view.period):
            self._sequel.add(view.choices[:, period], view.ratings[:, period])
        scores, ratings = np.empty((view.users, view.items)), np.empty((view.users, view.items), np.float32)
        size = max(CELLS_PER_BLOCK // view.items, 8)
        for rows in (slice(first, first + size) for first in range(0, view.users, size)):
            scores[rows], ratings[rows] = self._appraise(self._sequel.people[rows])
        slates = view.top(scores)
        return slates, np.take_along_axis(ratings, slates, axis=1)

    def _appraise(self, people: People) -> tuple[Floats, Floats]:
        """What to rank by, and the predicted ratings."""
        rating = self._fitted.rating
        assert rating is not None
        means = rating.mean(people, rating.tastes(people), Everything(len(people), len(self._fitted.items)))
        return means, means


class ByGain(ByRating):
    """The items that would most raise the rating of what she takes. The options are those of `exante recommend`."""

    name = "by-gain"

    def __init__(self, horizon: float | None = None, narrowness: float = 0.0) -> None:
        self.policy = Policy("gain", horizon, narrowness=narrowness)

    def _appraise(self, people: People) -> tuple[Floats, Floats]:
        outlook = outlook_of(self._fitted, people, self.policy.settled(self._fitted))
        return scores_by(outlook, "gain"), needs_ratings(outlook).prospect.rating
