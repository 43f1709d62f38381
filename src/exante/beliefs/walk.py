"""Whole paths in one kernel, for users on a ring who learn only from what they take.

Learning one value moves every score along one column: the covariance of that item with the others, given what she
has tried. Where the ring is Markov, the column follows from the nearest tried item on each side, and vanishes beyond
them. Elsewhere it is the next column of a Cholesky factor.
"""

import numpy as np

from exante.beliefs.choice import Board, best_item, compiled_certainty_equivalent, new_board, strike_out
from exante.beliefs.cholesky import explain
from exante.beliefs.evidence import SETTLED
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import WIDTH, Lanes, largest, load, padded, spread, store, wrap
from exante.world.draws import Draws, Mix
from exante.world.ring_covariance import RingCovariance

ABREAST = 5
"""Walks that advance together. One alone is a chain of dependent steps, which leaves most of a core idle."""

# A plan is one way to walk through a set of draws, as a row of numbers. These are its columns.
_EXPECTED, _VALUE, _VARIANCE, _RISK_AVERSION, _RISK_SPREAD, _TOLERANCE = 0, 3, 6, 7, 8, 9


def plan(
    expected: Mix, value: Mix, variance: float, risk_aversion: float, risk_spread: float, tolerance: float
) -> tuple[float, ...]:
    """`expected` and `variance` are her belief at the start. Equal plans give equal paths."""
    risk = (risk_aversion, risk_spread) if variance else (0.0, 0.0)
    return (*expected, *value, variance, *risk, tolerance)


def walk(draws: Draws, ring: RingCovariance, plans: Floats, periods: int) -> tuple[Ints, Floats]:
    """The items taken and their values, each plans x users x periods. `ring` is the correlation that users assume."""
    paths = np.empty((len(plans), len(draws.prior), periods), np.int32)
    values = np.empty(paths.shape)
    dense = not ring.is_markov and plans[:, _VARIANCE].any()
    seats = 1 if dense else min(ABREAST, len(plans))
    scratch = new_board(ring.size, seats), np.empty((seats, 3), np.uint32), padded(seats, periods)
    factors = padded(periods if dense else 0, ring.size)
    _walk(draws, plans, ring.lookup.table, ring.reach, *scratch, factors, paths, values)
    return paths, values


@lean_kernel
def _walk(
    draws: Draws,
    plans: Floats,
    table: Floats,
    reach: int,
    boards: Board,
    picks: Ints,
    tried: Floats,
    factors: Floats,
    paths: Ints,
    values: Floats,
) -> None:
    """`picks` holds each seat's item and the room behind and ahead of it."""
    # Unsigned indices spare Numba's test for negative ones.
    items, (_, users, periods) = len(boards.tied), paths.shape
    for user in range(users):
        parts = draws.prior[user], draws.taste[user], draws.common
        for first in range(0, len(plans), len(picks)):
            seats = min(len(picks), len(plans) - first)
            for seat in range(seats):
                _start(_board(boards, seat), plans[np.uint64(first + seat)], *parts)
            for period in range(periods):
                luck = draws.luck[user, period]
                for seat in range(seats):
                    picks[seat, 0] = best_item(_board(boards, seat), plans[np.uint64(first + seat), _TOLERANCE], luck)
                for seat in range(seats):
                    if plans[np.uint64(first + seat), _VARIANCE] != 0:
                        picks[seat, 1], picks[seat, 2] = _room(tried[seat], period, picks[seat, 0], items)
                for seat in range(seats):
                    index, item, board = np.uint64(first + seat), picks[seat, 0], _board(boards, seat)
                    plan = plans[index]
                    value = _value(plan, item, *parts)
                    paths[index, user, period], values[index, user, period] = item, value
                    if plan[_VARIANCE] == 0 or period == periods - 1:
                        strike_out(board, item)
                        continue
                    # Scores leave out the risk that all items share, and gain this much as an item's risk vanishes.
                    risk_aversion = plan[_RISK_AVERSION] + plan[_RISK_SPREAD] * draws.caution[user]
                    relief = -compiled_certainty_equivalent(0.0, plan[_VARIANCE], risk_aversion)
                    if len(factors):
                        _learn_densely(board, table, items, factors, period, item, value, relief)
                    else:
                        _learn_locally(board, table, items, reach, item, picks[seat, 1], picks[seat, 2], value, relief)


@step
def _board(boards: Board, seat: int) -> Board:
    return Board(boards.scores[seat], boards.peaks[seat], boards.tied)


