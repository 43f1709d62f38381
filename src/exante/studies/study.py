"""A study: a grid of cells, the recommenders to run in each, and how often."""

import hashlib
import itertools
import math
from collections.abc import Hashable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from exante.recommenders.entries import REGIMES, entries
from exante.simulation.batch import Arm
from exante.simulation.cell import Cell
from exante.simulation.platform import check_admissible
from exante.support.errors import InputError, unknown
from exante.support.version import __version__
from exante.world.ring import Ring
from exante.world.settings import Experiment, Replication, Tastes
from exante.world.world import World, checked_world

MAX_ARMS = 1_000_000
DETAILS = ("users", "paths")
AXES = ("world", "items", *Tastes.model_fields, *Experiment.model_fields)
KEYS = ("title", "recommenders", "keep", *Replication.model_fields, *AXES)


class Study:
    """Made from a flat mapping of settings, in which a list stands for each of its values."""

    def __init__(self, spec: Mapping[str, Any], edition: int | None = None, plugin_folder: Path = Path()) -> None:
        """`edition` marks a paper's study. `module:Class` is looked for in `plugin_folder` too."""
        for key in spec:
            if key not in KEYS:
                raise unknown("setting", key, KEYS)
        self.spec, self.edition = dict(spec), edition
        self.title = str(spec.get("title", "A comparison of recommenders"))
        self.entries = entries(spec.get("recommenders", list(REGIMES)), plugin_folder)
        self.keep = sorted({_detail(name) for name in _as_list("keep", spec.get("keep") or [], may_be_empty=True)})

        axes = {name: _as_list(name, spec[name]) for name in AXES if spec.get(name) is not None}
        self.swept = [name for name, values in axes.items() if len(values) > 1]
        size = math.prod(map(len, axes.values())) * len(self.entries)
        if size > MAX_ARMS:
            raise InputError(f"cells x recommenders must be at most {MAX_ARMS:,}, not {size:,}; shorten some lists")
        self.cells = _cells(axes)
        self.arms = [Arm(cell, entry) for cell in self.cells for entry in self.entries]
        for arm in self.arms:
            check_admissible(arm.entry, arm.cell)

        held = min(cell.world.fixed.get("populations", math.inf) for cell in self.cells)
        given = {name: spec[name] for name in Replication.model_fields if spec.get(name) is not None}
        replication = Replication.checked(given if held == math.inf else {"populations": held} | given)
        self.populations, self.seed = replication.populations, replication.seed
        if self.populations > held:
            raise InputError(f"populations must be at most the {held} in this world's data, not {self.populations}")

    def varied(self, **changes: Any) -> "Study":
        return Study(self.spec | {"recommenders": self.entries} | changes)

    @cached_property
    def keys(self) -> list[str]:
        """For each arm, a digest of everything that its results depend on."""
        of_world = cache(lambda world: repr((world.fingerprint, *world.settings.values())))
        of_experiment = cache(lambda experiment: repr((__version__, self.seed, self.keep, vars(experiment))))
        keys = []
        for cell in self.cells:
            of_cell = hashlib.sha256((of_world(cell.world) + of_experiment(cell.experiment)).encode()).hexdigest()
            keys += [hashlib.sha256((of_cell + each.fingerprint).encode()).hexdigest()[:20] for each in self.entries]
        return keys

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.keys, self.populations)).encode()).hexdigest()

    def arm_table(self) -> pl.DataFrame:
        """A row for each arm: its key, cell number, recommender and every setting."""
        rows = [cell.settings for cell in self.cells]
        columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
        if "world" in self.swept:
            labels: dict[Any, str] = {}
            for cell in self.cells:
                labels.setdefault(cell.world.fingerprint, f"{len(labels) + 1}: {cell.world.space!r}")
            columns["world"] = [labels[cell.world.fingerprint] for cell in self.cells]
        cells = pl.DataFrame(columns, strict=False).cast({pl.Null: pl.Float64}).with_row_index("cell")
        recommenders = pl.DataFrame({"recommender": [entry.name for entry in self.entries]})
        arms = cells.join(recommenders, how="cross", maintain_order="left_right")
        return arms.select(pl.Series("key", self.keys), pl.all(), seed=self.seed, version=pl.lit(__version__))


def _detail(name: str) -> str:
    if name not in DETAILS:
        raise unknown("table to keep", name, DETAILS)
    return name


def _as_list(name: str, value: Any, may_be_empty: bool = False) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values and not may_be_empty:
        raise InputError(f"{name} must have at least one value")
    if name != "world" and len({each if isinstance(each, Hashable) else repr(each) for each in values}) < len(values):
        raise InputError(f"{name} must not list a value twice")
    return values


def _combinations(axes: Mapping[str, list[Any]], names: Any) -> list[dict[str, Any]]:
    chosen = {name: values for name, values in axes.items() if name in names}
    return [dict(zip(chosen, values, strict=True)) for values in itertools.product(*chosen.values())]


def _cells(axes: Mapping[str, list[Any]]) -> list[Cell]:
    if "world" in axes and "items" in axes:
        raise InputError("items sets the size of a ring; leave it out when a world is given")
    cells = []
    bases = axes.get("world") or [World(Ring(items)) for items in axes.get("items", [Ring().size])]
    for base in map(checked_world, bases):
        own_users = {"users": base.fixed["users"]} if "users" in base.fixed else {}
        experiments = [Experiment.checked(own_users | each) for each in _combinations(axes, Experiment.model_fields)]
        worlds = [base.varied(**each) for each in _combinations(axes, Tastes.model_fields)]
        cells += [Cell(world, experiment) for world in worlds for experiment in experiments]
    return cells
