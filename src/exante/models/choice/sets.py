"""The choice model within logged choice sets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from exante.beliefs.choice import certainty_equivalent
from exante.data.log import CHOICES
from exante.models.belief.model import BeliefModel
from exante.models.choice.awareness import N_FAME, OWN_CONTENT, Awareness
from exante.models.history.cells import user_blocks
from exante.models.history.moments import Moments, Sample, moments_of
from exante.models.history.people import People, with_times
from exante.models.learning.logit import Logit, fit_logit, log_chances
from exante.support.arrays import Floats

MOST_SETS, MOST_OPTIONS = 20_000, 2_000_000
STATED = ("belief", "certainty", "sd")
DAWN = -1e18
INFERRED = ("trend", "nearness", "shown", "certainty equivalent")


@dataclass(frozen=True)
class Option:
    """What describes an option beyond its logged attributes, as of the time of the choice."""

    awareness: Awareness
    belief: BeliefModel | None
    trust: float
    risk_aversion: float

    def features(self, sets: Moments) -> Floats:
        """The columns of `INFERRED`. What follows what is left out, since these very choices taught it."""
        parts = []
        for block in user_blocks(len(sets.people), len(self.awareness.counts)):
            rows = np.r_[block]
            earlier = np.nextafter(sets.times[rows], -np.inf)
            aware = self.awareness.features(sets.people.taken.take(rows), earlier, sets.pairs.take(rows))
            parts.append(np.column_stack([aware[:, N_FAME + 1], aware[:, OWN_CONTENT].mean(axis=1)]))
        shown, worth = sets.among(sets.people.shown), np.zeros(len(sets.pairs))
        if self.belief:
            beliefs = self.belief.beliefs(sets.people, sets.pairs, self.trust)
            said = sets.table["belief"].to_numpy()
            variance = stated_variance(self.belief, sets, beliefs.variance)
            worth = certainty_equivalent(np.where(np.isnan(said), beliefs.mean, said), variance, self.risk_aversion)
        return np.column_stack([np.concatenate(parts), shown, worth])


@dataclass(frozen=True)
class SetModel:
    attributes: list[str]
    inferred: bool
    """False where the log is only choice sets with attributes: the model is then the textbook logit on those."""
    logit: Logit
    n_sets: int

    @property
    def names(self) -> list[str]:
        return [*self.attributes, *(INFERRED if self.inferred else ())]

    def log_probabilities(self, everyone: People, choices: pl.DataFrame, option: Option) -> Floats:
        """One for each row of `choices`."""
        logs = np.empty(len(choices))
        for _, part in choices.with_row_index("_place").group_by(pl.col("occasion").rank("dense") // 2048):
            sets = moments_of(everyone, part, by="occasion")
            scores = _features(sets, self.attributes, option if self.inferred else None) @ self.logit.coefficients
            logs[sets.table["_place"].to_numpy()] = log_chances(scores, sets.pairs.starts)
        return logs


def with_statements(choices: pl.DataFrame, stated: pl.DataFrame, everyone: People) -> pl.DataFrame:
    """Each option with what she said of it, if she took nothing between that and the choice.

    A choice that cannot be placed in her history is put before it, since that history holds the answer.
    """
    if choices["time"].has_nulls() or not everyone.taken.times.any():
        choices, stated = (table.with_columns(time=pl.lit(DAWN)) for table in (choices, stated))
    stated = with_times(stated, DAWN).select("user", "item", "time", pl.col("time", *STATED).name.prefix("_"))
    options = choices.with_row_index("_place").sort("time")
    options = options.join_asof(
        stated.sort("time", maintain_order=True), on="time", by=["user", "item"], check_sortedness=False
    ).sort("_place")
    users = options["user"].to_numpy()
    then, now = (everyone.taken.count_before(users, options[at].fill_null(DAWN).to_numpy()) for at in ("_time", "time"))
    fresh = options.select(pl.when(pl.Series(then == now)).then(f"_{name}").alias(name) for name in STATED)
    # The table of choices may carry her statements itself.
    return choices.with_columns(
        choices[name].fill_null(fresh[name]) if name in choices else fresh[name] for name in STATED
    )


def fit_sets(everyone: People, choices: pl.DataFrame, option: Option, random: np.random.Generator) -> SetModel | None:
    """None if no set holds more than one option."""
    choices, attributes = choices.filter(pl.len().over("occasion") > 1), attributes_of(choices)
    if choices.is_empty():
        return None
    if attributes and option.belief is None:
        starts = np.flatnonzero(np.diff(choices["occasion"].to_numpy(), prepend=-1, append=-1))
        logit = fit_logit(logged(choices, attributes), choices["chosen"].to_numpy().astype(float), starts)
        return SetModel(attributes, False, logit, len(starts) - 1)
    sets = moments_of(everyone, choices, Sample(MOST_SETS, MOST_OPTIONS, random), by="occasion")
    features = _features(sets, attributes, option)
    weak_prior = 0.1 * features.var(axis=0)
    logit = fit_logit(features, sets.table["chosen"].to_numpy().astype(float), sets.pairs.starts, strength=weak_prior)
    return SetModel(attributes, True, logit, len(sets.people))


def stated_variance(belief: BeliefModel, sets: Moments, variance: Floats) -> Floats:
    return belief.doubt.as_stated(variance, sets.table["certainty"].to_numpy(), sets.table["sd"].to_numpy())


def attributes_of(choices: pl.DataFrame) -> list[str]:
    return [name for name in choices.columns if name not in {*CHOICES, *STATED, "_place"}]


def logged(choices: pl.DataFrame, attributes: list[str]) -> Floats:
    return choices.select(attributes).to_numpy().astype(float) if attributes else np.empty((len(choices), 0))


def _features(sets: Moments, attributes: list[str], option: Option | None) -> Floats:
    given = logged(sets.table, attributes)
    return np.column_stack([given, option.features(sets)]) if option else given