@step
def _value(plan: Floats, item: int, prior: Floats, taste: Floats, common: Floats) -> float:
    return plan[_VALUE] * prior[item] + plan[_VALUE + 1] * taste[item] + plan[_VALUE + 2] * common[item]


@step
def _start(board: Board, plan: Floats, prior: Floats, taste: Floats, common: Floats) -> None:
    on_prior, on_taste, on_common = plan[_EXPECTED], plan[_EXPECTED + 1], plan[_EXPECTED + 2]
    for start in range(0, len(board.scores), WIDTH):
        scores = on_prior * load(prior, start)
        if on_common:
            scores = scores + on_common * load(common, start)
        if on_taste:
            scores = scores + on_taste * load(taste, start)
        store(board.scores, start, scores)
        board.peaks[start // WIDTH] = largest(scores)
    for beyond in range(len(board.tied), len(board.scores)):
        board.scores[beyond] = -np.inf
    board.peaks[len(board.scores) // WIDTH - 1] = largest(load(board.scores, len(board.scores) - WIDTH))


@step
def _take(board: Board, item: int, value: float, relief: float, unexplained: float) -> float:
    """Strike the item out, and return how far its value is from what she expected."""
    expected = board.scores[item] - relief * (1 - unexplained)
    board.scores[item] = -np.inf
    return value - expected


@step
def _move(board: Board, block: int | np.uint64, column: Lanes, surprise: float, relief: float) -> None:
    """Means move along the column, and variances fall by its square."""
    scores = load(board.scores, block * WIDTH)
    scores = scores + column * (surprise + relief * column) if relief else scores + column * surprise
    store(board.scores, block * WIDTH, scores)
    board.peaks[block] = largest(scores)


@step
def _learn_densely(
    board: Board, table: Floats, items: int, factors: Floats, period: int, item: int, value: float, relief: float
) -> None:
    unexplained = 1.0
    for earlier in range(period):
        unexplained -= factors[earlier, item] ** 2
    scale = 1 / np.sqrt(unexplained) if unexplained > SETTLED else 0.0
    surprise = _take(board, item, value, relief, unexplained) * scale
    for block in range(len(board.scores) // WIDTH):
        column = explain(load(table, items - item + block * WIDTH), factors, period, item, block * WIDTH) * scale
        store(factors[period], block * WIDTH, column)
        _move(board, block, column, surprise, relief)


@step
def _learn_locally(
    board: Board,
    table: Floats,
    items: int,
    reach: int,
    item: int,
    back: int,
    ahead: int,
    value: float,
    relief: float,
) -> None:
    back, ahead = min(back, reach + 1), min(ahead, reach + 1)  # any further off, a tried item has no say
    left, right = item - back, item + ahead
    left, right = left + items if left < 0 else left, right - items if right >= items else right
    to_left, to_right = table[np.uint64(back)], table[np.uint64(ahead)]
    across = 1 / (1 - (to_left * to_right) ** 2)
    on_left, on_right = to_left * (1 - to_right**2) * across, to_right * (1 - to_left**2) * across
    unexplained = (1 - to_left**2) * (1 - to_right**2) * across
    precision = (1 - (to_left * to_right) ** 2) / ((1 - to_left**2) * (1 - to_right**2))  # does not wait for `across`
    surprise = _take(board, item, value, relief, unexplained) * precision

    first, last = item - back + 1, item + ahead - 1
    blocks = len(board.scores) // WIDTH
    block = (first + items if first < 0 else first) // WIDTH
    final = blocks + (last - items) // WIDTH if last >= items else last // WIDTH
    for _ in range(min(final - block + 1 + (blocks if first < 0 else 0), blocks)):
        start = items + block * WIDTH
        column = load(table, start - item) - on_left * load(table, start - left) - on_right * load(table, start - right)
        _move(board, np.uint64(block), column, surprise, relief * precision)
        block = block + 1 if block + 1 < blocks else 0


@step
def _room(tried: Floats, period: int, item: int, items: int) -> tuple[int, int]:
    """How far back and ahead the nearest tried items lie. Adds `item` to `tried`."""
    if period == 0:
        for start in range(0, len(tried), WIDTH):
            store(tried, start, spread(item))  # spare lanes repeat the first item
        return items, items
    nearest, farthest, start = -np.inf, -np.inf, 0
    while True:  # nearly always one pass, which a counted loop would pad with unrolled copies
        gaps = wrap(item - load(tried, start), items)
        nearest, farthest = max(nearest, largest(0.0 - gaps)), max(farthest, largest(gaps))
        start += WIDTH
        if start >= period:
            break
    tried[period] = item
    return int(-nearest), items - int(farthest)
