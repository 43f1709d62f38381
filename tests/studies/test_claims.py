import numpy as np
import pytest

import exante as ea
from exante.studies.papers.claims import NEGATIVE, POSITIVE, Claim, correlation, effect


@pytest.mark.parametrize(
    ("values", "claimed", "verdict"),
    [
        ([1, 1.1, 0.9], POSITIVE, "holds"),
        ([1, 1.1, 0.9], NEGATIVE, "fails"),
        ([1, -1, 0.5], POSITIVE, "inconclusive"),
        ([1.0], POSITIVE, "inconclusive"),
        ([0.001, 0, -0.001], (-0.02, 0.02), "holds"),
        ([0.1, 0.101, 0.102], (-0.02, 0.02), "fails"),
    ],
)
def test_a_verdict_follows_from_the_interval(values, claimed, verdict):
    assert Claim("", [effect("", np.array(values), claimed)]).verdict == verdict


def test_correlations_from_moments_equal_those_over_users():
    run = ea.run({"items": 80, "rho": [0.3, 0.9], "populations": 2, "keep": "users"})
    users = run.users("none").filter(population=1)

    def over(rows):
        return np.corrcoef(rows["welfare"], rows["diversity"])[0, 1]

    assert correlation(run, "none")[1] == pytest.approx(over(users))
    within = np.mean([over(users.filter(rho=rho)) for rho in (0.3, 0.9)])
    assert correlation(run, "none", pooled=False)[1] == pytest.approx(within)
