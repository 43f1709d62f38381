"""Beliefs on a Markov ring, in time linear in the items and in what was seen.

The pair (common part, own part), each scaled to unit variance, is a two-state autoregression along the ring. A
Kalman filter runs forward over the items that she has seen, and the smoothing recursion of Durbin and Koopman runs
back. Each starts a lap early, further off than correlation reaches, which closes the ring. Between two seen items,
a below and b above, with F the diagonal matrix of the two rhos and h the loadings of a value:

    mean(n)      = h' F^(n-a) (m - D F^(b-a) r) + h' F^(b-n) r
    explained(n) = x' D x + g' N g,   where x = F^(n-a) h and g = F^(b-n) h - F^(b-a) D x

Here m is the filtered mean at a, D what the filter has explained of the covariance there, and r and N are the
smoother's weighted surprise at b and its variance.
"""

import math
from functools import lru_cache

import numpy as np

from exante.beliefs.choice import Board, Picks, compiled_certainty_equivalent, new_picks, pick
from exante.beliefs.evidence import SETTLED, Beliefs, Evidence, Sign, surprise, widened
from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step
from exante.support.lanes import WIDTH, load, store
from exante.world.covariance import RingCovariance, Uncertainty

# What is kept for each thing seen, as columns. Vectors take two, and symmetric matrices three.
_PLACE, _OWN_LOADING, _PRECISION, _WEIGHED, _GAIN, _M, _D, _R, _N, _COLUMNS = 0, 1, 2, 3, 4, 6, 8, 11, 13, 16
_NO_PICKS = new_picks(np.zeros((0, 0), bool), np.zeros((0, 0)), 0.0)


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
        self._powers, self._reach = _powers(common, own), max(common.reach, own.reach)
        self._loadings = math.sqrt(uncertainty.common_variance), math.sqrt(uncertainty.own_variance)
        self._one_rho = common == own
        self._sorted = np.zeros(len(prior), np.int64)
        self._order = np.zeros((len(prior), 0), np.int32)
        self._nodes = np.zeros((1, _COLUMNS))

    def _grow(self, extra: int) -> None:
        super()._grow(extra)
        self._order = widened(self._order, extra)
        self._nodes = np.zeros((self._order.shape[1], _COLUMNS))

    def _solve(self, first: int, risk_aversion: Floats, common_only: bool, out: Floats) -> None:
        self._smooth(range(first, first + len(out)), risk_aversion, common_only, out, _NO_PICKS)

    def _pick(self, picks: Picks, risk_aversion: Floats) -> None:
        """Scores go straight to the board, one user at a time, and never leave the cache."""
        self._smooth(range(len(self.prior)), risk_aversion, False, self._board.scores[None], picks)

    def _smooth(self, users: range, risk_aversion: Floats, common_only: bool, out: Floats, picks: Picks) -> None:
        ring = self._powers, self._reach, self._loadings, self._one_rho
        state = self.evidence, self.prior, self._order, self._sorted, self._nodes
        _smooth(*state, *ring, users.start, users.stop, risk_aversion, common_only, out, self._board, picks)


