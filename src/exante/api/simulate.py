"""Running one world."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from exante.api.run import Run
from exante.studies.runner import Runner
from exante.studies.study import Study
from exante.world.world import World


def simulate(
    world: World | None = None,
    recommenders: Any = ("none", "partial", "omniscient"),
    *,
    keep: str | Sequence[str] = (),
    out: str | Path | None = None,
    threads: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Run the same users under each recommender: a name, `module:Class`, or an object with `recommend(view)`.

    `settings` are those of `exante simulate`, such as `users`, `periods`, `populations`, `seed` and `slate`. `keep`
    may hold "users" and "paths", for a row per user or per choice. With `out`, results are saved there as they come.
    """
    study = Study({"world": world, "recommenders": recommenders, "keep": keep, **settings})
    return Run(Runner(threads, progress=progress).run(study, None if out is None else Path(out)), study)
