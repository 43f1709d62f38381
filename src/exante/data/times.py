"""Times, however they are spelled, as seconds since 1970. A time with no zone is taken as UTC."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import polars as pl

from exante.data.cells import as_numbers, as_text
from exante.support.errors import InputError

DAY = 86_400
EARLIEST, LATEST = -2_208_988_800, 7_258_118_400  # the years 1900 and 2200
SPREADSHEET_1970, SPREADSHEET_2100 = 25_569, 73_051
SAMPLE = 200
_EPOCH_1980 = 315_532_800

_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_CLOCKS = (
    *(f"{gap}%H:%M:%S%.f{zone}" for gap in " T" for zone in ("", "%#z", " UTC")),
    *("", " %H:%M", "T%H:%M", "T%H:%M%#z", " %I:%M:%S %p", " %I:%M %p"),
)


def as_times(cells: pl.Series, date_format: str | None = None) -> pl.Series:
    """Null for a cell that is no time. Raises where day and month cannot be told apart."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return _seconds(cells.cast(pl.Datetime("us")) if cells.dtype == pl.Date else cells)
    numbers = as_numbers(cells)
    if numbers.count() == cells.count() and not date_format:
        return _from_numbers(numbers)
    text, times = as_text(cells), _from_numbers(numbers)
    if date_format:
        try:
            times = _fill(times.clear(len(times)), text, [date_format]).fill_null(times)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{date_format!r} is not a date format; an example is %d/%m/%Y") from error
    times = _fill(times, text, _DATES)
    day_first, month_first = _fill(times, text, _DAY_FIRST), _fill(times, text, _MONTH_FIRST)
    if day_first.count() == month_first.count() and (differ := day_first != month_first).any():
        raise InputError(
            f"{text.filter(differ)[0]!r} could be day first or month first, and no other date settles it; "
            "say which with --date-format %d/%m/%Y or --date-format %m/%d/%Y"
        )
    return max(day_first, month_first, key=pl.Series.count)


def look_like_times(cells: pl.Series) -> bool:
    """Mostly dates, or numbers that only epoch times would reach."""
    if (as_numbers(cells) < _EPOCH_1980).any():
        return False
    try:
        return 2 * as_times(cells).count() > len(cells)
    except InputError:  # dates whose day and month cannot be told apart
        return True


def parse_time(value: str | float | date, date_format: str | None = None) -> float:
    """One time, as given in a setting."""
    seconds = as_times(pl.Series([value]), date_format)[0]
    if seconds is None or (str(value).isdecimal() and len(str(value)) == len("2024")):
        raise InputError(f"{value!r} is not a date such as 2024-01-31, nor epoch seconds")
    return float(seconds)


def date_of(seconds: float) -> str:
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).date().isoformat()


def _seconds(moments: pl.Series) -> pl.Series:
    return _plausible(moments.dt.epoch("us") / 1e6)


def _plausible(seconds: pl.Series) -> pl.Series:
    outside = ~seconds.is_between(EARLIEST, LATEST).fill_null(True)
    return seconds.set(outside, None) if outside.any() else seconds


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Epoch seconds, or a finer unit by the number's size, unless all are a spreadsheet's days or spell 20240131."""
    if numbers.is_between(SPREADSHEET_1970, SPREADSHEET_2100).all():
        return ((numbers - SPREADSHEET_1970) * DAY).round(3)
    if numbers.is_between(1900_01_01, 2199_12_31).all():
        dates = numbers.cast(pl.Int64).cast(pl.String).str.to_datetime("%Y%m%d", strict=False)
        if dates.count() == numbers.count():
            return _seconds(dates)
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        if (finer := numbers >= 1e11).any():
            numbers = (numbers / 1000).zip_with(finer, numbers)
    return _plausible(numbers)


def _fill(times: pl.Series, text: pl.Series, dates: Sequence[str]) -> pl.Series:
    """`times` with gaps filled from the text. A spelling is tried on all rows only if it reads some of a sample."""
    spellings = [day + clock for day in dates for clock in (("",) if "%H" in day or "%I" in day else _CLOCKS)]
    while len(unread := (times.is_null() & text.is_not_null()).arg_true()):
        sample = _spread(text.gather(_spread(unread, 100 * SAMPLE)).unique(maintain_order=True), SAMPLE)
        spelling = next((spelling for spelling in spellings if _parse(sample, spelling).count()), None)
        if spelling is None:
            break
        times = times.clone().scatter(unread, _parse(text.gather(unread), spelling))
    return times


def _spread(values: pl.Series, count: int) -> pl.Series:
    return values.gather_every(len(values) // count + 1)


def _parse(text: pl.Series, spelling: str) -> pl.Series:
    return _seconds(text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False))
