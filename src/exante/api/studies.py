"""Running one world, a study, or a paper, and opening what they saved."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exante.api.run import Run, run_study
from exante.studies import sides
from exante.studies.files import paper_study, read_study
from exante.studies.folder import Folder
from exante.studies.runner import Runner
from exante.studies.study import Study
from exante.world.world import World

Out = str | Path | None


def simulate(
    world: World | None = None,
    recommenders: Any = ("none", "partial", "omniscient"),
    *,
    keep: str | Sequence[str] = (),
    out: Out = None,
    threads: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Run the same users under each recommender: a name, `module:Class`, or an object with `recommend(view)`.

    `settings` are those of `exante simulate`, such as `users`, `periods`, `populations`, `seed` and `slate`. `keep`
    may hold "users" and "paths", for a row per user or per choice. With `out`, results are saved there as they come.
    """
    study = Study({"world": world, "recommenders": recommenders, "keep": keep, **settings})
    return run_study(study, Runner(threads, progress=progress), out, sides.of_comparison(study))


def run(
    study: Mapping[str, Any] | str | Path,
    out: Out = None,
    *,
    threads: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Run:
    """Run a study file, or a dictionary like one, in which any setting may be a list.

    With `out`, only what that folder lacks is computed. `scheduler` is a Dask scheduler's address, or a client.
    """
    spec, folder = (
        (dict(study), Path()) if isinstance(study, Mapping) else (read_study(Path(study)), Path(study).parent)
    )
    planned = Study(_with_worlds(spec, folder), plugin_folder=folder)
    with _runner(threads, scheduler, progress) as runner:
        return run_study(planned, runner, out, sides.of_comparison(planned))


def paper(
    edition: int = 2019,
    out: Out = None,
    *,
    seed: int | None = None,
    populations: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Run:
    """Run the full grid of the 2019 paper or of its 2020 successor. Its `report` tests the paper's claims."""
    changes = {name: value for name, value in (("seed", seed), ("populations", populations)) if value is not None}
    study = Study(read_study(paper_study(edition)) | changes, edition=int(edition))
    with _runner(threads, scheduler, progress) as runner:
        return run_study(study, runner, out, sides.of_paper(int(edition)))


def load_run(folder: str | Path) -> Run:
    """Open a result folder."""
    return Run(Folder(Path(folder)).results(), Path(folder))


@contextmanager
def _runner(threads: int | None, scheduler: Any, progress: bool) -> Iterator[Runner]:
    if scheduler is None:
        yield Runner(threads, None, progress, estimate=True)
        return
    from exante.studies.cluster import connected

    with connected(scheduler) as cluster:
        yield Runner(threads, cluster, progress, estimate=True)


def _with_worlds(spec: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A study file names each world by a table, such as `{embeddings = "items.csv"}`."""
    given = spec.get("world")
    worlds = list(given) if isinstance(given, list | tuple) else [given]
    if not any(isinstance(each, Mapping) for each in worlds):
        return spec
    from exante.api.spaces import world_from  # the readers of files are slow to import

    return spec | {"world": [world_from(each, folder) if isinstance(each, Mapping) else each for each in worlds]}
