from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from exante.api.model import fit
from exante.models.advice.outlook import beliefs_of, next_logits
from exante.models.choice import companions
from exante.models.choice.model import log_totals
from exante.models.choice.trend import trend_of
from exante.models.history.cells import Everything, grid


def test_the_scores_of_all_items_are_the_weighted_features(film_model):
    fitted = film_model._fitted
    awareness, taken = fitted.choice.awareness, fitted.people(["u0", "u77", "nobody"]).taken
    times, weights = (
        taken.last_times(fitted.latest),
        np.random.default_rng(0).normal(size=fitted.choice.coefficients.shape[1]),
    )
    features = awareness.features(taken, times, Everything(3, len(fitted.items)).listed())
    scores = awareness.scores(taken, times, weights, awareness.common_scores(weights))
    assert scores.ravel() == pytest.approx(features @ weights[:-1], abs=1e-3)


def test_companions_are_the_strongest_by_plain_counting():
    random = np.random.default_rng(0)
    histories = np.array([random.permutation(400)[:60] for _ in range(40)])
    counts = np.zeros((400, 400))
    for history in histories:
        for lag in range(1, companions.WINDOW + 1):
            weight = np.exp(-(lag - 1) / companions.FADING[0])
            counts[history[:-lag], history[lag:]] += weight
            counts[history[lag:], history[:-lag]] += weight * companions.BACKWARD
    prior = companions.PRIOR_TAKERS * np.exp(-np.arange(companions.WINDOW) / companions.FADING[0]).sum()
    shares = counts / (counts.sum(axis=1, keepdims=True) + prior)
    found = companions.companions_of(grid(histories), 400, random, threads=1)[0].toarray()
    assert found[found > 0] == pytest.approx(shares[found > 0], rel=1e-4)
    strongest = np.sort(shares, axis=1)[:, -companions.COMPANIONS :].sum(axis=1)
    assert found.sum(axis=1) == pytest.approx(strongest, rel=0.01)
    assert (found > 0).sum(axis=1).max() == companions.COMPANIONS


def test_the_trend_knows_nothing_of_later_events(film_model):
    taken = film_model._fitted.everyone.taken
    now = np.median(taken.times, keepdims=True)
    changed = replace(taken, items=np.where(taken.times > now, 0, taken.items))
    first, second = trend_of(taken, 120), trend_of(changed, 120)
    for one, other in zip(first.tables, second.tables, strict=True):
        assert np.array_equal(one[first.rows_at(now)], other[second.rows_at(now)])
    assert not np.array_equal(first.tables[0][-1], second.tables[0][-1])


def test_the_order_of_ids_within_one_time_teaches_nothing():
    """Everyone takes 12 random items at one moment. Read in order of id, higher ids would seem to follow lower."""
    random = np.random.default_rng(0)
    items = np.concatenate([random.choice(100, 12, replace=False) for _ in range(400)])
    fitted = fit(
        pl.DataFrame({"user": np.arange(400).repeat(12), "item": items, "time": 10**9}), progress=False
    )._fitted
    people = fitted.people(["new"], [("new", "50", None, None)])
    logits = next_logits(fitted, people, None, beliefs_of(fitted, people))
    logs = logits[0] - log_totals(logits)[0]
    assert abs(logs[51:71].mean() - logs[30:50].mean()) < 0.1
    assert abs(logs[51:71].mean() - logs[:20].mean()) < 0.1


def test_a_title_links_to_its_sequel(film_log):
    ratings, items = film_log
    titles = {"000": "The Quiet Harbour (1990)", "119": "Quiet Harbour II (1994)"}
    fitted = fit(
        ratings.drop("rating"),
        items=items.with_columns(
            pl.col("title").replace(dict(zip(items["title"][[0, 119]], titles.values(), strict=True)))
        ),
    )._fitted
    links = fitted.choice.awareness.namesakes
    assert links.targets.tolist() == [119, 0]
