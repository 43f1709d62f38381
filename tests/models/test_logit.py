import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from exante.api.model import fit
from exante.models.learning.logit import fit_logit


def choices(sets=400, seed=0):
    random = np.random.default_rng(seed)
    features = random.normal(size=(sets, 4, 3))
    picks = (features @ [1, -0.5, 0] + random.gumbel(size=(sets, 4))).argmax(axis=1)
    return features, np.eye(4)[picks]


def test_newton_finds_the_maximum_whatever_the_units():
    features, chosen = choices()
    oracle = minimize(lambda weights: -(log_softmax(features @ weights, axis=1) * chosen).sum(), np.zeros(3))
    units = np.array([1e6, 1, 1e-4])
    logit = fit_logit((features * units + 1e3).reshape(-1, 3), chosen.ravel(), np.arange(0, 1601, 4))
    assert logit.converged
    assert logit.log_likelihood == pytest.approx(-oracle.fun)
    assert logit.coefficients * units == pytest.approx(oracle.x, abs=1e-4)


def test_a_feature_that_never_varies_and_choices_without_noise_are_flagged():
    features, chosen = choices()
    features[:, :, 2] = 7
    assert np.isinf(
        fit_logit(features.reshape(-1, 3), chosen.ravel(), np.arange(0, 1601, 4)).standard_errors
    ).tolist() == [False, False, True]
    certain = np.eye(4)[features[:, :, 0].argmax(axis=1)]
    assert not fit_logit(features.reshape(-1, 3), certain.ravel(), np.arange(0, 1601, 4)).converged


def test_swissmetro(shared):
    trips = pl.read_csv(shared / "data/choice-benchmarks/swissmetro.csv").with_row_index("occasion")
    trips = trips.filter(pl.col("PURPOSE").is_in([1, 3]), pl.col("CHOICE") != 0)
    options = pl.concat(
        trips.select(
            "occasion",
            user="ID",
            item=pl.lit(mode),
            chosen=pl.col("CHOICE") == number,
            available=f"{mode}_AV",
            train=int(mode == "TRAIN"),
            car=int(mode == "CAR"),
            minutes=pl.col(f"{mode}_TT") / 100,
            cost=pl.col(f"{mode}_CO") * (1 - pl.col("GA") * int(mode != "CAR")) / 100,
        )
        for number, mode in enumerate(["TRAIN", "SM", "CAR"], 1)
    )
    model = fit(choices=options)
    found = model.choice_coefficients()
    assert found["estimate"].to_list() == pytest.approx([-0.7012, -0.1546, -1.2779, -1.0838], abs=1e-4)
    assert found["standard_error"].to_list() == pytest.approx([0.0549, 0.0432, 0.0569, 0.0518], abs=1e-4)
    assert "Logit on 6,768 choice sets: log-likelihood -5331.252." in model.summary()


def test_electricity(shared):
    columns = {"user": "id", "item": "alt", "occasion": "chid", "chosen": "choice"}
    model = fit(choices=shared / "data/choice-benchmarks/electricity_long.csv", columns=columns)
    published = [-0.6252, -0.1083, 1.4422, 0.9955, -5.4628, -5.8400]
    assert model.choice_coefficients()["estimate"].to_list() == pytest.approx(published, abs=1e-4)
    assert "Logit on 4,308 choice sets: log-likelihood -4958.649." in model.summary()
