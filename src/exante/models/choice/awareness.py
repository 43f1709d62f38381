"""What she is likely to have in mind: what is popular, what is trending, and what is near her recent choices."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exante.models.choice.companions import companions_of, embedding_of
from exante.models.choice.ease import Ease, ease_of
from exante.models.choice.trend import Trend, trend_of
from exante.models.content import Content
from exante.models.history.cells import Everything, Pairs, table_of
from exante.models.history.events import Events
from exante.models.learning.embedding import unit_rows
from exante.models.learning.links import Links
from exante.support.arrays import Floats, Ints

COMPANION_AXES = 56
COMPANION_GAIN, NAMESAKE_GAIN, EASE_GAIN = 2000.0, 3.0, 1500.0
"""How far the log of a sum of links bends."""
N_FAME, N_TREND, N_LINKED, N_BLOCKS, N_PROFILES = 2, 4, 5, 3, 3
N_COMMON = N_FAME + N_TREND
N_FEATURES = N_COMMON + N_LINKED + N_BLOCKS * N_PROFILES
OWN_CONTENT = N_COMMON + N_LINKED + np.arange(N_PROFILES, N_BLOCKS * N_PROFILES)
"""The features that compare content with her own history, and so owe nothing to other people's choices."""


@dataclass(frozen=True)
class Awareness:
    counts: Ints
    trend: Trend
    wide: Links
    near: Links
    namesakes: Links
    ease: Ease
    likeness: Floats
    """Three blocks of unit rows side by side: by companions, by topic, by era."""
    block_widths: Ints

    def features(self, taken: Events, times: Floats, pairs: Pairs) -> Floats:
        """A row for each pair. `scores` gives the same, weighted and summed, for every item at once."""
        periods = pairs.of_users(self.trend.rows_at(times))
        columns = [pairs.of_items(fame) for fame in self._fame]
        columns += [table[periods, pairs.items] for table in self.trend.tables]
        weights = _Weights.of(taken)
        columns += [pull for links, own in self._linked(weights) for pull in links.pulls(taken, own, pairs)]
        places = self.ease.places[pairs.items]
        columns.append(np.pad(self._eased(taken, weights), ((0, 0), (0, 1)))[pairs.rows, places])
        profiles = self._profiles(taken, weights)
        blocks = np.arange(N_BLOCKS).repeat(self.block_widths)
        columns += [pairs.dots(own * (blocks == block), self.likeness) for block in range(N_BLOCKS) for own in profiles]
        return table_of(*columns)

    def common_scores(self, coefficients: Floats) -> Floats:
        """The part of the score that depends only on the trend's period and the item."""
        terms = zip(coefficients[:N_COMMON].astype(np.float32), [*self._fame, *self.trend.tables], strict=True)
        return np.asarray(sum(coefficient * term for coefficient, term in terms))

    def scores(self, taken: Events, times: Floats, coefficients: Floats, common: Floats) -> Floats:
        weights = _Weights.of(taken)
        of_linked, of_profiles = np.split(coefficients[N_COMMON:N_FEATURES].astype(np.float32), [N_LINKED])
        by_column = of_profiles.reshape(N_BLOCKS, N_PROFILES).repeat(self.block_widths, axis=0)
        everything = Everything(taken.n_rows, len(self.counts))
        scores = everything.dots(np.einsum("kuc,ck->uc", self._profiles(taken, weights), by_column), self.likeness)
        for row, period in zip(scores, self.trend.rows_at(times), strict=True):
            row += common[period]
        first = 0
        for links, own in self._linked(weights):
            links.add_pulls(taken, own, of_linked[first : first + len(own)], scores)
            first += len(own)
        scores[:, self.ease.items] += of_linked[-1] * self._eased(taken, weights)
        return scores

    @cached_property
    def _fame(self) -> list[Floats]:
        fame = np.log1p(self.counts, dtype=np.float32)
        return [fame, fame**2 / 5]

    def _linked(self, weights: "_Weights") -> list[tuple[Links, Floats]]:
        """Each relation with its rows of weights. A feature for each row, and then EASE's, make `N_LINKED`."""
        companions = COMPANION_GAIN * np.stack([weights.recent, weights.even])
        namesakes = np.full((1, companions.shape[1]), NAMESAKE_GAIN)
        return [(self.wide, companions), (self.near, companions[:1]), (self.namesakes, namesakes)]

    def _eased(self, taken: Events, weights: "_Weights") -> Floats:
        """Users x the items that EASE covers."""
        eased = self.ease.scores(taken, EASE_GAIN * weights.liked)
        return np.copysign(np.log(1 + abs(eased)), eased)

    def _profiles(self, taken: Events, weights: "_Weights") -> Floats:
        return taken.sums(np.stack([weights.last, weights.even, weights.liked]), self.likeness)


class _Weights(NamedTuple):
    """Four ways to weigh her items, each summing to 1 for a user."""

    last: Floats
    even: Floats
    liked: Floats
    recent: Floats

    @classmethod
    def of(cls, taken: Events) -> "_Weights":
        back = taken.steps_back()
        weights = np.exp(-back / 3), np.ones(len(taken)), _liking(taken) / (10 + back), 1 / (2 + back)
        return cls(*(own / taken.totals(own)[taken.rows] for own in weights))


def _liking(taken: Events) -> Floats:
    """Above 1 for an item that she rated above her own mean, and 1 for one that she did not rate."""
    rated = ~np.isnan(taken.values)
    counts = taken.totals(rated) + 1e-9
    values = np.where(rated, taken.values, 0)
    above = (values - (taken.totals(values) / counts)[taken.rows]) * rated
    return np.exp(np.clip(0.7 * above / (np.sqrt(taken.totals(above**2) / counts) + 1e-6)[taken.rows], -3, 3))


def awareness_of(taken: Events, content: Content, random: np.random.Generator, threads: int) -> Awareness:
    n_items = len(content.topics)
    counts = np.bincount(taken.items, minlength=n_items)
    wide, near = companions_of(taken, n_items, random, threads)
    blocks = [embedding_of(wide, counts, COMPANION_AXES, random), unit_rows(content.topics), unit_rows(content.eras)]
    return Awareness(
        counts, trend_of(taken, n_items), Links.of(wide, weakest=0), Links.of(near, weakest=1 / COMPANION_GAIN),
        content.namesakes, ease_of(taken, counts), table_of(*blocks), np.array([block.shape[1] for block in blocks]),
    )  # fmt: skip
