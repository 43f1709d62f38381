"""What an audit finds beside its simulation, as plain data that is saved with it and that its report is drawn from."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from exante.data.writing import write_table
from exante.models.fitted import Fitted
from exante.models.world.world import FittedWorld
from exante.studies.results import Results
from exante.studies.study import Study
from exante.support.files import write_text
from exante.world.draws import Population

Findings = dict[str, Any]
"""`facts` of the log and `examples`, then the tables `trust`, `assumptions` and `observed` as lists of rows."""

FOLDER = "audit"
TABLES = ("trust", "assumptions", "observed")

_FINDINGS = "findings.json"
_EXAMPLES, _LISTED = 3, 5


def facts_of(fitted: Fitted) -> dict[str, Any]:
    scale, influence = fitted.scale, fitted.influence
    return {
        "users": len(fitted.users),
        "items": len(fitted.items),
        "choices": len(fitted.everyone.taken),
        "scale": scale and [scale.low, scale.high],
        "attention_estimated": influence.on_choices is not None,
        "beliefs_calibrated": fitted.calibrated,
        "risk_identified": fitted.risk_aversion is not None,
    }


def examples_of(study: Study, results: Results, fitted: Fitted) -> list[dict[str, Any]]:
    """Users of the first population with a short, a middling and a long history, and their first choices."""
    world, experiment = study.cells[0].world, study.cells[0].experiment
    assert isinstance(world, FittedWorld)
    codes = world.codes(Population(study.seed, 0), range(experiment.users), experiment.periods)
    by_length = np.argsort(fitted.everyone.taken.counts[codes], kind="stable")
    paths = results.paths().filter(pl.col("period") <= _LISTED, population=0)

    def titled(items: Any, ratings: Any) -> list[tuple[str, float]]:
        return [
            (fitted.titles[item] or fitted.items[item], float(value))
            for item, value in zip(items, ratings, strict=True)
        ]

    examples = []
    for user in dict.fromkeys(by_length[(2 * np.arange(_EXAMPLES) + 1) * len(codes) // (2 * _EXAMPLES)].tolist()):
        past = fitted.people_at(codes[[user]])
        rated, own = past.taken.valued(), paths.filter(user=user).partition_by("recommender", as_dict=True)
        examples.append(
            {
                "user": past.ids[0],
                "choices": len(past.taken),
                "latest": titled(rated.items[-_LISTED:], rated.values[-_LISTED:]),
                "paths": {name: titled(path["item"], path["value"]) for (name,), path in own.items()},
            }
        )
    return examples


def table_of(findings: Findings, name: str) -> pl.DataFrame | None:
    return pl.DataFrame(rows, infer_schema_length=None) if (rows := findings[name]) else None


def save_findings(findings: Findings, folder: Path) -> None:
    for name in TABLES:
        path = folder / FOLDER / f"{name}.csv"
        if (table := table_of(findings, name)) is None:
            path.unlink(missing_ok=True)
        else:
            write_table(table, path)
    write_text(folder / FOLDER / _FINDINGS, json.dumps(findings))


def saved_findings(folder: Path) -> Findings | None:
    """None if the folder holds a run that is no audit."""
    path = folder / FOLDER / _FINDINGS
    return json.loads(path.read_bytes()) if path.exists() else None
