"""The result of a simulation or a study."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from exante.data.writing import write_table
from exante.simulation.logs import simulated_logs
from exante.studies.folder import Folder
from exante.studies.results import Results
from exante.studies.runner import Runner
from exante.studies.study import Study
from exante.support.errors import InputError, unknown
from exante.world.draws import Population

SideRuns = Mapping[str, Callable[[], Results]]


class Run(Results):
    """Tidy Polars tables of a finished simulation, and its report."""

    def __init__(
        self, results: Results, folder: Path | None, study: Study | None = None, sides: SideRuns | None = None
    ) -> None:
        vars(self).update(vars(results))
        self._folder, self._study, self._side_runs = folder, study, sides or {}

    def report(
        self,
        path: str | Path | None = None,
        *,
        figures: str | Path | None = None,
        metrics: Sequence[str] = (),
        against: Sequence[str] = (),
    ) -> Path:
        """Write one self-contained HTML page, and with `figures` each figure as PDF and SVG in that folder.

        Without a path, a saved run writes `report.html` and `figures/` in its own folder. `metrics` and `against`
        choose what to draw against which settings; a paper then gets the general report too.
        """
        places = report_places(self._folder, path, figures)
        metrics, against = ([each] if isinstance(each, str) else list(each) for each in (metrics, against))
        edition = None if metrics or against else self.about["edition"]
        # Imported here, since Matplotlib is slow to load.
        from exante.report import comparison, paper_2019, paper_2020

        if edition:
            {2019: paper_2019, 2020: paper_2020}[edition].write_report(self, self.sides(), *places)
        elif not (metrics or against) and (findings := self._audit_findings()):
            from exante.report.audit import write_audit

            write_audit(self, findings, *places)
        else:
            comparison.write_comparison(self, self.sides(), *places, metrics, against)
        return places[0]

    def sides(self) -> dict[str, Results]:
        """The smaller studies that the report draws on, such as the frontier that `balanced` traces."""
        if self._study is None and self._folder is not None:
            return {
                each.parent.name: Folder(each.parent).results() for each in self._folder.glob("sides/*/summary.csv")
            }
        return {name: run_side() for name, run_side in self._side_runs.items()}

    def export_logs(
        self,
        folder: str | Path,
        recommender: str | None = None,
        *,
        population: int = 0,
        choice_set: int = 20,
        stated: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write one population, under the first recommender unless one is named, as the logs that `fit` reads.

        A choice set is the item taken and a uniform sample of the rest, `choice_set` in all. Users state their beliefs
        about every choice set or, given `stated`, about that many random items each.
        """
        study, folder = self._study, Path(folder)
        if study is None or len(study.cells) > 1:
            raise InputError("only the result of simulating one world can be exported as logs")
        name = recommender or self.recommenders[0]
        if name not in self.recommenders:
            raise unknown("recommender", name, self.recommenders)
        if not 0 <= population < study.populations:
            raise InputError(f"population must be from 0 to {study.populations - 1}, not {population}")
        arm = study.arms[self.recommenders.index(name)]
        tables = simulated_logs(arm, Population(study.seed, population), choice_set, stated)
        if not overwrite and any((folder / f"{each}.csv").exists() for each in (*tables, "shown")):
            raise InputError(f"{folder} already holds logs; name another folder, or pass overwrite=True")
        (folder / "shown.csv").unlink(missing_ok=True)
        for each, table in tables.items():
            write_table(table, folder / f"{each}.csv")

    def _audit_findings(self) -> dict[str, Any] | None:
        if self._folder is None or not (self._folder / "audit").is_dir():
            return None
        from exante.studies.audit.findings import saved_findings  # which loads the models

        return saved_findings(self._folder)


def run_study(study: Study, runner: Runner, out: str | Path | None, sides: Mapping[str, Mapping[str, Any]]) -> Run:
    """`sides` are changes to the study. They wait until a report needs them."""
    folder = None if out is None else Path(out)
    local = Runner(runner.threads, progress=runner.progress, remarks=False, label="Simulating for the report")

    def run_side(name: str) -> Results:
        return local.run(study.varied(**sides[name]), folder and folder / "sides" / name)

    return Run(runner.run(study, folder), folder, study, {name: cache(partial(run_side, name)) for name in sides})


def report_places(folder: Path | None, page: str | Path | None, figures: str | Path | None) -> tuple[Path, Path | None]:
    """Where a report and its figures go: as told, or else into the result's own folder."""
    if page is not None:
        return Path(page), None if figures is None else Path(figures)
    if folder is None:
        raise InputError("give the report a path, since this result was not saved in a folder")
    return folder / "report.html", Path(figures or folder / "figures")
