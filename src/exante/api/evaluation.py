"""Testing the models on events that they have not seen."""

from datetime import date
from typing import Unpack

from exante.data.log import Log
from exante.data.reading import LogOptions, read_log
from exante.data.sources import Sources
from exante.data.times import parse_time
from exante.studies.evaluation.evaluate import Evaluation, evaluate_log


def evaluate(
    ratings: Sources | Log | None = None,
    *,
    at: str | float | date | None = None,
    test_share: float = 0.2,
    n: int = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
    **options: Unpack[LogOptions],
) -> Evaluation:
    """Fit on the earlier part of a log, test on the later, and compare the top `n` by gain, rating and choice.

    It takes the tables and options of `fit`. The test part is everything from the date or epoch time `at`, or else
    each user's last `test_share` of events: a random share where there are no times.
    """
    time = None if at is None else parse_time(at, options.get("date_format"))
    return evaluate_log(read_log(ratings, progress, **options), time, test_share, n, seed, threads, progress)
