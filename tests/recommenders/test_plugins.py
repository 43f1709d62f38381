import gc
from types import FunctionType, ModuleType

import numpy as np
import pytest
from dense import mean_of, paths_of

import exante as ea
from exante.world.draws import Block, Population

SIZE = {"items": 30, "users": 3, "periods": 4, "populations": 1}


class Spy:
    def __init__(self, knows=(), asks=0):
        self.knows, self.asks, self.views = knows, asks, []

    def __deepcopy__(self, memo):
        return self

    def ask(self, view):
        return view.top(np.arange(view.items), min(self.asks, view.questions_left[0]))

    def recommend(self, view):
        self.views.append(view)
        return view.top(-np.arange(view.items))


def reachable_arrays(root):
    found, seen, waiting = [], set(), [root]
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, type | ModuleType | FunctionType):
            continue
        seen.add(id(each))
        waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
        found += [each.ravel()] if isinstance(each, np.ndarray) and each.dtype == float else []
    return np.concatenate(found)


@pytest.mark.parametrize("knows", [(), ("laws",), ("common",), ("priors",), ("values",)])
def test_a_plugin_can_reach_only_what_it_declared(knows):
    spy, world = Spy(knows), ea.World(ea.Ring(30))
    run = ea.simulate(world, spy, users=3, periods=4, populations=1, seed=77, warmup=2, keep="paths")
    draws = world.draw(Block(Population(77, 0), range(3)), 4)
    common, priors = 0.5 * draws.common[:30], 0.5 * 0.1**0.5 * draws.prior[:, :30]
    untried = np.setdiff1d(np.arange(30), paths_of(run, "Spy"))
    secrets = {"common": common, "priors": priors, "values": priors + 0.5 * draws.taste[:, :30] + common}
    secrets |= {"raw": np.vstack([draws.common, draws.prior, draws.taste])}
    within_reach = reachable_arrays(spy.views[-1])
    for name, secret in secrets.items():
        leaked = np.isclose(secret[..., untried].reshape(-1, 1), within_reach, rtol=0, atol=1e-12).any()
        assert leaked == (name in knows), name
    assert spy.views[0].rng.bit_generator.seed_seq.spawn_key == ()
    assert 77 not in spy.views[0].rng.bit_generator.seed_seq.entropy
    assert run.about["recommenders"][0]["knows"] == list(knows)


def test_the_view_holds_the_log_the_warmup_and_true_answers():
    spy = Spy(knows=("priors",), asks=2)
    run = ea.simulate(None, spy, questions=3, warmup=5, keep="paths", **SIZE)
    first, last = spy.views[0], spy.views[-1]
    np.testing.assert_array_equal(last.choices, paths_of(run, "Spy")[:, :3])
    assert last.slates.shape == (3, 3, 1)
    np.testing.assert_allclose(first.answers.value, first.priors[first.answers.user, first.answers.item])
    assert np.bincount(last.answers.user).tolist() == [3, 3, 3]
    assert np.bincount(last.log().user).tolist() == [3] * 3 + [4] * 5
    with pytest.raises(ValueError, match="read-only"):
        last.tried[0, 0] = True


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda view: np.zeros(3, int), r"period 1 returned shape \(3,\)"),
        (lambda view: np.zeros((3, 5), int), r"period 1 returned shape \(3, 5\)"),
        (lambda view: None, "period 1 returned shape"),
        (lambda view: np.full((3, 2), 7), "period 1 returned item 7 twice for user 0"),
        (lambda view: view.choices[:, -1:], r"period 2 returned item \d+ for user 0, who has tried it"),
        (lambda view: np.full((3, 1), np.nan), "period 1 returned NaN"),
        (lambda view: np.full((3, 1), 0.5), "not item numbers"),
        (lambda view: np.full((3, 1), 2**32), "items are 0 to 29"),
        (lambda view: (view.top(np.ones(30)), np.full((3, 2), np.nan)), "NaN or infinity as a prediction"),
        (lambda view: view.top(np.full(30, np.nan)), "period 1 raised ValueError: scores hold NaN"),
        (lambda view: view.top(np.ones(30) * (1 / (2 - view.period))), "period 3 raised ZeroDivisionError"),
    ],
)
def test_a_fault_names_the_plugin_and_the_period(answer, message):
    faulty = type("Faulty", (), {"recommend": staticmethod(answer)})
    with pytest.raises(ea.ExanteError, match=f"recommender 'Faulty' in .*{message}"):
        ea.simulate(None, faulty, slate=2, **SIZE)


def test_the_budget_of_questions_binds():
    class Nosy(Spy):
        def ask(self, view):
            return view.top(np.ones(view.items), 2)

    with pytest.raises(ea.ExanteError, match="period 2 asked user 0 more questions than her budget"):
        ea.simulate(None, Nosy, questions=3, **SIZE)


def test_an_empty_slate_is_no_recommendation():
    silent = type("Silent", (), {"recommend": lambda self, view: np.full((view.users, 1), -1)})
    run = ea.simulate(None, ["none", silent], **SIZE)
    assert mean_of(run, "Silent", "changed_share") == 0
    assert mean_of(run, "Silent", "compliance") is None


@pytest.mark.parametrize(
    "name",
    [
        "random",
        "popular",
        "collaborative",
        "ex-post",
        "ex-post-beliefs",
        "ex-ante",
        "balanced",
        "ex-ante(common=learned, priors=learned)",
    ],
)
def test_built_in_recommenders_conform(name):
    assert "a catalogue that runs out" in ea.check(name)


def test_the_check_finds_unseeded_randomness_and_a_careless_top():
    class Unseeded:
        def recommend(self, view):
            return view.top(np.random.default_rng().random(view.items))

    class Careless:
        def recommend(self, view):
            return np.argsort(view.tried, axis=1)[:, : view.slate]

    with pytest.raises(ea.ExanteError, match="did not repeat itself"):
        ea.check(Unseeded)
    with pytest.raises(ea.ExanteError, match=r"a catalogue that runs out.*who has tried it"):
        ea.check(Careless)
