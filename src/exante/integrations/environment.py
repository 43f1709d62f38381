"""The simulator as a Gymnasium environment: the agent is the recommender, and an episode is one user's periods."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from exante.beliefs.choice import NOTHING
from exante.recommenders.entries import Entry
from exante.recommenders.view import View
from exante.simulation.cell import Cell
from exante.simulation.loop import Episode
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.world.draws import Block, Population
from exante.world.settings import Experiment, Settings, Size
from exante.world.world import World, checked_world

Observation = dict[str, Any]
Info = dict[str, Any]

_OF_A_CROWD = ("users", "questions", "warmup", "crowd_every", "local_distance")
_LARGEST = float(np.finfo(np.float32).max)


class _Options(Settings):
    num_envs: Size


class _Relay:
    """Stands where a recommender would, and hands on the agent's action."""

    slates: Ints

    def __deepcopy__(self, memo: Any) -> "_Relay":
        return self

    def recommend(self, view: View) -> Ints:
        return self.slates


class _Users:
    """Users of one population who go through their episodes in step. Both environments are views of this."""

    def __init__(self, world: World | None, count: int, settings: dict[str, Any]) -> None:
        world = World() if world is None else checked_world(world)
        for name in settings.keys() & _OF_A_CROWD:
            raise InputError(f"{name} has no part in an environment; leave it out")
        experiment = Experiment.checked(settings | {"users": max(world.fixed.get("users", count), count)})
        if experiment.disclosure != "common":
            raise InputError("disclosure must be 'common' in an environment, since an action holds no predictions")
        self._cell, self._count, items = Cell(world, experiment), count, world.space.size
        self._rows, self._relay = np.arange(count)[:, None], _Relay()
        self._population: Population | None = None
        self.period = experiment.periods
        self.actions = gym.spaces.MultiDiscrete([items] * experiment.slate)
        self.observations = gym.spaces.Dict(
            period=gym.spaces.Discrete(experiment.periods + 1),
            tried=gym.spaces.MultiBinary(items),
            shown=gym.spaces.MultiBinary(items),
            ratings=gym.spaces.Box(-_LARGEST, _LARGEST, (items,)),
        )

    @property
    def finished(self) -> bool:
        return self.period == self._cell.experiment.periods

    def reset(self, rng: np.random.Generator, seed: int | None) -> Observation:
        """New users. The population, and so what its items are worth, changes only with a seed."""
        world, experiment = self._cell.world, self._cell.experiment
        if seed is not None or self._population is None:
            number = int(rng.integers(world.fixed.get("populations", 1)))
            self._population = Population(int(rng.integers(2**63)) if seed is None else seed, number)
        first = int(rng.integers(world.fixed.get("users", 2**62) - self._count + 1))
        block = Block(self._population, range(first, first + self._count))
        drawn = [(block, world.draw(block, experiment.periods))]
        self._episode, self.period = Episode(self._cell, Entry("agent", "agent", self._relay), drawn), 0
        self._shown = np.zeros((self._count, world.space.size + 1), np.int8)  # the last column absorbs NOTHING
        self._ratings = np.zeros((self._count, world.space.size), np.float32)
        if past := self._episode.people.past:
            users, items, ratings = past.warmup()
            own = users < self._count
            self._ratings[users[own], items[own]] = ratings[own]
        return self._observe()

    def step(self, actions: Any) -> tuple[Observation, Floats, Info]:
        """Show the slates, and let the users choose until the next ones are due."""
        if self.finished:
            raise gym.error.ResetNeeded("there is no episode under way; call reset()")
        experiment, episode, first = self._cell.experiment, self._episode, self.period
        self._relay.slates = slates = self._slates(actions)
        self._shown[self._rows, slates] = 1
        self.period = min(first + experiment.every, experiment.periods)
        for period in range(first, self.period):
            episode.advance(period)
        items, values = episode.paths[:, first : self.period], episode.values[:, first : self.period]
        self._ratings[self._rows, items] = values
        return self._observe(), values.sum(axis=1), {"followed": (slates == items[:, :1]).any(axis=1)}

    def _slates(self, actions: Any) -> Ints:
        """The actions less what she has tried and what repeats, so that every action in the space is allowed."""
        actions, (users, items), width = np.asarray(actions), self._ratings.shape, self._cell.experiment.slate
        if (
            actions.size != users * width
            or actions.dtype.kind not in "iu"
            or not 0 <= actions.min() <= actions.max() < items
        ):
            raise InputError(f"an action must be {width} whole number(s) from 0 to {items - 1} for each user")
        slates = np.sort(actions.reshape(users, width).astype(np.int32), axis=1)
        repeats = np.diff(slates, axis=1, prepend=NOTHING) == 0
        return np.where(repeats | self._episode.people.tried[self._rows, slates], NOTHING, slates)

    def _observe(self) -> Observation:
        return {
            "period": np.full(self._count, self.period),
            "tried": self._episode.people.tried.astype(np.int8),
            "shown": self._shown[:, :-1].copy(),
            "ratings": self._ratings.copy(),
        }


class RecommendationEnv(gym.Env[Observation, Ints]):
    """An action is a slate, and the reward is the value of what she then takes, shown or not, until the next slate.

    `settings` are those of `simulate` that concern one user, such as `periods`, `slate` and `every`. The agent sees
    what a platform would: the `period`, and for each item whether it was `tried`, whether `shown`, and her `ratings`.
    """

    def __init__(self, world: World | None = None, **settings: Any) -> None:
        self._users = _Users(world, 1, settings)
        self.action_space, self.observation_space = self._users.actions, self._users.observations

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        return _first(self._users.reset(self.np_random, seed)), {}

    def step(self, action: Ints) -> tuple[Observation, float, bool, bool, Info]:
        observation, rewards, info = self._users.step(action)
        return _first(observation), float(rewards[0]), self._users.finished, False, _first(info)


class RecommendationVectorEnv(VectorEnv[Observation, Ints, Any]):
    """`RecommendationEnv` for `num_envs` users of one population, stepped as one batch. They all end together."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, world: World | None = None, num_envs: int = 64, **settings: Any) -> None:
        self.num_envs = _Options.checked({"num_envs": num_envs}).num_envs
        self._users, self._ended = _Users(world, self.num_envs, settings), False
        self.single_action_space, self.single_observation_space = self._users.actions, self._users.observations
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._ended = False
        return self._users.reset(self.np_random, seed), {}

    def step(self, actions: Ints) -> tuple[Observation, Floats, Any, Any, Info]:
        rewards: Floats
        if self._ended:
            (observation, info), rewards = self.reset(), np.zeros(self.num_envs)
        else:
            observation, rewards, info = self._users.step(actions)
            info |= {f"_{key}": np.ones(self.num_envs, bool) for key in info}
            self._ended = self._users.finished
        return observation, rewards, np.full(self.num_envs, self._ended), np.zeros(self.num_envs, bool), info


def _first(batch: dict[str, Any]) -> dict[str, Any]:
    return {name: values[0] for name, values in batch.items()}
