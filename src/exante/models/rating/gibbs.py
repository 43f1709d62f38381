"""Bayesian matrix factorisation by Gibbs sampling.

    rating = user vector . item vector + her drifting level + noise

The prior mean of each vector is a regression on what is known of its owner, and the variances are sampled too, so
there is little to tune. Each user has a noise variance of her own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from exante.models.history.cells import Pairs, table_of
from exante.models.history.events import Events
from exante.models.learning.taste import DRIFT, NOISE_PRIOR_RATINGS, persistence
from exante.support.arrays import Floats, Ints
from exante.support.jit import kernel, summing_kernel

FACTORS = 24
LEARNED = 1 + FACTORS
"""The columns of an item's vector that are sampled: its quality and its factors."""
BLOCKS = 4
"""Each has its own random stream, so that the result does not depend on the number of threads."""
FEW_RATINGS, RATINGS_PER_BLOCK = 20_000, 250_000
FIRST_FREE_SWEEP = 2
"""Until then the vectors say too little for the priors to learn from."""


@dataclass(frozen=True)
class Draw:
    """One side's state, from which a chain can start."""

    vectors: Floats
    precision: Floats


@dataclass(frozen=True)
class Factors:
    """Posterior means and variances. An item's vector is its quality, its factors, its given traits, and a 1."""

    items: Floats
    item_variances: Floats
    user_regression: Floats
    """From a user's features to the prior mean of her vector, less the 1 that she puts on quality."""
    user_precision: Floats
    noise: float
    last: tuple[Draw, Draw]
    """Of the users, and of the items."""


