"""The recommender that the paper asks for: it shows what most improves her choices, not what she would like most."""

from typing import Literal

import numpy as np

from exante.beliefs.choice import NOTHING, best_items
from exante.recommenders.lookahead import Outlook
from exante.recommenders.mirror import Mirror
from exante.recommenders.protocol import Breach
from exante.recommenders.search import Search
from exante.recommenders.view import View
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded
from exante.world.settings import Settings

Source = Literal["known", "learned"]


class _Options(Settings):
    common: Source
    priors: Source


class ExAnte:
    """The items whose disclosure most raises the true value of what she then takes.

    `common="learned"` estimates common values from ratings. `priors="learned"` infers her priors from her choices
    and from the questions that the experiment allows.
    """

    name = "ex-ante"
    predicts = True

    def __init__(self, common: Source = "known", priors: Source = "known") -> None:
        options = _Options.checked({"common": common, "priors": priors})
        self.knows = ("laws", *(name for name, source in options if source == "known"))

    def start(self, view: View) -> None:
        if view.learned is not None and view.common is None:
            raise Breach("cannot learn common values in a fitted world; by-gain is its counterpart there")
        self._mirror = Mirror(view)
        self._search = Search(view, self._mirror)
        self._no_bonus = padded(1, view.items)

    def ask(self, view: View) -> Ints:
        """Her prior matters most for the items that it might show. The sooner it knows, the longer that pays."""
        informed = view.common is not None or len(view.warmup.item) > 0
        slates_left = -(-(view.periods - view.period) // view.every)
        count = int(view.questions_left.min()) // (1 if informed else slates_left)
        if view.priors is not None or not count:
            return np.full((view.users, 1), NOTHING)
        self._mirror.catch_up(view)
        barred = view.stale.copy()
        barred[view.answers.user, view.answers.item] = True
        return self._mirror.truth.best(barred, view.rng.random((view.users, count)), 0.0).items

    def recommend(self, view: View) -> tuple[Ints, Floats]:
        self._mirror.catch_up(view)
        outlook = self._priced(view, self._mirror.outlook(self._no_bonus))
        merit = outlook.truth if outlook.bonus is self._no_bonus else outlook.truth + outlook.bonus
        if view.choice == "slate":  # more items than she has periods for could only tempt her to a worse one
            slates = best_items(merit, view.stale, view.rng.random((view.users, min(view.slate, view.every))))
        else:
            slates = self._search.most_useful(view, outlook, merit)
        predictions = np.take_along_axis(outlook.truth, slates, axis=1)
        self._mirror.show(slates, predictions)
        return slates, predictions

    def _priced(self, view: View, outlook: Outlook) -> Outlook:
        """Her own welfare is all that counts."""
        return outlook
