"""The choice model: a logit over her awareness and her certainty equivalent, for what she takes next unaided."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exante.models.choice.awareness import Awareness
from exante.models.history.events import Events
from exante.support.arrays import Floats
from exante.support.blas import one_blas_thread
from exante.support.jit import summing_kernel
from exante.support.single import Single, exp, largest

NEXT, LASTING = 0, 1
"""Two spans, each with its own coefficients: her next few choices, which mostly go on with her present sitting, and
the long run, in which that momentum has faded."""
SITTING = 3600.0
"""Seconds without a choice, after which her next one begins a new sitting."""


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
        scores[taken.rows, taken.items] = -np.inf
        if worth is None:
            worth = np.zeros_like(scores)
        _add_and_level(scores, Single(self.coefficients[span, -1]), worth)
        return scores


def chances_of(logits: Floats) -> Floats:
    """From `ChoiceModel.scores`. All are 0 for a user who has taken everything."""
    chances = np.empty_like(logits)
    _normalise(logits, chances, np.empty(len(logits)))
    return chances


def log_totals(logits: Floats) -> Floats:
    """For each user, what turns such logits into log chances."""
    totals = np.empty(len(logits))
    _normalise(logits, np.empty_like(logits), totals)
    return np.log(totals)


@summing_kernel
def _add_and_level(scores: Floats, weight: Single, worth: Floats) -> None:
    for user in range(len(scores)):
        row, own = scores[user], worth[user]
        for item in range(len(row)):
            row[item] += weight * own[item]
        best = max(largest(row), Single(-1e30))
        for item in range(len(row)):
            row[item] -= best


@summing_kernel
def _normalise(logits: Floats, chances: Floats, totals: Floats) -> None:
    for user in range(len(logits)):
        row, out, total = logits[user], chances[user], Single(0)
        for item in range(len(row)):
            out[item] = odds = exp(row[item])
            total += odds
        totals[user], share = total, Single(1) / max(total, Single(1e-30))
        for item in range(len(row)):
            out[item] *= share
