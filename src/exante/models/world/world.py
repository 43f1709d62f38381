"""The fitted models as a world to simulate: real items, real users, and true values drawn from the posterior."""

import dataclasses
import hashlib
import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exante.data.log import Scale
from exante.models.advice.gain import LOGISTIC_PER_NORMAL, anyway
from exante.models.advice.outlook import beliefs_of, next_logits
from exante.models.choice.model import chances_of
from exante.models.fitted import Fitted
from exante.models.history.cells import Everything
from exante.models.history.people import People
from exante.models.learning.taste import Tastes
from exante.models.world.past import FittedPast
from exante.models.world.uncertainty import assumed_uncertainty, true_uncertainty
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError
from exante.support.lanes import padded_copy
from exante.world.covariance import Uncertainty
from exante.world.draws import Block, Draws, Mix, Population, Stream, normals
from exante.world.low_rank import Directions
from exante.world.past import Past
from exante.world.settings import Experiment
from exante.world.world import World

_AVERAGED_USERS = 500
_FITTED_INSTEAD = ("choice_noise", "prior_bias", "believed_rho", "believed_variance", "warmup")


class FittedItems(Directions):
    """Items lie close together when the same people take them, and when their content is alike."""

    def __init__(self, fitted: Fitted) -> None:
        vectors = fitted.item_vectors  # without a column if nobody took two items and none has content
        super().__init__(vectors.astype(float) if vectors.size else np.zeros((len(vectors), 1)), fitted.items)


class _Averages(NamedTuple):
    """Over users, in rating units."""

    weights: Floats
    gap: Floats
    """By item: its predicted rating less what users expect of it."""
    true: Uncertainty
    assumed: Uncertainty


