import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from exante.beliefs.choice import logit_items
from exante.support.lanes import WIDTH, exponential, load, padded_copy, store


@pytest.mark.parametrize("items", [1, 5, 32, 1100])
@pytest.mark.parametrize("noise", [1e-320, 0.01, 1, 1e6])
def test_a_logit_draw_inverts_the_running_sum(items, noise):
    rng = np.random.default_rng(0)
    scores, barred, luck = rng.normal(size=(300, items)), rng.random((300, items)) < 0.4, rng.random(300)
    barred[np.arange(300), rng.integers(items, size=300)] = False
    open_scores = np.where(barred, -np.inf, scores)
    with np.errstate(over="ignore"):
        odds = np.exp((open_scores - open_scores.max(axis=1, keepdims=True)) / noise).cumsum(axis=1)
    expected = (odds > luck[:, None] * odds[:, -1:]).argmax(axis=1)
    assert (logit_items(padded_copy(scores), barred, luck, noise) == expected).all()
    for extreme in (0, 1 - 2**-53):
        assert not barred[
            np.arange(300), logit_items(padded_copy(scores), barred, np.full(300, extreme + 0.0), noise)
        ].any()


def test_the_exponential_of_lanes():
    @numba.njit
    def apply(numbers):
        for start in range(0, len(numbers), WIDTH):
            store(numbers, start, exponential(load(numbers, start)))

    powers = np.r_[-np.inf, 0, -np.geomspace(1e-9, 680, 3198)]
    apply(found := padded_copy(powers))
    assert_allclose(found, np.exp(powers), rtol=2e-13)
