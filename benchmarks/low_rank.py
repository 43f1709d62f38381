"""`none` on 10,000 users x 20,000 items x 25 periods at rank 32, beside its bare matrix products. One thread.

python benchmarks/low_rank.py [USERS]
"""

import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import exante as ea
from exante.world.draws import blocks

ITEMS, RANK, PERIODS = 20_000, 32, 25


def products(vectors, users, block):
    """Seconds for one float64 product of users' loadings with every item in each period, a block at a time."""
    loadings, out = np.ones((block, RANK)), np.empty((block, ITEMS))
    timings = []
    for basis in (vectors.T, np.ascontiguousarray(vectors.T)):
        start = time.perf_counter()
        for _ in range(rounds := max(2000 // block, 1) * PERIODS):
            np.matmul(loadings, basis, out=out)
        timings.append((time.perf_counter() - start) / (rounds * block) * users * PERIODS)
    return min(timings)


def main(users=10_000):
    vectors = np.random.default_rng(0).normal(size=(ITEMS, RANK))
    world, options = ea.World(ea.Embeddings(vectors)), {"periods": PERIODS, "populations": 1, "progress": False}
    ea.simulate(world, "none", users=10, **options)  # compiles
    start = time.perf_counter()
    ea.simulate(world, "none", users=users, threads=1, **options)
    seconds = time.perf_counter() - start
    print(f"none: {seconds:.1f} s, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    with threadpool_limits(1):
        for label, block in (("the same block", len(blocks(users, ITEMS)[0])), ("a large block", 128)):
            bare = products(vectors, users, block)
            print(f"products at {label} ({block} users): {bare:.1f} s; none takes {seconds / bare:.2f}x that")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
