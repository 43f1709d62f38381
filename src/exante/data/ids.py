"""Ids are text: `007` is not `7`. Whole numbers stand for their digits, which is leaner and quicker to code."""

import numbers
from collections.abc import Sequence

import polars as pl

from exante.support.errors import InputError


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


def look_alikes(ids: pl.Series) -> list[str]:
    """A remark where ids differ only as 7, 007 and 7.0 do, which a spreadsheet or pandas may have caused."""
    digits = _digits(ids)
    if (twins := digits.filter(digits.is_duplicated()).drop_nulls()).len():
        first, second, *_ = ids.filter(digits == twins[0])
        return [f"Ids are text, so {ids.name}s such as {first!r} and {second!r} are kept apart."]
    pointed = ids.filter(digits.is_not_null() & ids.str.ends_with(".0"))
    return [f"Ids are text, so the {ids.name} {first!r} keeps its point." for first in pointed.head(1)]


def check_spelled_alike(column: pl.Series, other: pl.Series) -> None:
    """Refuses two tables that share no id as written, and most ids as numbers: they would silently never meet."""
    ours, theirs = (distinct_ids([cells], column.name) for cells in (column, other))
    as_numbers = _digits(theirs).is_in(_digits(ours).implode()).fill_null(False)
    if as_numbers.sum() > len(theirs) / 2 and not theirs.is_in(ours.implode()).any():
        second = theirs.filter(as_numbers).head(1)
        first = ours.filter(_digits(ours) == _digits(second)[0])
        raise InputError(
            f"one table writes the {column.name} {first[0]!r} and another {second[0]!r}. Ids are text; write them alike"
        )


def _digits(ids: pl.Series) -> pl.Series:
    """An id as a whole number, without leading zeros, thousands marks or a final .0; null for any other id."""
    whole = ids.str.extract(r"^(\d+|\d{1,3}(?:[,.\s]\d{3})+)(?:\.0)?$")
    return whole.str.replace_all(r"\D", "").str.strip_chars_start("0")
