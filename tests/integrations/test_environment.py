import runpy
from pathlib import Path

import numpy as np
import pytest
import small_log

import exante as ea

gym = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

from exante.integrations import RecommendationEnv, RecommendationVectorEnv  # noqa: E402

RING = ea.World(ea.Ring(200))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make_world", [lambda: RING, lambda: small_log.model().world()], ids=["ring", "fitted"])
def test_gymnasiums_checker_passes(make_world):
    check_env(RecommendationEnv(make_world(), periods=6, slate=3, every=2), skip_render_check=True)


def test_rewards_are_the_values_that_simulate_gives_for_the_same_slates():
    rng = np.random.default_rng(0)
    world = ea.World.from_arrays(common=rng.normal(size=200), own=rng.normal(size=(5, 200)), prior=rng.random((5, 200)))

    class InTurn:
        def recommend(self, view):
            return np.where(view.tried[:, [view.period]], -1, view.period)

    paths = ea.simulate(world, InTurn(), periods=8, every=2, keep="paths").paths()
    env = RecommendationVectorEnv(world, 5, periods=8, every=2)
    env.reset(seed=1)
    rewards = [env.step(np.full((5, 1), period))[1] for period in range(0, 8, 2)]
    assert pytest.approx(paths["value"].to_numpy().reshape(5, 4, 2).sum(axis=2)) == np.array(rewards).T


def test_the_vector_environment_keeps_to_gymnasiums_protocol():
    env = gym.wrappers.vector.RecordEpisodeStatistics(RecommendationVectorEnv(RING, 4, periods=3, slate=2))
    assert env.reset(seed=0)[0] in env.observation_space
    steps = [env.step(env.action_space.sample()) for _ in range(7)]
    assert all(step[0] in env.observation_space for step in steps)
    assert [step[0]["period"][0] for step in steps] == [1, 2, 3, 0, 1, 2, 3]
    assert [step[2].all() for step in steps] == [False, False, True, False, False, False, True]
    assert steps[2][4]["episode"]["r"] == pytest.approx(sum(step[1] for step in steps[:3]))
    assert (steps[2][0]["tried"] != steps[6][0]["tried"]).any()


def test_a_fitted_user_starts_with_her_real_ratings():
    seen, _ = RecommendationEnv(small_log.model().world()).reset(seed=0)
    tried = seen["tried"] == 1
    assert tried.sum() == 20
    assert (small_log.RATINGS[:, tried] == seen["ratings"][tried]).all(axis=1).any()


def test_misuse_is_named():
    env = RecommendationEnv(RING)
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0])
    env.reset()
    with pytest.raises(ea.ExanteError, match="from 0 to 199"):
        env.step([200])
    with pytest.raises(ea.ExanteError, match="disclosure must be 'common'"):
        RecommendationEnv(RING, disclosure="prediction")


def test_the_example_agent_learns(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gym_agent.py"))
    first, *_, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last > first + 0.3
