"""What remains unknown of a typical user's values, as the covariances that the simulator takes."""

import numpy as np

from exante.models.belief.model import BeliefModel
from exante.models.history.people import People
from exante.models.learning.taste import Tastes, learn_tastes
from exante.models.rating.model import RatingModel
from exante.support.arrays import Floats
from exante.world.covariance import Uncertainty
from exante.world.low_rank import Basis, LowRankCovariance

_LEAST_DOUBT = 0.02
"""Of her variance about an item's common value, over that of ratings. At 0, being told it would not move her."""


def true_uncertainty(rating: RatingModel, tastes: Tastes, weights: Floats, gap: Floats) -> Uncertainty:
    """What the log leaves unknown of a typical user's values."""
    common = rating.design_variances @ weights[: rating.design_variances.shape[1]] ** 2 + np.mean(gap**2)
    return _uncertainty(rating.design, tastes, common, rating.spread)


def assumed_uncertainty(belief: BeliefModel, people: People) -> Uncertainty:
    """What a typical user is unsure of: how well an item is liked, if it is obscure, and her own taste for its cues."""
    rated, public = people.taken.valued(), belief.public
    prior = np.tile(belief.prior, (len(people), 1))
    tastes = learn_tastes(rated, belief.standard(rated.values), public.cues, prior, belief.precision, 0.55)
    common = public.spread**2 * np.maximum(belief.doubt.weights[1] * public.obscurity, _LEAST_DOUBT)
    return _uncertainty(public.cues, tastes, common, public.spread)


def _uncertainty(design: Floats, tastes: Tastes, common: Floats, spread: float) -> Uncertainty:
    """Her own part has the users' mean posterior covariance. The common part is independent across items."""
    roots = tastes.roots[:, : design.shape[1], : design.shape[1]]
    variances, axes = np.linalg.eigh(np.linalg.inv(roots @ roots.mT).mean(axis=0))
    basis, variances, noise = Basis(design @ axes), variances.clip(0), float(tastes.noise.mean())
    own = float(np.mean(basis.rows**2 @ variances)) + noise
    return Uncertainty(
        LowRankCovariance(basis, np.zeros(len(variances)), common.astype(float) / common.mean()),
        float(common.mean()),
        LowRankCovariance(basis, variances / own, np.full(len(design), noise / own)),
        own * spread**2,
    )
