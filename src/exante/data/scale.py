"""The rating scale: as declared, or as the ratings show it."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from exante.data.cells import as_numbers
from exante.data.log import Scale
from exante.support.errors import InputError

MAX_STEPS = 200
MAX_LEVELS_TO_JUDGE = 25


def declared_scale(ends: Scale | Sequence[float] | None) -> Scale | None:
    if ends is None or isinstance(ends, Scale):
        return ends
    if len(ends) != 2 or not all(map(math.isfinite, ends)) or ends[0] >= ends[1]:
        raise InputError(f"the scale must be its lowest and highest rating, such as 1,5, not {ends!r}")
    return Scale(float(ends[0]), float(ends[1]))


def scale_of(ratings: pl.Series, declared: Scale | None) -> Scale | None:
    levels = ratings.drop_nulls().unique()
    if levels.is_empty():
        return None
    levels_and_ends = np.unique([*levels.to_numpy(), declared.low, declared.high] if declared else levels.to_numpy())
    low, high = float(levels_and_ends[0]), float(levels_and_ends[-1])
    gaps = np.diff(levels_and_ends)
    if len(gaps) and (high - low) / gaps.min() <= MAX_STEPS:
        for step in (1.0, 0.5, float(gaps.min())) if gaps.min() <= 2 else (float(gaps.min()),):
            if step <= gaps.min() and np.allclose(gaps / step, np.round(gaps / step)):
                return Scale(low, high, round(step, 9))
    return Scale(low, high)


def look_like_ratings(cells: pl.Series) -> bool:
    """Small numbers on a few levels."""
    levels = as_numbers(cells).drop_nulls().unique()
    return 2 <= len(levels) <= MAX_LEVELS_TO_JUDGE and levels.abs().is_between(0, 100).all()


def likely_code(ratings: pl.Series) -> float | None:
    """A value such as -1 or 99 that stands apart from a small scale, and would silently stretch it."""
    levels = ratings.drop_nulls().unique().sort()
    if not 4 <= len(levels) <= MAX_LEVELS_TO_JUDGE:
        return None
    lowest, second, second_highest, highest = levels[0], levels[1], levels[-2], levels[-1]
    if lowest < 0 and (second > 0 or second - lowest > 2 * (highest - second)):
        return float(lowest)
    return float(highest) if highest - second_highest > 2 * (second_highest - lowest) and highest > 10 else None
