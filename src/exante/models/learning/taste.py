"""Gaussian learning of one user's taste: her value of an item is her weights times its design row, plus noise.

The rating model and the belief model both learn this way, from different design rows.
"""

from dataclasses import dataclass

import numpy as np

from exante.models.history.cells import Pairs
from exante.models.history.events import Events
from exante.models.learning.triangular import factorise, unwhiten, whiten
from exante.support.arrays import Floats, Ints
from exante.support.jit import summing_kernel

DRIFT = 0.1
"""The variance of a user's drifting level, over that of her noise."""
DRIFT_KEPT = 0.8
"""The share of her present level that a forecast keeps."""
NOISE_PRIOR_RATINGS = 6.0
"""The population's noise counts as this many of her own ratings."""
CHUNK = 256


def persistence(events: Events) -> Floats:
    """The correlation of her level with that at her previous rating: 1 within one timestamp, 0 for her first."""
    gaps = events.gaps()
    return np.exp(-0.005 * (gaps > 0) - 0.02 * np.log1p(gaps / 3600))


@dataclass(frozen=True)
class Tastes:
    """A posterior for each user."""

    weights: Floats
    roots: Floats
    """Lower Cholesky factors of the precision of her weights."""
    noise: Floats
    """The variance of a rating about her weights' prediction."""
    anchors: Floats
    """Her present level stands in for this much of each design column, which takes it out of the uncertainty."""

    def variance(self, design: Floats, pairs: Pairs) -> Floats:
        """Of her weights times each item's design row."""
        variances = np.empty(len(pairs))
        _variances(pairs.rows, pairs.items, design, self.anchors, self.roots, np.empty(design.shape[1]), variances)
        return variances


def learn_tastes(
    events: Events,
    values: Floats,
    design: Floats,
    prior: Floats,
    precision: Floats,
    noise: float,
    blur: Floats | None = None,
    drift: float = 0.0,
) -> Tastes:
    """Condition weights with these prior means and precisions on `values`. The last design column must be 1.

    `blur` is each user's sum of the variances of her items' design rows, where those are themselves uncertain.
    """
    users, width = prior.shape
    weights, anchors = prior.astype(float), np.zeros((users, width))
    roots, noises = np.zeros((users, width + 1, width + 1)), np.full(users, noise)
    carried = persistence(events) if drift else np.zeros(len(events))
    _learn(
        events.starts, events.items, values.astype(float), carried, drift, design,
        np.zeros((users, width)) if blur is None else blur.astype(float), precision,
        np.empty((width + 1, CHUNK), np.float32), np.empty((width + 1, width + 1)), np.empty(width + 1),
        weights, roots, noises, anchors,
    )  # fmt: skip
    return Tastes(weights, roots, noises, anchors)


@summing_kernel
def _learn(
    starts: Ints, items: Ints, values: Floats, carried: Floats, drift: float, design: Floats, blur: Floats,
    precision: Floats, chunk: Floats, gram: Floats, level: Floats, weights: Floats, roots: Floats, noises: Floats,
    anchors: Floats,
) -> None:  # fmt: skip
    """A Kalman filter takes the drift out of the design rows and of the values, which form one more column.

    Factorising their Gram matrix then gives the weights and, as the last pivot, the squared error that sets her noise.
    """
    width = len(precision)
    for user in range(len(starts) - 1):
        own, root, end = weights[user], roots[user], starts[user + 1]
        for row in range(width + 1):
            level[row] = 0.0
            for column in range(row + 1):
                gram[row, column] = 0.0
        for axis in range(width):
            gram[axis, axis] = blur[user, axis]
            gram[width, axis] = -blur[user, axis] * own[axis]
            gram[width, width] += blur[user, axis] * own[axis] ** 2
        variance, filled = drift, 0
        for at in range(starts[user], end):
            carry, item, error = carried[at], items[at], values[at]
            variance = drift + carry**2 * (variance - drift)
            scale = 1 / np.sqrt(1 + variance)
            variance /= 1 + variance
            for axis in range(width):
                error -= own[axis] * design[item, axis]
            for axis in range(width + 1):
                surprise = (design[item, axis] if axis < width else error) - carry * level[axis]
                level[axis] = carry * level[axis] + variance * surprise
                chunk[axis, filled] = surprise * scale
            filled += 1
            if filled == CHUNK or at == end - 1:
                for row in range(width + 1):
                    for column in range(row + 1):
                        total = np.float32(0)
                        for rating in range(filled):
                            total += chunk[row, rating] * chunk[column, rating]
                        gram[row, column] += total
                filled = 0
        noise = usual = noises[user]
        for _ in range(2):
            for row in range(width + 1):
                for column in range(row + 1):
                    root[row, column] = gram[row, column] / noise
            for axis in range(width):
                root[axis, axis] += precision[axis]
            factorise(root, width + 1)
            noise = (NOISE_PRIOR_RATINGS * usual + noise * root[width, width] ** 2) / (
                NOISE_PRIOR_RATINGS + end - starts[user]
            )
        present, change = level[width], root[width]
        unwhiten(root, change, width)
        for axis in range(width):
            own[axis] += change[axis]
            present -= level[axis] * change[axis]
            anchors[user, axis] = DRIFT_KEPT * level[axis]
        own[width - 1] += DRIFT_KEPT * present
        noises[user] = noise * (1 + drift + DRIFT_KEPT**2 * (variance - drift))


@summing_kernel
def _variances(
    rows: Ints, items: Ints, design: Floats, anchors: Floats, roots: Floats, scratch: Floats, variances: Floats
) -> None:
    for pair in range(len(items)):
        for axis in range(len(scratch)):
            scratch[axis] = design[items[pair], axis] - anchors[rows[pair], axis]
        variances[pair] = whiten(roots[rows[pair]], scratch, len(scratch))
