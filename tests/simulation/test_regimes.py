import json

import dense
import numpy as np
import polars as pl
import pytest
from dense import mean_of, paths_of
from hypothesis import example, given
from hypothesis import strategies as st

import exante as ea
from exante.world.draws import Block, Population

REGIMES = ("none", "partial", "omniscient")
rhos = st.sampled_from([0, 0.1, 0.4, 0.9, 0.99, 1])


@given(
    items=st.sampled_from([1, 2, 3, 7, 32, 33, 90, 161]),
    periods=st.sampled_from([1, 2, 9, 40]),
    rho=rhos,
    own_rho=st.none() | rhos,
    beta=st.sampled_from([0, 0.3, 1]),
    prior_variance=st.sampled_from([0, 0.1]),
    risk_aversion=st.sampled_from([0, 2]),
)
@example(items=161, periods=40, rho=0.4, own_rho=None, beta=0.3, prior_variance=0, risk_aversion=2)
@example(items=161, periods=40, rho=0.6, own_rho=0.1, beta=0.3, prior_variance=0.1, risk_aversion=2)
@example(items=90, periods=90, rho=0.4, own_rho=None, beta=0.3, prior_variance=0.1, risk_aversion=0)
@example(items=1100, periods=3, rho=0.9, own_rho=None, beta=0.3, prior_variance=0.1, risk_aversion=0)
def test_every_regime_takes_the_dense_paths(items, periods, rho, own_rho, beta, prior_variance, risk_aversion):
    periods = min(periods, items)
    world = ea.World(ea.Ring(items), rho=rho, own_rho=own_rho, beta=beta, variance=2, prior_variance=prior_variance)
    run = ea.simulate(world, users=2, periods=periods, populations=1, risk_aversion=risk_aversion, keep="paths")
    draws = world.draw(Block(Population(0, 0), range(2)), periods)
    common = (1 - beta) * 2**0.5 * draws.common[:items]
    prior = beta * prior_variance**0.5 * draws.prior[1, :items]
    values = prior + beta * 2**0.5 * draws.taste[1, :items] + common
    shared = dense.ring(items, rho, 2 * (1 - beta) ** 2)
    own = dense.ring(items, rho if own_rho is None else own_rho, 2 * beta**2)
    tolerance = 1e-12 * np.sqrt(shared[0, 0] + own[0, 0])
    starts = {
        "none": (prior, shared, own),
        "partial": (prior + common, 0 * own, own),
        "omniscient": (values, 0 * own, 0 * own),
    }
    for regime, (mean, *covariances) in starts.items():
        expected = dense.path(mean, values, *covariances, draws.luck[1], risk_aversion, tolerance)
        assert paths_of(run, regime)[1].tolist() == expected, regime


@pytest.mark.parametrize("rho", [0.3, 0.95])
def test_wrong_and_varied_users_take_the_dense_paths(rho):
    world, items = ea.World(ea.Ring(80), rho=0.7, beta=0.6), 80
    wrong = {"believed_rho": rho, "believed_variance": 3, "prior_bias": 0.4}
    run = ea.simulate(
        world, "none", users=3, populations=1, risk_aversion=1, risk_aversion_spread=1, keep="paths", **wrong
    )
    draws = world.draw(Block(Population(0, 0), range(3)), 25)
    for user in range(3):
        prior, taste = 0.6 * 0.1**0.5 * draws.prior[user, :items], 0.6 * draws.taste[user, :items]
        assumed = dense.ring(items, rho, 3 * 0.4**2), dense.ring(items, rho, 3 * 0.6**2)
        values = prior + taste + 0.4 * draws.common[:items]
        expected = dense.path(prior - 0.4 * taste, values, *assumed, draws.luck[user], 1 + draws.caution[user], 0)
        assert paths_of(run, "none")[user].tolist() == expected


def test_the_example_of_section_2():
    arrays = {"common": np.zeros(3), "own": [[1, 2, 3]], "prior": [[3, 2, -2]]}
    run = ea.simulate(ea.World.from_arrays(**arrays, beta=1, rho=0), periods=1, keep="paths")
    assert run.paths().select("recommender", "item", "value").rows() == [
        ("none", 0, 1),
        ("partial", 0, 1),
        ("omniscient", 2, 3),
    ]


