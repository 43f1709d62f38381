"""Bayesian matrix factorisation by Gibbs sampling.

    rating = user vector . item vector + her drifting level + noise

The prior mean of each vector is a regression on what is known of its owner, and the variances are sampled too, so
there is little to tune. Each user has a noise variance of her own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from exante.models.cells import Pairs, table_of
from exante.models.people import Events
from exante.models.taste import DRIFT, NOISE_PRIOR_RATINGS, persistence
from exante.support.arrays import Floats, Ints
from exante.support.jit import kernel, summing_kernel

FACTORS = 24
BLOCKS = 4
"""Each has its own random stream, so that the result does not depend on the number of threads."""
RATINGS_PER_BLOCK = 250_000
FIRST_FREE_SWEEP = 2
"""Until then the vectors say too little for the priors to learn from."""


@dataclass(frozen=True)
class Factors:
    """Posterior means and variances. An item's vector is its quality, its factors, its given traits, and a 1."""

    items: Floats
    item_variances: Floats
    user_regression: Floats
    """From a user's features to the prior mean of her vector, less the 1 that she puts on quality."""
    user_precision: Floats
    noise: float
    users: Floats
    """The chain's last draw, from which another can start."""
    last_items: Floats
    item_precision: Floats


class _Side:
    """The users or the items: their vectors, and the regression that gives those their prior."""

    def __init__(
        self, seen: Pairs, positions: Ints, features: Floats, vectors: Floats, centre: Floats, precision: Floats
    ) -> None:
        self.seen, self.positions, self.vectors, self.centre, self.precision = (
            seen,
            positions,
            vectors,
            centre,
            precision,
        )
        self.active = seen.counts > 0
        informative = features[self.active].astype(float)
        # On these axes the coefficients are independent of each other.
        squares, self.axes = np.linalg.eigh(informative.T @ informative)
        self.squares = np.maximum(squares, 0)[:, None]
        self.features = table_of(features @ self.axes)
        self.regression = np.zeros((features.shape[1], len(centre)), np.float32)
        self.shrinkage = precision * 50.0
        self.means, self.variances = np.zeros((2, len(vectors), len(centre)), np.float32)
        work = seen.starts + 8 * np.arange(len(seen.starts))
        count = max(BLOCKS, len(seen) // RATINGS_PER_BLOCK) if len(seen) > 20_000 else 1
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

    def draw_prior(self, products: Floats, squares: Floats, random: np.random.Generator) -> None:
        certainty = self.squares * self.precision + self.shrinkage
        regression = products * self.precision / certainty + random.standard_normal(certainty.shape) / np.sqrt(
            certainty
        )
        left = squares + (regression * (self.squares * regression - 2 * products)).sum(axis=0)
        precision = _draw_precision(self.active.sum(), np.maximum(left, 0), 1e-2, random)
        # Left free, the spread of the weight on quality grows to explain away a few harsh ratings.
        self.precision = np.where(self.centre == 0, precision, self.precision)
        self.shrinkage = _draw_precision(len(regression), (regression**2).sum(axis=0), 1e-3, random)
        self.regression = regression.astype(np.float32)


def _draw_precision(count: int, squares: Floats, guess: float, random: np.random.Generator) -> Floats:
    return random.chisquare(count + 2, len(squares)) / (squares + 2 * guess)


def sample_factors(
    rated: Events,
    user_features: Floats,
    item_features: Floats,
    traits: Floats,
    sweeps: int,
    random: np.random.Generator,
    threads: int,
    start: Factors | None = None,
    advance: Callable[[float], None] = lambda share: None,
) -> Factors:
    """Average over a chain on standardised ratings. `advance` is told each sweep's share of the work."""
    n_items, learned = len(traits), 1 + FACTORS
    start = start or _first_guess(rated.n_rows, n_items, traits.shape[1], random)
    by_item = np.argsort(rated.items, kind="stable").astype(np.int32)
    on_quality = np.eye(1, len(start.user_precision), dtype=np.float32)[0]
    users = _Side(
        rated,
        np.arange(len(rated), dtype=np.int32),
        user_features,
        start.users.copy(),
        on_quality,
        start.user_precision,
    )
    items = _Side(
        Pairs.of(n_items, rated.items[by_item], rated.rows[by_item]), by_item, item_features,
        table_of(start.last_items[:, :learned], traits, np.ones(n_items)), np.zeros(learned, np.float32),
        start.item_precision,
    )  # fmt: skip
    residuals = (rated.values - rated.dots(users.vectors, items.vectors)).astype(np.float32)
    levels, carried = np.zeros(len(rated), np.float32), persistence(rated)
    noise = start.noise
    sharpness = np.full(len(rated), noise**-0.5, np.float32)
    precisions = np.zeros(rated.n_rows)
    streams = random.spawn(len(users.blocks))

    def draw_items(block: int) -> tuple[Floats, Floats]:
        return items.draw(block, users.vectors, residuals, sharpness, streams[block])

    def draw_users(block: int) -> tuple[Floats, Floats]:
        moments = users.draw(block, items.vectors, residuals, sharpness, streams[block])
        first, end = users.blocks[block]
        starts, stream = rated.starts[first : end + 1], streams[block]
        own = slice(starts[0], starts[-1])
        _draw_levels(
            starts - starts[0], carried[own], noise, stream.chisquare(NOISE_PRIOR_RATINGS + np.diff(starts)),
            stream.standard_normal(starts[-1] - starts[0], np.float32), np.empty((2, starts[-1] - starts[0])),
            residuals[own], levels[own], sharpness[own], precisions[first:end],
        )  # fmt: skip
        return moments

    kept = sweeps - sweeps // 6
    totals: list[Floats] = [np.zeros(1)] * 5
    with ThreadPoolExecutor(threads) as pool:
        for sweep in range(sweeps):
            for side, draw in ((items, draw_items), (users, draw_users)):
                moments = list(pool.map(draw, range(len(side.blocks))))
                if sweep >= FIRST_FREE_SWEEP or start.user_regression.size:
                    products, squares = (np.sum(parts, axis=0, dtype=float) for parts in zip(*moments, strict=True))
                    side.draw_prior(products, squares, random)
            noise = max(1 / precisions[users.active].mean(), 1e-3)
            if sweep >= sweeps - kept:
                draws = items.means, items.means**2 + items.variances, users.regression, 1 / users.precision, noise
                totals = [total + draw for total, draw in zip(totals, draws, strict=True)]
            advance(1 / sweeps)
    means, squares, regression, variance, noises = (total / kept for total in totals)
    return Factors(
        table_of(means, items.vectors[:, learned:]), table_of(np.maximum(squares - means**2, 0)),
        table_of(users.axes @ regression), 1 / variance, float(noises[0]),
        users.vectors, items.vectors, items.precision,
    )  # fmt: skip


def _first_guess(n_users: int, n_items: int, n_traits: int, random: np.random.Generator) -> Factors:
    item_sds = np.array([0.4] + [0.06] * FACTORS)
    user_sds = np.array([0.25] + [0.3] * FACTORS + [0.05] * n_traits + [0.45])
    items = table_of(np.zeros(n_items), random.normal(0, item_sds[1:], (n_items, FACTORS)))
    users = np.zeros((n_users, len(user_sds)), np.float32)
    users[:, 0] = 1
    return Factors(items, items, np.empty(0), user_sds**-2, 0.6, users, items, item_sds**-2)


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
