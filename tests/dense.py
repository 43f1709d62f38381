"""The model by the textbook, one user at a time with full matrices. It shares no code with the package."""

from itertools import combinations

import numpy as np


def ring_distances(items):
    apart = np.abs(np.subtract.outer(np.arange(items), np.arange(items)))
    return np.minimum(apart, items - apart)


def ring(items, rho, variance=1.0):
    return variance * float(rho) ** ring_distances(items)


def posterior(prior, common, own, seen):
    """Mean and variance of each value, and the mean of its common part.

    `seen` lists (item, "common" or "value", number, noise variance).
    """
    items = len(prior)
    joint = np.block([[common + own, common], [common, common]])
    mean = np.concatenate([prior, np.zeros(items)])
    variance = np.diag(joint).copy()
    if seen:
        at = [item + items * (of == "common") for item, of, _, _ in seen]
        numbers, noises = np.array([each[2:] for each in seen]).T
        weights = joint[:, at] @ np.linalg.pinv(joint[np.ix_(at, at)] + np.diag(noises), 1e-12, hermitian=True)
        mean = mean + weights @ (numbers - mean[at])
        variance -= (weights * joint[:, at]).sum(axis=1)
    return mean[:items], variance[:items], mean[items:]


def path(prior, values, common, own, luck, risk_aversion, tolerance, shown=None):
    """`shown` maps a period to what she sees before she chooses in it."""
    seen, taken = [], []
    for period, chance in enumerate(luck):
        seen += (shown or {}).get(period, [])
        mean, variance, _ = posterior(prior, common, own, seen)
        score = mean - risk_aversion * variance / 2
        score[taken] = -np.inf
        tied = np.flatnonzero(score >= score.max() - tolerance)
        taken.append(tied[int(chance * len(tied))])
        seen.append((taken[-1], "value", values[taken[-1]], 0.0))
    return taken


def metrics(paths, values, unaided, informed, items, local=10):
    """Of one population. `values` is users x items, and the three sets of paths are users x periods."""
    users, periods = paths.shape
    distance = ring_distances(items)
    welfare, alone, best = (np.take_along_axis(values, each, 1).mean(1) for each in (paths, unaided, informed))
    steps = distance[paths[:, 1:], paths[:, :-1]]
    pairs = list(combinations(paths, 2))
    changed = np.mean([len(set(mine) - set(other)) / periods for mine, other in zip(paths, unaided, strict=True)])
    takers = np.bincount(paths.ravel(), minlength=items)

    def mean(numbers):
        return np.mean(numbers) if np.size(numbers) else None

    return {
        "welfare": welfare.mean(),
        "diversity": mean([distance[a, b] / items for each in paths for a, b in combinations(each, 2)]),
        "homogeneity": mean([len(set(a) & set(b)) / len(set(a) | set(b)) for a, b in pairs]),
        "same_period_match": mean([a == b for a, b in pairs]),
        "local_share": mean(steps < local),
        "step_distance": mean(steps),
        "regret": (best - welfare).mean(),
        "changed_share": changed,
        "serendipity": (welfare - alone).mean() / changed if changed else None,
        "coverage": np.mean(takers > 0),
        "gini": np.abs(np.subtract.outer(takers, takers)).mean() / (2 * takers.mean()),
        "worst_tenth": np.sort(welfare)[: -(-users // 10)].mean(),
    }


def paths_of(run, recommender, population=0):
    rows = run.paths(recommender).filter(population=population)
    return rows["item"].to_numpy().reshape(rows["user"].n_unique(), -1)


def mean_of(run, recommender, metric):
    return run.summary().filter(recommender=recommender, metric=metric)["mean"].item()
