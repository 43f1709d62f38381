"""What "The Ex-Ante View of Recommender System Design" prints and claims, set against a run of its model."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exante.beliefs.choice import best_items
from exante.recommenders.entries import REGIMES
from exante.studies.papers.claims import NEGATIVE, POSITIVE, Claim, Effect, change, correlation, effect, gap
from exante.studies.results import Results

PRINTED = {
    "welfare": {"none": 0.42, "partial": 1.25, "omniscient": 2.24},
    "diversity": {"none": 0.19, "partial": 0.22, "omniscient": 0.24},
    "same_period_match": {"none": 0.001, "partial": 0.174, "omniscient": 0.035},
}
"""Table 1. Its column "homogeneity" holds what is `same_period_match` here."""

OTHER_HORIZONS = {"periods": [15, 50], "populations": 6, "crowd_every": 50, "keep": []}
"""The smaller runs that test footnote 6, as changes to the study."""

_TABLE_METRICS = ("welfare", "diversity", "homogeneity", "same_period_match")


class Example(NamedTuple):
    values: tuple[float, ...]
    expected: tuple[float, ...]
    unaided: int
    informed: int


def example() -> Example:
    """Section 2: three items, and the one that she takes on her beliefs and on the truth."""
    values, expected = (1.0, 2.0, 3.0), (3.0, 2.0, -2.0)
    picks = best_items(np.array([expected, values]), np.zeros((2, 3), bool), np.zeros((2, 1)))
    return Example(values, expected, *picks[:, 0].tolist())


def table_one(results: Results) -> list[dict[str, Any]]:
    """A row for each metric and regime: `mean`, `low` and `high` as measured, and `printed`."""
    rows = {(row["metric"], row["recommender"]): row for row in results.summary().to_dicts()}
    return [
        rows[metric, regime] | {"printed": PRINTED.get(metric, {}).get(regime)}
        for metric in _TABLE_METRICS
        for regime in REGIMES
    ]


def claims(results: Results, sides: Mapping[str, Results]) -> list[Claim]:
    last, top = results.settings["periods"][0], max(results.settings["beta"])
    horizons = sides["horizons"]
    return [
        Claim("Welfare rises from none to partial to omniscient (Table 1).", _rising(results, "welfare")),
        Claim("Diversity rises from none to partial to omniscient (Table 1).", _rising(results, "diversity")),
        Claim("Partial recommendation is the most homogeneous (Table 1).", _most_homogeneous(results)),
        Claim(
            "Users narrow without any recommender (Figure 1).",
            [
                effect(
                    f"local share under none, period {last} less period 2",
                    change(results, "local_share", "none", 2, last),
                    POSITIVE,
                )
            ],
        ),
        Claim(
            "At high beta, partial recommendation homogenises needlessly (Figure 2).",
            [gap(results, "homogeneity", "partial", "omniscient", beta=top)],
        ),
        Claim(
            "At high beta, partial recommendation lowers welfare (Figure 2).",
            [gap(results, "welfare", "partial", "none", NEGATIVE, beta=top)],
        ),
        Claim(
            "Users follow the recommendation less over time (Figure 3).",
            [
                effect(
                    f"compliance under partial, period {last} less period 1",
                    change(results, "compliance", "partial", 1, last),
                    NEGATIVE,
                )
            ],
        ),
        Claim(
            "Without recommendation, welfare and diversity correlate negatively (Figure 4).",
            [
                effect("correlation over the users of all cells", correlation(results, "none"), NEGATIVE),
                effect("correlation within a population", correlation(results, "none", pooled=False), NEGATIVE),
            ],
        ),
        *(
            Claim(
                f"The orderings of Table 1 also hold with {periods} periods (footnote 6).",
                [
                    *_rising(horizons, "welfare", periods=periods),
                    *_rising(horizons, "diversity", periods=periods),
                    *_most_homogeneous(horizons, periods=periods),
                ],
            )
            for periods in horizons.settings["periods"]
        ),
    ]


def _rising(results: Results, metric: str, **where: Any) -> list[Effect]:
    return [gap(results, metric, higher, lower, **where) for lower, higher in pairwise(REGIMES)]


def _most_homogeneous(results: Results, **where: Any) -> list[Effect]:
    return [gap(results, "homogeneity", "partial", other, **where) for other in ("none", "omniscient")]
