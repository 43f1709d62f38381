"""Known parameters come back from made-up logs, and those that the data cannot show are said to be unknown."""

import numpy as np
import polars as pl
import pytest
from models.made_up_logs import DAY, START, films, ring

from exante.api.model import fit
from exante.data.reading import read_log
from exante.data.splits import split_by_user
from exante.models.advice.forecast import forecast
from exante.models.history.moments import moments_of


def rmse(predicted, actual):
    return float(np.sqrt(np.mean((np.asarray(predicted) - np.asarray(actual)) ** 2)))


@pytest.fixture(scope="module")
def cautious():
    return ring(risk_aversion=1)


def test_risk_aversion_is_recovered(cautious):
    for truth, tables in ((0, ring(risk_aversion=0)), (1, cautious)):
        value, error = fit(**tables, progress=False).risk_aversion
        assert abs(value - truth) < min(0.2, 3 * error)


def test_positions_stand_in_for_stated_uncertainty(cautious):
    means_alone = cautious | {"beliefs": cautious["beliefs"].drop("sd")}
    assert fit(**means_alone, progress=False).risk_aversion.value == pytest.approx(1, abs=0.2)
    blind = fit(**means_alone | {"items": None}, progress=False)
    assert blind.risk_aversion is None
    assert any("how unsure" in line for line in blind.summary())


def test_choices_without_noise_do_not_identify_risk_aversion():
    model = fit(**ring(risk_aversion=1, noise=0, users=20), progress=False)
    assert model.risk_aversion is None
    assert any("no noise" in line for line in model.summary())


def test_a_few_stated_beliefs_predict_others_but_do_not_identify_risk_aversion(cautious):
    log = read_log(**cautious)
    stated = cautious["beliefs"].sample(750, seed=0)
    model = fit(**cautious | {"beliefs": stated}, progress=False)
    unseen = log.beliefs.join(stated.select(pl.col("user", "item").cast(pl.Int32)), ["user", "item"], "anti")
    said = moments_of(model._fitted.everyone, unseen.sample(2000, seed=0))
    predicted, truth = forecast(model._fitted, said.people, said.pairs.rows, said.pairs.items), said.table["belief"]
    averages = stated.group_by("item").agg(pl.mean("belief")).sort("item")["belief"].gather(said.table["item"])
    assert rmse(predicted.belief, truth) < 0.37  # her private prior alone has a standard deviation of 0.3
    assert rmse(predicted.belief, truth) < 0.8 * min(rmse(averages, truth), rmse(predicted.rating, truth))
    assert model.risk_aversion is None
    assert model.recommend("0")["calibrated"].all()


def test_intervals_cover_and_ratings_near_the_noise():
    ratings, items = films(users=400, seed=1)
    train, test = split_by_user(read_log(ratings, items=items))
    fitted, truth = fit(train, progress=False)._fitted, test.ratings["rating"].to_numpy()
    predicted = forecast(fitted, fitted.everyone, test.ratings["user"].to_numpy(), test.ratings["item"].to_numpy())
    assert rmse(predicted.rating, truth) < 0.63  # noise and rounding alone give 0.56
    assert 0.87 < np.mean((predicted.low <= truth) & (truth <= predicted.high)) < 0.93


def trial(film_log, effect, trust):
    """Slates favour items that she would take and like anyway, so only the hold-out shows their true effect."""
    (ratings, items), random = film_log, np.random.default_rng(0)
    time = START + 400 * DAY
    pairs = ratings.select("user").unique(maintain_order=True).join(items.select("item"), how="cross")
    pairs = pairs.join(ratings, ["user", "item"], "anti", maintain_order="left").sample(3000, seed=0)
    chance, hunch = random.choice([0.2, 0.5], len(pairs)), random.normal(0, 0.4, len(pairs))
    held_out, prediction = random.random(len(pairs)) < chance, 3 + hunch + random.normal(0, 0.4, len(pairs))
    took = random.random(len(pairs)) < np.where(chance == 0.2, 0.4, 0.1) + effect * ~held_out
    belief = (3 + hunch + trust * (prediction - 3 - hunch) * ~held_out).clip(1, 5)
    shown = pairs.with_columns(time=time, prediction=prediction, held_out=held_out, probability=chance)
    later = pairs.filter(took).with_columns(rating=3.0, time=pl.lit(time + DAY, pl.Int64))
    stated = pairs.with_columns(belief=belief, time=time + 60)
    return {"ratings": pl.concat([ratings, later]), "items": items, "shown": shown, "beliefs": stated}


@pytest.mark.parametrize(("effect", "trust"), [(0.0, 0.0), (0.2, 0.8)])
def test_a_hold_out_gives_the_effect_of_recommending(film_log, effect, trust):
    influence = fit(**trial(film_log, effect, trust), progress=False)._fitted.influence
    assert influence.on_choices.randomised
    assert influence.on_beliefs.randomised
    assert influence.on_choices.estimate.value == pytest.approx(effect, abs=0.045)
    assert influence.trust == pytest.approx(trust, abs=0.12)
    assert (influence.attention > 0.25) == (effect > 0)


def test_slates_without_a_hold_out_are_called_not_randomised(film_log):
    tables = trial(film_log, 0.2, 0.8)
    tables["shown"] = tables["shown"].filter(~pl.col("held_out")).drop("held_out", "probability")
    assert sum("not randomised" in line for line in fit(**tables, progress=False).summary()) == 2
