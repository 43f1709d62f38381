"""The rankings of `exante recommend` as recommenders in a fitted world. They see the log and what happens next."""

import numpy as np

from exante.models.advice.outlook import needs_ratings, outlook_of
from exante.models.advice.policy import Policy
from exante.models.advice.ranking import scores_by
from exante.models.fitted import Fitted
from exante.models.history.cells import Everything, user_blocks
from exante.models.history.people import People
from exante.models.world.past import Sequel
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
        for rows in user_blocks(view.users, view.items):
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
    """Items that she would like and would not find in the long run, which may outlast the simulation.

    The options are those of `exante recommend`.
    """

    name = "by-gain"

    def __init__(self, horizon: float | None = None, narrowness: float = 0.0) -> None:
        self.policy = Policy("gain", horizon, narrowness=narrowness)

    def _appraise(self, people: People) -> tuple[Floats, Floats]:
        outlook = outlook_of(self._fitted, people, self.policy.settled(self._fitted))
        return scores_by(outlook, "gain"), needs_ratings(outlook).prospect.rating
