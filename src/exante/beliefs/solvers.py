"""Picks the solver that the structure of a covariance allows. All of them are exact."""

from exante.beliefs.cholesky import CholeskyBeliefs
from exante.beliefs.evidence import Beliefs
from exante.beliefs.low_rank import LowRankBeliefs
from exante.beliefs.smoother import SmoothedBeliefs
from exante.support.arrays import Floats
from exante.world.covariance import Uncertainty
from exante.world.low_rank import LowRankCovariance
from exante.world.ring_covariance import RingCovariance


def new_beliefs(prior: Floats, uncertainty: Uncertainty) -> Beliefs:
    """Beliefs that start at `prior`: users x items, padded to whole lanes."""
    if isinstance(uncertainty.own, LowRankCovariance):
        return LowRankBeliefs(prior, uncertainty)
    rings = _markov_rings(uncertainty)
    return SmoothedBeliefs(prior, uncertainty, *rings) if rings else CholeskyBeliefs(prior, uncertainty)


def bytes_per_user(uncertainty: Uncertainty, seen: int) -> int:
    """Roughly what a solver holds for a user who has seen this many numbers, beside her prior."""
    return 60 * seen + (0 if _markov_rings(uncertainty) else 16 * seen**2 + 8 * uncertainty.own.size)


def _markov_rings(uncertainty: Uncertainty) -> tuple[RingCovariance, RingCovariance] | None:
    parts = uncertainty.parts or [RingCovariance(uncertainty.own.size, 0.0)]
    rings = [part for part in parts if isinstance(part, RingCovariance) and part.is_markov]
    return (rings[0], rings[-1]) if len(rings) == len(parts) else None
