"""The value of a recommendation: the rating of what she takes after seeing it, less that of her unaided choice.

gain = take-up * (1 - chance that she takes it anyway) * (its predicted rating - that of her unaided choice)
"""

from dataclasses import dataclass

import numpy as np

from exante.beliefs.choice import certainty_equivalent
from exante.models.advice.policy import Settled
from exante.models.belief.model import BeliefModel, Beliefs
from exante.support.arrays import Floats

LOGISTIC_PER_NORMAL = 0.588
"""The logistic curve of this scale is closest to the standard normal's."""


@dataclass(frozen=True)
class Prospect:
    """Items as a user stands toward them. The arrays broadcast together."""

    rating: Floats
    beliefs: Beliefs
    chance: Floats
    """That it is any one of her unaided choices, in the long run."""
    heed: Floats
    """How much of her attention a recommendation of it gets."""
    horizon: Floats
    unaided_rating: Floats
    unaided_worth: Floats
    """The certainty equivalent of her unaided choice."""
    whim: Floats
    """The scale of the logit between a recommended item and that choice."""


@dataclass(frozen=True)
class Appraiser:
    belief: BeliefModel
    risk_aversion: float
    policy: Settled

    def take_up(self, prospect: Prospect) -> Floats:
        """The chance that she notices the item and, with its prediction in mind, prefers it to her unaided choice."""
        told = self.belief.told(prospect.beliefs.mean, prospect.beliefs.variance, prospect.rating, self.policy.trust)
        against = (prospect.unaided_worth - worth_of(Beliefs(*told), self.risk_aversion)) / prospect.whim
        return self.policy.attention * prospect.heed / (1 + np.exp(np.minimum(against, 60)))

    def gain(self, prospect: Prospect) -> Floats:
        overlooked = 1 - anyway(prospect.chance, prospect.horizon)
        return self.take_up(prospect) * overlooked * (prospect.rating - prospect.unaided_rating)


def anyway(chance: Floats, horizon: float | Floats) -> Floats:
    """The chance that she takes an item within `horizon` unaided choices."""
    return 1 - np.exp(-horizon * chance / (1 - chance / 2))


def worth_of(beliefs: Beliefs, risk_aversion: float) -> Floats:
    return certainty_equivalent(beliefs.mean, beliefs.variance, risk_aversion) if risk_aversion else beliefs.mean
