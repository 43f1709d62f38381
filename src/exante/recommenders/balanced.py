"""`ex-ante` with a price on crowding across users and on narrowness within a user."""

import numpy as np

from exante.beliefs.choice import NOTHING, Board, Picks, new_board, new_picks, pick
from exante.recommenders.ex_ante import ExAnte, Source
from exante.recommenders.lookahead import Outlook
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel
from exante.support.lanes import padded
from exante.world.settings import Amount, Settings

_FIRST_ROUNDS = 3


class _Prices(Settings):
    price: Amount
    crowding: Amount
    narrowness: Amount


class Balanced(ExAnte):
    """As ex-ante, with a price on crowding across users and on narrowness within one.

    Prices are in prior standard deviations of a value, and `price` scales both.
    An item costs `crowding` times the share of other users who have taken it or are set to. It earns `narrowness`
    times its mean distance from her history, over the span of the space.
    """

    name = "balanced"

    def __init__(
        self,
        price: float = 1.0,
        crowding: float = 1.4,
        narrowness: float = 0.5,
        common: Source = "known",
        priors: Source = "known",
    ) -> None:
        super().__init__(common, priors)
        self._prices = _Prices.checked({"price": price, "crowding": crowding, "narrowness": narrowness})

    def start(self, view: View) -> None:
        super().start(view)
        self._distances = padded(view.users, view.items)
        self._counted = 0
        self._plans: Ints = np.zeros((view.users, 0), np.int32)

    def _priced(self, view: View, outlook: Outlook) -> Outlook:
        scale = self._prices.price * self._mirror.laws.true.deviation
        for taken in view.choices.T[self._counted :]:
            self._distances[:, : view.items] += view.space.distance(taken[:, None], np.arange(view.items))
        self._counted = view.period
        bonus = self._distances * (scale * self._prices.narrowness / (view.space.span * max(view.period, 1)))

        past = np.bincount(view.choices.ravel(), minlength=bonus.shape[1])
        takers = past + np.bincount(self._plans[self._plans != NOTHING], minlength=len(past)).astype(float)
        toll, board = scale * self._prices.crowding / view.users, new_board(view.items)
        for _ in range(1 if view.period else _FIRST_ROUNDS):
            plans = new_picks(view.tried, view.rng.random((view.users, view.periods - view.period)), 0.0)
            _replan(outlook.truth, bonus, takers, toll, self._plans, board, plans)
            self._plans = plans.items
        bonus -= toll * takers
        users, places = np.nonzero(self._plans != NOTHING)
        bonus[users, self._plans[users, places]] += toll  # she does not crowd herself
        return outlook._replace(bonus=bonus)


@lean_kernel
def _replan(truth: Floats, bonus: Floats, takers: Floats, toll: float, old: Ints, board: Board, new: Picks) -> None:
    """In turn, each user is set to take her best remaining items, given what the others are set to take.

    Pricing the crowds to come, not only those so far, saves the best items for the users who like them most.
    """
    for user in range(len(truth)):
        for item in old[user]:
            takers[item] -= item != NOTHING
        for item in range(len(takers)):
            board.scores[item] = truth[user, item] + bonus[user, item] - toll * takers[item]
        pick(board, board.scores, new, user)
        for item in new.items[user]:
            takers[item] += item != NOTHING
