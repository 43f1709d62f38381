"""The belief model: what she expects of an item now, and how sure she is.

She is a Gaussian learner who knows only what is public (an item's average, fame and content), her own ratings, and
what she was shown. Where she has stated a belief, it stands.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from exante.models.content import Content, rarest, standardised
from exante.models.history.cells import Cells, table_of
from exante.models.history.events import Events, Statements
from exante.models.history.people import People
from exante.models.learning.nearby import Nearby
from exante.models.learning.taste import learn_tastes
from exante.support.arrays import Floats, Ints

AVERAGE_PRIOR_RATINGS = 4.0
"""A public average is drawn toward the overall mean as if by this many ratings."""
AVERAGE = 0
LEVEL, TASTE, STATED = range(3)


@dataclass(frozen=True)
class Public:
    """What anyone can look up. Inside the belief model, ratings are standardised."""

    centre: float
    spread: float
    cues: Floats
    """A row for each item: its average, fame, traits and 1."""
    obscurity: Floats
    """From 1 for an item that nobody has rated toward 0."""


def public_knowledge(taken: Events, content: Content, centre: float, spread: float) -> Public:
    rated, n_items = taken.valued(), len(content.topics)
    raters, takers = (np.bincount(events.items, minlength=n_items) for events in (rated, taken))
    average = np.bincount(rated.items, (rated.values - centre) / spread, n_items) / (raters + AVERAGE_PRIOR_RATINGS)
    cues = table_of(average, standardised(np.log1p(takers), takers + 1e-3), content.traits, np.ones(n_items))
    return Public(centre, spread, cues, ((1 + raters) ** -0.5).astype(np.float32))


@dataclass(frozen=True)
class Doubt:
    """Her variance weighs a constant, the item's obscurity, her own inexperience, and what nearby ratings leave."""

    weights: Floats
    certainty_ends: tuple[float, float] = (1.0, 5.0)
    by_certainty: tuple[float, float] = (0.5, 1.0)
    """A stated certainty multiplies the variance by the first, plus the second times her unsureness from 0 to 1."""
    error: float | None = None
    """The relative standard error of the variance's scale; None unless statements of belief measured it."""

    def unsureness(self, certainties: Floats) -> Floats:
        low, high = self.certainty_ends
        return np.clip((high - certainties) / (high - low), 0, 1)

    def as_stated(self, variances: Floats, certainties: Floats, sds: Floats) -> Floats:
        """`variances` corrected by whatever she said of her sureness."""
        factor = self.by_certainty[0] + self.by_certainty[1] * self.unsureness(certainties)
        return np.where(np.isnan(sds), variances * np.where(np.isnan(factor), 1, factor), sds**2)


