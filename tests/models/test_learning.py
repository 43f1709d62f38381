"""The compiled Gaussian updates against dense algebra."""

import numpy as np
import pytest

from exante.models.history.cells import Everything, grid, table_of
from exante.models.history.events import Events
from exante.models.learning import taste
from exante.models.learning.nearby import Nearby, fit_nearby


def one_history(items, values, times):
    return Events.of(
        1, np.zeros(len(items), int), np.array(items), times=np.array(times, float), values=np.array(values, float)
    )


@pytest.mark.parametrize("drift", [0.0, 0.3])
@pytest.mark.parametrize("length", [0, 1, 40, taste.CHUNK + 5])
def test_tastes_equal_dense_conditioning(drift, length):
    random = np.random.default_rng(length)
    design = table_of(random.normal(size=(300, 4)), np.ones(300))
    prior, precision, usual = random.normal(size=5), random.uniform(1, 9, 5), 0.6
    events = one_history(
        random.permutation(300)[:length], random.normal(size=length), np.sort(random.integers(0, 30, length)) * 5e3
    )
    tastes = taste.learn_tastes(events, events.values, design, prior[None], precision, usual, drift=drift)

    rows, position = (
        design[events.items].astype(float),
        np.cumsum(-np.log(np.r_[1, taste.persistence(events)[1:]]))[:length],
    )
    levels = drift * np.exp(-abs(position[:, None] - position))
    errors = events.values - rows @ prior

    def covariance(noise):
        return rows / precision @ rows.T + noise * (levels + np.eye(length))

    squares = usual * errors @ np.linalg.solve(covariance(usual), errors)
    noise = (taste.NOISE_PRIOR_RATINGS * usual + squares) / (taste.NOISE_PRIOR_RATINGS + length)
    across = design / precision @ rows.T + (taste.DRIFT_KEPT * noise * levels[-1] if length else 0)
    expected = design @ prior + across @ np.linalg.solve(covariance(noise), errors)
    assert design @ tastes.weights[0] == pytest.approx(expected, abs=1e-3)
    if not drift:
        left = np.einsum("ij,ij->i", design / precision, design) - np.einsum(
            "ij,ji->i", across, np.linalg.solve(covariance(noise), across.T)
        )
        assert tastes.variance(design, grid(np.arange(300)[None])) == pytest.approx(left, rel=1e-3)


def test_nearby_gives_the_worked_example_of_the_ring():
    nearby = Nearby(np.arange(3.0)[:, None].copy(), length=1 / np.log(2), noise=0.0)
    shifts, left = nearby.learn(one_history([0], [0.5], [0]), np.array([0.5]), Everything(1, 3))
    assert shifts[0] == pytest.approx([1 / 2, 1 / 4, 1 / 8])
    assert left[0] == pytest.approx([0, 3 / 4, 15 / 16])


def test_nearby_equals_dense_conditioning_and_ignores_unplaced_items():
    random = np.random.default_rng(0)
    places = random.normal(size=(30, 2))
    places[[3, 20]] = np.nan
    kernel = np.nan_to_num(np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 1.5))
    np.fill_diagonal(kernel, 1)
    rated = one_history(np.arange(10), random.normal(size=10), np.arange(10))
    shifts, left = Nearby(places, 1.5, 0.2).learn(rated, rated.values, grid(np.arange(10, 30)[None]))
    weights = np.linalg.solve(kernel[:10, :10] + 0.2 * np.eye(10), kernel[:10, 10:])
    assert shifts == pytest.approx(rated.values @ weights, abs=1e-5)
    assert left == pytest.approx(1 - (weights * kernel[:10, 10:]).sum(axis=0), abs=1e-5)


def test_coordinates_that_explain_nothing_are_not_used():
    random = np.random.default_rng(0)
    orders = np.array([random.permutation(50)[:20] for _ in range(200)])
    rated, later = grid(orders[:, :10]), grid(orders[:, 10:])
    assert (
        fit_nearby(random.normal(size=(50, 2)), rated, random.normal(size=2000), later, random.normal(size=2000))
        is None
    )
