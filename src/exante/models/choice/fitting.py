"""Fitting the choice model, and her learning of taste, to choices that a rehearsal hid."""

from dataclasses import dataclass, replace

import numpy as np

from exante.models.belief.model import TASTE, BeliefModel
from exante.models.choice.awareness import N_FEATURES, Awareness
from exante.models.choice.model import LASTING, NEXT, SITTING
from exante.models.history.cells import Everything, Pairs, table_of, user_blocks
from exante.models.history.events import Events
from exante.models.history.people import People
from exante.models.learning.logit import Logit, fit_logit
from exante.support.arrays import Floats, Ints

NEXT_CHOICES, LASTING_CHOICES = 10, 150
SAME_SITTING_WEIGHT = 0.15
SAMPLED_OPTIONS = 300_000
DEFAULT = np.r_[[0.7, 0], [0.05, 0.2, 0, 0], [0.3, 0, 0.2, 0.4, 0.2], [0.5, 0.3, 0.3], [0.4] * 3, [0.2] * 3, 0.2]
"""Coefficients for a log too short to fit its own. The last weighs her certainty equivalent."""
TASTE_GAIN_SD = 0.25
"""How far from rational her learning is thought to be, before her choices are heard."""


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
    for users in user_blocks(n_users, n_items) if n_users else ():
        rows = np.r_[users]
        history, everything = taken.take(rows), Everything(len(rows), n_items)
        sampled = random.random((len(rows), n_items), np.float32) < chances.astype(np.float32)
        sampled.flat[everything.find(history)[0]] = False
        sampled.flat[everything.find(later.take(rows))[0]] = True
        block = Pairs.of(len(rows), *np.divmod(np.flatnonzero(sampled), n_items))
        parts.append(
            (block.rows + users.start, block.items, awareness.features(history, history.last_times(0.0), block))
        )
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
