import itertools
import math

import numpy as np
import polars as pl
import pytest
import small_log

from exante.api.evaluation import evaluate
from exante.api.model import Model
from exante.data.reading import read_log
from exante.data.splits import split_by_user
from exante.models.fitting import fit_models
from exante.studies.evaluation.figures import mean_of
from exante.support.errors import InputError


def values(evaluation):
    return {(metric, method): value for metric, method, value in evaluation.table[:, :3].rows()}


def test_figures_agree_with_plain_loops_over_the_public_model():
    log = read_log(small_log.ratings, items=small_log.items)
    train, test = split_by_user(log)
    model, found = Model(fit_models(train, progress=False)), values(evaluate(log, n=5))
    later = test.ratings.with_columns(
        user=log.users[test.ratings["user"]], item=log.items["item"][test.ratings["item"]]
    )
    predicted, truth = model.predict(later), later["rating"]
    assert found["rating_rmse", "exante"] == pytest.approx(((predicted["rating"] - truth) ** 2).mean() ** 0.5)
    assert found["interval_coverage", "exante"] == pytest.approx(
        truth.is_between(predicted["low"], predicted["high"]).mean()
    )
    assert found["rating_rmse", "exante"] < found["rating_rmse", "user and item means"]

    took = {user: set(items) for user, items in later.group_by("user").agg("item").rows()}
    known = set(log.items["item"][train.ratings["item"]])
    by_choice = model.recommend(n=small_log.ITEMS, by="choice").group_by("user").agg("item").rows()
    ideal = sum(1 / math.log2(place + 2) for place in range(4))
    lists = {user: [item for item in items if item in known][:5] for user, items in by_choice}
    gains = [sum((item in took[u]) / math.log2(place + 2) for place, item in enumerate(lists[u])) for u in lists]
    assert found["choice_ndcg", "exante"] == pytest.approx(np.mean(gains) / ideal)
    assert found["choice_log_likelihood", "uniform"] == pytest.approx(-math.log(len(known) - 16))

    by_gain = model.recommend(n=5)
    anyway = [item in took[user] for user, item in by_gain[:, :2].rows()]
    assert found["list_taken_anyway", "by gain"] == pytest.approx(np.mean(anyway))
    assert found["list_coverage", "by gain"] == pytest.approx(by_gain["item"].n_unique() / small_log.ITEMS)
    vector = dict(zip(model._fitted.items, model._fitted.item_vectors, strict=True))
    pairs = [
        pair for items in by_gain.group_by("user").agg("item")["item"] for pair in itertools.combinations(items, 2)
    ]
    distance = np.mean([1 - vector[a] @ vector[b] for a, b in pairs])
    assert found["list_diversity", "by gain"] == pytest.approx(distance / 2, abs=1e-5)


def test_intervals_cover_when_a_users_rows_move_together():
    random, users = np.random.default_rng(0), np.repeat(np.arange(200), np.arange(200) % 9 + 1)
    figures = [mean_of("", "", random.normal(size=200)[users], users)[0] for _ in range(400)]
    assert 0.9 <= np.mean([figure.low < 0 < figure.high for figure in figures]) <= 0.99


def test_beliefs_and_choice_sets_at_a_date():
    rows = small_log.ratings.with_columns(occasion="time", other=pl.col("item").reverse()).filter(
        pl.col("item") != pl.col("other")
    )
    choices = pl.concat([rows.with_columns(chosen=1), rows.with_columns(item="other", chosen=0)])
    pairs = rows["user"].cast(int).to_numpy(), [small_log.ITEM_IDS.index(item) for item in rows["other"]]
    beliefs = rows.select("user", "time", item="other", belief=small_log.BELIEFS[pairs])
    evaluation = evaluate(small_log.ratings, beliefs=beliefs, choices=choices.drop("rating", "other"), at="2023-12-01")
    found = values(evaluation)
    assert found["belief_rmse", "exante"] < found["belief_rmse", "predicted rating"]
    assert found["choice_set_log_likelihood", "uniform"] == pytest.approx(-math.log(2))
    assert "Split at 2023-12-01. Fitted on 1,020 ratings" in repr(evaluation)


def test_a_log_with_neither_ratings_nor_times():
    evaluation = evaluate(small_log.ratings.select("user", "item"))
    assert set(evaluation.table["method"]) == {"exante", "most popular", "uniform", "by choice"}
    assert "Split at random" in repr(evaluation)


@pytest.mark.parametrize(
    ("at", "cause"), [("2030-01-01", "nothing to test"), (0, "nothing to fit"), ("2024", "not a date")]
)
def test_a_date_that_splits_nothing(at, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(small_log.ratings, at=at)
