import dense
import numpy as np
import pytest
from dense import mean_of, paths_of

import exante as ea
from exante.recommenders.ex_ante import ExAnte
from exante.recommenders.ex_post import ExPost, ExPostBeliefs
from exante.recommenders.simple import Popular

SIZE = {"items": 200, "users": 20, "periods": 15, "populations": 6}


def watched(kind, **options):
    """A built-in recommender that also knows everything, and keeps each view with its answer."""
    calls = []

    class Watched(kind):
        def recommend(self, view):
            answer = super().recommend(view)
            calls.append((view, view.stale.copy(), answer))
            return answer

    return Watched(**options), calls


def surely_above(run, first, second, metric="welfare"):
    return run.compare(first, second).filter(metric=metric)["low"].item() > 0


@pytest.mark.parametrize("kind", [ExPost, ExPostBeliefs])
@pytest.mark.parametrize("rho", [0.4, 0.9])
def test_ex_post_shows_the_fresh_items_with_the_best_exact_posterior(kind, rho):
    recommender, calls = watched(kind)
    ea.simulate(None, recommender, items=90, rho=rho, beta=0.6, users=2, periods=7, every=2, slate=3, populations=1)
    view, stale, (items, predictions) = calls[-1]
    prior, nugget = (view.common, 0.6**2 * 0.1) if kind is ExPost else (view.common + view.priors[1], 0)
    seen = [(item, "value", rating, nugget) for item, rating in zip(view.choices[1], view.ratings[1], strict=True)]
    mean = np.where(stale[1], -np.inf, dense.posterior(prior, np.zeros((90, 90)), dense.ring(90, rho, 0.36), seen)[0])
    assert items[1].tolist() == np.argsort(-mean)[:3].tolist()
    np.testing.assert_allclose(predictions[1], mean[items[1]])


def test_popular_shows_the_most_taken_fresh_item():
    recommender, calls = watched(Popular)
    ea.simulate(None, recommender, items=40, users=30, periods=6, populations=1)
    view, stale, items = calls[-1]
    takers = np.bincount(view.choices.ravel(), minlength=40)
    np.testing.assert_array_equal(takers[items[:, 0]], np.where(stale, -1, takers).max(axis=1))


def test_ex_ante_warns_her_off_an_item_that_she_overrates():
    # Item 1 is best, but even the truth about its common part would not draw her away from item 0.
    prior = np.array([[4.0, 0.5, 0.0]])
    world = ea.World.from_arrays(common=[-9, 1, 0], own=prior, prior=prior, rho=0)
    run = ea.simulate(world, "ex-post-beliefs,ex-ante", periods=1, keep="paths")
    assert (paths_of(run, "ex-post-beliefs").item(), paths_of(run, "ex-ante").item()) == (0, 1)


def test_ex_ante_knows_her_beliefs_exactly():
    class Asking(ExAnte):
        def ask(self, view):
            self._mirror.catch_up(view)
            items = view.top(view.rng.random((view.users, view.items)))
            modelled.extend(np.take_along_axis(self._mirror.her.scores(), items, 1).ravel())
            return items

    modelled = []
    recommender, calls = watched(Asking)
    ea.simulate(None, recommender, items=60, rho=0.8, users=3, periods=8, slate=1, questions=8, populations=1)
    np.testing.assert_allclose(calls[-1][0].answers.value, modelled, atol=1e-9)


def test_with_scarce_slates_both_the_data_and_the_policy_of_ex_ante_pay():
    run = ea.simulate(None, "none,random,ex-post,ex-post-beliefs,ex-ante", every=5, rho=0.7, prior_variance=0.5, **SIZE)
    assert surely_above(run, "ex-ante", "ex-post-beliefs")
    assert surely_above(run, "ex-post-beliefs", "ex-post")
    assert surely_above(run, "ex-post", "random")


def test_learning_from_ratings_beats_showing_at_random():
    learner = "ex-ante(common=learned, priors=learned)"
    run = ea.simulate(None, ["random", "collaborative", learner], beta=0.3, warmup=20, **SIZE)
    assert surely_above(run, "collaborative", "random")
    assert surely_above(run, learner, "random")
    assert run.about["recommenders"][2]["knows"] == ["laws"]


def test_questions_are_worth_something():
    run = ea.simulate(None, "ex-ante(priors=learned)", questions=80, prior_variance=1, **SIZE)
    welfare = run.sides()["questions"].summary("questions").filter(metric="welfare")
    assert welfare["questions"].to_list() == [0, 10, 20, 40, 80]
    assert welfare["mean"][4] > welfare["mean"][0] + 0.03
    assert welfare["mean"][4] == mean_of(run, "ex-ante(priors=learned)", "welfare")


def test_balanced_starts_at_ex_ante_and_buys_what_it_prices():
    free, spread, wide = "balanced(price=0)", "balanced(narrowness=0)", "balanced(crowding=0, narrowness=3)"
    run = ea.simulate(None, ["ex-ante", free, spread, wide], beta=0.3, **SIZE)
    assert mean_of(run, free, "welfare") == pytest.approx(mean_of(run, "ex-ante", "welfare"))
    assert surely_above(run, "ex-ante", spread, "homogeneity")
    assert surely_above(run, wide, "ex-ante", "diversity")


@pytest.mark.parametrize(
    "settings",
    [
        {"rho": 1},
        {"rho": 0, "beta": 1},
        {"beta": 0, "prior_variance": 0},
        {"variance": 0},
        {"items": 1, "periods": 1},
        {"items": 50, "slate": 50},
        {"own_rho": 0.1, "prior_bias": 2, "believed_rho": 0.99, "disclosure_noise": 1},
    ],
)
def test_every_recommender_copes_with_degenerate_worlds(settings):
    names = "random,popular,collaborative,ex-post,ex-post-beliefs,ex-ante,balanced(common=learned, priors=learned)"
    run = ea.simulate(
        None, names, **{"items": 12, "users": 3, "periods": 6, "populations": 1, "questions": 1} | settings
    )
    assert (run.populations["regret"] >= -1e-12).all(ignore_nulls=False)
