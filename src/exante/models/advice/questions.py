"""Which belief is worth asking her for."""

from dataclasses import replace

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.models.advice.outlook import Outlook, needs_ratings
from exante.models.advice.ranking import Ranked, scores_by, top
from exante.models.belief.model import Beliefs
from exante.models.choice.model import LASTING
from exante.support.arrays import Floats

LIST_TO_IMPROVE = 10
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def worth_asking(outlook: Outlook, n: int, gains: Floats | None = None) -> Ranked:
    """Items by the expected rise in the gain of her top list, were she to state her belief about one.

    Her answer would move the item's take-up, its chance of being taken anyway, and its predicted rating. That helps
    only if it carries the item into the list, or out of it.
    """
    ratings, fitted, stated = needs_ratings(outlook), outlook.fitted, outlook.people.stated
    gains = scores_by(outlook, "gain") if gains is None else gains.copy()
    listed = top(gains, LIST_TO_IMPROVE).scores
    bar = np.where(listed[:, -1] > -np.inf, listed[:, -1], 0)[:, None]
    gains[stated.rows, stated.items] = -np.inf
    candidates = top(gains, min(max(40, 2 * n), gains.shape[1])).items
    now, belief = ratings.at(np.arange(len(gains))[:, None], candidates), ratings.appraiser.belief
    surprises = (_NODES * np.sqrt(belief.private_variance) * belief.public.spread)[:, None, None]
    odds = now.chance * np.exp(np.clip(fitted.choice.coefficients[LASTING, -1] * surprises, -20, 20))
    answered = replace(
        now,
        rating=now.rating + (fitted.rating.calibration.own_word if fitted.rating else 0) * surprises,
        beliefs=Beliefs(now.beliefs.mean + surprises, now.beliefs.variance),
        chance=odds / (odds + 1 - now.chance),
    )
    outcomes, weights = ratings.appraiser.gain(answered), _WEIGHTS / _WEIGHTS.sum()
    value = np.einsum("k,kui->ui", weights, np.maximum(outcomes, bar)) - np.maximum(
        np.einsum("k,kui->ui", weights, outcomes), bar
    )
    picks = top(np.where(candidates != NOTHING, np.maximum(value, 0), -np.inf), n)
    return Ranked(
        np.where(picks.items != NOTHING, np.take_along_axis(candidates, picks.items, 1), NOTHING), picks.scores
    )
