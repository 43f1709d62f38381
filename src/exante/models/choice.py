"""The choice model: a logit over her awareness and her certainty equivalent, for what she takes next unaided."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from exante.models.awareness import N_FEATURES, Awareness
from exante.models.belief import TASTE, BeliefModel
from exante.models.blas import one_blas_thread
from exante.models.cells import CELLS_PER_BLOCK, Everything, Pairs, table_of
from exante.models.logit import Logit, fit_logit
from exante.models.people import Events, People
from exante.support.arrays import Floats, Ints

NEXT, LASTING = 0, 1
"""Two spans, each with its own coefficients: her next few choices, which mostly go on with her present sitting, and
the long run, in which that momentum has faded."""
NEXT_CHOICES, LASTING_CHOICES = 10, 150
SITTING = 3600.0
"""Seconds without a choice, after which her next one begins a new sitting."""
SAME_SITTING_WEIGHT = 0.15
SAMPLED_OPTIONS = 300_000
DEFAULT = np.r_[[0.7, 0], [0.05, 0.2, 0, 0], [0.3, 0, 0.2, 0.4, 0.2], [0.5, 0.3, 0.3], [0.4] * 3, [0.2] * 3, 0.2]
"""Coefficients for a log too short to fit its own. The last weighs her certainty equivalent."""
TASTE_GAIN_SD = 0.25
"""How far from rational her learning is thought to be, before her choices are heard."""


@dataclass(frozen=True)
class ChoiceModel:
    awareness: Awareness
    coefficients: Floats
    """A row for each span. The last weighs her certainty equivalent, per unit of the rating scale."""

    @property
    def per_rating(self) -> float:
        return float(self.coefficients[NEXT, -1])

    @cached_property
    def _common(self) -> list[Floats]:
        return [self.awareness.common_scores(row) for row in self.coefficients]

    @one_blas_thread
    def scores(self, taken: Events, times: Floats, worth: Floats | None, span: int = NEXT) -> Floats:
        """Users by items: logits, at most 0, and minus infinity where she has taken the item."""
        scores = self.awareness.scores(taken, times, self.coefficients[span], self._common[span])
        if worth is not None:
            scores += np.float32(self.coefficients[span, -1]) * worth
        scores[taken.rows, taken.items] = -np.inf
        scores -= scores.max(axis=1, keepdims=True, initial=-1e30)
        return scores


@dataclass(frozen=True)
class Trial:
    """Each user's later choices among a sample of what she could have taken."""

    pairs: Pairs
    chosen: Floats
    """A row of weights for each span."""
    offsets: Floats
    """Minus the log of each option's chance of being in the sample, which makes the sample stand for the whole."""
    features: Floats

    def fit(self, span: int, *worth: Floats) -> Logit:
        """The coefficients of awareness, then of each part of her standardised certainty equivalent."""
        default = np.r_[DEFAULT[:N_FEATURES], [DEFAULT[-1]] * len(worth)]
        if not len(self.pairs):
            return Logit(default, np.eye(len(default)), 0.0, converged=False)
        features, starts = table_of(self.features, *worth), self.pairs.starts
        return fit_logit(features, self.chosen[span], starts, self.offsets, default, strength=2.0, tolerance=0.05)

    def coefficients(self, worth: Floats | None, spread: float = 1.0) -> Floats:
        """For `ChoiceModel`, from her certainty equivalent in ratings of this standard deviation."""
        standard = np.zeros(len(self.pairs)) if worth is None else worth / spread
        rows = np.array([self.fit(span, standard).coefficients for span in (NEXT, LASTING)])
        rows[:, -1] /= spread
        return rows


def trial_of(awareness: Awareness, taken: Events, later: Events, random: np.random.Generator) -> Trial:
    """`awareness` must not have seen the `later` events, of which each user has at least one."""
    n_users, n_items = taken.n_rows, len(awareness.counts)
    later = later.take(np.arange(n_users), np.minimum(later.counts, LASTING_CHOICES))
    chances = (awareness.counts + 0.5) ** 0.8
    chances = np.minimum(chances / chances.sum() * np.clip(SAMPLED_OPTIONS / max(n_users, 1), 150, 800), 1)
    parts: list[tuple[Ints, Ints, Floats]] = [(later.rows[:0], later.items[:0], np.empty((0, N_FEATURES), np.float32))]
    size = max(CELLS_PER_BLOCK // n_items, 1)
    for first in range(0, n_users, size):
        rows = np.arange(first, min(first + size, n_users))
        history, everything = taken.take(rows), Everything(len(rows), n_items)
        sampled = random.random((len(rows), n_items), np.float32) < chances.astype(np.float32)
        sampled.flat[everything.find(history)[0]] = False
        sampled.flat[everything.find(later.take(rows))[0]] = True
        block = Pairs.of(len(rows), *np.divmod(np.flatnonzero(sampled), n_items))
        parts.append((block.rows + first, block.items, awareness.features(history, history.last_times(0.0), block)))
    rows, items, features = map(np.concatenate, zip(*parts, strict=True))
    pairs, chosen, offsets = Pairs.of(n_users, rows, items), np.zeros((2, len(rows))), -np.log(chances[items])
    here, which = pairs.find(later)
    chosen[:, here], offsets[here] = _weights(taken, later)[:, which], 0
    return Trial(pairs, chosen, offsets.astype(np.float32), features)


def _weights(taken: Events, later: Events) -> Floats:
    """For `NEXT` every user weighs the same. For `LASTING` every choice does, but less within the sitting."""
    soon = np.arange(len(later)) - later.starts[later.rows] < NEXT_CHOICES
    lasting = np.where(later.times > taken.last_times(0.0)[later.rows] + SITTING, 1, SAME_SITTING_WEIGHT)
    return np.array([soon / later.totals(soon)[later.rows], lasting * later.n_rows / max(lasting.sum(), 1)])


def calibrate_on_choices(belief: BeliefModel, people: People, trial: Trial) -> BeliefModel:
    """How fully she learns her taste, judged by its weight in her choices over that of the rest of her belief."""
    lessons = belief.lessons(people.taken.valued(), people.stated)
    taste = trial.pairs.dots(belief.gains[TASTE] * lessons[TASTE], belief.public.cues)
    logit = trial.fit(NEXT, belief.standard(belief.inferred(people, trial.pairs).mean) - taste, taste)
    rest, own = logit.coefficients[-2:]
    if rest < 2 * logit.standard_errors[-2]:
        return belief
    slopes = np.array([-own / rest**2, 1 / rest])
    heard = TASTE_GAIN_SD**2 / (TASTE_GAIN_SD**2 + slopes @ logit.covariance[-2:, -2:] @ slopes)
    gains = belief.gains.copy()
    gains[TASTE] *= max(1 + heard * (own / rest - 1), 0)
    return replace(belief, gains=gains)
