"""The choice model: a logit over her awareness and her certainty equivalent, for what she takes next unaided."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from exante.models.awareness import N_FEATURES, Awareness
from exante.models.belief import TASTE, BeliefModel
from exante.models.cells import Everything, Pairs
from exante.models.logit import Logit, fit_logit
from exante.models.people import Events, People
from exante.support.arrays import Floats, Ints

NEXT_CHOICES = 10
"""The model is fitted to predict this many of her choices after the cut."""
SAMPLED_OPTIONS = 300_000
USERS_PER_BLOCK = 128
DEFAULT = np.r_[[0.7, 0], [0.05, 0.2, 0, 0], [0.3, 0, 0.2, 0.4, 0.2], [0.5, 0.3, 0.3], [0.4] * 3, [0.2] * 3, 0.2]
"""Coefficients for a log too short to fit its own. The last weighs her certainty equivalent."""
TASTE_GAIN_SD = 0.25
"""How far from rational her learning is thought to be, before her choices are heard."""


@dataclass(frozen=True)
class ChoiceModel:
    awareness: Awareness
    coefficients: Floats
    per_rating: float
    """The weight of her certainty equivalent, per unit of the rating scale."""

    @cached_property
    def _common(self) -> Floats:
        return self.awareness.common_scores(self.coefficients)

    def scores(self, taken: Events, times: Floats, worth: Floats | None) -> Floats:
        """Users by items: logits, at most 0, and minus infinity where she has taken the item."""
        scores = self.awareness.scores(taken, times, self.coefficients, self._common)
        if worth is not None:
            scores += np.float32(self.per_rating) * worth
        scores[taken.rows, taken.items] = -np.inf
        scores -= scores.max(axis=1, keepdims=True, initial=-1e30)
        return scores


@dataclass(frozen=True)
class Trial:
    """Each user's next choices among a sample of what she could have taken."""

    pairs: Pairs
    chosen: Floats
    offsets: Floats
    """Minus the log of each option's chance of being in the sample, which makes the sample stand for the whole."""
    features: Floats

    def fit(self, *worth: Floats) -> Logit:
        """The coefficients of awareness, then of each part of her standardised certainty equivalent."""
        default = np.r_[DEFAULT[:N_FEATURES], [DEFAULT[-1]] * len(worth)]
        if not len(self.pairs):
            return Logit(default, np.eye(len(default)), 0.0, converged=False)
        features = np.column_stack([self.features, *worth]).astype(np.float32)
        return fit_logit(features, self.chosen, self.pairs.starts, self.offsets, default, strength=2.0, tolerance=0.05)


def trial_of(awareness: Awareness, taken: Events, later: Events, random: np.random.Generator) -> Trial:
    """`awareness` must not have seen the `later` events, of which each user has at least one."""
    n_users, n_items = taken.n_rows, len(awareness.counts)
    next_ones = later.take(np.arange(n_users), np.minimum(later.counts, NEXT_CHOICES))
    chances = (awareness.counts + 0.5) ** 0.8
    chances = np.minimum(chances / chances.sum() * np.clip(SAMPLED_OPTIONS / max(n_users, 1), 150, 800), 1)
    parts: list[tuple[Ints, Ints, Floats]] = [
        (np.empty(0, np.int32), np.empty(0, np.int32), np.empty((0, N_FEATURES), np.float32))
    ]
    for first in range(0, n_users, USERS_PER_BLOCK):
        rows = np.arange(first, min(first + USERS_PER_BLOCK, n_users))
        history, everything = taken.take(rows), Everything(len(rows), n_items)
        sampled = random.random(len(rows) * n_items, np.float32).reshape(-1, n_items) < chances.astype(np.float32)
        sampled.flat[everything.find(history)[0]] = False
        sampled.flat[everything.find(next_ones.take(rows))[0]] = True
        block = Pairs.of(len(rows), *np.divmod(np.flatnonzero(sampled), n_items))
        parts.append((block.rows + first, block.items, awareness.features(history, history.last_times(0.0), block)))
    rows, items, features = map(np.concatenate, zip(*parts, strict=True))
    pairs, chosen = Pairs.of(n_users, rows, items), np.zeros(len(rows))
    here, _ = pairs.find(next_ones)
    chosen[here] = 1 / next_ones.counts[rows[here]]  # each user weighs the same, however many choices she made
    return Trial(pairs, chosen, np.where(chosen > 0, 0, -np.log(chances[items])).astype(np.float32), features)


def calibrate_on_choices(belief: BeliefModel, people: People, trial: Trial) -> BeliefModel:
    """How fully she learns her taste, judged by its weight in her choices over that of the rest of her belief."""
    lessons = belief.lessons(people.taken.valued(), people.stated)
    taste = trial.pairs.dots(belief.gains[TASTE] * lessons[TASTE], belief.public.cues)
    logit = trial.fit(belief.standard(belief.inferred(people, trial.pairs).mean) - taste, taste)
    rest, own = logit.coefficients[-2:]
    if rest < 2 * logit.standard_errors[-2]:
        return belief
    slopes = np.array([-own / rest**2, 1 / rest])
    heard = TASTE_GAIN_SD**2 / (TASTE_GAIN_SD**2 + slopes @ logit.covariance[-2:, -2:] @ slopes)
    gains = belief.gains.copy()
    gains[TASTE] *= max(1 + heard * (own / rest - 1), 0)
    return replace(belief, gains=gains)
