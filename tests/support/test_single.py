import numba
import numpy as np
from numpy.testing import assert_allclose

from exante.support.single import exp, largest, log


@numba.njit
def applied(powers, numbers):
    return [exp(each) for each in powers], [log(each) for each in numbers], largest(powers)


def test_they_agree_with_numpy():
    powers = np.linspace(-60, -1, 10_001, dtype=np.float32)
    numbers = np.r_[np.geomspace(1e-30, 1e30, 10_001), 1, 1 + 2**-20].astype(np.float32)
    exps, logs, best = applied(powers, numbers)
    assert_allclose(exps, np.exp(powers.astype(float)), rtol=1e-5)
    assert_allclose(logs, np.log(numbers.astype(float)), rtol=1e-6)
    assert best == -1


def test_infinities():
    exps, _, best = applied(np.float32([-np.inf, 0, np.inf]), np.float32([1]))
    assert (exps[:2], best) == ([0, 1], np.inf)
    assert 1e29 < exps[2] < np.inf
