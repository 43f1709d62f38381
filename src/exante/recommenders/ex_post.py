"""The accuracy-optimal recommenders: each shows the items with the highest exact posterior value."""

import numpy as np

from exante.beliefs.choice import TIE
from exante.beliefs.evidence import Beliefs
from exante.beliefs.solvers import new_beliefs
from exante.recommenders.view import Laws, View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded_copy


def taste_posterior(laws: Laws, expected: Floats) -> Beliefs:
    """A belief about each user's values that takes `expected`, users x items, to hold the common part."""
    return new_beliefs(padded_copy(expected), laws.true._replace(common_variance=0.0))


class ExPost:
    """Knows every common value and sees her ratings, but not her priors, which are noise to it."""

    name = "ex-post"
    knows: tuple[str, ...] = ("laws", "common")
    predicts = True

    def start(self, view: View) -> None:
        assert view.laws is not None
        assert view.common is not None
        expected = np.broadcast_to(view.common, (view.users, view.items))
        self._noise = view.laws.prior_variance if view.priors is None else 0.0
        self._tolerance = TIE * view.laws.true.deviation
        self._seen = 0
        self._posterior = taste_posterior(
            view.laws, expected if view.priors is None else expected + view.laws.trust * view.priors
        )

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        self._posterior.observe(view.choices[:, self._seen :], view.ratings[:, self._seen :], self._noise)
        self._seen = view.period
        best = self._posterior.best(view.stale, view.rng.random((view.users, view.slate)), self._tolerance)
        return best.items, best.scores


class ExPostBeliefs(ExPost):
    """`ex-post` given her priors: the data of `ex-ante` without its policy."""

    name = "ex-post-beliefs"
    knows = ("laws", "common", "priors")
