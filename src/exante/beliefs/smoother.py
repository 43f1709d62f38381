"""Beliefs on a Markov ring, in time linear in the items and in what was seen.

The pair (common part, own part), each scaled to unit variance, is a two-state autoregression along the ring. A
Kalman filter runs forward over the items that she has seen, and the smoothing recursion of Durbin and Koopman runs
back. Both cover a stretch of the ring and as far beyond it as correlation reaches, so a stretch may be the whole ring,
or only the part that a new number moves. Between two seen items, a below and b above, with F the diagonal matrix of
the two rhos and h the loadings of a value:

    mean(n)      = h' F^(n-a) (m - D F^(b-a) r) + h' F^(b-n) r
    explained(n) = x' D x + g' N g,   where x = F^(n-a) h and g = F^(b-n) h - F^(b-a) D x

Here m is the filtered mean at a, D what the filter has explained of the covariance there, and r and N are the
smoother's weighted surprise at b and its variance.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from exante.beliefs.choice import (
    NOTHING,
    Board,
    Picks,
    answer,
    compiled_certainty_equivalent,
    new_board,
    new_picks,
    post,
    rescore,
)
from exante.beliefs.evidence import SETTLED, Beliefs, Evidence, Sign, surprise, widened
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import WIDTH, load, store
from exante.world.covariance import Uncertainty
from exante.world.ring_covariance import RingCovariance

# What is kept for each thing seen, as columns. Vectors take two, and symmetric matrices three.
_PLACE, _OWN_LOADING, _PRECISION, _WEIGHED, _GAIN, _M, _D, _R, _N, _COLUMNS = 0, 1, 2, 3, 4, 6, 8, 11, 13, 16
_NO_PICKS = new_picks(np.zeros((0, 0), bool), np.zeros((0, 0)), 0.0)
_NO_BOARDS = Board(np.zeros((1, 0)), np.zeros((1, 0)), np.zeros(0, np.int64))


class _Ring(NamedTuple):
    items: int
    reach: int
    powers: Floats
    one_rho: bool
    common_loading: float
    own_loading: float


@lru_cache(16)
def _powers(common: RingCovariance, own: RingCovariance) -> Floats:
    """For both parts, rho ** d at column d; then for both, rho ** d at column `size` - d."""
    powers = np.zeros((4, common.size + 1 + WIDTH))
    for row, ring in enumerate((common, own)):
        powers[row, : ring.reach + 1] = ring.lookup.table[: ring.reach + 1]
        powers[2 + row, : ring.size + 1] = powers[row, ring.size :: -1]
    return powers


class SmoothedBeliefs(Beliefs):
    def __init__(self, prior: Floats, uncertainty: Uncertainty, common: RingCovariance, own: RingCovariance) -> None:
        super().__init__(prior, uncertainty)
        loadings = math.sqrt(uncertainty.common_variance), math.sqrt(uncertainty.own_variance)
        self._ring = _Ring(common.size, max(common.reach, own.reach), _powers(common, own), common == own, *loadings)
        self._counts = np.zeros((2, len(prior)), np.int64)
        self._order = np.zeros((len(prior), 0), np.int32)
        self._nodes = np.zeros((2, _COLUMNS))
        self._boards = _NO_BOARDS
        self._asked: tuple[Picks, Floats | None, int] = _NO_PICKS, None, 0

    def _grow(self, extra: int) -> None:
        super()._grow(extra)
        self._order = widened(self._order, extra)
        self._nodes = np.zeros((2 * self._order.shape[1] + 2, _COLUMNS))

    def _solve(self, first: int, risk_aversion: Floats, common_only: bool, out: Floats) -> None:
        self._smooth(range(first, first + len(out)), risk_aversion, common_only, out, _NO_PICKS, _NO_PICKS)

    def _pick(self, picks: Picks, risk_aversion: Floats) -> None:
        """Each user keeps her board, and only the stretches round her new evidence are solved again."""
        last, last_risk_aversion, replacements = self._asked
        same = last.barred.base is picks.barred.base and last_risk_aversion is risk_aversion
        if self._boards is _NO_BOARDS:
            self._boards = new_board(self._ring.items, len(self.prior))
        earlier = last if same and replacements == self._replacements else _NO_PICKS
        self._smooth(range(len(self.prior)), risk_aversion, False, self._buffer[:1], picks, earlier)
        self._asked = picks, risk_aversion, self._replacements

    def _smooth(
        self, users: range, risk_aversion: Floats, common_only: bool, out: Floats, picks: Picks, earlier: Picks
    ) -> None:
        # Numba takes longer to recognise a named tuple than a plain one.
        state = self.evidence[:], self.prior, self._order, self._counts, self._nodes, self._ring[:]
        request = users.start, users.stop, risk_aversion, common_only, out
        _smooth(*state, *request, self._boards[:], picks[:], earlier.items, earlier.scores)


@lean_kernel
def _smooth(
    plain_evidence: Any,
    prior: Floats,
    order: Ints,
    counts: Ints,
    nodes: Floats,
    plain_ring: Any,
    first: int,
    stop: int,
    risk_aversion: Floats,
    common_only: bool,
    out: Floats,
    plain_boards: Any,
    plain_picks: Any,
    last_items: Ints,
    last_scores: Floats,
) -> None:
    """`counts` holds how much of each user's evidence is in her `order`, and how much on her board."""
    evidence, ring = Evidence(*plain_evidence), _Ring(*plain_ring)
    boards, picks = Board(*plain_boards), Picks(*plain_picks)
    for user in range(first, stop):
        count, places, row = evidence.count[user], evidence.item[user], out[min(user - first, len(out) - 1)]
        _sort(order[user], places, counts[0, user], count)
        counts[0, user], news = count, places[counts[1, user] : count]
        seat = user if len(picks.items) else 0
        board = Board(boards.scores[seat], boards.peaks[seat], boards.tied)
        locally = len(last_items) > 0 and max(len(news), 1) * (4 * ring.reach + 2 * WIDTH) < ring.items
        for place in range(last_items.shape[1] if locally else 0):
            if last_items[user, place] != NOTHING and not picks.barred[user, last_items[user, place]]:
                rescore(board, last_items[user, place], last_scores[user, place])
        for turn in range(2 * len(news) if locally else 1):
            start, end = _moved(news, turn, ring) if locally else (0, ring.items)
            if start < end:
                used = _filter(evidence, prior, user, order[user, :count], nodes, ring, start, end)
                _sweep_back(nodes, used, ring, risk_aversion[user] != 0)
                for node in range(used - 1):  # in rising order, so each gap overwrites the last one's overrun
                    gap = nodes[node], nodes[node + 1], start, end
                    _fill(*gap, ring, common_only, prior[user], risk_aversion[user], row)
                if len(picks.items):
                    post(board, row, picks.barred[user], start, end)
        if len(picks.items):
            counts[1, user] = count
            answer(board, picks, user)


