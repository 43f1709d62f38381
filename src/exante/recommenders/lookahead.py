"""What showing an item is worth: play her next choices forward, and add up their true values.

Each candidate is tried on a shortlist of three sets of lanes: the items near it, the items that she now likes best,
and the latest things that she has seen, on which the covariance of the rest is conditioned. In each rollout she
learns the candidate's number, then chooses and learns for some periods, while the part of her taste that nobody knows
yet is drawn as she meets it.
"""

from typing import NamedTuple

import numpy as np

from exante.beliefs.choice import NOTHING, compiled_certainty_equivalent
from exante.beliefs.cholesky import Parts, covariance, explain
from exante.beliefs.evidence import SETTLED, Evidence, Sign
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import WIDTH, at_least, first_lane, largest, load, padded, store

NEAR, LIKED = WIDTH - 1, WIDTH
"""How many items of each kind a shortlist holds. The first lane of all is the candidate's number."""

_OPEN = 2 * WIDTH  # the lanes that she may choose from; those of the evidence follow
_SCORE, _MEAN, _TRUTH, _BONUS, _DOUBT = range(5)


class Outlook(NamedTuple):
    """The recommender's picture of each user. Rows are over items, and a table with one row serves every user."""

    scores: Floats
    """Her certainty equivalents, or minus infinity for what she has tried."""
    means: Floats
    truth: Floats
    """The recommender's own expectations."""
    bonus: Floats
    """Added to the value of an item that she takes."""
    doubt: Floats
    """The standard deviation of her prior, where the recommender does not know it."""
    outside: Floats
    """Users x 2: the score and the value of her best item among those with unknown priors."""


class Candidates(NamedTuple):
    near: Ints
    """Users x candidates x `NEAR` items, each candidate first."""
    surprise: Floats
    """Users x candidates: how far the number that she would see lies from what she expects of it."""
    liked: Ints
    """Users x `LIKED` items."""


class Rollouts(NamedTuple):
    parts: Parts
    sign: int
    """What a shown item's number is a sign of."""
    noise: float
    risk_aversion: float
    own_share: float
    """Of her uncertainty, the part that the recommender shares."""
    weights: Floats
    """Of each period ahead."""
    shocks: Floats
    """Samples x periods ahead."""
    prior_shocks: Floats
    """Samples x open lanes."""


class _Table(NamedTuple):
    items: Ints
    signs: Ints
    factors: Floats
    """Evidence x lanes: the Cholesky factor's columns."""
    scales: Floats
    columns: Floats
    """The open lanes' covariance given the evidence. A row is filled when first needed."""
    filled: Ints
    start: Floats
    now: Floats
    learned: Floats
    """Like `factors`, for what she learns within a rollout."""


def worth_of_showing(evidence: Evidence, outlook: Outlook, candidates: Candidates, rollouts: Rollouts) -> Floats:
    """Users x candidates: the expected weighted sum of the values that she then takes."""
    table = _Table(
        np.zeros(3 * WIDTH, np.uint32),
        np.full(3 * WIDTH, Sign.VALUE, np.int8),
        padded(WIDTH, 3 * WIDTH),
        np.zeros(WIDTH),
        padded(_OPEN, _OPEN),
        np.zeros(_OPEN, bool),
        padded(5, _OPEN),
        padded(3, _OPEN),
        padded(len(rollouts.weights) + 1, _OPEN),
    )
    worth = np.empty(candidates.surprise.shape)
    _worth(evidence, outlook, candidates, rollouts, table, np.zeros(outlook.truth.shape[1], bool), worth)
    return worth


@lean_kernel
def _worth(
    evidence: Evidence,
    outlook: Outlook,
    candidates: Candidates,
    rollouts: Rollouts,
    table: _Table,
    liked: Ints,
    worth: Floats,
) -> None:
    for user in range(len(worth)):
        seen = _seat_evidence(table, evidence, user, rollouts.parts)
        for lane in range(LIKED):
            _seat_item(table, WIDTH + lane, candidates.liked[user, lane], outlook, user)
        _condition(table, seen, WIDTH, rollouts.parts)
        for candidate in range(worth.shape[1]):
            near = candidates.near[user, candidate]
            if near[0] == NOTHING:
                worth[user, candidate] = -np.inf
                continue
            table.items[0], table.signs[0], table.start[_SCORE, 0] = near[0], rollouts.sign, -np.inf
            for lane in range(NEAR):
                _seat_item(table, 1 + lane, near[lane], outlook, user)
                liked[near[lane]] = True
            for lane in range(LIKED):  # an item in both sets sits among the near ones only
                item = candidates.liked[user, lane]
                table.start[_SCORE, WIDTH + lane] = (
                    -np.inf if item == NOTHING or liked[item] else outlook.scores[user, item]
                )
            for lane in range(NEAR):
                liked[near[lane]] = False
            _condition(table, seen, 0, rollouts.parts)
            table.filled[:] = False
            total = 0.0
            for sample in range(len(rollouts.shocks)):
                total += _roll(
                    table, seen, candidates.surprise[user, candidate], outlook.outside[user], rollouts, sample
                )
            worth[user, candidate] = total / len(rollouts.shocks)


