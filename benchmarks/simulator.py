"""The papers' grids and single worlds, beside the plain NumPy baseline."""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import best, plain_ring, whole_process

import exante as ea
from exante.world.draws import Block, Population

USERS_2019 = 75 * 50 * 50


def report(name, seconds, baseline):
    print(f"{name:<44}{seconds * 1e6:9.2f} us per user{baseline / seconds:8.1f}x", flush=True)


def draws_alone(rhos):
    for number in range(50):
        block = Block(Population(0, number), range(50))
        for world in rhos:
            world.draw(block, 25)


def baseline_2020(plain):
    rng, cells = np.random.default_rng(0), list(itertools.product([0, 0.1, 0.3, 0.5, 0.7, 0.9], [0, 0.3, 0.6, 1, 5]))
    size = {"items": 200, "users": 100, "periods": 20, "variance": 1, "own_weight": 1, "common_weight": 1}
    return best(lambda: [plain.population(rng, rho=rho, risk_aversion=risk, **size) for rho, risk in cells]) / 3000


def main(plain):
    with threadpool_limits(1):
        baseline = min(plain.seconds_per_user() for _ in range(2))
        later = baseline_2020(plain)
    report("baseline, 2019 grid", baseline, baseline)
    quiet, worlds = {"progress": False}, [ea.World(rho=rho) for rho in plain.GRID_2019["rho"]]
    report("2019 grid", best(lambda: ea.paper(threads=1, **quiet).summary()) / USERS_2019, baseline)
    report("  its draws alone", best(lambda: draws_alone(worlds)) / USERS_2019, baseline)
    report("one cell", best(lambda: ea.simulate(populations=500, threads=1, **quiet).summary()) / 25_000, baseline)
    report("  its draws alone", best(lambda: draws_alone(worlds[2:3])) / 2500, baseline)
    for name, populations in (("ex-post", 40), ("ex-ante", 5)):
        seconds = best(lambda n=name, p=populations: ea.simulate(None, n, populations=p, threads=1, **quiet))
        report(f"{name}, slate 1", seconds / (50 * populations), baseline)
    report("baseline, 2020 grid", later, later)
    report("2020 grid", best(lambda: ea.paper(2020, populations=10, threads=1, **quiet), 1) / 900_000, later)

    one, two = (best(lambda t=t: ea.paper(threads=t, **quiet), clock=time.perf_counter) for t in (1, 2))
    print(f"two threads: {one / two:.2f}x one")
    with tempfile.TemporaryDirectory() as folder:
        first, _ = whole_process("paper", "--out", Path(folder, "first"), NUMBA_CACHE_DIR=str(Path(folder, "cache")))
        seconds, peak = min(whole_process("paper", "--out", Path(folder, str(n))) for n in range(4))
    print(
        f"exante paper: {seconds:.2f} s, {baseline * USERS_2019 / seconds:.1f}x, {peak:.0f} MB; first run {first:.1f} s"
    )
    print(f"exante --help: {min(whole_process('--help')[0] for _ in range(5)):.2f} s")


if __name__ == "__main__" and (baseline := plain_ring()):
    main(baseline)
