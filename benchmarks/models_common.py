"""What the benchmarks of the fitted models share: the public data sets, LensKit's models, and a stopwatch."""

import sys
import time
from pathlib import Path

import numpy as np

from exante.data.reading import read_log
from exante.models.advice.outlook import over_blocks
from exante.models.advice.ranking import scores_by, top
from exante.models.advice.tables import Listing, listing

DATA = Path(__file__).parents[2] / "shared" / "data"
FILES = {"ml-latest-small": ("ratings.csv", "movies.csv"), "movietweetings-100k": ("ratings.dat", "movies.dat")}
BIASED_MF = [
    {"embedding_size": size, "regularization": penalty, "damping": damping, "epochs": 10}
    for size, penalty, damping in ((20, 0.1, 5), (50, 0.15, 5), (32, 0.5, 2), (32, 1.0, 3))
]


def public_logs():
    """The name and log of each set on the command line, or of all. No tags, since users wrote some during the test."""
    if not DATA.is_dir():
        print(f"Skipped: needs the public data sets in {DATA}, which are not part of the project")
        sys.exit()
    named = [name for name in FILES if name in sys.argv]
    for name in named or FILES:
        ratings, items = FILES[name]
        yield name, read_log(DATA / name / ratings, items=DATA / name / items)


def timed(work, repeats=1):
    """The result of `work`, and the least of its times in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def rmse(predicted, test):
    clipped = np.clip(predicted, test.scale.low, test.scale.high)
    return float(np.sqrt(np.mean((clipped - test.ratings["rating"].to_numpy()) ** 2)))


def lenskit_frame(log):
    return log.ratings.select(user_id="user", item_id="item", rating="rating").to_pandas()


def lenskit_data(log):
    from lenskit.data import from_interactions_df

    return from_interactions_df(lenskit_frame(log))


def lenskit_pipeline(scorer, data):
    """Trained, with damped biases to predict what the scorer cannot."""
    from lenskit.basic import BiasScorer
    from lenskit.pipeline import RecPipelineBuilder
    from lenskit.training import TrainingOptions

    builder = RecPipelineBuilder()
    builder.scorer(scorer)
    builder.ranker()
    builder.predicts_ratings(fallback=BiasScorer(damping=5))
    pipeline = builder.build()
    pipeline.train(data, TrainingOptions(rng=0))
    return pipeline


def lenskit_rmse(pipeline, test):
    from lenskit.batch import predict
    from lenskit.data import ItemListCollection

    frame = lenskit_frame(test)
    scores = predict(pipeline, ItemListCollection.from_df(frame, ["user_id"]), n_jobs=1).to_df()
    return rmse(frame.merge(scores[["user_id", "item_id", "score"]], how="left")["score"].to_numpy(), test)


def top_items(fitted, people, n, policy, at=None, threads=None):
    """The lists of `Model.recommend` by code, with their figures."""

    def work(outlook):
        return listing(outlook, top(scores_by(outlook, outlook.policy.by), n).items)

    blocks = over_blocks(work, fitted, people, policy, at, threads)
    return Listing(*map(np.concatenate, zip(*blocks, strict=True)))
