"""What a task returns, and the tables that many such parts make together."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

Tables = dict[str, pl.DataFrame]
"""By name: `populations`, `periods`, and any details kept. Each starts with the columns `key` and `population`."""

Sources = dict[str, Callable[[], pl.DataFrame | pl.LazyFrame]]
"""The same tables, each built or read only when it is wanted."""

_AXES = {"populations": (), "periods": ("period",), "users": ("user",), "paths": ("user", "period")}


class Part(NamedTuple):
    keys: list[str]
    populations: Sequence[int]
    columns: dict[str, dict[str, Any]]
    """By table and name: arrays whose first axis runs over populations and, within each, over `keys`."""


def tables_of(parts: Sequence[Part]) -> Tables:
    return {table: _table(parts, table) for table in parts[0].columns}


def sources_of(parts: Sequence[Part]) -> Sources:
    return {table: partial(_table, parts, table) for table in parts[0].columns}


def _table(parts: Sequence[Part], table: str) -> pl.DataFrame:
    keys = pl.Series("key", [key for part in parts for key in part.keys])
    indices, first_key = [], 0
    for part in parts:
        shape = next(iter(part.columns[table].values())).shape[1:]
        ranges = [np.array(part.populations), first_key + np.arange(len(part.keys))]
        ranges += [np.arange(size) + (axis == "period") for axis, size in zip(_AXES[table], shape, strict=True)]
        indices.append(np.meshgrid(*(each.astype(np.int32) for each in ranges), indexing="ij", copy=False))
        first_key += len(part.keys)
    population, key, *rest = (np.concatenate(column, axis=None) for column in zip(*indices, strict=True))
    index = {"population": population, **dict(zip(_AXES[table], rest, strict=True))}
    values = {
        name: np.concatenate([part.columns[table][name] for part in parts], axis=None)
        for name in parts[0].columns[table]
    }
    series = [pl.Series(name, column, nan_to_null=True) for name, column in (index | values).items()]
    return pl.DataFrame([keys.gather(key), *series])
