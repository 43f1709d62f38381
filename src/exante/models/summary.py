"""What a fit read and found, in plain sentences."""

import math

from exante.models.fitted import Effect, Fitted
from exante.models.learning.regression import Estimate


def summary(fitted: Fitted) -> list[str]:
    lines = list(fitted.account)
    if fitted.rating is None:
        lines.append("The log has no ratings, so only the choice model was fitted.")
    elif fitted.calibrated:
        lines.append("Beliefs are calibrated on stated beliefs.")
    else:
        lines.append("Beliefs are not calibrated: too few were stated, so they are inferred from ratings and choices.")
    if fitted.risk_aversion:
        lines.append(f"Risk aversion: {fitted.risk_aversion}.")
    else:
        lines.append(f"Risk aversion is not identified: {fitted.unidentified}.")
    if sets := fitted.sets:
        logit = sets.logit
        lines.append(f"Logit on {sets.n_sets:,} choice sets: log-likelihood {logit.log_likelihood:.3f}.")
        if not logit.converged:
            lines.append("It has no finite maximum, so its coefficients mean little.")
        for name, value, error in zip(sets.names, logit.coefficients, logit.standard_errors, strict=True):
            lines.append(f"  {name}: {Estimate(value, error) if error < math.inf else 'not identified'}")
    influence = fitted.influence
    if effect := influence.on_choices:
        lines.append(f"Recommending an item adds {effect.estimate} to the chance that it is taken, {_basis(effect)}.")
    if effect := influence.on_beliefs:
        lines.append(f"A prediction moves a belief {effect.estimate} of the way toward it, {_basis(effect)}.")
    if fitted.rating:
        trust = f"trust {influence.trust:.2f} ({'estimated' if influence.on_beliefs else 'assumed'})"
        attention = f"attention {influence.attention:.3g} ({'estimated' if influence.on_choices else 'assumed'})"
        lines.append(f"Gains are model-based, with {trust} and {attention}.")
    return lines


def _basis(effect: Effect) -> str:
    return "against the random hold-out" if effect.randomised else "against the model's prediction (not randomised)"
