import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from exante.models.advice.outlook import outlook_of
from exante.models.advice.policy import Policy
from exante.models.advice.ranking import top
from exante.models.history.cells import Everything, grid
from exante.models.learning.links import Links


def test_the_gain_is_its_formula(film_model):
    fitted, trust, risk_aversion = film_model._fitted, 0.3, 0.8
    people = fitted.people(["u1", "u2", "new"], shown=[("u1", "003", 4.0, 0.0)])
    ratings = outlook_of(fitted, people, Policy(trust=trust, attention=0.5).settled(fitted)).ratings
    appraiser, at = type(ratings.appraiser)(fitted.belief, risk_aversion, ratings.appraiser.policy), ratings.prospect

    mean, variance = at.beliefs.mean.astype(float), at.beliefs.variance
    moved = trust * variance / (trust * variance + (1 - trust) * fitted.belief.typical_variance)
    worth = mean + moved * (at.rating - mean) - risk_aversion / 2 * variance * (1 - moved)
    take_up = 0.5 * at.heed * expit((worth - at.unaided_worth) / at.whim)
    gain = take_up * np.exp(-at.horizon * at.chance / (1 - at.chance / 2)) * (at.rating - at.unaided_rating)

    assert_allclose(at.chance.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(at.unaided_rating[:, 0], (at.chance * at.rating).sum(axis=1), rtol=1e-5)
    assert_allclose(appraiser.take_up(at), take_up, rtol=1e-4)
    assert_allclose(appraiser.gain(at), gain, rtol=1e-4, atol=1e-7)
    rows, items = np.array([2, 0, 0]), np.array([5, 3, 9])
    assert_allclose(appraiser.gain(ratings.at(rows, items)), gain[rows, items], rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("density", [0.002, 0.3])
def test_pulls_are_the_log_of_a_sparse_product(density):
    random = np.random.default_rng(0)
    matrix = sparse.csr_array(random.random((500, 500)) * (random.random((500, 500)) < density))
    links, taken = Links.of(matrix, weakest=0), grid(random.permutation(500)[:24].reshape(3, 8))
    weights, scores = random.random((2, 24)), np.zeros((3, 500), np.float32)
    pulls = [
        np.log1p((sparse.csr_array((own, taken.items, taken.starts), (3, 500)) @ matrix).toarray()) for own in weights
    ]
    links.add_pulls(taken, weights, np.float32([2, -1]), scores)
    assert_allclose(scores, 2 * pulls[0] - pulls[1], atol=1e-5)
    assert_allclose(links.pulls(taken, weights, Everything(3, 500).listed()), np.reshape(pulls, (2, -1)), atol=1e-6)


@pytest.mark.parametrize("n", [1, 10, 600])
def test_the_top_is_that_of_a_sort(n):
    scores = np.random.default_rng(0).normal(-3, 1, (4, 700)).astype(np.float32)
    scores[:, ::3] = -np.inf
    order = np.argsort(-scores, kind="stable")[:, :n]
    assert (top(scores, n).items == np.where(np.take_along_axis(scores, order, 1) > -np.inf, order, -1)).all()
