"""The accuracy-optimal recommenders: each shows the items with the highest exact posterior value."""

import numpy as np

from exante.beliefs.choice import TIE
from exante.beliefs.evidence import Beliefs
from exante.beliefs.solvers import new_beliefs
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded_copy


def taste_posterior(view: View, common: Floats) -> Beliefs:
    """A belief about each user's values, given their `common` part and whatever else the view knows of her."""
    assert view.laws is not None
    expected = np.broadcast_to(common, (view.users, view.items))
    if view.learned is not None:
        expected = expected + view.learned
    elif view.priors is not None:
        expected = expected + view.laws.trust * view.priors
    return new_beliefs(padded_copy(expected), view.laws.true._replace(common_variance=0.0))


class ExPost:
    """The items of highest expected value, given their common values and her ratings, but not her priors."""

    name = "ex-post"
    knows: tuple[str, ...] = ("laws", "common")
    predicts = True

    def start(self, view: View) -> None:
        assert view.laws is not None
        assert view.common is not None
        self._noise = view.laws.prior_variance if view.priors is None and view.learned is None else 0.0
        self._tolerance = TIE * view.laws.true.deviation
        self._seen = 0
        self._posterior = taste_posterior(view, view.common)

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        self._posterior.observe(view.choices[:, self._seen :], view.ratings[:, self._seen :], self._noise)
        self._seen = view.period
        best = self._posterior.best(view.stale, view.rng.random((view.users, view.slate)), self._tolerance)
        return best.items, best.scores


class ExPostBeliefs(ExPost):
    """The items of highest expected value, given her priors too: the data of ex-ante without its policy."""

    name = "ex-post-beliefs"
    knows = ("laws", "common", "priors")
