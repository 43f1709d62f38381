"""Every metric of a simulation, overall and by period, from a population's totals."""

from typing import Any, NamedTuple

import numpy as np

from exante.metrics.names import METRICS
from exante.support.arrays import Floats


class Totals(NamedTuple):
    """Means over one population's users, as results x periods."""

    value: Floats
    distance_to_past: Floats
    step: Floats
    local: Floats
    followed: Floats
    advised: Floats
    unaided_value: Floats
    informed_value: Floats
    kept: Floats
    """Items that, as of this period, she has taken both in this run and unaided."""
    worst_sum: Floats
    """Value so far of the worst-off tenth."""
    homogeneity: Floats
    same_period_match: Floats
    coverage: Floats
    gini: Floats
    moments: Floats
    """Results x the means of v, d, vv, dd and vd, for the sums of a user's values v and her items' distances d."""


class Measures(NamedTuple):
    overall: Floats
    """`METRICS` then `MOMENTS` x results."""
    by_period: Floats
    """`METRICS` x results x periods."""


def diversity(total_distance: Any, count: Any, span: float) -> Floats:
    """The mean distance between two of `count` items over `span`, from the sum over their pairs."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.divide(total_distance, span * count * (count - 1) / 2)


@np.errstate(invalid="ignore", divide="ignore")
def measures(totals: Totals, span: float) -> Measures:
    """NaN marks what is undefined. A flow is each period's own, and a stock counts all periods up to it."""
    elapsed = np.arange(1, totals.value.shape[1] + 1)
    always, after_first = np.ones(len(elapsed)), (elapsed > 1).astype(float)
    flows = {  # each as an amount over a count
        "welfare": (totals.value, always),
        "same_period_match": (totals.same_period_match, always),
        "local_share": (totals.local * after_first, after_first),
        "step_distance": (totals.step, after_first),
        "compliance": (totals.followed, totals.advised),
        "regret": (totals.informed_value - totals.value, always),
    }
    changed = elapsed - totals.kept.cumsum(axis=1)
    changed[changed < 1e-10] = 0  # rounding; one choice among the most users allowed is 1e-8
    gained = (totals.value - totals.unaided_value).cumsum(axis=1)
    stocks = {
        "diversity": diversity(totals.distance_to_past.cumsum(axis=1), elapsed, span),
        "homogeneity": totals.homogeneity,
        "changed_share": changed / elapsed,
        "serendipity": np.where(changed > 0, gained / changed, np.nan),
        "coverage": totals.coverage,
        "gini": totals.gini,
        "worst_tenth": totals.worst_sum / elapsed,
    }
    by_period = stocks | {name: amount / count for name, (amount, count) in flows.items()}
    overall = {name: series[:, -1] for name, series in stocks.items()}
    overall |= {name: amount.sum(axis=-1) / count.sum(axis=-1) for name, (amount, count) in flows.items()}
    v, d, vv, dd, vd = totals.moments.T
    to_welfare, to_diversity = 1 / len(elapsed), diversity(1.0, len(elapsed), span)
    moments = (vv - v * v) * to_welfare**2, (dd - d * d) * to_diversity**2, (vd - v * d) * to_welfare * to_diversity
    return Measures(
        np.array([*(overall[name] for name in METRICS), *moments]),
        np.array([by_period[name] for name in METRICS], np.float32),
    )
