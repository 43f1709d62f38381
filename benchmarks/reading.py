"""Reading 10 million ratings into a checked log, beside the pandas steps that give the same table unchecked.

    python benchmarks/reading.py [ROWS]

Each reader runs in its own process, so that its peak memory is its own.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from exante.data.reading import read_log


def write_files(folder, rows):
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "userId": random.integers(0, 70_000, rows),
            "movieId": random.integers(0, 30_000, rows),
            "rating": random.integers(1, 11, rows) / 2,
            "timestamp": random.integers(10**9, 16 * 10**8, rows),
        }
    )
    table.write_csv(folder / "numbers.csv")
    table.write_parquet(folder / "numbers.parquet")
    text = table.with_columns(pl.from_epoch("timestamp"), userId=pl.format("id-{}", "userId"))
    text.write_csv(folder / "text-and-dates.csv", datetime_format="%Y-%m-%d %H:%M:%S")


def with_pandas(path):
    import pandas as pd

    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
    else:
        dates = ["timestamp"] if "dates" in path.name else None
        table = pd.read_csv(path, dtype={"userId": str, "movieId": str}, parse_dates=dates)
    ids = ["userId", "movieId"]
    table[ids] = table[ids].apply(lambda column: column.factorize(sort=True)[0])
    return table.sort_values(["userId", "timestamp", "movieId"]).drop_duplicates(ids, keep="last")


def timed(read, path):
    start = time.perf_counter()
    read(path)
    return f"{time.perf_counter() - start:5.1f} s {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:4.1f} GB"


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_files, Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
        for file in sorted(Path(scratch).iterdir()):
            print(f"{file.name:20} exante {apart(timed, read_log, file)}   pandas {apart(timed, with_pandas, file)}")