class _Side:
    """The users or the items: their vectors, and the regression that gives those their prior.

    The first `len(centre)` columns of the vectors are sampled. `positions` says where each of `seen` is among ratings.
    """

    def __init__(self, seen: Pairs, positions: Ints, features: Floats, start: Draw, centre: Floats) -> None:
        self.seen, self.positions, self.centre = seen, positions, centre
        self.vectors, self.precision = start.vectors.copy(), start.precision
        self.active = seen.counts > 0
        informative = features[self.active].astype(float)
        # On these axes the coefficients are independent of each other.
        squares, self.axes = np.linalg.eigh(informative.T @ informative)
        self.squares = np.maximum(squares, 0)[:, None]
        self.features = table_of(features @ self.axes)
        self.regression = np.zeros((features.shape[1], len(centre)), np.float32)
        self.shrinkage = self.precision * 50.0
        self.means, self.variances = np.zeros((2, seen.n_rows, len(centre)), np.float32)
        work = seen.starts + 8 * np.arange(len(seen.starts))
        count = max(BLOCKS, len(seen) // RATINGS_PER_BLOCK) if len(seen) > FEW_RATINGS else 1
        self.blocks = list(pairwise(np.searchsorted(work, np.linspace(0, work[-1], count + 1))))

    def draw(
        self, block: int, others: Floats, residuals: Floats, sharpness: Floats, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Draw one block's vectors. Returns what the regression needs to know of them."""
        first, end = self.blocks[block]
        own = slice(first, end)
        prior = self.features[own] @ self.regression + self.centre
        starts = self.seen.starts[first : end + 1]
        scratch = np.empty((prior.shape[1] + 1) * int(np.diff(starts).max(initial=0)), np.float32)
        _draw_vectors(
            starts, self.seen.items, self.positions, residuals, sharpness, others, prior,
            self.precision.astype(np.float32), random.standard_normal(prior.shape, np.float32), scratch,
            self.vectors[own], self.means[own], self.variances[own],
        )  # fmt: skip
        deviations = (self.vectors[own, : prior.shape[1]] - self.centre) * self.active[own, None]
        return self.features[own].T @ deviations, np.einsum("ij,ij->j", deviations, deviations)

    def draw_prior(self, moments: list[tuple[Floats, Floats]], random: np.random.Generator) -> None:
        products, squares = (np.sum(parts, axis=0, dtype=float) for parts in zip(*moments, strict=True))
        certainty = self.squares * self.precision + self.shrinkage
        regression = random.normal(products * self.precision / certainty, certainty**-0.5)
        left = squares + (regression * (self.squares * regression - 2 * products)).sum(axis=0)
        precision = _draw_precision(self.active.sum(), np.maximum(left, 0), 1e-2, random)
        # Left free, the spread of the weight on quality grows to explain away a few harsh ratings.
        self.precision = np.where(self.centre == 0, precision, self.precision)
        self.shrinkage = _draw_precision(len(regression), (regression**2).sum(axis=0), 1e-3, random)
        self.regression = regression.astype(np.float32)


def _draw_precision(count: int, squares: Floats, guess: float, random: np.random.Generator) -> Floats:
    return random.chisquare(count + 2, len(squares)) / (squares + 2 * guess)


class _Chain:
    """Both sides, with each rating's residual, its user's level, and one over her noise's standard deviation."""

    def __init__(
        self, rated: Events, features: tuple[Floats, Floats], start: tuple[Draw, Draw], noise: float,
        random: np.random.Generator,
    ) -> None:  # fmt: skip
        by_user, by_item = np.arange(len(rated), dtype=np.int32), rated.items.argsort(kind="stable").astype(np.int32)
        raters = Pairs.of(len(features[1]), rated.items[by_item], rated.rows[by_item])
        on_quality = np.eye(1, len(start[0].precision), dtype=np.float32)[0]
        self.users = _Side(rated, by_user, features[0], start[0], on_quality)
        self.items = _Side(raters, by_item, features[1], start[1], np.zeros(LEARNED, np.float32))
        self.residuals = (rated.values - rated.dots(self.users.vectors, self.items.vectors)).astype(np.float32)
        self.levels, self.carried = np.zeros(len(rated), np.float32), persistence(rated)
        self.sharpness = np.full(len(rated), noise**-0.5, np.float32)
        self.noise, self.precisions = noise, np.zeros(rated.n_rows)
        self.random, self.streams = random, random.spawn(len(self.users.blocks))

    def sweep(self, pool: ThreadPoolExecutor, learn_priors: bool) -> None:
        for side, draw in ((self.items, self._draw_items), (self.users, self._draw_users)):
            moments = list(pool.map(draw, range(len(side.blocks))))
            if learn_priors:
                side.draw_prior(moments, self.random)
        self.noise = max(1 / float(self.precisions[self.users.active].mean()), 1e-3)

    def _draw_items(self, block: int) -> tuple[Floats, Floats]:
        return self.items.draw(block, self.users.vectors, self.residuals, self.sharpness, self.streams[block])

    def _draw_users(self, block: int) -> tuple[Floats, Floats]:
        stream, (first, end) = self.streams[block], self.users.blocks[block]
        moments = self.users.draw(block, self.items.vectors, self.residuals, self.sharpness, stream)
        starts = self.users.seen.starts[first : end + 1]
        own, count = slice(starts[0], starts[-1]), starts[-1] - starts[0]
        _draw_levels(
            starts - starts[0], self.carried[own], self.noise, stream.chisquare(NOISE_PRIOR_RATINGS + np.diff(starts)),
            stream.standard_normal(count, np.float32), np.empty((2, count)), self.residuals[own], self.levels[own],
            self.sharpness[own], self.precisions[first:end],
        )  # fmt: skip
        return moments


def sample_factors(
    rated: Events,
    features: tuple[Floats, Floats],
    traits: Floats,
    sweeps: int,
    random: np.random.Generator,
    threads: int,
    earlier: Factors | None,
    advance: Callable[[float], None],
) -> Factors:
    """Average over a chain on standardised ratings, given the `features` of users and of items.

    The chain goes on from `earlier`, if given. `advance` is told each sweep's share of the work.
    """
    users, items = earlier.last if earlier else _first_guess(rated.n_rows, len(traits), traits.shape[1], random)
    items = Draw(table_of(items.vectors[:, :LEARNED], traits, np.ones(len(traits))), items.precision)
    chain = _Chain(rated, features, (users, items), earlier.noise if earlier else 0.6, random)
    kept = sweeps - sweeps // 6
    totals: list[Any] = [0.0] * 5
    with ThreadPoolExecutor(threads) as pool:
        for sweep in range(sweeps):
            chain.sweep(pool, learn_priors=bool(earlier) or sweep >= FIRST_FREE_SWEEP)
            if sweep >= sweeps - kept:
                of_items = chain.items.means, chain.items.means**2 + chain.items.variances
                draws = *of_items, chain.users.regression, 1 / chain.users.precision, chain.noise
                totals = [total + draw for total, draw in zip(totals, draws, strict=True)]
            advance(1 / sweeps)
    means, squares, regression, variance, noise = (total / kept for total in totals)
    return Factors(
        items=table_of(means, items.vectors[:, LEARNED:]),
        item_variances=table_of(np.maximum(squares - means**2, 0)),
        user_regression=table_of(chain.users.axes @ regression),
        user_precision=1 / variance,
        noise=float(noise),
        last=(Draw(chain.users.vectors, chain.users.precision), Draw(chain.items.vectors, chain.items.precision)),
    )


def _first_guess(n_users: int, n_items: int, n_traits: int, random: np.random.Generator) -> tuple[Draw, Draw]:
    user_sds = np.array([0.25] + [0.3] * FACTORS + [0.05] * n_traits + [0.45])
    item_sds = np.array([0.4] + [0.06] * FACTORS)
    users = np.zeros((n_users, len(user_sds)), np.float32)
    users[:, 0] = 1
    items = table_of(np.zeros(n_items), random.normal(0, item_sds[1:], (n_items, FACTORS)))
    return Draw(users, user_sds**-2), Draw(items, item_sds**-2)


@summing_kernel
def _draw_vectors(
    starts: Ints, partners: Ints, positions: Ints, residuals: Floats, sharpness: Floats, others: Floats, prior: Floats,
    precision: Floats, normals: Floats, scratch: Floats, vectors: Floats, means: Floats, variances: Floats,
) -> None:  # fmt: skip
    """One coordinate at a time, on a transposed copy of the partners' vectors, so that each loop runs in SIMD."""
    width = len(precision)
    for owner in range(len(starts) - 1):
        first, count = starts[owner], starts[owner + 1] - starts[owner]
        errors = scratch[width * count : (width + 1) * count]
        for rating in range(count):
            position, partner = positions[first + rating], partners[first + rating]
            weight = sharpness[position]
            errors[rating] = residuals[position] * weight
            for axis in range(width):
                scratch[np.uint64(axis * count + rating)] = others[partner, axis] * weight
        for axis in range(width):
            column = scratch[axis * count : (axis + 1) * count]
            square = product = np.float32(0)
            for rating in range(count):
                square += column[rating] * column[rating]
                product += column[rating] * errors[rating]
            old, variance = vectors[owner, axis], np.float32(1) / (precision[axis] + square)
            mean = (product + square * old + precision[axis] * prior[owner, axis]) * variance
            new = mean + normals[owner, axis] * np.sqrt(variance)
            vectors[owner, axis], means[owner, axis], variances[owner, axis] = new, mean, variance
            for rating in range(count):
                errors[rating] -= (new - old) * column[rating]
        for rating in range(count):
            position = positions[first + rating]
            residuals[position] = errors[rating] / sharpness[position]


@kernel
def _draw_levels(
    starts: Ints, carried: Floats, noise: float, chi_squares: Floats, normals: Floats, filtered: Floats,
    residuals: Floats, levels: Floats, sharpness: Floats, precisions: Floats,
) -> None:  # fmt: skip
    """Filter each user's level forward, draw her noise, then draw the level backward. Variances are per unit noise."""
    for user in range(len(starts) - 1):
        mean = variance = squares = 0.0
        for at in range(starts[user], starts[user + 1]):
            mean, variance = carried[at] * mean, DRIFT + carried[at] ** 2 * (variance - DRIFT)
            residuals[at] += levels[at]
            surprise = residuals[at] - mean
            squares += surprise**2 / (1 + variance)
            variance /= 1 + variance
            mean += variance * surprise
            filtered[0, at], filtered[1, at] = mean, variance
        precisions[user] = chi_squares[user] / (NOISE_PRIOR_RATINGS * noise + squares)
        sharp = np.sqrt(precisions[user])
        carry = later = 0.0
        for at in range(starts[user + 1] - 1, starts[user] - 1, -1):
            mean, variance = filtered[0, at], filtered[1, at]
            pull = carry * variance / (DRIFT + carry**2 * (variance - DRIFT))
            left = variance * abs(1 - pull * carry)
            later = mean + pull * (later - carry * mean) + np.sqrt(left) * normals[at] / sharp
            levels[at], sharpness[at], carry = later, sharp, carried[at]
            residuals[at] -= later