@dataclass(frozen=True)
class Beliefs:
    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class BeliefModel:
    public: Public
    prior: Floats
    """The weight of each cue in what a newcomer expects."""
    gains: Floats
    """How fully she learns her `LEVEL` and `TASTE` from ratings, and how far `STATED` beliefs carry to other items."""
    doubt: Doubt
    reputations: Floats
    """What people expect of each item beyond its cues."""
    nearby: Nearby | None = None
    private_variance: float = 0.15
    """Of her true belief about this model's, from all that she knows and the log does not."""
    calibrated: bool = False
    """Whether stated beliefs calibrated the model."""

    @cached_property
    def precision(self) -> Floats:
        """Of her own weights. She learns none on the average, which holds her own rating and would flatter itself."""
        return np.array([0.001] + [0.07] * (self.public.cues.shape[1] - 2) + [0.45]) ** -2

    @cached_property
    def typical_variance(self) -> float:
        """Of a belief about a fairly well-known item, in rating units."""
        return float(self.doubt.weights @ [1, 0.15, 0.3, 1]) * self.public.spread**2

    def beliefs(self, people: People, cells: Cells, trust: float) -> Beliefs:
        """In rating units, after the predictions that she was shown, and overruled by what she has stated."""
        beliefs = self.inferred(people, cells)
        mean, variance = beliefs.mean.reshape(-1), beliefs.variance.reshape(-1)
        if len(shown := people.shown.valued()):
            here, seen = cells.find(shown)
            mean[here], variance[here] = told(mean[here], variance[here], shown.values[seen], self.resistance(trust))
        if len(stated := people.stated):
            here, said = cells.find(stated)
            mean[here] = stated.values[said]
            variance[here] = self.doubt.as_stated(variance[here], stated.certainties[said], stated.sds[said])
        return beliefs

    def resistance(self, trust: float) -> float:
        """For `told`: the noise that she reads into a prediction, so that a typical belief moves `trust` of the way."""
        return ((1 - trust) * self.typical_variance + 1e-12) / max(trust, 1e-20)

    def inferred(self, people: People, cells: Cells) -> Beliefs:
        """In rating units, and without regard to what she said of, or was shown of, the very item."""
        rated, public = people.taken.valued(), self.public
        weights = self.prior + np.tensordot(self.gains, self.lessons(rated, people.stated), 1)
        in_ratings = public.spread * weights
        in_ratings[:, -1] += public.centre
        mean = cells.dots(in_ratings, public.cues)
        mean += cells.of_items(np.float32(public.spread) * self.reputations)
        constant, obscure, green, unexplored = (self.doubt.weights * public.spread**2).astype(np.float32)
        of_users = constant + green * inexperience(rated) + (0 if self.nearby else unexplored)
        variance = cells.of_users(of_users) + cells.of_items(obscure * public.obscurity)
        if self.nearby:
            expected = rated.dots(in_ratings, public.cues) + public.spread * rated.of_items(self.reputations)
            shifts, left = self.nearby.learn(rated, rated.values - expected, cells)
            mean += shifts
            variance += unexplored * left
        return Beliefs(mean, variance)

    def lessons(self, rated: Events, stated: Statements) -> Floats:
        """For each of `gains` and each user, the change in her weights if the gain were 1."""
        lessons = np.zeros((3, rated.n_rows, len(self.prior)))
        prior = np.broadcast_to(self.prior, lessons.shape[1:])
        own = self._learn(rated, prior, 0.55)
        lessons[LEVEL, :, -1], lessons[TASTE, :, :-1] = own[:, -1], own[:, :-1]
        if len(stated):
            lessons[STATED] = self._learn(stated, prior + np.tensordot(self.gains, lessons, 1), 0.4)
        return lessons

    def standard(self, ratings: Floats) -> Floats:
        return (ratings - self.public.centre) / self.public.spread

    def with_blank_item(self, counts: Ints) -> "BeliefModel":
        """With one more item, of which nothing is known."""
        public = self.public
        cues = np.vstack([public.cues, public.cues[rarest(counts)].mean(axis=0)])
        cues[-1, AVERAGE] = 0
        public = replace(public, cues=cues, obscurity=np.pad(public.obscurity, (0, 1), constant_values=1))
        nearby = self.nearby and self.nearby.with_blank_item()
        return replace(self, public=public, reputations=np.pad(self.reputations, (0, 1)), nearby=nearby)

    def _learn(self, events: Events, prior: Floats, noise: float) -> Floats:
        values = self.standard(events.values) - self.reputations[events.items]
        return learn_tastes(events, values, self.public.cues, prior, self.precision, noise).weights - prior


def told(mean: Any, variance: Any, prediction: Any, noise: Any) -> tuple[Any, Any]:
    """Her belief once she has read a prediction as her value plus noise of this variance. Takes numbers or arrays."""
    moved = variance / (variance + noise)
    return mean + moved * (prediction - mean), variance - moved * variance


def inexperience(rated: Events) -> Floats:
    return ((1 + rated.counts) ** -0.5).astype(np.float32)


def rational_believer(public: Public) -> BeliefModel:
    """The model before any calibration: she starts from the public average and learns fully from her ratings."""
    prior = np.eye(1, public.cues.shape[1], AVERAGE)[0]
    doubt = Doubt(np.array([0.5, 0.3, 0.3, 0.0]))
    return BeliefModel(public, prior, np.array([1.0, 1.0, 0.5]), doubt, np.zeros(len(public.cues), np.float32))
