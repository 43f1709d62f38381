"""Tables in memory, of pandas, Polars or Arrow, as Polars frames."""

import sys
from typing import Any

import numpy as np
import polars as pl

from exante.data.ids import id_text
from exante.data.sources import unreadable
from exante.support.errors import InputError


def to_polars(table: Any, kind: str) -> pl.DataFrame:
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        table = table.reset_index([name for name in table.index.names if name not in (None, *table.columns)])
        with unreadable(f"the {kind} table", pl.exceptions.DuplicateError, TypeError):
            return pl.DataFrame([_from_pandas(column).alias(str(name)) for name, column in table.items()])
    if not hasattr(table, "__arrow_c_stream__"):
        raise InputError(f"{kind} must be a path or a pandas, Polars or Arrow table, not {type(table).__name__}")
    return pl.DataFrame(table)


def _from_pandas(column: Any) -> pl.Series:
    """Through NumPy, so that pyarrow is not needed. Columns of other types, which may be mixed, become text."""
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if column.dtype == object and any(np.ndim(cell) for cell in column.dropna().head(1)):
        column = column.map(lambda labels: "|".join(map(str, np.ravel(labels))), na_action="ignore")
    codes, distinct = column.factorize()
    return pl.Series([*map(id_text, distinct), None], dtype=pl.String).gather(codes)
