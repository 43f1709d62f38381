import numpy as np
import pytest

from exante.beliefs.evidence import Sign
from exante.beliefs.solvers import new_beliefs
from exante.support.lanes import padded_copy
from exante.world.covariance import Uncertainty
from exante.world.low_rank import Basis, LowRankCovariance

USERS, ITEMS, RANK = 11, 70, 5


def matrix(part):
    return part.basis.rows * part.weights @ part.basis.rows.T + np.diag(part.specific)


@pytest.mark.parametrize("specific", [0.4, 0.0])
def test_beliefs_equal_joint_conditioning(specific):
    rng = np.random.default_rng(0)
    basis = Basis(rng.normal(size=(ITEMS, RANK)) / RANK**0.5)
    parts = [LowRankCovariance(basis, rng.random(RANK), specific * rng.random(ITEMS)) for _ in range(2)]
    prior, risk = rng.normal(size=(USERS, ITEMS)), rng.random(USERS)
    beliefs = new_beliefs(padded_copy(prior), Uncertainty(parts[0], 0.7, parts[1], 1.3))
    common, own = 0.7 * matrix(parts[0]), 1.3 * matrix(parts[1])
    joint = np.block([[common, common], [common, common + own]])
    means = np.hstack([np.zeros_like(prior), prior])
    truth = means + rng.multivariate_normal(np.zeros(2 * ITEMS), joint, USERS, method="eigh")
    seen = [{} for _ in range(USERS)]
    steps = [(Sign.COMMON, 0.0), (Sign.VALUE, 0.0), (Sign.PREDICTION, 0.3), (Sign.PREDICTION, 0.3), (Sign.VALUE, 0.0)]
    for turn, (sign, noise) in enumerate(steps):
        items = np.array([rng.choice(6, 3, replace=False) + 6 * (turn == 4) for _ in range(USERS)])
        items[turn, 0] = -1
        places = items + ITEMS * (sign != Sign.COMMON)
        numbers = np.take_along_axis(truth, places, 1) + noise**0.5 * rng.normal(size=items.shape)
        beliefs.observe(items, numbers, noise, sign)
        scores, common_means = beliefs.scores(risk), beliefs.common_means()
        for user, known in enumerate(seen):
            known |= {(sign, places[user, k]): (numbers[user, k], noise) for k in range(3) if items[user, k] >= 0}
            at, (heard, noises) = [place for _, place in known], np.array(list(known.values())).T
            gain = joint[:, at] @ np.linalg.pinv(joint[np.ix_(at, at)] + np.diag(noises), rcond=1e-11)
            mean, variance = means[user] + gain @ (heard - means[user, at]), np.diag(joint - gain @ joint[at])
            assert scores[user, :ITEMS] == pytest.approx((mean - risk[user] * variance / 2)[ITEMS:], abs=1e-5)
            assert common_means[user, :ITEMS] == pytest.approx(mean[:ITEMS], abs=1e-5)
