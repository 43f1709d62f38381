"""Small logs whose truth is known, made with plain NumPy and none of the package's own simulation."""

import numpy as np
import polars as pl

DAY = 86400
START = 1_600_000_000
GENRES = ["Action", "Drama", "Horror", "Musical"]


def films(users=150, items=120, length=20, seed=0):
    """Ratings from 1 to 5. Each user likes one genre, and takes more of it. The last 8 items have no ratings."""
    random = np.random.default_rng(seed)
    genre, quality, fame = np.arange(items) % 4, random.normal(0, 0.5, items), random.lognormal(0, 0.8, items)
    fame[-8:] = 0
    rows = []
    for user in range(users):
        liked = genre == user % 4
        chances = fame * np.where(liked, 4, 1)
        level = random.normal(2.8, 0.3)
        for step, item in enumerate(random.choice(items, length, replace=False, p=chances / chances.sum())):
            rating = np.clip(np.round(level + quality[item] + liked[item] + random.normal(0, 0.5)), 1, 5)
            rows.append((f"u{user}", f"{item:03d}", rating, START + DAY * (user + step)))
    catalogue = pl.DataFrame(
        {
            "item": [f"{item:03d}" for item in range(items)],
            "title": [f"Film {item} ({1980 + item % 30})" for item in range(items)],
            "genres": [GENRES[own] for own in genre],
        }
    )
    return pl.DataFrame(rows, ["user", "item", "rating", "time"], orient="row"), catalogue


def ring(risk_aversion, noise=0.15, users=150, items=60, periods=15, options=12, rho=0.7, seed=0):
    """Gaussian learners on a ring, who choose by logit among random options and state their beliefs about them."""
    random = np.random.default_rng(seed)
    gaps = abs(np.arange(items)[:, None] - np.arange(items))
    prior = rho ** np.minimum(gaps, items - gaps)
    root = np.linalg.cholesky(prior / 2)
    common = root @ random.standard_normal(items)
    ratings, sets = [], []
    for user in range(users):
        mean, covariance, untried = random.normal(0, 0.3, items), prior.copy(), np.ones(items, bool)
        values = mean + common + root @ random.standard_normal(items)
        for period in range(periods):
            offered, time = random.choice(np.flatnonzero(untried), options, replace=False), START + DAY * period
            variance = np.diag(covariance)[offered]
            item = offered[np.argmax(mean[offered] - risk_aversion * variance / 2 + random.gumbel(0, noise, options))]
            sets += [
                (user, period, one, one == item, time, mean[one], sd)
                for one, sd in zip(offered, variance**0.5, strict=True)
            ]
            ratings.append((user, item, values[item], time))
            gain = covariance[item] / covariance[item, item]
            mean, covariance = mean + gain * (values[item] - mean[item]), covariance - np.outer(gain, covariance[item])
            untried[item] = False
    sets = pl.DataFrame(sets, ["user", "occasion", "item", "chosen", "time", "belief", "sd"], orient="row")
    angles = 2 * np.pi * np.arange(items) / items
    return {
        "ratings": pl.DataFrame(ratings, ["user", "item", "rating", "time"], orient="row"),
        "items": pl.DataFrame({"item": np.arange(items), "x": np.cos(angles), "y": np.sin(angles)}),
        "choices": sets.select("user", "occasion", "item", pl.col("chosen").cast(int), "time"),
        "beliefs": sets.select("user", "item", "belief", "sd", "time"),
    }
