"""Warnings: what she is likely to take, and to regret."""

import numpy as np

from exante.models.advice.gain import anyway
from exante.models.advice.outlook import Outlook, needs_ratings
from exante.models.advice.ranking import Ranked, top

LIKELY = 0.1
OVERRATED = 0.15
"""A warning needs a `LIKELY` chance that she takes the item, and a gap of this many standard deviations of ratings."""


def overrated(outlook: Outlook, n: int) -> Ranked:
    """Items that she is likely to take, overrates, and would like less than her usual, by expected disappointment."""
    ratings = needs_ratings(outlook)
    rows, items = np.divmod(np.flatnonzero(outlook.chance > LIKELY / 2 / outlook.horizon), outlook.chance.shape[1])
    likely = ratings.at(rows, items)
    gap, chance = likely.beliefs.mean - likely.rating, anyway(likely.chance, likely.horizon)
    warned = (chance >= LIKELY) & (gap >= OVERRATED * ratings.appraiser.belief.public.spread)
    warned &= likely.rating < likely.unaided_rating
    scores = np.full_like(outlook.chance, -np.inf)
    scores[rows[warned], items[warned]] = (gap * chance)[warned]
    return top(scores, n)
