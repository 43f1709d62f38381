import numpy as np

from exante.api.model import fit
from exante.data.reading import read_log
from exante.data.splits import split_by_user


def test_defaults_on_ml_latest_small(shared):
    folder = shared / "data/ml-latest-small"
    train, test = split_by_user(read_log(folder / "ratings.csv", items=folder / "movies.csv"))
    model, truth = fit(train, progress=False), test.ratings["rating"]
    pairs = test.ratings.select(
        user=test.users.gather(test.ratings["user"]), item=test.items["item"].gather(test.ratings["item"])
    )
    predicted = model.predict(pairs)
    assert ((predicted["rating"] - truth) ** 2).mean() ** 0.5 < 0.84
    assert 0.88 < truth.is_between(predicted["low"], predicted["high"]).mean() < 0.92

    lists = {by: model.recommend(by=by) for by in ("choice", "rating", "gain")}
    took = {by: table.join(pairs, ["user", "item"]) for by, table in lists.items()}
    ideal = (1 / np.log2(np.arange(2, 12))).cumsum()
    hits = took["choice"].join(pairs.group_by("user").len(), "user")
    assert (
        1 / np.log2(hits["rank"].to_numpy() + 1) / ideal[hits["len"].clip(1, 10).to_numpy() - 1]
    ).sum() / train.n_users > 0.165
    assert len(took["gain"]) < len(took["rating"]) / 2
    assert lists["rating"]["rating"].mean() - lists["gain"]["rating"].mean() < 0.1
