import dense
import numpy as np
import polars as pl
import pytest
from dense import mean_of, paths_of
from scipy import integrate, stats

import exante as ea
from exante.metrics.intervals import mean_intervals
from exante.metrics.lists import crowd_of_lists


def given_world(users, items, seed=0):
    rng = np.random.default_rng(seed)
    common, prior = rng.standard_normal(items), 0.3 * rng.standard_normal((users, items))
    own = prior + rng.standard_normal((users, items))
    return ea.World.from_arrays(common=common, own=own, prior=prior, beta=0.4), 0.4 * own + 0.6 * common, common


@pytest.mark.parametrize(
    ("users", "items", "periods"), [(70, 45, 12), (1, 30, 5), (4, 30, 1), (3, 9, 9), (80, 2000, 3)]
)
def test_metrics_follow_their_definitions_overall_and_by_period(users, items, periods):
    world, values, _ = given_world(users, items)
    run = ea.simulate(world, "none,partial,omniscient,popular", periods=periods, local_distance=4, keep="paths")
    yardsticks = paths_of(run, "none"), paths_of(run, "omniscient")
    half = (periods + 1) // 2
    for name in run.recommenders:
        paths = paths_of(run, name)
        expected = dense.metrics(paths, values, *yardsticks, items, local=4)
        assert {metric: mean_of(run, name, metric) for metric in expected} == pytest.approx(expected, abs=1e-12)

        rows = run.by_period().filter(recommender=name, period=half)
        stocks, flows, steps = (
            dense.metrics(paths[:, span], values, *(each[:, span] for each in yardsticks), items, local=4)
            for span in (slice(half), slice(half - 1, half), slice(max(half - 2, 0), half))
        )
        expected = stocks | {metric: flows[metric] for metric in ("welfare", "regret", "same_period_match")}
        expected |= {metric: steps[metric] for metric in ("local_share", "step_distance")}
        assert dict(rows.filter(pl.col("metric") != "compliance")["metric", "mean"].rows()) == pytest.approx(
            expected, abs=1e-4
        )


def test_compliance_is_missing_for_none_and_follows_the_best_common_value_for_partial():
    world, _, common = given_world(20, 60)
    run = ea.simulate(world, periods=30, keep="paths")
    followed = [
        item == max(set(range(60)) - set(path[:period]), key=common.__getitem__)
        for path in paths_of(run, "partial")
        for period, item in enumerate(path)
    ]
    assert mean_of(run, "partial", "compliance") == pytest.approx(np.mean(followed))
    assert mean_of(run, "none", "compliance") is None


def test_intervals_cover_the_true_mean_about_95_times_in_100():
    # At rho 0 values are independent, so omniscient welfare in one period is a known expected maximum.
    best = integrate.quad(lambda x: x * 20 * stats.norm.pdf(x) * stats.norm.cdf(x) ** 19, -9, 9)[0]
    truth = best * (0.2**2 * 1.1 + 0.8**2) ** 0.5
    run = ea.simulate(None, "omniscient", items=20, users=30, periods=1, rho=0, beta=0.2, populations=3200, threads=1)
    studies = mean_intervals(run.populations.with_columns(study=pl.col("population") // 8), ["study"], "welfare")
    assert 0.92 < ((studies["low"] < truth) & (truth < studies["high"])).mean() < 0.98


def test_a_pooled_interval_averages_the_cells_of_each_population_first():
    run = ea.run({"items": 60, "variance": [1, 4], "populations": 6}, progress=False)
    welfare = run.populations["welfare"].to_numpy().reshape(2, 3, 6).mean(axis=0)
    for row, values in ((run.summary().row(0), welfare[0]), (run.compare("partial").row(0), welfare[1] - welfare[0])):
        assert row[-2:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_one_population_has_no_interval():
    assert ea.simulate(items=30, populations=1).summary()["low"].is_null().all()


def test_homogeneity_of_a_large_crowd_is_sampled_and_says_so():
    run = ea.simulate(None, "partial", items=40, users=3000, periods=5, populations=4, keep="paths")
    for population, estimate in enumerate(run.populations["homogeneity"]):
        taken = np.zeros((3000, 40), np.float32)
        np.put_along_axis(taken, paths_of(run, "partial", population), 1, axis=1)
        both = taken @ taken.T
        assert estimate == pytest.approx(((both / (10 - both)).sum() - 3000) / (3000 * 2999), rel=0.05)
    assert "picked at random" in run.about["notes"][0]


def test_lists_of_unequal_length():
    crowd = crowd_of_lists(np.array([[0, 1, 2], [1, -1, -1]]), items=4)
    assert (crowd["homogeneity"], crowd["coverage"]) == pytest.approx((1 / 3, 3 / 4))
