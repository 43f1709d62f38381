"""Auditing recommenders on a real catalogue and its users."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from exante.api.model import Model
from exante.api.run import Run, report_places, run_study
from exante.data.log import Log
from exante.data.reading import LogOptions, read_log
from exante.models.fitted import Fitted
from exante.models.fitting import fit_models
from exante.models.store import is_saved_model, load_fitted
from exante.models.world.world import FittedItems, FittedWorld
from exante.recommenders.entries import entries
from exante.studies.audit import observed
from exante.studies.audit.assumptions import contenders, vary_assumptions
from exante.studies.audit.findings import TABLES, Findings, examples_of, facts_of, save_findings, table_of
from exante.studies.audit.trust import check_world
from exante.studies.folder import Folder
from exante.studies.runner import Runner
from exante.studies.study import Study
from exante.support.errors import InputError
from exante.world.settings import Experiment, Replication

DEFAULT_RECOMMENDERS = ("none", "popular", "by-rating", "by-gain")
_USERS, _POPULATIONS = 25, 12
_OF_ITEMS = ("items", "tags", "columns", "encoding")


@dataclass(frozen=True, repr=False)
class Audit:
    """The simulation, and the tables that say what to make of it. A table that the log cannot fill is None."""

    run: Run | None
    """With `summary`, `compare` and `by_period`. None if only the observed side was asked for."""
    _findings: Findings
    _folder: Path | None

    def __repr__(self) -> str:
        return repr(self.run or self.observed)

    @property
    def trust(self) -> pl.DataFrame | None:
        """Simulated users against held-out real ones, and against uniformly random picks."""
        return table_of(self._findings, "trust")

    @property
    def assumptions(self) -> pl.DataFrame | None:
        """Each recommender less `none`, as each assumption that the log does not pin down is changed."""
        return table_of(self._findings, "assumptions")

    @property
    def observed(self) -> pl.DataFrame | None:
        """Diversity and overlap in the log itself, over time."""
        return table_of(self._findings, "observed")

    def report(self, path: str | Path | None = None, *, figures: str | Path | None = None) -> Path:
        """Write one self-contained HTML page. Without a path, a saved audit writes it and `figures/` in its folder."""
        from exante.report.audit import write_audit  # Matplotlib is slow to load

        page, figure_folder = report_places(self._folder, path, figures)
        write_audit(self.run, self._findings, page, figure_folder)
        return page


def audit(
    source: Any,
    recommenders: Any = DEFAULT_RECOMMENDERS,
    *,
    out: str | Path | None = None,
    observed_only: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Audit:
    """Simulate a log's users under each recommender, beside `none` and `omniscient`, and check the simulation.

    `source` is anything that `fit` reads, a `Model`, or the path of a saved one. `options` are those of `fit`, such as
    `items`, and the settings of `simulate`, such as `users`, `populations`, `periods`, `slate` and `seed`.
    """
    options = {name: value for name, value in options.items() if value is not None}
    reading = {name: options.pop(name) for name in LogOptions.__optional_keys__ if name in options}
    # All that can be refused is refused before the fit, which may take minutes.
    replication = Replication.checked(
        {name: options.pop(name, default) for name, default in (("populations", _POPULATIONS), ("seed", 0))}
    )
    periods, seed = Experiment.checked(options).periods, replication.seed
    named = {entry.name: entry for entry in entries("none" if observed_only else recommenders)}
    folder = None if out is None else Path(out)
    if folder and folder.exists():
        with Folder(folder).locked():
            pass

    fitted, log = _fitted(source, reading, seed, threads, progress)
    findings: Findings = {"facts": facts_of(fitted), "examples": []} | {name: [] for name in TABLES}
    if observed_only or observed.has_times(fitted.everyone):
        findings["observed"] = observed.observe(fitted.everyone, FittedItems(fitted)).to_dicts()
        findings["facts"]["stretch"] = observed.stretch_length(fitted.everyone)
    if observed_only:
        return _observed_alone(findings, folder)
    if fitted.rating is None:
        raise InputError(
            "the log has no ratings, so welfare cannot be simulated; --observed-only audits the log itself"
        )

    world, runner = FittedWorld(fitted), Runner(threads, progress=progress)
    study = Study(
        {
            "title": "Audit of recommenders",
            "world": world,
            "recommenders": list(({"none": "none"} | named | {"omniscient": "omniscient"}).values()),
            "users": max(min(_USERS, len(world.eligible(periods))), 1),
            "keep": "paths",
            **vars(replication),
            **options,
        }
    )
    run = run_study(study, runner, folder, {})
    findings["examples"] = examples_of(study, run, fitted)
    if contenders(study):
        quiet = Runner(threads, progress=progress, remarks=False)
        findings["assumptions"] = vary_assumptions(study, run, fitted, quiet, folder and folder / "sides").to_dicts()
    if trust := check_world(log or _log_of(fitted, reading), periods, seed=seed, threads=threads, progress=progress):
        findings["trust"] = trust.table.to_dicts()
        findings["facts"] |= {"held_out_users": trust.users, "held_out_choices": trust.choices, "from_model": not log}
    if folder:
        save_findings(findings, folder)
    return Audit(run, findings, folder)


def _fitted(source: Any, reading: Any, seed: int, threads: int | None, progress: bool) -> tuple[Fitted, Log | None]:
    """The models, and the log if it was given."""
    only = source[0] if isinstance(source, Sequence) and not isinstance(source, str) and len(source) == 1 else source
    if not isinstance(only, Model) and not _names_a_model(only):
        log = read_log(source, progress, **reading)
        return fit_models(log, seed, threads, progress), log
    for name in reading.keys() - _OF_ITEMS:
        raise InputError(f"{name} applies to a log, and a model is already fitted; leave it out, or give the log")
    fitted = only._fitted if isinstance(only, Model) else load_fitted(only)
    if reading:
        _log_of(fitted, reading)  # so that a bad item file stops the audit now
    return fitted, None


def _names_a_model(source: Any) -> bool:
    """By its name too, so that a damaged model is not taken for a log."""
    return isinstance(source, str | os.PathLike) and (
        Path(source).suffix in (".exante", ".model") or is_saved_model(source)
    )


def _log_of(fitted: Fitted, reading: Any) -> Log:
    """The ratings that a model holds, with its titles unless an item file is given."""
    rated = fitted.everyone.taken.valued()
    ratings = {
        "user": pl.Series(fitted.users).gather(rated.rows),
        "item": pl.Series(fitted.items).gather(rated.items),
        "rating": rated.values,
    } | ({"time": rated.times} if np.ptp(rated.times) else {})
    items = pl.DataFrame({"item": fitted.items, "title": pl.Series(fitted.titles, dtype=pl.String)})
    scale = fitted.scale and fitted.scale.low < fitted.scale.high and (fitted.scale.low, fitted.scale.high)
    return read_log(pl.DataFrame(ratings), False, **{"items": items, "scale": scale or None} | reading)


def _observed_alone(findings: Findings, folder: Path | None) -> Audit:
    if not findings["observed"]:
        raise InputError("too few users have made two choices or more for anything to be followed over time")
    if folder:
        with Folder(folder).locked():
            Folder(folder).begin({"digest": hashlib.sha256(json.dumps(findings).encode()).hexdigest()})
            save_findings(findings, folder)
    return Audit(None, findings, folder)
