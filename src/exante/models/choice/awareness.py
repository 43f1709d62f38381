"""What she is likely to have in mind: what is popular, what is trending, and what is near her recent choices."""

from dataclasses import dataclass
from functools import cached_property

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
"""Links enter as log(1 + gain * strength), so that one strong link does not swamp the rest."""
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
        periods = self.trend.rows_at(times)
        columns = [pairs.of_items(fame) for fame in self._fame]
        columns += [pairs.of_table(table, periods) for table in self.trend.tables]
        linked, profiles = self._of_history(taken)
        columns += list(linked[:, pairs.rows, pairs.items])
        blocks = np.arange(N_BLOCKS).repeat(self.block_widths)
        columns += [pairs.dots(own * (blocks == block), self.likeness) for block in range(N_BLOCKS) for own in profiles]
        return table_of(*columns)

    def common_scores(self, coefficients: Floats) -> Floats:
        """The part of the score that depends only on the trend's period and the item."""
        terms = zip(coefficients[:N_COMMON].astype(np.float32), [*self._fame, *self.trend.tables], strict=True)
        return np.asarray(sum(coefficient * term for coefficient, term in terms))

    def scores(self, taken: Events, times: Floats, coefficients: Floats, common: Floats) -> Floats:
        linked, profiles = self._of_history(taken)
        of_linked, of_profiles = np.split(coefficients[N_COMMON:N_FEATURES].astype(np.float32), [N_LINKED])
        by_column = of_profiles.reshape(N_BLOCKS, N_PROFILES).repeat(self.block_widths, axis=0)
        everything = Everything(taken.n_rows, len(self.counts))
        scores = everything.dots(np.einsum("kuc,ck->uc", profiles, by_column), self.likeness)
        scores += everything.of_table(common, self.trend.rows_at(times))
        scores += (of_linked @ linked.reshape(N_LINKED, -1)).reshape(scores.shape)
        return scores

    @cached_property
    def _fame(self) -> list[Floats]:
        fame = np.log1p(self.counts, dtype=np.float32)
        return [fame, fame**2 / 5]

    def _of_history(self, taken: Events) -> tuple[Floats, Floats]:
        """How her items link to each item, and the profiles of her last few items, of all, and of those she liked."""
        back = taken.steps_back()
        weights = np.exp(-back / 3), np.ones(len(taken)), _liking(taken) / (10 + back), 1 / (2 + back)
        last, even, liked, recent = (own / taken.totals(own)[taken.rows] for own in weights)
        linked = np.ones((N_LINKED, taken.n_rows, len(self.counts)), np.float32)
        self.wide.spread(taken, COMPANION_GAIN * recent, linked[0])
        self.wide.spread(taken, COMPANION_GAIN * even, linked[1])
        self.near.spread(taken, COMPANION_GAIN * recent, linked[2])
        self.namesakes.spread(taken, np.full(len(taken), NAMESAKE_GAIN), linked[3])
        np.log(linked[:4], out=linked[:4])
        linked[4] = 0
        eased = self.ease.scores(taken, EASE_GAIN * liked)
        linked[4][:, self.ease.items] = np.copysign(np.log(1 + abs(eased)), eased)
        return linked, taken.sums(np.stack([last, even, liked]), self.likeness)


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
