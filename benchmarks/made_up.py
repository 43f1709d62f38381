"""Made-up logs of several sizes and shapes. Nothing was tuned on them."""

import numpy as np
import polars as pl

SHAPES = {  # the items, and each user's number of ratings
    "10,000": (1000, [50] * 200),
    "100,000": (5000, [100] * 1000),
    "1,000,000": (15_000, [100] * 10_000),
    "one-heavy-user": (25_000, [20_000] + [80] * 1000),
    "mostly-one-rating": (5000, [1] * 18_000 + [41] * 2000),
    "long-tail": (300_000, [30] * 10_000),
}


def made_up_log(items, counts):
    rng = np.random.default_rng(0)
    fame, traits = 1 / (np.arange(items) + 20.0), rng.normal(0, 0.4, (items, 4))
    ladder = fame.cumsum() / fame.sum()

    def history(count):
        found = {}
        while len(found) < count:
            found |= dict.fromkeys(ladder.searchsorted(rng.random(2 * count)).tolist())
        return list(found)[:count]

    taken = np.concatenate([history(count) for count in counts])
    users = np.repeat(np.arange(len(counts)), counts)
    liking = np.vecdot(rng.normal(0.3, 0.7, (len(counts), 4))[users], traits[taken])
    ratings = (3.3 + liking + rng.normal(0, 0.7, len(users))).round().clip(1, 5)
    times = 1_600_000_000 + rng.integers(10**8, size=len(users))
    return pl.DataFrame({"user": users, "item": taken, "rating": ratings, "time": times})


def made_up_items(items):
    rng = np.random.default_rng(0)
    words = ["".join(word) for word in rng.choice(list("aeioulmnrstk"), (5000, 6))]
    titles = [" ".join(words[at] for at in rng.integers(len(words), size=3)) for _ in range(items)]
    genres = [f"g{first}|g{second}" for first, second in rng.integers(20, size=(items, 2))]
    return pl.DataFrame({"item": np.arange(items), "title": titles, "genres": genres})