@step
def _seat_item(table: _Table, lane: int, item: int, outlook: Outlook, user: int) -> None:
    table.items[lane] = at = np.uint32(max(item, 0))
    table.start[_SCORE, lane] = -np.inf if item == NOTHING else outlook.scores[user, at]
    table.start[_MEAN, lane], table.start[_TRUTH, lane] = outlook.means[user, at], outlook.truth[user, at]
    table.start[_BONUS, lane] = outlook.bonus[min(user, len(outlook.bonus) - 1), at]
    table.start[_DOUBT, lane] = outlook.doubt[min(user, len(outlook.doubt) - 1), at]


@step
def _prior_row(table: _Table, lane: int, start: int, count: int, parts: Parts, out: Floats) -> None:
    item, with_own = table.items[lane], table.signs[lane] != Sign.COMMON
    for other in range(np.uint64(start), np.uint64(start + count)):
        out[other] = covariance(parts, item, table.items[other], with_own & (table.signs[other] != Sign.COMMON))


@step
def _scale(variance: float, parts: Parts) -> float:
    return 1 / np.sqrt(variance) if variance > SETTLED * (parts[1] + parts[3]) else 0.0


@step
def _seat_evidence(table: _Table, evidence: Evidence, user: int, parts: Parts) -> int:
    seen = min(evidence.count[user], WIDTH)
    first = evidence.count[user] - seen
    for row in range(seen):
        table.items[_OPEN + row] = evidence.item[user, first + row]
        table.signs[_OPEN + row] = evidence.sign[user, first + row]
    for row in range(seen):
        factor = table.factors[row]
        _prior_row(table, _OPEN + row, _OPEN + row, seen - row, parts, factor)
        factor[_OPEN : _OPEN + row] = factor[_OPEN + seen :] = 0
        store(factor, _OPEN, explain(load(factor, _OPEN), table.factors, row, _OPEN + row, _OPEN))
        table.scales[row] = _scale(factor[_OPEN + row] + evidence.noise[user, first + row], parts)
        store(factor, _OPEN, load(factor, _OPEN) * table.scales[row])
    return seen


@step
def _condition(table: _Table, seen: int, start: int, parts: Parts) -> None:
    for row in range(seen):
        factor = table.factors[row]
        _prior_row(table, _OPEN + row, start, WIDTH, parts, factor)
        store(factor, start, explain(load(factor, start), table.factors, row, _OPEN + row, start) * table.scales[row])


@step
def _roll(table: _Table, seen: int, surprise: float, outside: Floats, rollouts: Rollouts, sample: int) -> float:
    now = table.now
    for start in (0, WIDTH):
        unknown = load(table.start[_DOUBT], start) * load(rollouts.prior_shocks[sample], start)
        for row in range(3):
            store(now[row], start, load(table.start[row], start) + unknown)
    total, learned = 0.0, 0
    lane, noise = 0, rollouts.noise
    for ahead in range(len(rollouts.weights)):
        if lane != NOTHING:
            shock = rollouts.shocks[sample, ahead] if ahead else 0.0
            _learn(table, seen, learned, lane, surprise, noise, shock, rollouts)
            learned += 1
        near, liked = load(now[_SCORE], 0), load(now[_SCORE], WIDTH)
        best = max(largest(near), largest(liked))
        if best <= outside[0]:
            lane = NOTHING
            total += rollouts.weights[ahead] * outside[1]
            continue
        lane = first_lane(at_least(near, best) | at_least(liked, best) << WIDTH)
        total += rollouts.weights[ahead] * (now[_TRUTH, lane] + table.start[_BONUS, lane])
        surprise, noise = now[_TRUTH, lane] - now[_MEAN, lane], 0.0
        now[_SCORE, lane] = -np.inf
    return total


@step
def _learn(
    table: _Table, seen: int, learned: int, lane: int, surprise: float, noise: float, shock: float, rollouts: Rollouts
) -> None:
    """`surprise` is what the recommender foresees, and `shock` what it does not, in standard deviations."""
    prior = table.columns[lane]
    if not table.filled[lane]:
        table.filled[lane] = True
        _prior_row(table, lane, 0, _OPEN, rollouts.parts, prior)
        for start in (0, WIDTH):
            store(prior, start, explain(load(prior, start), table.factors, seen, lane, start))
    variance = prior[lane] + noise
    for row in range(learned):
        variance -= table.learned[row, lane] ** 2
    scale = _scale(variance, rollouts.parts)
    # Of the candidate she has seen the common part, so all that she still lacks is unknown to the recommender too.
    shock *= 1.0 if lane == 1 else np.sqrt(rollouts.own_share)
    for start in (0, WIDTH):
        column = explain(load(prior, start), table.learned, learned, lane, start) * scale
        store(table.learned[learned], start, column)
        moved = column * (surprise * scale + shock)
        gained = compiled_certainty_equivalent(moved, 0.0 - column * column, rollouts.risk_aversion)
        store(table.now[_SCORE], start, load(table.now[_SCORE], start) + gained)
        store(table.now[_MEAN], start, load(table.now[_MEAN], start) + moved)
        store(table.now[_TRUTH], start, load(table.now[_TRUTH], start) + column * shock)
