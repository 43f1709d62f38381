"""The row of totals that spreadsheets put under a table."""

import math
import re
from collections.abc import Sequence

import polars as pl

from exante.data.cells import as_amounts

_LABEL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


def ends_in_totals(columns: Sequence[pl.Series]) -> bool:
    """An id may well be "Total", so each number in the row must also be its column's sum or mean."""
    filled = [cells for cells in columns if len(cells) > 2 and cells[-1] is not None]
    if not filled or not _LABEL.fullmatch(str(filled[0][-1])):
        return False
    return len(columns) > 1 and all(_sums_up(as_amounts(cells)) for cells in filled[1:])


def _sums_up(numbers: pl.Series) -> bool:
    last, above = numbers[-1], numbers[:-1].drop_nulls().to_numpy()
    if last is None or not len(above):
        return False
    # A sum is shown rounded, but a whole number near a mean is just one more id or time.
    return math.isclose(last, above.sum(), rel_tol=1e-3) or (
        last % 1 != 0 and math.isclose(last, above.mean(), rel_tol=1e-2)
    )
