"""The recommender that the paper asks for: it shows what most improves her choices, not what she would like most."""

from typing import Literal

import numpy as np

from exante.beliefs.choice import NOTHING, best_items
from exante.beliefs.cholesky import parts_of
from exante.beliefs.evidence import Sign
from exante.recommenders.lookahead import LIKED, NEAR, Candidates, Rollouts, worth_of_showing
from exante.recommenders.mirror import Mirror
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded
from exante.world.settings import Settings

Source = Literal["known", "learned"]

TUNE = dict(pool=16, hoods=8, kappa=1.0, warn=1, extra=5, decay=0.6, s1=2, final=6, s2=24)


class _Options(Settings):
    common: Source
    priors: Source


class ExAnte:
    """Predicts what she would take after each of some disclosures, and shows those with the best true outcome.

    `common="learned"` estimates common values from ratings. `priors="learned"` infers her priors from her choices
    and from the questions that the experiment allows.
    """

    name = "ex-ante"
    predicts = True

    def __init__(self, common: Source = "known", priors: Source = "known") -> None:
        options = _Options.checked({"common": common, "priors": priors})
        self.knows = ("laws", *(name for name, source in options if source == "known"))

    def start(self, view: View) -> None:
        self._mirror = Mirror(view)
        self._rows = np.arange(view.users)[:, None]
        self._asked = np.zeros((view.users, view.items), bool)
        self._hood: tuple[Floats, Floats] | None = None

    def ask(self, view: View) -> Ints:
        """Her prior matters most for the items that it might show. The sooner it knows, the longer that pays."""
        if view.priors is not None:
            return np.zeros((view.users, 0), np.int32)
        self._mirror.catch_up(view)
        informed = view.common is not None or len(view.warmup.item) > 0
        slates_left = -(-(view.periods - view.period) // view.every)
        count = int(view.questions_left.min()) // (1 if informed else slates_left)
        barred = view.stale | self._asked
        items = best_items(self._mirror.truth.scores(), barred, view.rng.random((view.users, count)))
        self._asked[self._rows, items] |= items != NOTHING
        return items

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        self._mirror.catch_up(view)
        outlook = self._mirror.outlook(self._bonus(view))
        merit = outlook.truth + outlook.bonus
        if view.choice == "slate":  # more items than she has periods for could only tempt her to a worse one
            slates = view.top(merit[:, : view.items], min(view.slate, view.every))
        else:
            slates = self._most_useful(view, outlook, merit)
        predictions = outlook.truth[self._rows, slates]
        self._mirror.show(slates, predictions)
        return slates, predictions

    def _bonus(self, view: View) -> Floats:
        return padded(1, view.items)

    def _most_useful(self, view, outlook, merit):
        T = TUNE
        mirror, rng = self._mirror, view.rng
        barred = view.stale.copy()
        pools = []

        def take(scores, count):
            if count:
                items = best_items(scores, barred, rng.random((view.users, count)))
                barred[self._rows, np.where(items == NOTHING, items[:, :1], items)] = True
                pools.append(items)

        take(merit, T["pool"])
        if T["hoods"]:
            if self._hood is None or self._hood[0] is not mirror.common:
                cov = mirror.laws.true.common
                hood = padded(view.items)
                hood[: view.items] = (cov.times(mirror.common) - mirror.common) / cov.times(np.ones(view.items))
                self._hood = mirror.common, hood
            take(merit + T["kappa"] * self._hood[1], T["hoods"])
        take(outlook.scores, T["warn"])
        pool = np.concatenate(pools, axis=1)
        liked = best_items(outlook.scores, view.tried, np.zeros((view.users, LIKED)))
        expected = mirror.her.common_means() if mirror.sign == Sign.COMMON else outlook.means
        left = view.periods - view.period
        ahead = np.arange(min(left, view.every + T["extra"]))
        weights = (
            T["decay"] ** (ahead - view.every + 1.0).clip(0)
            if "flat" not in T
            else np.where(ahead < view.every, 1, T["flat"] * T["decay"] ** (ahead - view.every + 0.0))
        )
        laws = mirror.laws

        def worth(pool, samples):
            near = np.full((*pool.shape, NEAR), NOTHING, np.int32)
            near[..., : view.items] = view.space.nearest(pool, min(NEAR, view.items))
            near[pool == NOTHING] = NOTHING
            number = mirror.common[pool] if mirror.sign == Sign.COMMON else outlook.truth[self._rows, pool]
            half = rng.standard_normal((samples // 2, len(weights)))
            if samples >= 4:
                half /= np.sqrt((half**2).mean(0))
            shocks = np.concatenate([half, -half]) if samples > 1 else np.zeros((1, len(weights)))
            half = rng.standard_normal((samples // 2, 64))
            ps = np.concatenate([half, -half]) if samples > 1 else np.zeros((1, 64))
            share = laws.true.own_variance / (laws.true.deviation**2 or 1)
            rollouts = Rollouts(
                parts_of(laws.assumed),
                int(mirror.sign),
                laws.disclosure_variance,
                laws.risk_aversion,
                share,
                weights,
                shocks,
                ps,
            )
            return worth_of_showing(
                mirror.her.evidence, outlook, Candidates(near, number - expected[self._rows, pool], liked), rollouts
            )

        w = worth(pool, T["s1"])
        order = np.argsort(-w, axis=1, kind="stable")
        pool = pool[self._rows, order]
        if T["final"]:
            pool = np.ascontiguousarray(pool[:, : T["final"]])
            pool = pool[self._rows, np.argsort(-worth(pool, T["s2"]), axis=1, kind="stable")]
        return pool[:, : view.slate]
