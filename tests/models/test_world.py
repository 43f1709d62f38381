import numpy as np
import polars as pl
import pytest
import small_log
from scipy.special import softmax

import exante as ea
from exante.models.advice.outlook import beliefs_of, next_logits
from exante.models.history.cells import Everything
from exante.models.world.rankers import ByGain, ByRating
from exante.models.world.world import FittedWorld
from exante.world.draws import Block, Population

SMALL = {"users": 12, "periods": 6, "populations": 4, "progress": False}


@pytest.fixture(scope="module")
def model():
    return small_log.model()


def views(world, **settings):
    seen = []

    class Spy:
        def recommend(self, view):
            seen.append(view)
            return view.top(np.zeros(view.items))

    ea.simulate(world, Spy(), **SMALL | {"populations": 1} | settings)
    return seen


def test_values_are_drawn_from_the_posterior_and_not_set_to_the_predictions(model):
    world, user = FittedWorld(model._fitted, among=np.array([3])), small_log.USER_IDS[3]
    draws = [world.draw(Block(Population(0, number), range(1)), 1) for number in range(300)]
    values = np.array([(each.prior + each.taste + each.common)[0, : small_log.ITEMS] for each in draws])
    predicted = model.predict(pl.DataFrame({"user": user, "item": model._fitted.items}))
    pairs = Everything(1, small_log.ITEMS).listed()
    deviations = model._fitted.rating.sd(model._fitted.rating.tastes(model._fitted.people([user])), pairs)
    assert values.std(axis=0) == pytest.approx(deviations, rel=0.2)
    ratings = world.realised(values)
    assert ratings.mean(axis=0) == pytest.approx(predicted["rating"].to_numpy(), abs=0.12)
    assert set(np.unique(ratings)) <= set(np.arange(1, 5.5, 0.5))
    assert draws[0].prior[0, : small_log.ITEMS].clip(1, 5) == pytest.approx(predicted["belief"].to_numpy(), abs=1e-4)


def test_unaided_choices_follow_the_choice_model(model, monkeypatch):
    monkeypatch.setattr("exante.models.world.past.REFRESH", 10**9)
    world, fitted = FittedWorld(model._fitted, among=np.array([3])), model._fitted
    people, everything = fitted.people_at([3] * 4000), Everything(4000, small_log.ITEMS)
    past = world.past([Block(Population(0, 0), range(4000))], 2)
    tried = np.zeros((4000, small_log.ITEMS), bool)
    tried[past.tried] = True
    worth = fitted.belief.beliefs(people, everything, 0.5).mean
    chances = softmax(next_logits(fitted, people[:1], fitted.latest, beliefs_of(fitted, people[:1]))[0].astype(float))
    odds = chances / (1 - chances)
    for period, expected in enumerate([chances, chances * (odds.sum() - odds)]):  # a logit without replacement
        items = past.choose(worth, tried, None, np.random.default_rng(period).random(4000))
        errors = np.bincount(items, minlength=small_log.ITEMS) / 4000 - expected
        assert np.abs(errors).max() < 4 * np.sqrt(expected.max() / 4000)
        tried[np.arange(4000), items] = True
        past.record(items, np.full(4000, 3.0))


def test_a_recommender_gets_the_real_log_and_nothing_hidden(model):
    view = views(model.world())[0]
    assert (view.laws, view.common, view.priors, view.values, view.learned) == (None,) * 5
    assert len(view.warmup.item) == len(small_log.ratings)
    for row, user in enumerate(view.user_ids):
        own = view.warmup.user == row
        real = dict(small_log.ratings.filter(user=user).select("item", "rating").rows())
        assert dict(zip(np.take(view.space.ids, view.warmup.item[own]), view.warmup.value[own], strict=True)) == real
    assert (view.tried.sum(axis=1) == 20 + SMALL["periods"]).all()


@pytest.mark.parametrize("by", ["rating", "gain"])
def test_the_rankings_are_those_that_recommend_ships(model, by):
    checked = []

    class Checked(ByGain if by == "gain" else ByRating):
        def recommend(self, view):
            slates, predictions = super().recommend(view)
            for row, user in enumerate(view.user_ids):
                since = dict(zip(np.take(view.space.ids, view.choices[row]), view.ratings[row], strict=True))
                shipped = model.recommend(user, 9, by, ratings=since or None)["item"].to_list()
                fresh = [item for item in shipped if not view.stale[row, view.space.ids.index(item)]]
                checked.append(np.take(view.space.ids, slates[row]).tolist() == fresh[:3])
            return slates, predictions

    ea.simulate(model.world(), Checked(), users=4, periods=2, populations=1, slate=3)
    assert checked == [True] * 8


def test_every_recommender_works_and_knowledge_pays(model):
    names = "none,random,popular,collaborative,by-rating,by-gain,partial,ex-post,ex-ante,balanced,omniscient"
    run = ea.simulate(model.world(), names, **SMALL | {"users": 30})
    welfare = dict(run.summary().filter(metric="welfare").select("recommender", "mean").rows())
    assert welfare["omniscient"] > welfare["ex-post"] > welfare["none"] + 0.2
    assert min(welfare["by-rating"], welfare["by-gain"], welfare["ex-ante"]) > welfare["random"] + 0.1


def test_an_unnoticed_recommender_changes_nothing_on_any_number_of_threads(model):
    runs = [ea.simulate(model.world(), "none,by-rating", attention=0, threads=threads, **SMALL) for threads in (1, 2)]
    assert runs[0].summary().equals(runs[1].summary())
    assert runs[0].summary().filter(metric="changed_share")["mean"].to_list() == [0, 0]


def test_a_study_file_names_a_saved_model(model, tmp_path):
    model.save(tmp_path / "model.exante")
    (tmp_path / "study.toml").write_text('world = {model = "model.exante"}\nusers = 12\nperiods = 6\npopulations = 4')
    assert (
        ea.run(tmp_path / "study.toml", progress=False).summary().equals(ea.simulate(model.world(), **SMALL).summary())
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rho": 0.5}, "rho has no part in a fitted world"),
        ({"warmup": 5}, "warmup has no part in a fitted world"),
        ({"users": 61}, "users must be at most 60"),
        ({"periods": 61}, "have 61 items left"),
    ],
)
def test_what_a_fitted_world_cannot_hold_is_refused(model, settings, message):
    with pytest.raises(ea.ExanteError, match=message):
        ea.simulate(model.world(), **SMALL | settings)


def test_the_shipped_rankings_need_a_fitted_world():
    with pytest.raises(ea.ExanteError, match=r"'by-gain'.*needs a fitted world"):
        ea.simulate(None, "by-gain", **SMALL)
