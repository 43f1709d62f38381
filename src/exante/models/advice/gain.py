"""The value of a recommendation: the rating of what she takes after seeing it, less that of her unaided choice.

gain = take-up * (1 - chance that she takes it anyway) * (its predicted rating - that of her unaided choice)
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from exante.beliefs.choice import certainty_equivalent, compiled_certainty_equivalent
from exante.models.advice.policy import Settled
from exante.models.belief.model import BeliefModel, Beliefs, told
from exante.support.arrays import Floats
from exante.support.jit import summing_kernel, summing_step
from exante.support.single import Single, exp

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
        return self._appraise(prospect, False)

    def gain(self, prospect: Prospect) -> Floats:
        return self._appraise(prospect, True)

    def _appraise(self, prospect: Prospect, as_gain: bool) -> Floats:
        of_items = prospect.rating, prospect.beliefs.mean, prospect.beliefs.variance, prospect.chance, prospect.heed
        shape = np.broadcast_shapes(*(each.shape for each in of_items))
        width = shape[-1] if prospect.whim.shape[-1] == 1 else 1  # of the runs of items that share a user
        of_users = np.stack([prospect.horizon, prospect.unaided_rating, prospect.unaided_worth, prospect.whim], -1)
        of_users = np.broadcast_to(of_users, (*shape[:-1], prospect.whim.shape[-1], 4)).reshape(-1, 4)
        rules = self.policy.attention, self.belief.resistance(self.policy.trust), self.risk_aversion
        out = np.empty(shape, np.float32)
        if out.size:
            rows = [_in_rows(each, shape, width) for each in of_items]
            _appraise(
                tuple(rows), of_users.astype(np.float32), tuple(map(Single, rules)), as_gain, out.reshape(-1, width)
            )
        return out


def _in_rows(values: Floats, shape: tuple[int, ...], width: int) -> Floats:
    """In the one form that the kernel is compiled for. A lone row of `heed` serves every user."""
    whole = values if values.shape == (width,) else np.broadcast_to(values, shape)
    rows = np.ascontiguousarray(whole, np.float32).reshape(-1, width)
    rows.flags.writeable = False
    return rows


def anyway(chance: Floats, horizon: float | Floats) -> Floats:
    """The chance that she takes an item within `horizon` unaided choices."""
    return 1 - np.exp(-_hazard(chance, horizon))


def _hazard(chance: Any, horizon: Any) -> Any:
    return horizon * (chance + chance) / (Single(2) - chance)


def worth_of(beliefs: Beliefs, risk_aversion: float) -> Floats:
    return certainty_equivalent(beliefs.mean, beliefs.variance, risk_aversion) if risk_aversion else beliefs.mean


_compiled_hazard, _compiled_told = summing_step(_hazard), summing_step(told)


@summing_kernel
def _appraise(of_items: Any, of_users: Floats, rules: Any, as_gain: bool, out: Floats) -> None:
    (rating, mean, variance, chance, heed), (attention, noise, risk_aversion) = of_items, rules
    per_variance = Single(compiled_certainty_equivalent(0, 1, risk_aversion))
    for row in range(len(out)):
        horizon, usual, rival, whim = of_users[row, 0], of_users[row, 1], of_users[row, 2], of_users[row, 3]
        ratings, means, variances = rating[row], mean[row], variance[row]
        chances, heeds, own, per_whim = chance[row], heed[min(row, len(heed) - 1)], out[row], Single(1) / whim
        for item in range(len(own)):
            expected, doubt = _compiled_told(means[item], variances[item], ratings[item], noise)
            against = exp((rival - expected - per_variance * doubt) * per_whim)
            take_up = attention * heeds[item] / (Single(1) + against)
            rise = exp(-_compiled_hazard(chances[item], horizon)) * (ratings[item] - usual)
            own[item] = take_up * rise if as_gain else take_up
