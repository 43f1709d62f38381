"""What each recommender gains over none, with paired intervals. Tuning used seed 1001 only."""

import numpy as np
from scipy import stats

import exante as ea

GRID = {"rho": [0.1, 0.5, 0.9], "beta": [0.3, 0.5, 0.7], "seed": 0}
CASES = [(1, 0.1, "partial", 20), (1, 1.0, "partial", 20), (5, 0.1, "ex-post", 200), (5, 1.0, "ex-post", 40)]


def gain_ratio(run, name, rival):
    """The ratio of two mean gains, with the delta method's 95% margin."""
    welfare = run.replicates().pivot("recommender", index="population", values="welfare")
    ours, theirs = ((welfare[each] - welfare["none"]).to_numpy() for each in (name, rival))
    ratio = ours.mean() / theirs.mean()
    return ratio, stats.t.ppf(0.975, len(ours) - 1) * stats.sem(ours - ratio * theirs) / np.mean(theirs)


def main():
    for every, prior_variance, rival, populations in CASES:
        names = ["partial", "ex-post", "ex-post-beliefs", "ex-ante"] + ["balanced"] * (every == 1 > prior_variance)
        settings = {"every": every, "prior_variance": prior_variance, "populations": populations}
        run = ea.run(GRID | settings | {"recommenders": ["none", *names]}, progress=False)
        print(settings)
        for name in names:
            print("  {:<16} {:.3f} +/- {:.3f} of the gain of".format(name, *gain_ratio(run, name, rival)), rival)
        if "balanced" in names:
            print(*run.summary().filter(recommender="ex-post").head(3).rows(), sep="\n")
            print("balanced less ex-post", *run.compare("balanced", "ex-post").head(3).rows(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
