"""The risk aversion that choices reveal, where she has said what she expects of each option."""

import numpy as np
import polars as pl

from exante.models.belief.model import BeliefModel
from exante.models.choice.sets import (
    MOST_OPTIONS,
    MOST_SETS,
    attributes_of,
    logged,
    stated_variance,
)
from exante.models.history.moments import Sample, moments_of
from exante.models.history.people import People
from exante.models.learning.logit import fit_logit
from exante.models.learning.regression import Estimate

LEAST_SETS = 50


def estimate_risk_aversion(
    belief: BeliefModel | None, everyone: People, choices: pl.DataFrame, random: np.random.Generator
) -> Estimate | str:
    """The estimate, or why there is none.

    Beliefs that a model guessed will not do: what it misses of her priors is correlated with her uncertainty, and
    the estimate then comes out precise and wrong.
    """
    complete = choices.filter((pl.col("belief").is_not_null().all() & (pl.len() > 1)).over("occasion"))
    if belief is None or complete["occasion"].n_unique() < LEAST_SETS:
        return f"that takes at least {LEAST_SETS} choice sets with a stated belief about every option"
    sets = moments_of(everyone, complete, Sample(MOST_SETS, MOST_OPTIONS, random), by="occasion")
    table = sets.table
    gave_sd = table["sd"].is_not_null()
    inferable = (belief.nearby and len(sets.people.taken)) or (gave_sd | table["certainty"].is_not_null()).all()
    if not gave_sd.all() and not (inferable and belief.doubt.error is not None):
        return "the beliefs do not say how unsure she was; add sd, or certainty or item positions with later ratings"
    variance = stated_variance(belief, sets, belief.inferred(sets.people, sets.pairs).variance)
    shown = sets.among(sets.people.shown)
    features = np.column_stack([table["belief"].to_numpy(), variance, shown, logged(table, attributes_of(table))])
    logit = fit_logit(features, table["chosen"].to_numpy().astype(float), sets.pairs.starts)
    (of_mean, of_variance), errors = logit.coefficients[:2], logit.standard_errors
    if not logit.converged:
        return "the choices have no noise, so they only bound it"
    if not np.isfinite(errors[1]):
        return "she was equally unsure of all options"
    if not of_mean > 3 * errors[0]:
        return "the choices do not follow the stated beliefs"
    slopes = np.array([2 * of_variance / of_mean**2, -2 / of_mean])
    value = float(-2 * of_variance / of_mean)
    of_scale = 0 if gave_sd.all() else value * (belief.doubt.error or 0)
    return Estimate(value, float(np.sqrt(slopes @ logit.covariance[:2, :2] @ slopes + of_scale**2)))
