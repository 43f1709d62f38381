"""Fitting and serving times beside LensKit's BiasedMF and implicit's ALS, on the same cores and with warm caches.

    python benchmarks/models_speed.py [SET]

LensKit's reading of the table into its data set is not timed, and nor is exante's.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from lenskit.als import BiasedMFScorer
from lenskit.batch import recommend
from models_common import BIASED_MF, lenskit_data, lenskit_pipeline, lenskit_rmse, public_logs, timed
from scipy import sparse
from threadpoolctl import threadpool_limits

from exante.api.model import fit, load
from exante.data.splits import split_by_user
from exante.models.advice.tables import consult
from exante.models.content import content_of
from exante.models.history.people import people_of
from exante.models.rating.model import fit_rating
from exante.support.threads import thread_count

CORES = thread_count(None)


def race_to_rmse(train, test):
    """Both sides stop at the fewest passes that reach BiasedMF's best RMSE."""
    data, wanted = lenskit_data(train), people_of(test, np.random.default_rng(0)).taken

    def lenskit(settings):
        seconds = timed(lambda: BiasedMFScorer(**settings).train(data), repeats=2)[1]
        return lenskit_rmse(lenskit_pipeline(BiasedMFScorer(**settings), data), test), seconds, settings

    def ours(sweeps):
        random = np.random.default_rng(0)
        people = people_of(train, random)
        content = content_of(train, np.bincount(people.taken.items, minlength=train.n_items))
        model, _ = fit_rating(people.taken, content, train.scale, sweeps, random, CORES)
        return model, people

    target, seconds, settings = min(map(lenskit, BIASED_MF), key=lambda run: run[0])
    print(f"  BiasedMF {settings}: RMSE {target:.4f} in {seconds:.3f} s")
    for epochs in range(1, settings["epochs"]):
        error, fewer_seconds, _ = lenskit(settings | {"epochs": epochs})
        if error <= target + 5e-4:
            print(f"  BiasedMF is within 0.0005 of that after {epochs} epochs, in {fewer_seconds:.3f} s")
            break
    for sweeps in range(1, 20):
        (model, people), our_seconds = timed(lambda sweeps=sweeps: ours(sweeps), repeats=3)
        predicted = np.clip(model.mean(people, model.tastes(people), wanted), train.scale.low, train.scale.high)
        if (error := np.sqrt(np.mean((predicted - wanted.values) ** 2))) <= target:
            break
    print(
        f"  exante, {sweeps} sweeps: RMSE {error:.4f} in {our_seconds:.3f} s, {our_seconds / seconds:.2f} of its time"
    )
    return settings


def all_users(log, model, settings):
    pipeline, users = lenskit_pipeline(BiasedMFScorer(**settings), lenskit_data(log)), list(range(log.n_users))
    seconds = min(timed(lambda jobs=jobs: recommend(pipeline, users, 10, n_jobs=jobs))[1] for jobs in (1, CORES))
    print(f"  top 10 for {len(users):,} users, LensKit's batch recommend: {seconds:.2f} s")
    for by in ("gain", "rating"):
        ours = timed(lambda by=by: model.recommend(by=by), repeats=3)[1]
        print(f"  top 10 by {by}, with intervals and reasons: {ours:.2f} s, {seconds / ours:.1f} times as fast")
    taken = sparse.csr_matrix((np.ones(len(log.ratings)), tuple(log.ratings.select("user", "item").to_numpy().T)))
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(64, random_state=0)
        fitting = timed(lambda: als.fit(taken, show_progress=False))[1]
        ranking = timed(lambda: als.recommend(np.array(users), taken), repeats=3)[1]
    print(f"  implicit's ALS, which predicts choices alone: fit {fitting:.2f} s, top 10 for all {ranking:.2f} s")


def one_user(model):
    fitted = model._fitted
    users = np.random.default_rng(0).choice(fitted.users, 500).tolist()
    few = dict.fromkeys(fitted.items[:5], fitted.scale.high)
    calls = {
        "recommend, a known user": model.recommend,
        "recommend, a new user": lambda user: model.recommend(ratings=few),
        "all four lists, with five new ratings": lambda user: consult(
            fitted, fitted.people([user], [(user, item, rating, None) for item, rating in few.items()]), 10
        ),
    }
    for name, call in calls.items():
        call(users[0])
        times = 1e3 * np.array([timed(lambda user=user, call=call: call(user))[1] for user in users])
        print(f"  {name}: median {np.median(times):.2f} ms, 99th percentile {np.quantile(times, 0.99):.2f} ms")


def main():
    print(f"{CORES} cores, load {os.getloadavg()[0]:.1f}")
    for name, log in public_logs():
        print(name)
        settings = race_to_rmse(*split_by_user(log))
        model, seconds = timed(lambda log=log: fit(log, progress=False), repeats=2)
        print(f"  the whole fit of {len(log.ratings):,} ratings: {seconds:.1f} s")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.exante"
            model.save(path)
            model, seconds = timed(lambda path=path: load(path))
            print(f"  loading {path.stat().st_size / 1e6:.0f} MB: {1e3 * seconds:.0f} ms")
        all_users(log, model, settings)
        one_user(model)


if __name__ == "__main__":
    main()
