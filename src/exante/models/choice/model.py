"""The choice model: a logit over her awareness and her certainty equivalent, for what she takes next unaided."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exante.models.choice.awareness import Awareness
from exante.models.history.events import Events
from exante.support.arrays import Floats
from exante.support.blas import one_blas_thread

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
        if worth is not None:
            scores += np.float32(self.coefficients[span, -1]) * worth
        scores[taken.rows, taken.items] = -np.inf
        scores -= scores.max(axis=1, keepdims=True, initial=-1e30)
        return scores
