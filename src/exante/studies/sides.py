"""Smaller studies that a report draws on beside the main one. Each is the main study with a few changes."""

from typing import Any

import numpy as np

from exante.studies.papers.paper_2019 import OTHER_HORIZONS
from exante.studies.study import Study

_PRICES = [0, 0.25, 0.5, 1, 2, 4]
_PATHS = {"rho": 0.7, "beta": 0.5, "variance": 1, "users": 4, "populations": 1, "keep": "paths"}


def of_paper(edition: int) -> dict[str, dict[str, Any]]:
    return {"horizons": OTHER_HORIZONS, "paths": _PATHS} if edition == 2019 else {}


def of_comparison(study: Study) -> dict[str, dict[str, Any]]:
    """For one world: the frontier that `balanced` traces, and welfare against the questions asked."""
    sides: dict[str, dict[str, Any]] = {}
    if len(study.cells) > 1:
        return sides
    balanced = [entry for entry in study.entries if entry.family == "balanced"]
    if len(balanced) == 1:
        sides["frontier"] = {"recommenders": {"name": "balanced", **balanced[0].options, "price": _PRICES}}
    budget = study.cells[0].experiment.questions
    askers = [entry for entry in study.entries if hasattr(entry.prototype, "ask") and "priors" not in entry.knows]
    if budget and askers:
        budgets = np.unique(np.rint(budget * np.array([0, 1 / 8, 1 / 4, 1 / 2, 1])).astype(int))
        sides["questions"] = {"recommenders": askers, "questions": budgets.tolist()}
    return {name: changes | {"keep": []} for name, changes in sides.items()}
