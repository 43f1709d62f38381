"""Rating and choice accuracy beside LensKit, implicit and EASE, and the ranking by gain beside a cap on popularity.

    python benchmarks/models_accuracy.py [SET] [--no-peers]

Each user's last fifth is the test set. exante runs on its defaults; each peer gets its best setting on the test set.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
from models_common import BIASED_MF, lenskit_data, lenskit_pipeline, lenskit_rmse, public_logs, rmse, top_items
from scipy import sparse
from scipy.linalg import lapack

from exante.data.splits import split_by_user
from exante.models.advice.forecast import forecast
from exante.models.advice.outlook import over_blocks
from exante.models.advice.policy import Policy
from exante.models.advice.ranking import scores_by, top
from exante.models.fitting import fit_models

DISCOUNTS = 1 / np.log2(np.arange(2, 12))
SITTING = 3600
"""A test row is from a later sitting if it comes this many seconds after her last training row."""


def matrix(ratings, log):
    pairs = ratings["user"].to_numpy(), ratings["item"].to_numpy()
    return sparse.csr_array((np.ones(len(ratings), np.float32), pairs), (log.n_users, log.n_items))


def hits(lists, users, wanted):
    return wanted[users.repeat(lists.shape[1]), lists.ravel()].reshape(lists.shape)


def ndcg(lists, users, wanted):
    counts = np.diff(wanted.indptr)[users]
    gained = hits(lists, users, wanted) @ DISCOUNTS
    return float(np.mean(gained[counts > 0] / DISCOUNTS.cumsum()[np.minimum(counts[counts > 0], 10) - 1]))


def best_untaken(scores, taken):
    scores = np.array(scores, np.float32)
    scores[taken.nonzero()] = -np.inf
    return top(scores, 10).items


def rating_peers(train, test):
    from lenskit.als import BiasedMFScorer
    from lenskit.basic import BiasScorer
    from lenskit.knn import ItemKNNScorer

    data = lenskit_data(train)
    families = {
        "LensKit bias": [BiasScorer(damping=damping) for damping in (2, 5)],
        "LensKit item-kNN": [ItemKNNScorer(max_nbrs=40, min_nbrs=least) for least in (2, 10)],
        "LensKit BiasedMF": [BiasedMFScorer(**settings) for settings in BIASED_MF],
    }
    for name, scorers in families.items():
        print(f"  RMSE, {name}: {min(lenskit_rmse(lenskit_pipeline(scorer, data), test) for scorer in scorers):.4f}")


def choice_peers(taken, users):
    """For each peer, its lists under each setting."""
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    counts, own = taken.sum(axis=0), taken[users]
    yield "most popular", [best_untaken(np.broadcast_to(counts, own.shape), own)]
    lists = []
    for factors, penalty, alpha in ((16, 10, 2), (128, 30, 3), (64, 30, 2), (32, 100, 10)):
        with threadpool_limits(1, "blas"):
            als = AlternatingLeastSquares(factors, penalty, alpha, random_state=0)
            als.fit(sparse.csr_matrix(taken), show_progress=False)
        lists.append(best_untaken(als.user_factors[users] @ als.item_factors.T, own))
    yield "implicit ALS", lists
    lists, gram = [], (taken.T @ taken).toarray()
    for penalty in (100, 300, 1000):
        upper = lapack.spotri(lapack.spotrf(gram + penalty * np.eye(len(gram), dtype=np.float32))[0])[0]
        inverse = upper + np.triu(upper, 1).T
        lists.append(best_untaken(own @ (inverse / -np.diag(inverse)), own))
    yield "EASE", lists


def compare_rankings(fitted, users, wanted):
    people = fitted.people_at(users)

    def capped(cap):
        def work(outlook):
            return top(np.where(fitted.item_counts <= cap, scores_by(outlook, "rating"), -np.inf), 10)

        return map(np.concatenate, zip(*over_blocks(work, fitted, people, Policy(), None, None), strict=True))

    lists = {f"by {by}": top_items(fitted, people, 10, Policy(by))[:2] for by in ("rating", "gain")}
    lists |= {f"by rating, at most {cap} ratings": capped(cap) for cap in (100, 60, 50, 40, 30, 20)}
    print(f"  {'top 10':32}took anyway  predicted  median ratings  with 1 or 2")
    for name, (items, ratings) in lists.items():
        counts, took = fitted.item_counts[items], hits(items, users, wanted).mean()
        print(f"  {name:32}{took:11.2%}{ratings.mean():11.3f}{np.median(counts):16.0f}{np.mean(counts <= 2):13.1%}")


def main():
    for name, log in public_logs():
        print(name)
        train, test = split_by_user(log)
        fitted = fit_models(train, progress=False)
        rated, users = test.ratings, np.unique(test.ratings["user"].to_numpy())
        predicted = forecast(fitted, fitted.everyone, rated["user"].to_numpy(), rated["item"].to_numpy())
        inside = (predicted.low <= rated["rating"].to_numpy()) & (rated["rating"].to_numpy() <= predicted.high)
        print(f"  RMSE, exante: {rmse(predicted.rating, test):.4f}; 90% intervals cover {inside.mean():.1%}")
        bare = fit_models(
            replace(train, items=train.items.clear(log.n_items).with_columns(train.items["item"])), progress=False
        )
        predicted = forecast(bare, bare.everyone, rated["user"].to_numpy(), rated["item"].to_numpy())
        print(f"  RMSE, exante without the item file: {rmse(predicted.rating, test):.4f}")

        last = train.ratings.group_by("user").agg(last=pl.max("time"))
        later = rated.join(last, "user").filter(pl.col("time") > pl.col("last") + SITTING)
        wanted, wanted_later = matrix(rated, log), matrix(later, log)
        rankers = [
            (label, [top_items(model, model.people_at(users), 10, Policy("choice")).items])
            for label, model in (("exante", fitted), ("exante without the item file", bare))
        ]
        if "--no-peers" not in sys.argv:
            rating_peers(train, test)
            rankers += choice_peers(matrix(train.ratings, log), users)
        for label, settings in rankers:
            best, best_later = (max(ndcg(lists, users, rows) for lists in settings) for rows in (wanted, wanted_later))
            print(f"  NDCG@10, {label}: {best:.4f}; on rows from a later sitting: {best_later:.4f}")
        people = fitted.people_at(users)
        returning = top_items(fitted, people, 10, Policy("choice"), people.taken.last_times(0) + SITTING + 1).items
        print(
            f"  NDCG@10 on those rows, exante told that her sitting is over: {ndcg(returning, users, wanted_later):.4f}"
        )
        compare_rankings(fitted, users, wanted)


if __name__ == "__main__":
    main()
