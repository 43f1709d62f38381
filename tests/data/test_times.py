from datetime import UTC, date, datetime

import polars as pl
import pytest

from exante.data.times import as_times
from exante.support.errors import InputError

MIDNIGHT = datetime(2024, 1, 31, tzinfo=UTC).timestamp()
AFTERNOON = MIDNIGHT + 13 * 3600 + 5 * 60


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        *((cell, MIDNIGHT) for cell in ["2024-01-31", "31.01.2024", "31/01/2024", "1/31/24", "31 Jan 2024"]),
        *((cell, MIDNIGHT) for cell in ["January 31, 2024", "31-Jan-24", 20240131, 45322, date(2024, 1, 31)]),
        *((cell, AFTERNOON) for cell in ["2024-01-31T13:05:00Z", "2024-01-31 14:05:00+01:00", "1/31/2024 1:05 PM"]),
        *((int(AFTERNOON) * unit, AFTERNOON) for unit in [1, 10**3, 10**6, 10**9]),
        (datetime.fromisoformat("2024-01-31T15:05+02:00"), AFTERNOON),
        ("2024-01-31 13:05:00.250", AFTERNOON + 0.25),
        ("2024-02-31", None),
    ],
)
def test_spellings(cell, seconds):
    assert as_times(pl.Series([cell])).to_list() == [seconds]


def test_day_and_month_are_settled_by_the_column_or_by_the_user():
    assert as_times(pl.Series(["01/02/2024", "31/01/2024"]))[0] == MIDNIGHT + 86400
    with pytest.raises(InputError, match="'01/02/2024' could be day first or month first"):
        as_times(pl.Series(["01/01/2024", "01/02/2024"]))
    assert as_times(pl.Series(["02/01/2024 13:05"]), "%m/%d/%Y")[0] == AFTERNOON + 86400


def test_a_rare_spelling_among_many_bad_cells_is_still_read():
    cells = pl.Series(["2024-01-31"] * 500 + ["never"] * 500 + ["31 Jan 2024"] + ["never"] * 500)
    assert as_times(cells).count() == 501


def test_a_format_also_applies_to_dates_of_digits_alone():
    assert as_times(pl.Series([31012024]), "%d%m%Y")[0] == MIDNIGHT
    assert as_times(pl.Series(["202401311305"]), "%Y%m%d%H%M")[0] == AFTERNOON
    assert as_times(pl.Series([int(AFTERNOON)]), "%d/%m/%Y")[0] == AFTERNOON
