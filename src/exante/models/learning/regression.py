"""Least squares that falls back on a default where data are few, and estimates with standard errors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from exante.support.arrays import Floats


class Estimate(NamedTuple):
    value: float
    standard_error: float

    def __str__(self) -> str:
        return f"{self.value:.4g} (standard error {self.standard_error:.2g})"


def ridge(features: Floats, targets: Floats, default: ArrayLike, strength: float) -> Floats:
    """Coefficients, drawn toward `default` as if by `strength` observations of each feature at 1."""
    features, prior = features.astype(float), np.asarray(default, float)
    gram = features.T @ features + strength * np.eye(len(prior))
    return prior + np.linalg.solve(gram, features.T @ (targets - features @ prior))
