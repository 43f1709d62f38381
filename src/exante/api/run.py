"""The result of a simulation or a study."""

from pathlib import Path

from exante.data.writing import write_table
from exante.simulation.logs import simulated_logs
from exante.studies.results import Results
from exante.studies.study import Study
from exante.support.errors import InputError, unknown
from exante.world.draws import Population


class Run(Results):
    """Tidy Polars tables of a finished simulation, and its report."""

    def __init__(self, results: Results, study: Study | None = None) -> None:
        vars(self).update(vars(results))
        self._study = study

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
