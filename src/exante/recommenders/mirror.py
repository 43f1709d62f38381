"""The recommender's model of each user: what she believes, and what is true for her."""

import numpy as np
from scipy.special import erfcx, ndtri

from exante.beliefs.evidence import Sign
from exante.beliefs.solvers import new_beliefs
from exante.recommenders.common_values import estimate_common
from exante.recommenders.ex_post import taste_posterior
from exante.recommenders.lookahead import Outlook
from exante.recommenders.view import Events, View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded, padded_copy


class Mirror:
    """With her priors and the common values, `her` is her own belief. Whichever the view lacks is estimated."""

    def __init__(self, view: View) -> None:
        assert view.laws is not None
        self.laws = laws = view.laws
        self.sign = Sign.COMMON if view.disclosure == "common" else Sign.PREDICTION
        priors = np.zeros((view.users, view.items)) if view.priors is None else view.priors
        self.common = np.zeros(view.items) if view.common is None else view.common
        self.her = new_beliefs(padded_copy(priors), laws.assumed)
        self.truth = taste_posterior(view, self.common)
        self._deviation = np.sqrt(laws.expectation_variance) if view.priors is None else 0.0
        self.doubt = padded(view.users if self._deviation else 1, view.items, fill=self._deviation)
        self._rows = np.arange(view.users)[:, None]
        self._risk_aversion = np.full(view.users, laws.risk_aversion)
        self._unaided_choices = np.zeros(view.users)
        self._tried = np.zeros(self.her.prior.shape, bool)
        self._tried[:, : view.items], self._tried[:, view.items :] = view.tried, True
        self._periods = self._answers = 0

    def catch_up(self, view: View) -> None:
        """Take in the choices, ratings and answers that are new."""
        for period in range(self._periods, view.period):
            items, ratings = view.choices[:, period, None], view.ratings[:, period, None]
            if self._deviation:
                self._read_choice(items, view)
            self._tried[self._rows, items] = True
            self.her.observe(items, ratings)
            self.truth.observe(items, ratings, self._doubt_at(items) ** 2)
        news = view.period > self._periods or not view.period
        self._periods = view.period
        if self._deviation and len(view.answers.user) > self._answers:
            users, items, stated = Events._make(column[self._answers :] for column in view.answers)
            self._answers = len(view.answers.user)
            self._move_priors(users, items, stated - self.her.scores()[users, items], 0.0)
        if view.common is None and news:
            self._learn_common(view)

    def show(self, slates: Ints, predictions: Floats) -> None:
        numbers = self.common[slates] if self.sign == Sign.COMMON else predictions
        self.her.observe(slates, numbers, self.laws.disclosure_variance, self.sign)

    def outlook(self, bonus: Floats) -> Outlook:
        means = self.her.scores()
        scores = self.her.scores(self._risk_aversion) if self.laws.risk_aversion else means.copy()
        np.putmask(scores, self._tried, -np.inf)
        return Outlook(scores, means, self.truth.scores(), bonus, self.doubt, self._outside())

    def _doubt_at(self, items: Ints) -> Floats | float:
        return self.doubt[self._rows, items] if self._deviation else 0.0

    def _outside(self) -> Floats:
        """The next order statistic of the priors that it has not seen."""
        if not self._deviation:
            return np.tile([-np.inf, 0.0], (len(self._rows), 1))
        prior = self._deviation * ndtri(1 - (self._unaided_choices + 0.6) / (len(self.common) + 1))
        risk = self.laws.risk_aversion * self.laws.assumed.deviation**2 / 2
        return np.column_stack([prior - risk, self.laws.trust * prior])

    def _read_choice(self, items: Ints, view: View) -> None:
        """Her prior for what she took was high enough for it to beat everything else."""
        if view.choice != "free":
            return
        users, items = self._rows[:, 0], items[:, 0]
        scores = self.her.scores(self._risk_aversion)
        taken = scores[users, items]
        scores[users, items] = -np.inf
        np.putmask(scores, self._tried, -np.inf)
        rival = np.maximum(scores.max(axis=1), self._outside()[:, 0])
        doubt = self.doubt[users, items]
        cut = np.divide(rival - taken, doubt, out=np.full(len(users), -30.0), where=doubt > 0).clip(-30, 5)
        lift = np.sqrt(2 / np.pi) / erfcx(cut / np.sqrt(2))  # the mean of a standard normal above the cut
        self._move_priors(users, items, doubt * lift, doubt * np.sqrt((1 - lift * (lift - cut)).clip(0)))
        self._unaided_choices += self.her.prior[users, items] > 2 * self._deviation

    def _move_priors(self, users: Ints, items: Ints, shift: Floats, doubt: Floats | float) -> None:
        self.her.prior[users, items] += shift
        self.truth.prior[users, items] += self.laws.trust * shift
        self.doubt[users, items] = doubt

    def _learn_common(self, view: View) -> None:
        """Users take what they expect to like, so their priors come off their ratings first."""
        laws = self.laws
        own_priors = laws.trust * self.her.prior[self._rows, view.choices].ravel()
        typical = laws.trust * np.sqrt(laws.expectation_variance) * ndtri(1 - view.periods / (2 * view.items + 1))
        _, items, ratings = view.log()
        ratings = ratings - np.concatenate([np.full(len(view.warmup.item), typical), own_priors])
        common = estimate_common(laws, items, ratings, laws.true.own_variance + laws.prior_variance / 2)
        self.truth.prior[:, : view.items] += common - self.common
        self.common = common
        evidence = self.her.evidence
        np.putmask(evidence.number, evidence.sign == Sign.COMMON, common[evidence.item])
