import polars as pl
import pytest

from exante.data.cells import as_amounts


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-12", "0.25"],
        ["1,234.5", "-12", "0.25"],
        ["1234,5", "-12", "0,25"],
        ["1.234,5", "-12", "0,25"],
        ["1 234,5", "\N{MINUS SIGN}12", ",25"],
        ["1\N{NO-BREAK SPACE}234.5", "-12", "2.5e-1"],
        ["1'234.5", "-12", "0.25"],
        ["$1,234.5", "-$12", "$0.25"],
        ["1.234,5 €", "-12 €", "0,25 €"],
        ["1234.5 min", "-12 min", "0.25min"],
    ],
)
def test_numbers_as_people_write_them(cells):
    assert as_amounts(pl.Series([*cells, None])).to_list() == [1234.5, -12, 0.25, None]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "12"], [None, 12]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "gut"], [1.234, None]),
        (["1 234", "12 345 678"], [1234, 12345678]),
        (["3,5", "3.5"], [None, 3.5]),
        (["-", "4,5"], [None, 4.5]),
        (["0.5%", "25 %"], [0.005, 0.25]),
        (["2 kg", "300 g"], [None, None]),
        (["1.2k", "900"], [None, 900]),
        (["1,2,3", "4,5"], [None, 4.5]),
    ],
)
def test_only_what_the_column_settles_is_read(cells, numbers):
    assert as_amounts(pl.Series(cells)).to_list() == numbers
