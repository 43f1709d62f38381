"""What saving, Dask and being killed cost a study: python benchmarks/studies.py [overhead|dask|kills|2020]."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import COMMAND, best, whole_process

import exante as ea
from exante.metrics.measures import measures
from exante.simulation.batch import Batch, Oversight
from exante.studies.study import Study
from exante.world.draws import Population


def overhead(folder):
    """Against the same cells built and run in a bare loop, with no keys, tasks, tables or files."""
    axes = {"rho": np.linspace(0, 0.6, 10), "beta": np.linspace(0, 1, 40), "variance": np.linspace(0.5, 2, 25)}
    for size in ({"users": 50, "periods": 20, "populations": 3}, {"users": 10, "periods": 10, "populations": 2}):
        spec = axes | size | {"items": 200}

        def bare(spec=spec):
            study = Study(spec)
            batches = [Batch(study.arms[first : first + 150]) for first in range(0, len(study.arms), 150)]
            for number in range(study.populations):
                population = Population(0, number)
                for batch in batches:
                    measures(batch.run(population, Oversight()).totals, span=200)

        plain = best(bare, 1)
        saved = best(lambda spec=spec: ea.run(spec, tempfile.mkdtemp(dir=folder), threads=1, progress=False), 1)
        print(f"10,000 cells of {size}: bare {plain:.2f} s, saved {saved:.2f} s, {saved / plain - 1:+.0%}", flush=True)


def dask(folder):
    from distributed import Client, LocalCluster

    study, seconds = {"recommenders": "ex-ante", "rho": [0.1, 0.5, 0.9], "populations": 430}, []
    for workers in (1, 2):
        options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            ea.run(study | {"populations": 4}, scheduler=client, progress=False)
            start = time.perf_counter()
            ea.run(study, folder / str(workers), scheduler=client, progress=False)
            seconds.append(time.perf_counter() - start)
    print(f"one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s, {seconds[0] / seconds[1]:.2f}x")


def kills(folder):
    study, moments = folder / "study.toml", random.Random(0)
    study.write_text("recommenders = 'none,ex-post'\nrho = [0.1, 0.5, 0.9]\npopulations = 1500")
    killed = 0
    for _ in range(20):
        command = [*COMMAND, "run", study, "--out", folder / "out", "--no-report", "--threads", "1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(moments.uniform(0.5, 5))
            process.kill()
        killed += process.returncode != 0
    parts = len(list(folder.glob("out/parts/populations/[!.]*")))
    ea.run(study, folder / "out", progress=False)
    ea.run(study, folder / "unbroken", progress=False)
    files = ("summary.csv", "populations.parquet", "periods.parquet")
    same = all((folder / "out" / name).read_bytes() == (folder / "unbroken" / name).read_bytes() for name in files)
    print(f"killed {killed} times, which saved {parts} parts; the files equal an unbroken run's: {same}")


def edition_2020(folder):
    print(
        "exante paper --edition 2020: {:.1f} s, {:.0f} MB".format(
            *whole_process("paper", "--edition", 2020, "--out", folder)
        )
    )


if __name__ == "__main__":
    jobs = {"overhead": overhead, "dask": dask, "kills": kills, "2020": edition_2020}
    for name in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](Path(scratch))
