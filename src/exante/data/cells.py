"""Cells as ids, numbers and flags. A cell that cannot be read comes back null, for the caller to report."""

import polars as pl

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
}


def as_text(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(pl.String)).list.join("|")
    if cells.dtype in (pl.Struct, pl.Object, pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return cells.cast(pl.String)


def as_ids(cells: pl.Series) -> pl.Series:
    """Text, or whole numbers that stand for their digits. A float counts only while it is whole and exact."""
    if cells.dtype.is_float():
        exact = (cells == cells.floor()) & (cells.abs() <= (2**24 if cells.dtype == pl.Float32 else 2**53))
        return cells.cast(pl.Int64, strict=False).set(~exact.fill_null(False), None)
    return cells if cells.dtype in (pl.Int32, pl.Int64) else as_text(cells)


def as_numbers(cells: pl.Series) -> pl.Series:
    """Finite floats. A decimal comma is read where the column shows that it cannot be a thousands mark."""
    if cells.dtype == pl.Float32 or not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = as_text(cells)  # also keeps a 32-bit 0.1 from becoming 0.10000000149
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        commas = cells.filter(cells.str.contains(r"^[+-]?\d*,\d+"))
        could_be_thousands = commas.str.contains(r"^[+-]?[1-9]\d{0,2},\d{3}$").all()
        if not could_be_thousands and not cells.str.contains(r"\d\.\d").any():
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    finite = numbers.is_finite()
    return numbers if finite.all() else numbers.set(~finite.fill_null(True), None)


def as_flags(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
