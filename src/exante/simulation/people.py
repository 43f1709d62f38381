"""Users who go through the periods one at a time: they learn from what they are shown, choose, and learn again."""

from collections.abc import Sequence

import numpy as np

from exante.beliefs.choice import logit_items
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
        self._risk_aversion = experiment.risk_aversion + experiment.risk_aversion_spread * caution
        self._rows = np.arange(len(caution))[:, None]

        expected, uncertainty = cell.start(regime)
        self.values = self._mixed(cell.world.scales)
        self.common = cell.world.scales.common * drawn[0][1].common
        self.beliefs = new_beliefs(self._mixed(expected), uncertainty)
        self.tried = np.zeros((len(caution), self.items), bool)
        self._value_rows, self._tried_rows = self._rows * self.values.shape[1], self._rows * self.items
        self._noise: Floats | None = None
        if experiment.private_signals:
            self._hear_privately()

    def choose(self, period: int, allowed: Ints | None = None) -> tuple[Ints, Floats]:
        """Each takes an item and learns its value."""
        barred, luck = self.barred(allowed), self._luck[period]
        if noise := self._cell.experiment.choice_noise:
            chunks = self.beliefs.chunks(self._risk_aversion)
            items = np.concatenate([logit_items(each, barred[rows], luck[rows], noise) for rows, each in chunks])[
                :, None
            ]
        else:
            items = self.beliefs.best(barred, luck[:, None], self._cell.tolerance, self._risk_aversion).items
        values = self.values.take(self._value_rows + items)
        self.tried.put(self._tried_rows + items, True)
        self.beliefs.observe(items, values)
        return items[:, 0], values[:, 0]

    def see(self, slates: Ints, predictions: Floats | None) -> None:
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
