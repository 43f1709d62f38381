import dense
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exante.beliefs.choice import best_items, logit_items
from exante.beliefs.cholesky import CholeskyBeliefs
from exante.beliefs.evidence import Sign
from exante.beliefs.smoother import SmoothedBeliefs
from exante.beliefs.solvers import new_beliefs
from exante.support.lanes import padded, padded_copy
from exante.world.covariance import Uncertainty
from exante.world.ring_covariance import RingCovariance

variances = st.sampled_from([0.0, 0.3, 2.0])


def check_against_dense(solver, items, rhos, scales, seed):
    rng = np.random.default_rng(seed)
    common, own = (dense.ring(items, rho, scale) for rho, scale in zip(rhos, scales, strict=True))
    parts = [rng.multivariate_normal(np.zeros(items), each, method="eigh") for each in (common, own)]
    prior = rng.standard_normal(items)
    truth = {"common": parts[0], "value": prior + sum(parts)}
    uncertainty = Uncertainty(RingCovariance(items, rhos[0]), scales[0], RingCovariance(items, rhos[1]), scales[1])
    beliefs = new_beliefs(padded_copy(prior[None]), uncertainty)
    assert isinstance(beliefs, solver) or not any(scales)
    cluster = (rng.integers(items) + np.arange(min(items, rng.choice([6, items])))) % items
    seen = {}
    for turn in range(8):
        sign = Sign(rng.integers(3))
        of = "common" if sign == Sign.COMMON else "value"
        noise = {Sign.COMMON: seed % 2 * 0.4, Sign.VALUE: rng.choice([0.0, 0.0, 0.5]), Sign.PREDICTION: 0.3}[sign]
        where = rng.choice(cluster, min(rng.integers(1, 25), len(cluster)), replace=False)
        numbers = truth[of][where] + np.sqrt(noise) * rng.standard_normal(len(where))
        beliefs.observe(where[None], numbers[None], noise, sign)
        for item, number in zip(where, numbers, strict=True):
            seen[sign, item, turn * (sign == Sign.VALUE)] = (item, of, number, noise)
        mean, variance, common_mean = dense.posterior(prior, common, own, list(seen.values()))
        np.testing.assert_allclose(beliefs.scores()[0, :items], mean, atol=1e-6)
        np.testing.assert_allclose(beliefs.variances()[0, :items], variance, atol=1e-9)
        np.testing.assert_allclose(beliefs.common_means()[0, :items], common_mean, atol=1e-6)


@given(
    st.integers(104, 150),
    st.tuples(*[st.sampled_from([0, 0.2, 0.5])] * 2),
    st.tuples(variances, variances),
    st.integers(0, 999),
)
def test_the_smoother_equals_dense_conditioning_after_any_mix_of_signs(items, rhos, scales, seed):
    check_against_dense(SmoothedBeliefs, items, rhos, scales, seed)


@given(
    st.integers(1, 70),
    st.tuples(*[st.sampled_from([0.6, 0.9, 0.99, 1])] * 2),
    st.tuples(variances, variances),
    st.integers(0, 999),
)
def test_the_cholesky_solver_equals_dense_conditioning_after_any_mix_of_signs(items, rhos, scales, seed):
    check_against_dense(CholeskyBeliefs, items, rhos, scales, seed)


def test_the_smoother_closes_the_ring_where_correlation_only_just_dies_out():
    check_against_dense(SmoothedBeliefs, 312, (0.8, 0.8), (1.0, 1.0), seed=3)


def ring_of_four(value):
    ring = RingCovariance(4, 0.5)
    beliefs = new_beliefs(padded(1, 4), Uncertainty(ring, 0.0, ring, 1.0))
    beliefs.observe(np.array([[0]]), np.array([[value]]))
    return beliefs


def test_the_worked_example_of_2020():
    beliefs = ring_of_four(0.5)
    np.testing.assert_allclose(beliefs.scores()[0, 1:4], [1 / 4, 1 / 8, 1 / 4])
    np.testing.assert_allclose(beliefs.variances()[0, 1:4], [3 / 4, 15 / 16, 3 / 4])


@pytest.mark.parametrize(("risk_aversion", "expected"), [(4 / 3 - 1e-6, 2), (4 / 3 + 1e-6, 1)])
def test_she_moves_away_from_a_bad_item_only_below_risk_aversion_four_thirds(risk_aversion, expected):
    tried = np.array([[True, False, False, False]])
    assert ring_of_four(-0.5).best(tried, np.zeros((1, 1)), 1e-12, np.array([risk_aversion])).items == expected


@given(st.integers(1, 2500), st.integers(0, 999))
def test_best_items_are_the_sorted_open_ones(items, seed):
    rng = np.random.default_rng(seed)
    scores, barred = rng.standard_normal((1, items)), rng.random((1, items)) < 0.5
    expected = [item for item in np.argsort(-scores[0]) if not barred[0, item]] + [-1] * 40
    assert best_items(scores, barred, np.zeros((1, 40)))[0].tolist() == expected[:40]


def test_ties_are_uniform_across_the_whole_board():
    scores = np.zeros((400, 2100))
    scores[:, [3, 4, 1030, 2099]] = [1, 1 - 1e-13, 1, 1]
    picks = best_items(scores, np.zeros(scores.shape, bool), (np.arange(400)[:, None] + 0.5) / 400, 1e-12)
    assert dict(zip(*np.unique(picks, return_counts=True), strict=True)) == {3: 100, 4: 100, 1030: 100, 2099: 100}


def test_logit_choices_follow_the_softmax():
    scores, barred = np.tile([0.0, 1.0, 9.0, 0.5], (2000, 1)), np.tile([False, False, True, False], (2000, 1))
    picks = logit_items(scores, barred, np.arange(2000) / 2000, noise=0.5)
    odds = np.exp([0, 2, -np.inf, 1])
    np.testing.assert_allclose(np.bincount(picks) / 2000, odds / odds.sum(), atol=1e-3)


@given(
    st.integers(300, 700),
    st.sampled_from([(0, 0), (0.2, 0.2), (0.1, 0.5)]),
    st.sampled_from([0, 1]),
    st.integers(0, 99),
)
def test_a_board_kept_between_periods_equals_one_solved_afresh(items, rhos, risk_aversion, seed):
    rng, wary = np.random.default_rng(seed), np.full(2, float(risk_aversion))
    uncertainty = Uncertainty(RingCovariance(items, rhos[0]), 1.0, RingCovariance(items, rhos[1]), 0.5)
    beliefs = new_beliefs(padded_copy(0.1 * rng.standard_normal((2, items))), uncertainty)
    barred, luck = np.zeros((2, items), bool), np.zeros((2, 30))
    for _ in range(25):
        picks, scores = beliefs.best(barred, luck, 0.0, wary), beliefs.scores(wary)
        np.testing.assert_array_equal(picks.items, best_items(scores, barred, luck))
        np.testing.assert_allclose(picks.scores, np.take_along_axis(scores, picks.items, 1), atol=1e-13)
        near_the_seam = rng.integers(-40, 40, (2, 1)) % items
        beliefs.observe(near_the_seam, rng.standard_normal((2, 1)), 0.2, Sign(rng.integers(3)))
        np.put_along_axis(barred, np.hstack([near_the_seam, picks.items[:, 1:2]]), True, 1)
