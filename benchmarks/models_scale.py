"""Time and peak memory of a fit to a large synthetic log, from a Parquet file.

    python benchmarks/models_scale.py [RATINGS USERS ITEMS]

The default is 10,000,000 ratings by 70,000 users of 30,000 items. Popularity and activity are skewed, and ratings
have rank 8 plus noise of standard deviation 0.7.
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from models_common import timed

from exante.api.model import fit

HELD_OUT = 50_000


def synthetic(n_ratings, n_users, n_items):
    random = np.random.default_rng(0)
    activity, fame = random.lognormal(0, 1, n_users), 1 / (np.arange(n_items) + 30.0)
    draws = int(1.4 * n_ratings) + HELD_OUT
    keys = random.choice(n_users, draws, p=activity / activity.sum()) * n_items
    keys += random.permutation(n_items)[random.choice(n_items, draws, p=fame / fame.sum())]
    keys = pl.Series(keys).unique(maintain_order=True).head(n_ratings + HELD_OUT).to_numpy()
    users, items = np.divmod(keys, n_items)
    ratings = 3.4 + random.normal(0, 0.4, n_users)[users] + random.normal(0, 0.4, n_items)[items]
    for _ in range(8):
        ratings += random.normal(0, 0.42, n_users)[users] * random.normal(0, 0.42, n_items)[items]
    ratings = np.clip(np.round(2 * (ratings + random.normal(0, 0.7, len(keys)))) / 2, 0.5, 5)
    times = random.integers(10**9, 1.6 * 10**9, len(keys))
    return pl.DataFrame({"user": users, "item": items, "rating": ratings, "time": times})


def main():
    sizes = [int(argument) for argument in sys.argv[1:]] or [10_000_000, 70_000, 30_000]
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder) / "ratings.parquet", synthetic(*sizes)
        table[:-HELD_OUT].write_parquet(path)
        test = pl.DataFrame(table[-HELD_OUT:].to_dict(as_series=False))
        del table
        model, seconds = timed(lambda: fit(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{model}, {len(model._fitted.everyone.taken):,} ratings: fit in {seconds:.0f} s, peak {peak:.1f} GB")
    predicted = model.predict(test.select("user", "item"))
    inside = test["rating"].is_between(predicted["low"], predicted["high"]).mean()
    print(f"RMSE {((predicted['rating'] - test['rating']) ** 2).mean() ** 0.5:.3f}; 90% intervals cover {inside:.1%}")
    print(f"top 10 for all users: {timed(model.recommend)[1]:.0f} s")
    times = [timed(lambda user=user: model.recommend(user))[1] for user in model._fitted.users[:300]]
    print(f"one user: median {1e3 * np.median(times):.1f} ms")


if __name__ == "__main__":
    main()
