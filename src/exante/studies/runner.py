"""Runs a study: computes what its folder lacks, saving as it goes."""

import sys
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from exante.metrics.crowd import MAX_COMPARED
from exante.studies.costs import Pace, check_results_fit, threads_that_fit
from exante.studies.folder import Folder
from exante.studies.local import run_on_threads
from exante.studies.parts import Part, Sources, sources_of, tables_of
from exante.studies.results import Results
from exante.studies.study import Study
from exante.studies.tasks import Task, plan_tasks
from exante.support.arrays import Bools
from exante.support.progress import progress_bar
from exante.support.threads import thread_count
from exante.support.version import __version__

_SAVE_SECONDS = 1.0
_UNITS = ((86400, "days"), (3600, "h"), (60, "min"), (1, "s"))


@dataclass(frozen=True)
class Runner:
    """Where and how studies run. None of it changes a result."""

    threads: int | None = None
    cluster: Any = None
    """A `Cluster`, in place of this machine's threads."""
    progress: bool = True
    estimate: bool = False
    """Whether to state the size and the likely time first."""
    remarks: bool = True
    """Whether to say what was reused."""
    label: str = "Simulating"

    def run(self, study: Study, out: Path | None = None) -> Results:
        thread_count(self.threads)
        check_results_fit(study, in_memory=out is None)
        about, arms = _about(study), study.arm_table()
        if out is None:
            lacking = np.ones((len(study.arms), study.populations), bool)
            with closing(self._parts(*self._plan(study, lacking, in_memory=True))) as parts:
                return _results(about, arms, sources_of(list(parts)))

        folder = Folder(out)
        with folder.locked():
            lacking = _lacking(study, arms, folder.saved(arms["key"], study.populations))
            work = self._plan(study, lacking, in_memory=False)  # first, so that a refused study changes nothing
            if moved := folder.begin(about):
                self._say(f"{out} held another study's tables; they are now in {moved}", always=True)
            with closing(self._parts(*work)) as parts:
                _save(parts, folder)
            results = _results(about, arms, folder.saved(arms["key"], study.populations))
            folder.finish(results)
        return results

    def _plan(self, study: Study, lacking: Bools, in_memory: bool) -> tuple[list[Task], int]:
        """The tasks, and how many of them fit in memory at once."""
        pace = Pace()
        tasks = plan_tasks(study, lacking, pace)
        batches = list({piece.batch for task in tasks for piece in task.pieces})
        at_once = threads_that_fit(study, batches, in_memory) if self.cluster is None else 0
        if self.remarks and not lacking.all():
            self._say(f"Reusing {lacking.size - lacking.sum():,} of {lacking.size:,} results, saved earlier.")
        if self.estimate and self.progress and tasks:
            if pace.time_recommenders(study):
                tasks = plan_tasks(study, lacking, pace)
            cores = self.cluster.cores if self.cluster else min(thread_count(self.threads), at_once)
            self._say(_forecast(study, sum(task.seconds for task in tasks) / cores, cores))
        return tasks, at_once

    def _parts(self, tasks: list[Task], at_once: int) -> Generator[Part, None, None]:
        with progress_bar(self.label, sum(task.seconds for task in tasks), self.progress) as advance:
            if self.cluster is None:
                yield from run_on_threads(tasks, advance, thread_count(self.threads), at_once)
            else:
                yield from self.cluster.run(tasks, advance)

    def _say(self, text: str, always: bool = False) -> None:
        if self.progress or always:
            print(text, file=sys.stderr)


def _about(study: Study) -> dict[str, Any]:
    return {
        "title": study.title,
        "edition": study.edition,
        "version": __version__,
        "digest": study.digest,
        "seed": study.seed,
        "populations": study.populations,
        "cells": len(study.cells),
        "swept": study.swept,
        "keep": study.keep,
        "spaces": list(dict.fromkeys(map(repr, {cell.world.space: None for cell in study.cells}))),
        "recommenders": [
            {
                "name": each.name,
                "family": each.family,
                "summary": each.summary,
                "options": dict(each.options),
                "knows": list(each.knows),
            }
            for each in study.entries
        ],
        "notes": [
            f"Homogeneity is estimated, without bias, from all pairs among {MAX_COMPARED:,} users picked at random."
        ]
        * any(cell.experiment.users > MAX_COMPARED for cell in study.cells),
    }


def _forecast(study: Study, seconds: float, cores: int) -> str:
    size = f"{len(study.cells):,} cells x {len(study.entries)} recommenders x {study.populations:,} populations"
    amount, unit = next((seconds / each, unit) for each, unit in _UNITS if seconds >= 2 * each or each == 1)
    return f"{size}: about {max(amount, 1):,.0f} {unit} on {cores} core{'s' * (cores > 1)}."


def _lacking(study: Study, arms: pl.DataFrame, saved: Sources) -> Bools:
    lacking = np.ones((len(arms), study.populations), bool)
    if saved:
        done = saved["populations"]().lazy().join(arms.lazy().select("key").with_row_index("arm"), on="key")
        arm, population = done.select("arm", "population").collect().to_numpy().T
        lacking[arm, population] = False
    return lacking


def _save(parts: Iterable[Part], folder: Folder) -> None:
    waiting: list[Part] = []
    due = time.monotonic() + _SAVE_SECONDS
    try:
        for part in parts:
            waiting.append(part)
            if time.monotonic() >= due:
                ready, waiting = waiting, []
                folder.add(tables_of(ready))
                due = time.monotonic() + _SAVE_SECONDS
    finally:
        if waiting:
            folder.add(tables_of(waiting))


def _results(about: dict[str, Any], arms: pl.DataFrame, tables: Sources) -> Results:
    rows = arms.lazy().with_row_index("arm").join(tables.pop("populations")().lazy(), on="key")
    return Results(about, rows.sort("arm", "population").drop("arm").collect(), tables)
