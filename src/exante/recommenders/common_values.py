"""Learning common values from ratings."""

import numpy as np

from exante.beliefs.evidence import Sign
from exante.beliefs.solvers import new_beliefs
from exante.recommenders.view import Laws
from exante.support.arrays import Floats, Ints
from exante.support.lanes import padded


def estimate_common(laws: Laws, items: Ints, ratings: Floats, noise: float) -> Floats:
    """The posterior mean by item, taking each rating as the common part plus independent noise of this variance."""
    size = laws.true.common.size
    counts = np.bincount(items, minlength=size)
    rated = np.flatnonzero(counts)
    posterior = new_beliefs(padded(1, size), laws.true._replace(own_variance=0.0))
    means = np.bincount(items, ratings, size)[rated] / counts[rated]
    posterior.observe(rated[None], means[None], noise / counts[rated], Sign.COMMON)
    return posterior.scores()[0, :size]
