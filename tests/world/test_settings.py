import numpy as np
import pytest

import exante as ea


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rho": 1.5}, "rho must be a number from 0 to 1, not 1.5"),
        ({"variance": float("nan")}, "variance must be a number from 0 to 1,000,000, not nan"),
        ({"disclosure_noise": float("nan")}, "disclosure_noise must be a number"),
        ({"users": 0}, "users must be a whole number from 1"),
        ({"users": 2.5}, "users must be a whole number"),
        ({"users": True}, "users must be a whole number"),
        ({"seed": -1}, "seed must be a whole number from 0"),
        ({"threads": 0}, "threads must be a whole number from 1"),
        ({"items": 10}, r"periods must be at most the number of items \(10\), not 25"),
        ({"choice": "forced"}, "choice must be 'free' or 'slate'"),
        ({"beta": 0.5, "own_weight": 1, "common_weight": 1}, "beta sets both weights"),
        ({"own_weight": 1}, "go together"),
        ({"risk_aversion_spread": 1}, "risk_aversion_spread must be from 0 to risk_aversion"),
        ({"periodz": 3}, "unknown setting 'periodz'. Did you mean 'periods'"),
        ({"recommenders": "none,parcial"}, "unknown recommender 'parcial'. Did you mean 'partial'"),
        ({"recommenders": "none,none"}, "given twice"),
        ({"recommenders": "balanced(prize=1)"}, "Did you mean 'price'"),
        ({"recommenders": "ex-ante(priors=guessed)"}, "priors must be 'known' or 'learned'"),
        ({"recommenders": "balanced(1"}, "cannot read recommender"),
        ({"recommenders": "no_such_module:Mine"}, "cannot load recommender"),
        ({"keep": "everything"}, "unknown table to keep"),
        ({"users": 10**8, "items": 10**7, "recommenders": "popular"}, "GB are free; lower one of: items"),
        ({"populations": 10**8, "periods": 1000}, "GB are free"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(settings, message):
    with pytest.raises(ea.ExanteError, match=message) as caught:
        ea.simulate(**settings)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"common": np.zeros(5)}, "one value per item"),
        ({"prior": np.zeros((3, 4))}, "users x items"),
        ({"own": np.full((2, 4), np.nan)}, "own must be finite"),
        ({"own": [["a"]]}, "own must be an array of numbers"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(ea.ExanteError, match=message):
        ea.World.from_arrays(**{"common": np.zeros(4), "own": np.zeros((2, 4)), "prior": np.zeros((2, 4))} | change)


def test_numpy_numbers_are_numbers():
    run = ea.simulate(ea.World(ea.Ring(np.int64(30)), rho=np.float32(0.5)), users=np.int32(2), populations=2)
    assert run.settings["users"] == [2]
