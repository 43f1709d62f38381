"""The findings of "Deconstructing the Filter Bubble", set against a run of its model."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exante.studies.papers.claims import NEGATIVE, POSITIVE, Claim, Effect, correlation, effect, gap, level
from exante.studies.results import Results
from exante.support.arrays import Floats

NO_CHANGE = (-0.02, 0.02)
"""The relative difference within which two levels count as the same."""

NO_CORRELATION = (-0.15, 0.15)

_INFORMED = ("partial", "omniscient")


def claims(results: Results) -> list[Claim]:
    settings, of = results.settings, partial(level, results)
    correlated = [rho for rho in settings["rho"] if rho > 0]
    neutral, averse = min(settings["risk_aversion"]), max(settings["risk_aversion"])

    def trend(label: str, value: Callable[..., Floats], setting: str, claimed: Any, **where: Any) -> Effect:
        low, high = min(settings[setting]), max(settings[setting])
        first, last = value(**{setting: low}, **where), value(**{setting: high}, **where)
        if claimed == NO_CHANGE:
            return effect(f"{label}, relative change from {setting} {low:g} to {high:g}", last / first - 1, claimed)
        return effect(f"{label}, {setting} {high:g} less {low:g}", last - first, claimed)

    def under(metric: str, regime: str, setting: str, claimed: Any, **where: Any) -> Effect:
        return trend(f"{metric} under {regime}", partial(of, metric, regime), setting, claimed, **where)

    def same_at_rho_zero(metric: str, regime: str) -> Effect:
        relative = of(metric, regime, rho=0) / of(metric, "none", rho=0) - 1
        return effect(f"{metric}, {regime} relative to none", relative, NO_CHANGE)

    def gain(regime: str, **where: Any) -> Floats:
        return of("welfare", regime, **where) - of("welfare", "none", **where)

    def link(regime: str, risk_aversion: float, claimed: Any) -> Effect:
        values = correlation(results, regime, risk_aversion=risk_aversion)
        return effect(f"correlation at risk aversion {risk_aversion:g}", values, claimed)

    reach = ("step_distance", "diversity")
    return [
        Claim(
            "At rho 0, the regimes do not differ in step distance or diversity.",
            [same_at_rho_zero(metric, regime) for metric in reach for regime in _INFORMED],
        ),
        Claim(
            "Above rho 0, users without a recommender are the most local and the least diverse.",
            [gap(results, metric, regime, "none", rho=correlated) for metric in reach for regime in _INFORMED],
        ),
        Claim("They grow more so as rho grows.", [under(metric, "none", "rho", NEGATIVE) for metric in reach]),
        Claim(
            "They grow more so as risk aversion grows.",
            [under(metric, "none", "risk_aversion", NEGATIVE, rho=correlated) for metric in reach],
        ),
        Claim("Without a recommender, welfare rises with rho.", [under("welfare", "none", "rho", POSITIVE)]),
        Claim(
            "The gain from recommendation shrinks as rho grows.",
            [trend(f"welfare gain of {regime}", partial(gain, regime), "rho", NEGATIVE) for regime in _INFORMED],
        ),
        Claim("Omniscient welfare does not move with rho.", [under("welfare", "omniscient", "rho", NO_CHANGE)]),
        Claim(
            "Without a recommender, welfare and diversity correlate negatively, but hardly at high risk aversion.",
            [link("none", neutral, NEGATIVE), link("none", averse, NO_CORRELATION)],
        ),
        Claim(
            "Under partial recommendation they hardly correlate, but do so positively at high risk aversion.",
            [link("partial", neutral, NO_CORRELATION), link("partial", averse, POSITIVE)],
        ),
        Claim(
            "Homogeneity is highest under partial recommendation.",
            [gap(results, "homogeneity", "partial", other) for other in ("none", "omniscient")],
        ),
        Claim(
            "Homogeneity rises with the common weight.",
            [under("homogeneity", regime, "common_weight", POSITIVE) for regime in ("none", *_INFORMED)],
        ),
        Claim(
            "With rho, homogeneity falls under partial recommendation and rises under none.",
            [under("homogeneity", "partial", "rho", NEGATIVE), under("homogeneity", "none", "rho", POSITIVE)],
        ),
    ]