@step
def _moved(news: Ints, turn: int, ring: _Ring) -> tuple[int, int]:
    """In whole blocks, the stretch that a new number moves; in its second turn, any part past the ring's seam."""
    item = news[turn // 2]
    start, end = item - ring.reach, item + ring.reach + 1
    if turn >= 2 and item == news[turn // 2 - 1]:
        return 0, 0
    if turn % 2:
        if start >= 0 and end <= ring.items:
            return 0, 0
        start, end = (start + ring.items, ring.items) if start < 0 else (0, end - ring.items)
    return max(start, 0) // WIDTH * WIDTH, min(-(-end // WIDTH) * WIDTH, ring.items)


@step
def _sort(order: Ints, places: Ints, already: int, count: int) -> None:
    for new in range(already, count):
        at = new
        while at > 0 and places[np.uint32(order[at - 1])] > places[new]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = new


@step
def _decay(powers: Floats, distance: int) -> tuple[float, float]:
    return powers[0, np.uint64(distance)], powers[1, np.uint64(distance)]


@step
def _filter(
    evidence: Evidence, prior: Floats, user: int, order: Ints, nodes: Floats, ring: _Ring, start: int, end: int
) -> int:
    """Writes a node for each thing seen within reach of the stretch, and an empty one at each end. Returns how many."""
    places, h0, used = evidence.item[user], ring.common_loading, 1
    settled = SETTLED * (h0**2 + ring.own_loading**2)
    lap, rank, above = -ring.items if start < ring.reach else 0, 0, len(order)
    while rank < above:
        middle = (rank + above) >> 1
        low = places[np.uint32(order[np.uint64(middle)])] + lap < start - ring.reach
        rank, above = middle + 1 if low else rank, above if low else middle
    m0 = m1 = d00 = d01 = d11 = 0.0
    last = -ring.items
    while len(order):
        if rank == len(order):
            lap, rank = lap + ring.items, 0
        index, node = np.uint32(order[np.uint64(rank)]), nodes[np.uint64(used)]
        place = places[index] + lap
        if place >= end + ring.reach:
            break
        f0, f1 = _decay(ring.powers, min(place - last, ring.items))
        last, rank, used = place, rank + 1, used + 1
        m0, m1, d00, d01, d11 = f0 * m0, f1 * m1, f0 * f0 * d00, f0 * f1 * d01, f1 * f1 * d11
        h1 = 0.0 if evidence.sign[user, index] == Sign.COMMON else ring.own_loading
        c0, c1 = h0 - d00 * h0 - d01 * h1, h1 - d01 * h0 - d11 * h1
        variance = h0 * c0 + h1 * c1 + evidence.noise[user, index]
        precision = 1 / variance if variance > settled else 0.0
        weighed = (surprise(evidence, prior, user, index) - h0 * m0 - h1 * m1) * precision
        m0, m1 = m0 + c0 * weighed, m1 + c1 * weighed
        d00, d01, d11 = d00 + c0 * c0 * precision, d01 + c0 * c1 * precision, d11 + c1 * c1 * precision
        node[_PLACE], node[_OWN_LOADING], node[_PRECISION], node[_WEIGHED] = place, h1, precision, weighed
        node[_GAIN], node[_GAIN + 1], node[_M], node[_M + 1] = c0 * precision, c1 * precision, m0, m1
        node[_D], node[_D + 1], node[_D + 2] = d00, d01, d11
    for column in range(_COLUMNS):
        nodes[0, column] = nodes[used, column] = 0
    nodes[used, _PLACE] = max(end, last)
    nodes[0, _PLACE] = min(start, nodes[1, _PLACE])
    return used + 1


@step
def _sweep_back(nodes: Floats, used: int, ring: _Ring, variances: bool) -> None:
    h0 = ring.common_loading
    r0 = r1 = n00 = n01 = n11 = 0.0
    for rank in range(used - 2, 0, -1):
        node = nodes[np.uint64(rank)]
        f0, f1 = _decay(ring.powers, int(nodes[np.uint64(rank + 1), _PLACE] - node[_PLACE]))
        h1, k0, k1 = node[_OWN_LOADING], node[_GAIN], node[_GAIN + 1]
        news = node[_WEIGHED] - k0 * f0 * r0 - k1 * f1 * r1
        r0, r1 = f0 * r0 + h0 * news, f1 * r1 + h1 * news
        node[_R], node[_R + 1] = r0, r1
        if variances:
            n00, n01, n11 = f0 * f0 * n00, f0 * f1 * n01, f1 * f1 * n11
            w0, w1 = n00 * k0 + n01 * k1, n01 * k0 + n11 * k1
            own = node[_PRECISION] + k0 * w0 + k1 * w1
            n00, n11 = n00 + h0 * (own * h0 - 2 * w0), n11 + h1 * (own * h1 - 2 * w1)
            n01 += own * h0 * h1 - h0 * w1 - h1 * w0
            node[_N], node[_N + 1], node[_N + 2] = n00, n01, n11


@step
def _fill(
    low: Floats,
    high: Floats,
    start: int,
    end: int,
    ring: _Ring,
    common_only: bool,
    prior: Floats,
    risk_aversion: float,
    out: Floats,
) -> None:
    """Scores between two nodes, as far as they lie in the stretch."""
    below, above, powers, row = int(low[_PLACE]), int(high[_PLACE]), ring.powers, ring.powers.shape[1]
    h0, h1, on_prior = ring.common_loading, 0.0 if common_only else ring.own_loading, 0.0 if common_only else 1.0
    f0, f1 = _decay(powers, above - below)
    d00, d01, d11, r0, r1 = low[_D], low[_D + 1], low[_D + 2], high[_R], high[_R + 1]
    a0, a1 = low[_M] - d00 * f0 * r0 - d01 * f1 * r1, low[_M + 1] - d01 * f0 * r0 - d11 * f1 * r1
    item = max(below, start)
    while item < min(above, end):
        ahead, behind = item - below, 2 * row + ring.items - (above - item)
        score = on_prior * load(prior, item)
        x0 = x1 = load(powers, ahead)
        y0 = y1 = load(powers, behind)
        if ring.one_rho and risk_aversion == 0:
            score = score + (h0 * a0 + h1 * a1) * x0 + (h0 * r0 + h1 * r1) * y0
        else:
            x0, x1, y0, y1 = h0 * x0, h1 * load(powers, row + ahead), h0 * y0, h1 * load(powers, row + behind)
            score = score + a0 * x0 + a1 * x1 + r0 * y0 + r1 * y1
        if risk_aversion != 0:
            z0, z1 = d00 * x0 + d01 * x1, d01 * x0 + d11 * x1
            g0, g1 = y0 - f0 * z0, y1 - f1 * z1
            explained = x0 * z0 + x1 * z1 + g0 * (high[_N] * g0 + 2 * high[_N + 1] * g1) + high[_N + 2] * g1 * g1
            score = compiled_certainty_equivalent(score, h0 * h0 + h1 * h1 - explained, risk_aversion)
        store(out, item, score)
        item += WIDTH