@lean_kernel
def _smooth(
    evidence: Evidence,
    prior: Floats,
    order: Ints,
    sorted_count: Ints,
    nodes: Floats,
    powers: Floats,
    reach: int,
    loadings: tuple[float, float],
    one_rho: bool,
    first: int,
    stop: int,
    risk_aversion: Floats,
    common_only: bool,
    out: Floats,
    board: Board,
    picks: Picks,
) -> None:
    items = powers.shape[1] - 1 - WIDTH
    asked = (loadings[0], 0.0) if common_only else loadings
    for user in range(first, stop):
        count = evidence.count[user]
        _sort(order[user], evidence.item[user], sorted_count[user], count)
        sorted_count[user] = count
        _filter(evidence, prior, user, order[user, :count], nodes, powers, items, reach, loadings)
        _sweep_back(nodes, count, powers, items, reach, loadings[0], risk_aversion[user] != 0)
        if count == 0:
            nodes[0] = 0
        on_prior, row = 0.0 if common_only else 1.0, out[min(user - first, len(out) - 1)]
        for above in range(max(count, 1) + 1):  # in rising order, so each gap overwrites the last one's overrun
            low, high = nodes[above - 1 if above else max(count - 1, 0)], nodes[above if above < count else 0]
            start = int(low[_PLACE]) - (items if above == 0 else 0)
            end = int(high[_PLACE]) + (items if above == max(count, 1) else 0)
            gap = low, high, start, end
            _fill(*gap, items, powers, one_rho, asked, prior[user], on_prior, risk_aversion[user], row)
        if len(picks.items):
            pick(board, row, picks, user)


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
    evidence: Evidence,
    prior: Floats,
    user: int,
    order: Ints,
    nodes: Floats,
    powers: Floats,
    items: int,
    reach: int,
    loadings: tuple[float, float],
) -> None:
    places, count, h0 = evidence.item[user], len(order), loadings[0]
    settled = SETTLED * (loadings[0] ** 2 + loadings[1] ** 2)
    early = 0
    while early < count and places[order[count - 1 - early]] - items >= places[order[0]] - reach:
        early += 1
    m0 = m1 = d00 = d01 = d11 = 0.0
    last = -items
    for turn in range(-early, count):
        rank = np.uint64(turn + count if turn < 0 else turn)
        index, node = np.uint32(order[rank]), nodes[rank]
        place = places[index] - (items if turn < 0 else 0)
        f0, f1 = _decay(powers, min(place - last, items))
        last = place
        m0, m1, d00, d01, d11 = f0 * m0, f1 * m1, f0 * f0 * d00, f0 * f1 * d01, f1 * f1 * d11
        h1 = 0.0 if evidence.sign[user, index] == Sign.COMMON else loadings[1]
        c0, c1 = h0 - d00 * h0 - d01 * h1, h1 - d01 * h0 - d11 * h1
        variance = h0 * c0 + h1 * c1 + evidence.noise[user, index]
        precision = 1 / variance if variance > settled else 0.0
        weighed = (surprise(evidence, prior, user, index) - h0 * m0 - h1 * m1) * precision
        m0, m1 = m0 + c0 * weighed, m1 + c1 * weighed
        d00, d01, d11 = d00 + c0 * c0 * precision, d01 + c0 * c1 * precision, d11 + c1 * c1 * precision
        node[_PLACE], node[_OWN_LOADING], node[_PRECISION], node[_WEIGHED] = place, h1, precision, weighed
        node[_GAIN], node[_GAIN + 1], node[_M], node[_M + 1] = c0 * precision, c1 * precision, m0, m1
        node[_D], node[_D + 1], node[_D + 2] = d00, d01, d11


@step
def _sweep_back(nodes: Floats, count: int, powers: Floats, items: int, reach: int, h0: float, variances: bool) -> None:
    early = 0
    while early < count and nodes[early, _PLACE] + items <= nodes[count - 1, _PLACE] + reach:
        early += 1
    r0 = r1 = n00 = n01 = n11 = 0.0
    last = 2 * items
    for turn in range(count + early - 1, -1, -1):
        node = nodes[np.uint64(turn - count if turn >= count else turn)]
        place = int(node[_PLACE]) + (items if turn >= count else 0)
        f0, f1 = _decay(powers, min(last - place, items))
        last = place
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
    items: int,
    powers: Floats,
    one_rho: bool,
    loadings: tuple[float, float],
    prior: Floats,
    on_prior: float,
    risk_aversion: float,
    out: Floats,
) -> None:
    """Scores from the seen item at `start` up to the one at `end`."""
    (h0, h1), (f0, f1), row = loadings, _decay(powers, end - start), powers.shape[1]
    d00, d01, d11, r0, r1 = low[_D], low[_D + 1], low[_D + 2], high[_R], high[_R + 1]
    a0, a1 = low[_M] - d00 * f0 * r0 - d01 * f1 * r1, low[_M + 1] - d01 * f0 * r0 - d11 * f1 * r1
    item = max(start, 0)
    while item < min(end, items):
        ahead, behind = item - start, 2 * row + items - (end - item)
        score = on_prior * load(prior, item)
        x0 = x1 = load(powers, ahead)
        y0 = y1 = load(powers, behind)
        if one_rho and risk_aversion == 0:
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
