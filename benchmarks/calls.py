"""Time and peak memory of each Python call, at the usual size and at ten times that.

    python benchmarks/calls.py [GROUP ...]

Each group and size gets its own process, which first runs the group at a tenth of the usual size to load its code.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from made_up import SHAPES, made_up_items, made_up_log
from timing import peak_gigabytes

import exante as ea

QUIET = {"progress": False}


def results(timed, scale, folder):
    """50 populations of 50 users; then 500 populations."""
    size = {"populations": int(50 * scale), **QUIET}
    timed("simulate", lambda: ea.simulate(**size))
    run = timed("simulate, saved with every path", lambda: ea.simulate(keep="paths", out=folder / "run", **size))
    timed("load_run", lambda: ea.load_run(folder / "run"))
    for name in ("summary", "by_period", "paths"):
        timed(f"Run.{name}", getattr(run, name))
    timed("Run.compare", lambda: run.compare("partial"))
    timed("Run.report", run.report)
    grid = {"rho": np.linspace(0, 0.9, int(10 * scale) + 1)[1:], "beta": np.linspace(0, 1, 10), "populations": 10}
    timed("run, 100 cells", lambda: ea.run(grid, folder / "grid", **QUIET))


def recommenders(timed, scale, folder):
    """4 populations of 50 users; then of 500."""
    size = {"users": int(50 * scale), "populations": 4, **QUIET}
    for name in ("random", "popular", "collaborative", "ex-post", "ex-ante", "balanced", "implicit-als"):
        run = timed(f"simulate, {name}", lambda name=name: ea.simulate(None, name, **size))
    learned = "ex-ante(common=learned, priors=learned)"
    timed("simulate, ex-ante that learns", lambda: ea.simulate(None, learned, questions=20, **size))
    timed("Run.export_logs", lambda: run.export_logs(folder / "logs"))
    timed("check", lambda: ea.check("ex-post"))


def spaces(timed, scale, folder):
    """5,000 embeddings or 500 items with a matrix; then 50,000 or 5,000."""
    size = {"populations": 4, **QUIET}
    vectors = np.random.default_rng(0).normal(size=(int(5000 * scale), 32))
    few = vectors[: len(vectors) // 10]
    distances = np.sqrt(((few**2).sum(1)[:, None] + (few**2).sum(1) - 2 * few @ few.T).clip(0)).round(6)
    timed("Embeddings", lambda: ea.Embeddings(vectors))
    for name in ("none", "collaborative", "ex-ante"):
        world = ea.World(ea.Embeddings(vectors))
        timed(f"simulate on them, {name}", lambda name=name, world=world: ea.simulate(world, name, **size))
    timed("Distances", lambda: ea.Distances(distances))
    timed("Covariances", lambda: ea.Covariances(np.exp(-distances)))
    features = timed("Features", lambda: ea.Features(few))
    timed("simulate on them, none", lambda: ea.simulate(ea.World(features), "none", **size))


def environments(timed, scale, folder):
    """1,000 steps among 1,000 items; then among 10,000."""
    from exante.integrations import RecommendationEnv, RecommendationVectorEnv

    def play(env):
        for _ in range(40):
            env.reset()
            for _ in range(25):
                env.step(env.action_space.sample())

    world = ea.World(ea.Ring(int(1000 * scale)))
    timed("RecommendationEnv", lambda: play(RecommendationEnv(world)))
    timed("RecommendationVectorEnv, 64 users", lambda: play(RecommendationVectorEnv(world)))


def models(timed, scale, folder):
    """100,000 ratings of 5,000 items by 1,000 users; then 1,000,000 of 15,000 by 10,000."""
    items, counts = SHAPES[f"{int(100_000 * scale):,}"]
    log, described = made_up_log(items, counts), made_up_items(items)
    model = timed("fit", lambda: ea.fit(log, items=described, **QUIET))
    timed("Model.save", lambda: model.save(folder / "model"))
    timed("load", lambda: ea.load(folder / "model"))
    model.recommend(0)
    for name in ("recommend", "warnings", "ask"):
        timed(f"Model.{name}, one user", lambda name=name: getattr(model, name)(1))
        timed(f"Model.{name}, all users", getattr(model, name))
    timed("Model.recommend, a new user", lambda: model.recommend(ratings=dict.fromkeys(range(20), 4)))
    timed("Model.recommend, all, by choice", lambda: model.recommend(by="choice"))
    timed("Model.recommend, all, with crowding", lambda: model.recommend(crowding=1))
    timed("Model.predict, 10 pairs", lambda: model.predict(log.head(10)))
    timed("Model.predict, every rating", lambda: model.predict(log))
    timed("evaluate", lambda: ea.evaluate(log, items=described, **QUIET))
    timed("simulate in Model.world, by-gain", lambda: ea.simulate(model.world(), "by-gain", populations=4, **QUIET))
    audit = timed("audit, 4 populations", lambda: ea.audit(model, populations=4, **QUIET))
    timed("Audit.report", lambda: audit.report(folder / "audit.html"))


GROUPS = {group.__name__: group for group in (results, recommenders, spaces, environments, models)}


def measure(label, call):
    peak_gigabytes()
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    duration = f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
    print(f"{label}\t{duration}, {peak_gigabytes():.1f} GB")
    return result


def in_this_process(group, scale):
    for timed, size in ((lambda _, call: call(), 0.1), (measure, scale)):
        with tempfile.TemporaryDirectory() as folder:
            GROUPS[group](timed, size, Path(folder))


def in_a_process(group, scale):
    code = f"import calls; calls.in_this_process({group!r}, {scale})"
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
    return [line.split("\t") for line in done.stdout.decode().splitlines()]


if __name__ == "__main__":
    for name in sys.argv[1:] or GROUPS:
        print(f"| **{GROUPS[name].__doc__}** | | |")
        for (label, usual), (_, larger) in zip(in_a_process(name, 1), in_a_process(name, 10), strict=True):
            print(f"| {label} | {usual} | {larger} |", flush=True)
