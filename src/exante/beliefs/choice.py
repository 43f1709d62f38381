"""How a user chooses: the best certainty equivalent, with ties broken uniformly, or a logit over them."""

from typing import Any, NamedTuple

import numpy as np

from exante.support.arrays import Bools, Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import (
    WIDTH,
    added,
    at_least,
    exponential,
    first_lane,
    largest,
    load,
    padded,
    store,
    unless,
    whole,
)

TIE = 1e-12
"""Scores within this many prior standard deviations of the best are tied."""

NOTHING = -1
"""Stands for an item where there is none, as at the end of a short slate."""


def certainty_equivalent(mean: Any, variance: Any, risk_aversion: Any) -> Any:
    """What an uncertain item is worth to her beforehand. Takes numbers or arrays."""
    return mean - 0.5 * risk_aversion * variance


compiled_certainty_equivalent = step(certainty_equivalent)


class Board(NamedTuple):
    """One user's score for each item, with the peak of each block of lanes, so that finding the best is quick."""

    scores: Floats
    peaks: Floats
    tied: Ints


def new_board(items: int, *seats: int) -> Board:
    """A board, or with `seats` a stack of them. Its scores are not set yet."""
    blocks = whole(items) // WIDTH
    return Board(padded(*seats, items, fill=None), padded(*seats, blocks, fill=-np.inf), np.empty(items, np.int64))


@step
def best_item(board: Board, tolerance: float, luck: float) -> int:
    """The best item, or `NOTHING` if all are struck out. `luck`, uniform on [0, 1), picks among ties in item order."""
    group, peaks = 0, load(board.peaks, 0)
    best, rival = largest(peaks), -np.inf
    if len(board.peaks) > WIDTH:
        for start in range(WIDTH, len(board.peaks), WIDTH):
            peak = largest(load(board.peaks, start))
            group, best, rival = (start, peak, best) if peak > best else (group, best, max(rival, peak))
        peaks = load(board.peaks, group)
    floor = best - tolerance
    blocks = at_least(peaks, floor)
    first = (group + first_lane(blocks)) * WIDTH
    lanes = at_least(load(board.scores, first), floor)
    if (blocks & (blocks - 1)) | (lanes & (lanes - 1)) or rival >= floor:
        return _break_tie(board, floor, luck)
    return first + first_lane(lanes)


@step
def _break_tie(board: Board, floor: float, luck: float) -> int:
    if floor == -np.inf:
        return NOTHING
    count = 0
    for start in range(0, len(board.scores), WIDTH):
        lanes = at_least(load(board.scores, start), floor) if board.peaks[start // WIDTH] >= floor else 0
        while lanes:
            board.tied[count] = start + first_lane(lanes)
            count += 1
            lanes &= lanes - 1
    return board.tied[int(luck * count)]


@step
def rescore(board: Board, item: int, score: float) -> None:
    board.scores[item] = score
    board.peaks[item // WIDTH] = largest(load(board.scores, item // WIDTH * WIDTH))


@step
def strike_out(board: Board, item: int) -> None:
    rescore(board, item, -np.inf)


class Picks(NamedTuple):
    """A request for each user's best items, one for each column of `luck`, and the room for the answer."""

    barred: Bools
    luck: Floats
    tolerance: float
    items: Ints
    scores: Floats


def new_picks(barred: Bools, luck: Floats, tolerance: float) -> Picks:
    barred = barred.view()
    barred.flags.writeable = False  # so that one compiled version serves every caller
    return Picks(barred, luck, float(tolerance), np.empty(luck.shape, np.int32), np.empty(luck.shape))


@step
def post(board: Board, scores: Floats, barred: Bools, start: int, stop: int) -> None:
    """Put the scores of a range of items on the board, less the barred ones. It begins and ends with a block."""
    for first in range(start, stop, WIDTH):
        if first + WIDTH <= len(barred):
            store(board.scores, first, unless(barred, first, load(scores, first)))
        else:
            for item in range(np.uint64(first), np.uint64(first + WIDTH)):
                board.scores[item] = -np.inf if item >= len(barred) or barred[item] else scores[item]
        board.peaks[np.uint64(first // WIDTH)] = largest(load(board.scores, first))


@step
def answer(board: Board, picks: Picks, user: int) -> None:
    """Take one user's best items off her board."""
    for place in range(picks.items.shape[1]):
        picks.items[user, place] = item = best_item(board, picks.tolerance, picks.luck[user, place])
        picks.scores[user, place] = board.scores[item] if item != NOTHING else np.nan
        if item != NOTHING:
            strike_out(board, item)


@step
def pick(board: Board, scores: Floats, picks: Picks, user: int) -> None:
    """`scores` may be the board's own."""
    post(board, scores, picks.barred[user], 0, len(board.tied))
    answer(board, picks, user)


def best_items(scores: Floats, barred: Bools, luck: Floats, tolerance: float = 0.0) -> Ints:
    """Each user's best items that are not barred, best first: one for each column of `luck`."""
    picks = new_picks(np.ascontiguousarray(barred), luck, tolerance)
    pick_all(new_board(barred.shape[1]), np.ascontiguousarray(scores, dtype=float), picks, 0)
    return picks.items


@lean_kernel
def pick_all(board: Board, scores: Floats, picks: Picks, first: int) -> None:
    """Answer for the users from `first` on, one for each row of `scores`."""
    for row in range(len(scores)):
        pick(board, scores[row], picks, first + row)


def logit_items(scores: Floats, barred: Bools, luck: Floats, noise: float) -> Ints:
    """One item for each user, with chances in proportion to exp(score / noise)."""
    items = np.empty(len(scores), np.int32)
    board = new_board(barred.shape[1])
    _draw_by_logit(board, scores, barred, luck, float(noise), items)
    return items


@lean_kernel
def _draw_by_logit(board: Board, scores: Floats, barred: Bools, luck: Floats, noise: float, items: Ints) -> None:
    """The board's scores become odds and its peaks their sums. `luck` picks a block, and then an item in it."""
    odds, sums, blocks = board.scores, board.peaks, len(board.scores) // WIDTH
    for user in range(len(scores)):
        post(board, scores[user], barred[user], 0, len(board.tied))
        best, total = -np.inf, 0.0
        for block in range(blocks):
            best = max(best, sums[block])
        for block in range(blocks):
            lanes = exponential((load(odds, block * WIDTH) - best) * (1 / max(noise, 1e-300)))
            store(odds, block * WIDTH, lanes)
            sums[block] = added(lanes)
            total += sums[block]
        block, left = _reached(sums[:blocks], luck[user] * total)
        items[user] = block * WIDTH + _reached(odds[block * WIDTH : (block + 1) * WIDTH], left)[0]


@step
def _reached(amounts: Floats, target: float) -> tuple[int, float]:
    """Where the running sum passes `target`, and what is left of that. Rounding never ends on an amount of 0."""
    found, left = 0, target
    for at in range(len(amounts)):
        if amounts[at] > 0:
            found, left = at, target
            if target < amounts[at]:
                break
            target -= amounts[at]
    return found, left
