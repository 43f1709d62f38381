"""What content, and who chose what, say of users and items before any rating is heard.

The rating model regresses the prior mean of each user's and item's vector on these features.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from exante.models.content import Content, bumps, standardised
from exante.models.history.cells import table_of
from exante.models.history.events import Events
from exante.models.learning.embedding import leading_directions, unit_rows
from exante.support.arrays import Floats

AUDIENCE_AXES = 40
INTERCEPT = 10.0
"""A large constant feature, so that the prior on coefficients hardly shrinks it."""


@dataclass(frozen=True)
class Signatures:
    """What taking an item says of a user, whatever she thought of it."""

    table: Floats
    """A row for each item: its audience, then its traits."""
    audience_axes: int
    usual: Floats
    """The mean of users' features."""
    short_history: float
    """The regression has met few histories shorter than this, so their features are drawn toward the usual."""

    def features(self, taken: Events) -> Floats:
        sums, lengths = taken.sums(np.ones((1, len(taken))), self.table)[0], taken.counts[:, None]
        audience, traits = unit_rows(sums[:, : self.audience_axes]), sums[:, self.audience_axes :] / (lengths + 2)
        own = np.hstack([np.full(lengths.shape, INTERCEPT), np.log1p(lengths) - 3, 2 * audience, 2 * traits])
        return (self.usual + np.minimum(lengths / self.short_history, 1) * (own - self.usual)).astype(np.float32)


@dataclass(frozen=True)
class Priors:
    signatures: Signatures
    item_features: Floats
    traits: Floats
    """The given columns of an item's vector, on which each user has a taste of her own."""


def priors_of(taken: Events, rated: Events, content: Content, random: np.random.Generator) -> Priors:
    """`rated` holds standardised ratings."""
    n_items = len(content.topics)
    counts, lengths = np.bincount(taken.items, minlength=n_items), taken.counts
    fame, damping = np.log1p(counts), np.maximum(counts, 1) ** -0.25
    weights = (lengths[taken.rows] ** -0.5 * damping[taken.items]).astype(np.float32)
    who_took_what = sparse.csr_array((weights, taken.items, taken.starts), (taken.n_rows, n_items))
    audiences, strengths = leading_directions(who_took_what, AUDIENCE_AXES, random)
    traits = table_of(standardised(fame, counts), content.traits)
    raw, active = (
        Signatures(table_of(audiences * damping[:, None], traits), len(strengths), np.zeros(1), 1),
        lengths > 0,
    )
    usual, short = raw.features(taken)[active].mean(axis=0), float(np.quantile(lengths[active], 0.1))
    item_features = table_of(
        np.full(n_items, INTERCEPT), traits[:, 0], bumps(fame, 6), _company(rated, fame), content.age, content.eras,
        content.topics, 2 * unit_rows(audiences * strengths),
    )  # fmt: skip
    return Priors(replace(raw, usual=usual, short_history=short), item_features, traits)


def _company(rated: Events, fame: Floats) -> Floats:
    """For each item, how keen its raters are, how famous their other items, and how good those rated next to it."""
    rows, items, n_items = rated.rows, rated.items, len(fame)
    raters, famous = np.bincount(items, minlength=n_items), fame[items] - fame[items].mean()
    by_others = (np.bincount(items, rated.values, n_items)[items] - rated.values) / (raters[items] + 2)
    same_user, adjacent = rows[1:] == rows[:-1], np.zeros(len(rated))
    adjacent[1:] += by_others[:-1] * same_user
    adjacent[:-1] += by_others[1:] * same_user
    signs = np.log1p(rated.counts)[rows], (rated.totals(famous) / (rated.counts + 1))[rows], adjacent
    alike = np.ones(len(rated))
    return table_of(*(np.bincount(items, standardised(sign, alike), n_items) / (raters + 1) for sign in signs))
