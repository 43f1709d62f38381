import importlib.util

import numpy as np
import pytest
import small_log
from scipy import sparse

import exante as ea
from exante.integrations import Implicit, LensKit

SMALL = {"users": 10, "periods": 7, "populations": 2, "progress": False}


def first_slates(adapter, **settings):
    """The view and the slates of the first period, in a fitted world."""
    seen = []

    class Spy:
        def start(self, view):
            adapter.start(view)

        def recommend(self, view):
            slates = adapter.recommend(view)
            seen.append((view, slates[0] if adapter.predicts else slates))
            return seen[-1][1]

    ea.simulate(small_log.model().world(), Spy(), users=10, periods=1, populations=1, slate=3, **settings)
    return seen[0]


@pytest.mark.filterwarnings("ignore:Method expects CSR", "ignore:OpenBLAS is configured")
@pytest.mark.parametrize(
    ("module", "kind", "options"),
    [
        ("nearest_neighbours", "CosineRecommender", {"K": 80}),
        ("cpu.als", "AlternatingLeastSquares", {"factors": 4, "regularization": 1, "random_state": 0}),
    ],
)
def test_implicit_shows_what_the_library_recommends_from_the_log(module, kind, options):
    make = getattr(pytest.importorskip(f"implicit.{module}"), kind)
    view, slates = first_slates(Implicit(make(**options)))
    model, pairs = make(**options), small_log.ratings.select("user", "item").rows()
    places = [(small_log.USER_IDS.index(user), view.space.ids.index(item)) for user, item in pairs]
    taken = sparse.csr_matrix((np.ones(len(places)), tuple(zip(*places, strict=True))))
    model.fit(taken, show_progress=False)
    users = [small_log.USER_IDS.index(user) for user in view.user_ids]
    assert (slates == model.recommend(np.array(users), taken[users], N=3, recalculate_user=True)[0]).all()


def test_implicit_retrains_on_its_schedule_and_warms_up_once(monkeypatch):
    als = pytest.importorskip("implicit.cpu.als").AlternatingLeastSquares
    sizes, fit = [], als.fit
    monkeypatch.setattr(
        als, "fit", lambda self, taken, **options: (sizes.append(taken.nnz), fit(self, taken, **options))
    )
    ea.simulate(small_log.model().world(), Implicit(retrain_every=3), threads=1, **SMALL)
    assert sizes == [1200, 1230, 1260, 1230, 1260]


def test_implicit_models_are_repeatable_with_no_warm_up_and_few_items_left():
    bpr = pytest.importorskip("implicit.cpu.bpr").BayesianPersonalizedRanking
    runs = [
        ea.simulate(ea.World(ea.Ring(9)), ["implicit-als(factors=4)", Implicit(bpr(4))], slate=4, **SMALL).summary()
        for _ in range(2)
    ]
    assert runs[0].equals(runs[1])
    assert runs[0].filter(metric="compliance")["mean"].min() > 0


def test_lenskit_shows_what_the_library_recommends_and_retrains():
    lenskit = pytest.importorskip("lenskit")
    import pandas as pd
    from lenskit.basic import BiasScorer
    from lenskit.data import from_interactions_df

    view, slates = first_slates(LensKit(BiasScorer(damping=3)))
    pipeline = lenskit.topn_pipeline(BiasScorer(damping=3))
    pipeline.train(
        from_interactions_df(pd.DataFrame(dict(zip(("user_id", "item_id", "rating"), view.warmup, strict=True))))
    )
    assert slates.tolist() == [lenskit.recommend(pipeline, user, 3).ids().tolist() for user in range(10)]
    run = ea.simulate(small_log.model().world(), "none,lenskit(embedding_size=4)", disclosure="prediction", **SMALL)
    assert run.compare(run.recommenders[1]).filter(metric="welfare")["mean"].item() > 0.1


@pytest.mark.parametrize(
    ("name", "extra"), [("Implicit", "implicit"), ("LensKit", "lenskit"), ("RecommendationEnv", "gym")]
)
def test_a_missing_extra_names_the_cure(monkeypatch, name, extra):
    monkeypatch.setattr(importlib.util, "find_spec", lambda module: None)
    with pytest.raises(ea.ExanteError, match=rf"is not installed.*pip install .*\[{extra}\]"):
        getattr(importlib.import_module("exante.integrations"), name)()
