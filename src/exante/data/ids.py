"""Ids are text: `007` is not `7`. Whole numbers stand for their digits, which is leaner and quicker to code."""

import numbers
from collections.abc import Sequence

import polars as pl


def id_text(value: object) -> str:
    """An id as text. A float such as 42.0, as pandas makes of a column with gaps, is 42."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and float(value).is_integer():
        return str(int(float(value)))
    return str(value)


def distinct_ids(columns: Sequence[pl.Series], name: str) -> pl.Series:
    """Every id once, as text: numbers in their order, then the rest in alphabetical order."""
    ids = pl.concat([pl.Series(dtype=pl.String), *(column.unique().cast(pl.String) for column in columns)]).unique()
    return ids.to_frame(name).sort(pl.col(name).cast(pl.Int128, strict=False), name, nulls_last=True).to_series()


def codes_of(column: pl.Series, ids: pl.Series) -> pl.Series:
    """The position in `ids` of each cell; null for one that is not there."""
    distinct = column.unique()
    positions = pl.int_range(len(ids), dtype=pl.Int32, eager=True)
    codes = distinct.cast(pl.String).replace_strict(ids, positions, default=None, return_dtype=pl.Int32)
    return column.replace_strict(distinct, codes, return_dtype=pl.Int32).cast(pl.Int32)
