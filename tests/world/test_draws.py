import numpy as np
import pytest
from dense import ring

from exante.support.lanes import padded, padded_copy
from exante.world.normals import fill_normals
from exante.world.ring_covariance import RingCovariance


def test_normals_are_those_of_numpy():
    generator = np.random.SFC64(7)
    ours = padded(2, 200_000)
    fill_normals(ours, 200_000, generator.state["state"]["state"])
    theirs = np.random.Generator(generator).standard_normal(ours.shape)
    assert np.abs(theirs).max() > 4  # the tail beyond the last layer was drawn from
    np.testing.assert_allclose(ours, theirs, atol=1e-10)


@pytest.mark.parametrize("items", [1, 2, 3, 41, 120])
@pytest.mark.parametrize("rho", [0, 0.1, 0.5, 0.99, 1 - 1e-12, 1])
def test_fields_have_the_rings_covariance(items, rho):
    covariance = RingCovariance(items, rho)
    loadings = covariance.fields(padded_copy(np.eye(items)))[:, :items]
    np.testing.assert_allclose(loadings.T @ loadings, ring(items, rho), atol=1e-13)
    np.testing.assert_allclose(covariance.times(np.arange(items)), ring(items, rho) @ np.arange(items), atol=1e-9)


def test_a_field_at_rho_one_is_flat():
    field = RingCovariance(97, 1).fields(padded_copy(np.random.default_rng(0).standard_normal((1, 97))))[0, :97]
    assert np.ptp(field) < 1e-14