def test_first_choices_are_uniform_when_everything_ties():
    run = ea.simulate(
        ea.World(ea.Ring(50), prior_variance=0), "none", users=5000, periods=1, populations=1, keep="paths"
    )
    counts = np.bincount(paths_of(run, "none")[:, 0], minlength=50)
    assert ((counts - 100) ** 2 / 100).sum() < 86  # the 99.9th percentile of chi-square with 49 degrees of freedom


def test_exact_private_signals_of_everything_make_her_omniscient():
    run = ea.simulate(items=120, populations=1, users=5, private_signals=120, private_noise=0, keep="paths")
    np.testing.assert_array_equal(paths_of(run, "none"), paths_of(run, "omniscient"))


def test_logit_noise_lowers_welfare_and_omniscient_compliance():
    sharp, noisy = (ea.simulate(items=100, populations=4, choice_noise=noise) for noise in (0, 0.3))
    assert mean_of(noisy, "partial", "welfare") < mean_of(sharp, "partial", "welfare") - 0.03
    assert 0.05 < mean_of(noisy, "omniscient", "compliance") < 0.6 < mean_of(sharp, "omniscient", "compliance") == 1


@pytest.mark.parametrize("size", [{"users": 20, "populations": 7}, {"users": 450, "items": 10_000, "populations": 1}])
def test_one_seed_gives_the_same_numbers_on_any_thread_count(size):
    one, three = (ea.simulate(seed=5, threads=threads, **size) for threads in (1, 3))
    assert one.populations.equals(three.populations)
    assert one.by_period().equals(three.by_period())
    assert not one.summary().equals(ea.simulate(seed=6, **size).summary())


@pytest.mark.parametrize("name", ["partial", "random", "ex-ante"])
def test_a_recommender_does_not_depend_on_its_company(name):
    size = {"items": 100, "users": 6, "populations": 2, "periods": 6}
    alone = ea.simulate(recommenders=name, **size).summary()
    beside = ea.simulate(recommenders=["popular", "omniscient", name, "none"], **size).summary()
    assert alone.equals(beside.filter(recommender=name))


def test_a_cell_does_not_depend_on_its_grid():
    grid = ea.run({"rho": [0.2, 0.8], "variance": [1, 4], "risk_aversion": [0, 1], "populations": 2}, progress=False)
    alone = ea.simulate(rho=0.8, variance=4, risk_aversion=1, populations=2)
    assert (
        grid.populations.filter(rho=0.8, variance=4, risk_aversion=1)
        .drop("cell")
        .equals(alone.populations.drop("cell"))
    )


def test_all_reference_paths(shared):
    cases = [json.loads(line) for line in (shared / "reference" / "paths.jsonl").read_text().splitlines()]
    assert sum(len(paths) for case in cases for paths in case["paths"].values()) == 90
    for case in cases:
        given = {
            name: case[name] for name in ("common", "own", "prior", "own_weight", "common_weight", "variance", "rho")
        }
        run = ea.simulate(
            ea.World.from_arrays(**given), periods=case["periods"], risk_aversion=case["risk_aversion"], keep="paths"
        )
        assert {regime: paths_of(run, regime).tolist() for regime in REGIMES} == case["paths"]


@pytest.mark.parametrize(("edition", "populations"), [(2019, 50), (2020, 12)])
def test_the_papers_grids_agree_with_the_reference_within_sampling_error(shared, edition, populations):
    run = ea.paper(edition, populations=populations, progress=False)
    expected = pl.read_csv(shared / "reference" / f"expected_{edition}.csv")
    scores = []
    for by, rows in expected.group_by("by"):
        setting = [] if by == ("all",) else [by[0] if by[0] in run.about["swept"] else "common_weight"]
        replicates = run.replicates(setting)
        for row in rows.to_dicts():
            ours = replicates.filter(recommender=row["recommender"], **dict.fromkeys(setting, row["at"]))[row["metric"]]
            scores.append((ours.mean() - row["mean"]) / np.hypot(ours.std() / populations**0.5, row["standard_error"]))
    assert len(scores) == len(expected)
    assert np.abs(scores).max() < 5
    assert np.sqrt(np.mean(np.square(scores))) < 1.6
