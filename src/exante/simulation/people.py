"""Users who go through the periods one at a time: they learn from what they are shown, choose, and learn again."""

from collections.abc import Sequence

import numpy as np

from exante.beliefs.choice import NOTHING, best_items, logit_items
from exante.beliefs.evidence import Sign
from exante.beliefs.solvers import new_beliefs
from exante.simulation.cell import Cell
from exante.support.arrays import Bools, Floats, Ints
from exante.support.lanes import padded
from exante.world.draws import Block, Draws, Mix, Stream, normals

Drawn = Sequence[tuple[Block, Draws]]
"""Consecutive blocks of one population."""


class People:
    """The hidden side of a run. No recommender is ever handed this."""

    def __init__(self, cell: Cell, regime: str, drawn: Drawn) -> None:
        self._cell, self._drawn, experiment = cell, drawn, cell.experiment
        self.items = cell.world.space.size
        self._luck = np.concatenate([draws.luck for _, draws in drawn]).T.copy()
        caution = np.concatenate([draws.caution for _, draws in drawn])
        self._risk_aversion = cell.risk_aversion + experiment.risk_aversion_spread * caution
        self._rows = np.arange(len(caution))[:, None]

        expected, uncertainty = cell.start(regime)
        self.values = cell.world.realised(self._mixed(cell.world.scales))
        self.common = cell.world.scales.common * drawn[0][1].common
        self.beliefs = new_beliefs(self.values if regime == "omniscient" else self._mixed(expected), uncertainty)
        self.tried = np.zeros((len(caution), self.items), bool)
        self._value_rows, self._tried_rows = self._rows * self.values.shape[1], self._rows * self.items
        self._noise: Floats | None = None
        self._glances: list[tuple[np.random.Generator, int]] = []
        self._noticed: Ints | None = None
        self.past = cell.world.past([block for block, _ in drawn], experiment.periods)
        if self.past:
            self.tried[self.past.tried] = True
        self._habits = None if regime == "omniscient" else self.past  # knowing every value, she overlooks nothing
        self.plan: Ints | None = None
        """The whole paths, if she has nothing to learn and chooses without noise."""
        if regime == "omniscient" and not experiment.choice_noise:
            self.plan = best_items(self.values, self.tried, self._luck.T.copy(), cell.tolerance)
        if experiment.private_signals:
            self._hear_privately()

    def choose(self, period: int, allowed: Ints | None = None) -> tuple[Ints, Floats]:
        """Each takes an item and learns its value."""
        barred, luck = self.barred(allowed), self._luck[period]
        if self.plan is not None:
            items = self.plan[:, [period]]
        elif self._habits:
            items = self._habits.choose(self.beliefs.scores(self._risk_aversion), barred, self._noticed, luck)[:, None]
        elif noise := self._cell.experiment.choice_noise:
            chunks = self.beliefs.chunks(self._risk_aversion)
            items = np.concatenate([logit_items(each, barred[rows], luck[rows], noise) for rows, each in chunks])[
                :, None
            ]
        else:
            items = self.beliefs.best(barred, luck[:, None], self._cell.tolerance, self._risk_aversion).items
        values = self.values.take(self._value_rows + items)
        self.tried.put(self._tried_rows + items, True)
        self.beliefs.observe(items, values)
        if self._habits:
            self._habits.record(items[:, 0], values[:, 0])
        return items[:, 0], values[:, 0]

    def see(self, slates: Ints, predictions: Floats | None) -> None:
        self._noticed = slates = slates if self._cell.attention == 1 else self._glance_at(slates)
        deviation = self._cell.disclosure_deviation
        if deviation == np.inf:
            return
        if self._cell.experiment.disclosure == "prediction":
            assert predictions is not None
            self.beliefs.observe(slates, predictions, deviation**2, Sign.PREDICTION)
            return
        numbers = self.common.take(slates)
        if deviation:
            numbers = numbers + deviation * self._disclosure_noise()[self._rows, slates]
        self.beliefs.observe(slates, numbers, deviation**2, Sign.COMMON)

    def _glance_at(self, slates: Ints) -> Ints:
        if not self._glances:
            self._glances = [(block.stream(Stream.ATTENTION), len(block.users)) for block, _ in self._drawn]
        luck = np.concatenate([rng.random((users, self._cell.experiment.slate)) for rng, users in self._glances])
        return np.where(luck[:, : slates.shape[1]] < self._cell.attention, slates, NOTHING)

    def _mixed(self, mix: Mix) -> Floats:
        out, first = padded(len(self._rows), self.items, fill=None), 0
        for block, draws in self._drawn:
            mix.fill(out[first : first + len(block.users)], draws)
            first += len(block.users)
        return out

    def barred(self, allowed: Ints | None) -> Bools:
        """What each cannot take. She keeps to `allowed`, if that leaves her anything."""
        if allowed is None:
            return self.tried
        barred = np.ones((len(allowed), self.items + 1), bool)
        barred[self._rows, allowed] = False
        barred = barred[:, :-1] | self.tried
        return np.where(barred.all(axis=1, keepdims=True), self.tried, barred)

    def _disclosure_noise(self) -> Floats:
        if self._noise is None:
            self._noise = np.concatenate(
                [normals(block.stream(Stream.DISCLOSURE), len(block.users), self.items) for block, _ in self._drawn]
            )
        return self._noise

    def _hear_privately(self) -> None:
        count, deviation = self._cell.experiment.private_signals, self._cell.experiment.private_noise
        items, noise = [], []
        for block, _ in self._drawn:
            rng = block.stream(Stream.PRIVATE_SIGNALS)
            items += [rng.choice(self.items, count, replace=False) for _ in block.users]
            noise.append(rng.standard_normal((len(block.users), count)))
        signals = self.values[self._rows, np.array(items)] + deviation * np.concatenate(noise)
        self.beliefs.observe(np.array(items), signals, deviation**2)
