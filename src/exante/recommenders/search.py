"""The search for the disclosures worth most: gather candidates, try each a little, then the best ones well."""

import numpy as np

from exante.beliefs.choice import NOTHING, best_items
from exante.beliefs.cholesky import parts_of
from exante.beliefs.evidence import Sign
from exante.recommenders.lookahead import LIKED, NEAR, Candidates, Outlook, Rollouts, worth_of_showing
from exante.recommenders.mirror import Mirror
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded

_MOST_AHEAD = 40
_MOST_TRIED = 32
"""Candidates. A longer slate is filled by merit alone."""


class Search:
    """The scarcer the slates, the further each must reach, and the more effort it gets."""

    def __init__(self, view: View, mirror: Mirror) -> None:
        self._mirror, self._rows = mirror, np.arange(view.users)[:, None]
        self._effort = min(view.every - 1, 4)
        self._surroundings: tuple[Floats, Floats] | None = None

    def most_useful(self, view: View, outlook: Outlook, merit: Floats) -> Ints:
        """Slates, most useful item first. `merit` is what each item would be worth if she took it."""
        items, untested = self._candidates(view, outlook, merit)
        liked = best_items(outlook.scores, view.tried, np.zeros((view.users, LIKED)))
        expected = self._mirror.her.common_means() if self._mirror.sign == Sign.COMMON else outlook.means
        samples = 4 if self._effort or view.priors is None else 1
        items = self._ranked(view, outlook, self._described(view, outlook, items, expected, liked), samples)
        if self._effort and view.slate < 4:
            finalists = self._described(view, outlook, items[:, :4], expected, liked)
            items = self._ranked(view, outlook, finalists, 8 * self._effort)
        return np.hstack([items, untested])[:, : view.slate]

    def _candidates(self, view: View, outlook: Outlook, merit: Floats) -> tuple[Ints, Ints]:
        """Good items, items in good surroundings, and her own next choices, which may call for a warning."""
        barred, found = view.stale.copy(), []

        def take(scores: Floats, count: int) -> None:
            found.append(best_items(scores, barred, view.rng.random((view.users, count))))
            barred[np.nonzero(found[-1] != NOTHING)[0], found[-1][found[-1] != NOTHING]] = True

        take(merit, min(view.slate + 3 + self._effort, _MOST_TRIED))
        if self._effort:
            take(merit + self._mean_nearby(view), 2 * self._effort)
        take(outlook.scores, 2)
        items = np.hstack(found)
        if view.slate <= items.shape[1]:
            return items, items[:, :0]
        take(merit, view.slate - items.shape[1])
        return items, found[-1]

    def _mean_nearby(self, view: View) -> Floats:
        """The common values round each item, weighted by how far they move with it."""
        common, covariance = self._mirror.common, self._mirror.laws.true.common
        if self._surroundings is None or self._surroundings[0] is not common:
            nearby, own = padded(view.items), covariance.diagonal
            total = np.maximum(covariance.times(np.ones(view.items)), own)
            np.divide(covariance.times(common) - own * common, total, out=nearby[: view.items], where=total > 0)
            self._surroundings = common, nearby
        return self._surroundings[1]

    def _described(self, view: View, outlook: Outlook, items: Ints, expected: Floats, liked: Ints) -> Candidates:
        near = np.full((*items.shape, NEAR), NOTHING, np.int32)
        near[..., : view.items] = view.space.nearest(items.clip(0), min(NEAR, view.items))
        near[items == NOTHING] = NOTHING
        numbers = self._mirror.common[items] if self._mirror.sign == Sign.COMMON else outlook.truth[self._rows, items]
        return Candidates(near, numbers - expected[self._rows, items], liked)

    def _ranked(self, view: View, outlook: Outlook, candidates: Candidates, samples: int) -> Ints:
        laws, weights = self._mirror.laws, _weights(view)
        rollouts = Rollouts(
            parts_of(laws.assumed),
            int(self._mirror.sign),
            min(laws.disclosure_variance, 1e300),
            float(laws.risk_aversion),
            laws.true.own_variance / (laws.true.deviation**2 or 1),
            weights,
            _shocks(view.rng, samples, len(weights)),
            _shocks(view.rng, samples, 1 + NEAR + LIKED),
        )
        worth = worth_of_showing(self._mirror.her.evidence, outlook, candidates, rollouts)
        return candidates.near[self._rows, np.argsort(-worth, axis=1, kind="stable"), 0]


def _weights(view: View) -> Floats:
    """Periods count in full until the next slate. After it they fade, as later slates lead her elsewhere."""
    ahead = np.arange(min(view.periods - view.period, 5 * view.every - 2, _MOST_AHEAD))
    return (1 - 0.6 / view.every) ** (ahead - view.every + 1.0).clip(0)


def _shocks(rng: np.random.Generator, samples: int, size: int) -> Floats:
    """Pairs of opposite draws with exactly unit variance, shared by all candidates. A single sample is the mean."""
    if samples == 1:
        return np.zeros((1, size))
    half = rng.standard_normal((samples // 2, size))
    half /= np.sqrt((half**2).mean(axis=0))
    return np.vstack([half, -half])
