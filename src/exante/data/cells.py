"""Cells as ids, numbers and flags. A cell that cannot be read comes back null, for the caller to report."""

import polars as pl

AMBIGUOUS = (
    "is in a column that does not settle its decimal mark; save the numbers with one mark, and none for thousands"
)

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
}
_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_WHOLE = "(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{}][0-9]{{3}})+)"
_SPELLINGS = {
    point: f"^[+-]?(?:{_WHOLE.format(group + _GAPS)}(?:[{point}][0-9]+)?|[{point}][0-9]+)(?:[eE][+-]?[0-9]+)?$"
    for point, group in (".,", ",.")
}
"""Of a number, by its decimal mark."""
_MARKED = f"^[+\N{MINUS SIGN}-]?[0-9.,{_GAPS}]+(?:[eE][+-]?[0-9]+)?$"
"""Looser, and quick to rule out for a column of dates."""
_AMOUNT = r"^(?<minus>-?)(?<sign>\p{Sc}?)\s?(?<number>-?\d(?:[\d.,'\s]*\d)?)\s?(?<unit>[\p{Sc}%]?|\p{L}{1,8})$"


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
    """Finite floats. Decimal commas and thousands marks are read where the column shows which is which."""
    if cells.dtype == pl.Float32 or not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = as_text(cells)  # also keeps a 32-bit 0.1 from becoming 0.10000000149
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count() and cells.filter(numbers.is_null()).str.contains(_MARKED).any():
        numbers = _with_marks(cells.str.replace("\N{MINUS SIGN}", "-", literal=True))
    finite = numbers.is_finite()
    return numbers if finite.all() else numbers.set(~finite.fill_null(True), None)


def _with_marks(text: pl.Series) -> pl.Series:
    """The decimal mark is the one that some cell needs, if no cell needs the other. Else 1,234 stays unread."""
    fits = {point: text.str.contains(spelling) for point, spelling in _SPELLINGS.items()}
    needed = [point for point, other in (".,", ",.") if (fits[point] & ~fits[other]).any()]
    point = needed[0] if len(needed) == 1 else "."
    readable = fits[point] if len(needed) == 1 else fits["."] & ~text.str.contains("[.,]")
    digits = text.str.replace_all(rf"[^\d{point}eE+-]", "").str.replace(",", ".", literal=True)
    return digits.zip_with(readable, text).cast(pl.Float64, strict=False)


def as_amounts(cells: pl.Series) -> pl.Series:
    """`as_numbers`, after taking off a currency sign or a unit, if every number in the column has the same."""
    numbers = as_numbers(cells)
    if numbers.null_count() == cells.null_count() or cells.dtype != pl.String:
        return numbers
    parts = cells.str.extract_groups(_AMOUNT).struct.unnest()
    units = parts["sign"] + parts["unit"]
    if units.drop_nulls().n_unique() != 1:
        return numbers
    numbers = as_numbers((parts["minus"] + parts["number"]).fill_null(cells))
    return numbers / 100 if "%" in units else numbers


def have_decimal_commas(cells: pl.Series) -> bool:
    """Whether all are numbers with a decimal comma or none, and some can be read no other way."""
    if cells.dtype != pl.String:
        return False
    return cells.str.contains(_SPELLINGS[","]).all() and not cells.str.contains(_SPELLINGS["."]).all()


def may_have_thousands_points(cells: pl.Series) -> bool:
    """As in a column of 950 and 1.234, which alone would be taken for decimals."""
    return cells.dtype == pl.String and cells.str.contains(r"^[+-]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$").all()


def look_numeric(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether most cells are meant as numbers, whether or not they are among the `numbers` read."""
    meant = numbers.is_not_null()
    return 2 * (meant if meant.all() else meant | is_ambiguous(cells)).sum() > cells.count()


def is_ambiguous(cells: pl.Series) -> pl.Series:
    """Of cells that could not be read, those that are numbers under one decimal mark or the other."""
    return as_text(cells).str.contains("|".join(_SPELLINGS.values()))


def as_flags(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
