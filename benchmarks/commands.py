"""Time and peak memory of the commands on logs, for made-up logs of several sizes and shapes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import whole_process

SHAPES = {  # the items, and each user's number of ratings
    "10,000": (1000, [50] * 200),
    "100,000": (5000, [100] * 1000),
    "1,000,000": (15_000, [100] * 10_000),
    "one-heavy-user": (25_000, [20_000] + [80] * 1000),
    "mostly-one-rating": (5000, [1] * 18_000 + [41] * 2000),
}


def made_up_log(items, counts):
    rng = np.random.default_rng(0)
    fame, traits = 1 / (np.arange(items) + 20.0), rng.normal(0, 0.4, (items, 4))
    taken = np.concatenate([rng.choice(items, count, replace=False, p=fame / fame.sum()) for count in counts])
    users = np.repeat(np.arange(len(counts)), counts)
    liking = np.vecdot(rng.normal(0.3, 0.7, (len(counts), 4))[users], traits[taken])
    ratings = (3.3 + liking + rng.normal(0, 0.7, len(users))).round().clip(1, 5)
    times = 1_600_000_000 + rng.integers(10**8, size=len(users))
    return pl.DataFrame({"user": users, "item": taken, "rating": ratings, "time": times})


def main(folder, name):
    log, model, out = folder / "log.csv", folder / "log.model", folder / "out.csv"
    made_up_log(*SHAPES[name]).write_csv(log)
    commands = {
        "fit": ["fit", log, "--out", model],
        "recommend, one": ["recommend", model, "--user", 0],
        "recommend, all": ["recommend", model, "--out", out],
        "predict": ["predict", model, log, "--out", out],
        "ask": ["ask", model, "--user", 0],
        "evaluate": ["evaluate", log],
        "audit": ["audit", model, "--populations", 4, "--out", folder / "audit"],
    }
    for label, command in commands.items():
        print("{:<18} {:<15} {:6.1f} s {:6.0f} MB".format(name, label, *whole_process(*command)), flush=True)


if __name__ == "__main__":
    for shape in sys.argv[1:] or ["10,000", *SHAPES]:  # the first pass compiles
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), shape)
