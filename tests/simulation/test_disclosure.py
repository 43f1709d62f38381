import dense
import numpy as np
import pytest
from dense import mean_of, paths_of

import exante as ea
from exante.world.draws import Block, Population

SIZE = {"users": 4, "periods": 10, "populations": 1, "keep": "paths"}
WORLDS = [{"items": 150, "rho": 0.5}, {"items": 40, "rho": 0.9}, {"items": 150, "rho": 0.6, "own_rho": 0.2}]


class Everything:
    knows, predicts = ("values",), True

    def recommend(self, view):
        items = np.tile(np.arange(view.items if view.period == 0 else 0), (view.users, 1))
        return items, view.values[:, : items.shape[1]]


class FirstUntried:
    """Keeps showing the same items, with a prediction that changes."""

    predicts = True

    def recommend(self, view):
        items = np.argsort(view.tried, axis=1, kind="stable")[:, : view.slate]
        return items, np.sin(items + view.period)


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("risk_aversion", [0, 1.5])
@pytest.mark.parametrize(("disclosure", "limit"), [("common", "partial"), ("prediction", "omniscient")])
def test_one_slate_of_everything_gives_the_papers_regimes(world, risk_aversion, disclosure, limit):
    settings = {
        "slate": world["items"],
        "disclosure": disclosure,
        "disclosure_noise": 0,
        "risk_aversion": risk_aversion,
    }
    run = ea.simulate(None, [limit, Everything], **world, **settings, **SIZE)
    np.testing.assert_array_equal(paths_of(run, "Everything"), paths_of(run, limit))


@pytest.mark.parametrize("disclosure", ["common", "prediction"])
@pytest.mark.parametrize("noise", [1e20, np.inf])
@pytest.mark.parametrize("prior_variance", [0, 0.1])
def test_an_infinitely_noisy_signal_gives_none(disclosure, noise, prior_variance):
    settings = {"disclosure": disclosure, "disclosure_noise": noise, "prior_variance": prior_variance}
    run = ea.simulate(None, "none,ex-post,ex-ante", items=150, slate=3, **settings, **SIZE)
    for name in ("ex-post", "ex-ante"):
        np.testing.assert_array_equal(paths_of(run, name), paths_of(run, "none"))


@pytest.mark.parametrize("settings", WORLDS)
@pytest.mark.parametrize("disclosure", ["common", "prediction"])
def test_each_choice_follows_dense_conditioning_on_slates_and_consumption(settings, disclosure):
    items, noise = settings["items"], 0.5 * (disclosure == "prediction")
    world = ea.World(ea.Ring(items), **{name: value for name, value in settings.items() if name != "items"})
    run = ea.simulate(
        world, FirstUntried, slate=12, every=3, disclosure=disclosure, disclosure_noise=noise, risk_aversion=1, **SIZE
    )
    draws = world.draw(Block(Population(0, 0), range(4)), 10)
    covariances = [dense.ring(items, world.settings[rho], 0.25) for rho in ("rho", "own_rho")]
    for user, path in enumerate(paths_of(run, "FirstUntried")):
        prior, common = 0.5 * 0.1**0.5 * draws.prior[user, :items], 0.5 * draws.common[:items]
        values, told = prior + common + 0.5 * draws.taste[user, :items], {}
        for period, taken in enumerate(path):
            for item in [item for item in range(items) if item not in path[:period]][: 12 * (period % 3 == 0)]:
                told[item] = (
                    (item, "value", np.sin(item + period), 0.25) if noise else (item, "common", common[item], 0)
                )
            tasted = [(item, "value", values[item], 0) for item in path[:period]]
            mean, variance, _ = dense.posterior(prior, *covariances, [*told.values(), *tasted])
            score = mean - variance / 2
            score[path[:period]] = -np.inf
            assert taken == score.argmax()


def test_showing_an_item_again_tells_her_nothing_new():
    class Once(FirstUntried):
        def recommend(self, view):
            items, predictions = super().recommend(view)
            return np.where(np.take_along_axis(view.stale, items, 1), -1, items), predictions

    run = ea.simulate(None, [FirstUntried, Once], items=150, slate=30, disclosure_noise=0.7, **SIZE)
    np.testing.assert_array_equal(paths_of(run, "Once"), paths_of(run, "FirstUntried"))


def test_she_keeps_to_her_slate_until_it_is_used_up():
    run = ea.simulate(None, FirstUntried, items=150, slate=2, every=3, choice="slate", **SIZE)
    paths = paths_of(run, "FirstUntried")
    assert (np.sort(paths[:, :2]) == [0, 1]).all()
    assert paths[:, 2].max() > 10
    assert mean_of(run, "FirstUntried", "compliance") == 1


@pytest.mark.parametrize(
    ("name", "noise", "message"),
    [("popular", None, "predicts no number on the value scale"), ("ex-post", 0, "disclosure_noise must be above 0")],
)
def test_predictions_are_refused_where_they_make_no_sense(name, noise, message):
    with pytest.raises(ea.ExanteError, match=message):
        ea.simulate(None, name, disclosure="prediction", disclosure_noise=noise)