class FittedWorld(World):
    """Each population is a sample of the real users, or of those `among`, at the end of the log or each at her `now`.

    A value is the rating that she would give. It comes from one draw of the items' factors for the population, one of
    her taste, and her noise, and is put on the rating scale. She expects what the belief model says.

    People rate what they chose, so a log may flatter the rest. `flattery` is how much less than predicted she likes an
    item that she would never take unaided, against one that she surely would, in standard deviations of ratings.
    """

    effort = 40.0

    def __init__(
        self, fitted: Fitted, among: Ints | None = None, now: Floats | None = None, flattery: float = 0.0
    ) -> None:
        if fitted.rating is None or fitted.belief is None:
            raise InputError("a world needs ratings, which are its values, and this log has none")
        super().__init__(FittedItems(fitted), own_weight=1.0, common_weight=1.0, prior_variance=0.0)
        self.settings |= dict.fromkeys(("rho", "own_rho", "variance", "own_variance"))
        self._fitted, self._belief, self._flattery = fitted, fitted.belief, flattery
        self._rating, self._now = fitted.rating, np.full(len(fitted.users), fitted.latest) if now is None else now
        self._among = np.flatnonzero(fitted.everyone.taken.counts) if among is None else among
        self.attention, self.risk_aversion = fitted.influence.attention, fitted.weight_on_risk
        trust = fitted.influence.trust
        self.distrust = math.sqrt(max(1 - trust, 1e-6) / trust) if trust else math.inf

    def __repr__(self) -> str:
        return f"<exante.World fitted to {len(self._fitted.users):,} users and {self.space.size:,} items>"

    def varied(self, **tastes: float | None) -> World:
        for name in tastes:
            raise InputError(f"{name} has no part in a fitted world, whose values come from the log; leave it out")
        return self

    def check(self, experiment: Experiment) -> None:
        for name in _FITTED_INSTEAD:
            if getattr(experiment, name) != Experiment.model_fields[name].default:
                raise InputError(f"{name} has no part in a fitted world, which takes that from the log; leave it out")
        if experiment.users > (most := len(self.eligible(experiment.periods))):
            raise InputError(
                f"users must be at most {most:,}, not {experiment.users:,}: no more of the log's users have "
                f"{experiment.periods:,} items left to take"
            )

    def eligible(self, periods: int) -> Ints:
        """The users who have enough items left."""
        return self._among[self._fitted.everyone.taken.counts[self._among] + periods <= self.space.size]

    def codes(self, population: Population, users: Sequence[int], periods: int) -> Ints:
        """Which of the log's users these are."""
        order = population.once(
            ("users", self, periods), lambda: population.stream(Stream.USERS).permutation(self.eligible(periods))
        )
        return order[np.array(users) % len(order)]

    @cached_property
    def fingerprint(self) -> Hashable:
        digest = hashlib.sha256(self._among.tobytes() + self._now.tobytes())
        _feed(digest, self._fitted)
        return "fitted", digest.hexdigest(), self._flattery

    @property
    def scales(self) -> Mix:
        return Mix(1.0, 1.0, 1.0)

    def uncertainty(self, rho: float | None = None, variance: float | None = None) -> Uncertainty:
        return self._averages.true

    def assumed(self, experiment: Experiment) -> Uncertainty:
        return self._averages.assumed

    def common(self, population: Population) -> Floats:
        """How far each item's mean value over users lies from what they expect of it."""
        averages, errors = self._averages, self._item_errors(population)
        return padded_copy(averages.gap + errors @ averages.weights[: errors.shape[1]])

    def draw(self, block: Block, periods: int) -> Draws:
        people = self._fitted.people_at(self.codes(block.population, block.users, periods))
        common = block.population.once(("common", self), lambda: self.common(block.population))
        _, shocks, luck, caution = block.randomness(1, self._rating.design.shape[1], periods)
        expected, values = padded_copy(self._expected(people)), padded_copy(self._values(people, block, shocks))
        return Draws(expected, values - expected - common, common, luck, caution)

    def realised(self, values: Floats) -> Floats:
        scale = self._rating.scale
        if scale.step:
            values[:] = scale.low + scale.step * np.round((values - scale.low) / scale.step)
        return values.clip(scale.low, scale.high, out=values)

    def past(self, blocks: Sequence[Block], periods: int) -> Past:
        codes = self.codes(blocks[0].population, range(blocks[0].users.start, blocks[-1].users.stop), periods)
        return FittedPast(
            self._fitted,
            codes,
            self._now[codes],
            blocks,
            lambda people: self._predicted(people, self._rating.tastes(people)) - self._averages.gap,
        )

    def _expected(self, people: People) -> Floats:
        everything = Everything(len(people), self.space.size)
        return self._belief.beliefs(people, everything, self._fitted.influence.trust).mean

    def _predicted(self, people: People, tastes: Tastes) -> Floats:
        return self._rating.mean(people, tastes, Everything(len(people), self.space.size))

    def _item_errors(self, population: Population) -> Floats:
        """The items' true factors less their posterior means."""
        variances = self._rating.design_variances
        return population.once(
            ("errors", self),
            lambda: np.sqrt(variances) * population.stream(Stream.COMMON).standard_normal(variances.shape, np.float32),
        )

    def _values(self, people: People, block: Block, shocks: Floats) -> Floats:
        rating, errors, tastes = self._rating, self._item_errors(block.population), self._rating.tastes(people)
        width = rating.design.shape[1]
        offsets = np.linalg.solve(tastes.roots[:, :width, :width].mT, shocks[:, :width, None])[..., 0]
        rng = block.stream(Stream.RATING_NOISE)
        unknown = normals(rng, len(people), self.space.size)[:, : self.space.size] * np.sqrt(tastes.noise)[:, None]
        unknown += offsets.astype(np.float32) @ rating.design.T - np.vecdot(offsets, tastes.anchors)[:, None]
        unknown += (tastes.weights + offsets)[:, : errors.shape[1]].astype(np.float32) @ errors.T
        deviations = rating.spread * unknown.std(axis=1, keepdims=True)
        if self._flattery:
            chances = chances_of(
                next_logits(self._fitted, people, self._fitted.latest, beliefs_of(self._fitted, people))
            )
            familiar = anyway(chances, self._fitted.horizons(people)[:, None])
            unknown += self._flattery * (familiar - np.vecdot(chances, familiar)[:, None])
        return _before_clipping(self._predicted(people, tastes), deviations, rating.scale) + rating.spread * unknown

    @cached_property
    def _averages(self) -> _Averages:
        everyone = np.flatnonzero(self._fitted.everyone.taken.counts)
        people = self._fitted.people_at(np.random.default_rng(0).permutation(everyone)[:_AVERAGED_USERS])
        tastes = self._rating.tastes(people)
        gap = (self._predicted(people, tastes) - self._expected(people)).mean(axis=0, dtype=float)
        weights = self._rating.spread * tastes.weights.mean(axis=0)
        return _Averages(
            weights,
            gap,
            true_uncertainty(self._rating, tastes, weights, gap),
            assumed_uncertainty(self._belief, people),
        )


def _before_clipping(means: Floats, deviations: Floats, scale: Scale) -> Floats:
    """Where to centre draws so that they have about these means once the ends of the scale have cut them off."""
    centres, width = means, (LOGISTIC_PER_NORMAL * deviations + 1e-9).astype(np.float32)
    for _ in range(2):
        above, below = (
            np.log1p(np.exp((past / width).clip(max=30))) for past in (centres - scale.high, scale.low - centres)
        )
        centres = means + width * (above - below)
    return centres


def _feed(digest: Any, part: Any) -> None:
    if dataclasses.is_dataclass(part):
        for field in dataclasses.fields(part):
            if field.name != "account":  # it names the files, which may move
                _feed(digest, getattr(part, field.name))
    else:
        digest.update(np.ascontiguousarray(part) if isinstance(part, np.ndarray) else repr(part).encode())
