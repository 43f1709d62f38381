"""The conditional logit: within a set, each option's chance is in proportion to exp(features . coefficients)."""

from dataclasses import dataclass

import numpy as np

from exante.support.arrays import Floats, Ints

MOST_STEPS = 50


@dataclass(frozen=True)
class Logit:
    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    converged: bool
    """False where no finite maximum was found, as when the features explain every choice."""

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


def log_chances(scores: Floats, starts: Ints) -> Floats:
    """Set `k` holds the options `starts[k]:starts[k + 1]`, and none is empty."""
    sizes = np.diff(starts)
    scores = scores - np.maximum.reduceat(scores, starts[:-1]).repeat(sizes)
    return scores - np.log(np.add.reduceat(np.exp(scores), starts[:-1])).repeat(sizes)


def fit_logit(
    features: Floats,
    chosen: Floats,
    starts: Ints,
    offsets: Floats | float = 0.0,
    default: Floats | None = None,
    strength: Floats | float = 0.0,
    tolerance: float = 1e-9,
) -> Logit:
    """Maximum likelihood by Newton's method.

    `chosen` is how many times each option was chosen, and may be fractional. `offsets` enter the scores as they are.
    `strength` is the precision of a normal prior about `default`. A feature that never varies within a set keeps
    its default, with an infinite variance if it has no prior.
    """
    sizes, width = np.diff(starts), features.shape[1]
    prior = np.zeros(width) if default is None else default
    choices = np.add.reduceat(chosen, starts[:-1])
    features = features - features[starts[:-1]].repeat(sizes, axis=0)  # large levels would cost precision

    def evaluate(coefficients: Floats) -> tuple[float, Floats]:
        logs = log_chances(features @ coefficients.astype(features.dtype) + offsets, starts)
        return float(chosen @ logs - np.sum(strength * (coefficients - prior) ** 2) / 2), logs

    coefficients, (best, logs) = prior, evaluate(prior)
    for _ in range(MOST_STEPS):
        expected = np.exp(logs) * choices.repeat(sizes)
        weighted = features * expected.astype(features.dtype)[:, None]
        totals = np.add.reduceat(weighted, starts[:-1]).astype(float)
        curvature = weighted.T @ features - (totals.T / choices) @ totals + strength * np.eye(width)
        slope = (chosen - expected).astype(features.dtype) @ features - strength * (coefficients - prior)
        covariance, undetermined = _inverse(curvature)
        step = covariance @ slope
        if converged := bool(step @ slope <= tolerance):
            break
        for _ in range(30):
            value, trial_logs = evaluate(coefficients + step)
            if value >= best:
                coefficients, best, logs = coefficients + step, value, trial_logs
                break
            step = step / 2
        else:
            break
    covariance[undetermined, undetermined] = np.inf
    likelihood = float(chosen @ logs)
    return Logit(coefficients, covariance, likelihood, converged and likelihood < -1e-3)


def _inverse(curvature: Floats) -> tuple[Floats, Ints]:
    """A pseudo-inverse that does not mind the features' units, and the features that the data do not determine."""
    units = np.sqrt(np.maximum(np.diag(curvature), 1e-100))
    scaled = curvature / np.outer(units, units)
    inverse = np.linalg.pinv(scaled, 1e-11, hermitian=True)
    return inverse / np.outer(units, units), np.flatnonzero(np.diag(inverse @ scaled) < 1 - 1e-4)
