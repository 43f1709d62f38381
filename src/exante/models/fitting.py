"""Fitting the three models to a log.

Weights that depend on predicting the unseen (the choice logit, the width of intervals, rational expectations) are
learned in a rehearsal, on the log less some users' latest events. The models are then fitted to the whole log.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exante.data.log import Log, Scale
from exante.models.advice.gain import worth_of
from exante.models.belief.fitting import calibrate_on_ratings, calibrate_on_statements
from exante.models.belief.model import BeliefModel, public_knowledge, rational_believer
from exante.models.choice.awareness import awareness_of
from exante.models.choice.fitting import Trial, calibrate_on_choices, trial_of
from exante.models.choice.model import ChoiceModel
from exante.models.choice.risk import estimate_risk_aversion
from exante.models.choice.sets import Option, fit_sets, with_statements
from exante.models.content import Content, content_of
from exante.models.fitted import Fitted, Influence
from exante.models.history.events import Events
from exante.models.history.people import People, people_of, with_times
from exante.models.influence import estimate_influence
from exante.models.rating.gibbs import Factors
from exante.models.rating.model import RatingModel, calibrate, centre_and_spread, fit_rating
from exante.support.errors import InputError
from exante.support.progress import progress_bar
from exante.support.threads import map_on_threads, thread_count
from exante.world.settings import checked_seed

REHEARSING_USERS = (250, 2_000)
REHEARSED_CELLS = 80_000_000
"""Each rehearsing user costs a pass over the catalogue, so a large one gets fewer."""


@dataclass(frozen=True)
class Rehearsal:
    known: Events
    """What everyone took, less what is hidden."""
    people: People
    """Those who have hidden events, as they were before."""
    hidden: Events


def rehearsal_of(everyone: People, n_items: int, random: np.random.Generator) -> Rehearsal:
    """Hides the last fifth of the histories of a sample of users."""
    taken = everyone.taken
    hidden = taken.counts // 5
    if np.count_nonzero(hidden) < REHEARSING_USERS[0]:  # short histories must serve too
        hidden = np.maximum(hidden, taken.counts > 1)
    most = np.clip(REHEARSED_CELLS // n_items, *REHEARSING_USERS)
    users = np.sort(random.permutation(np.flatnonzero(hidden))[:most])
    cuts = taken.starts[1:].copy()
    cuts[users] -= hidden[users]
    known = np.arange(len(taken)) < cuts[taken.rows]
    rest = taken.where(known)
    people = replace(everyone.before(users, taken.times[cuts[users]]), taken=rest.take(users))
    return Rehearsal(rest, people, taken.where(~known).take(users))


def sweeps_for(rated: Events) -> int:
    """Of the Gibbs chain. Long histories need more sweeps to shape their factors, and huge logs can afford fewer."""
    return int(np.clip(min(len(rated) / np.count_nonzero(rated.counts), 7e8 / len(rated)), 40, 130))


def fit_models(log: Log, seed: int = 0, threads: int | None = None, progress: bool = True) -> Fitted:
    seed, threads = checked_seed(seed), thread_count(threads)
    random, for_ratings = np.random.default_rng(seed).spawn(2)
    everyone = people_of(log, random)
    if not len(everyone.taken):
        raise InputError("the log holds no rating and no choice")
    scale = log.scale if len(everyone.taken.valued()) else None
    content = content_of(log, np.bincount(everyone.taken.items, minlength=log.n_items))
    rehearsal = rehearsal_of(everyone, log.n_items, random)
    abandoned = threading.Event()
    with progress_bar("Fitting", 1.0 if scale else 0.3, progress) as show:

        def advance(share: float) -> None:
            if abandoned.is_set():  # after Ctrl-C or an error, the other job must not run on
                raise InterruptedError
            show(share)

        fit = _Fit(log, everyone, rehearsal, content, threads, advance)
        jobs: list[Callable[[], Any]] = [
            lambda: fit.conduct(scale, random),
            lambda: scale and fit.rating(scale, for_ratings),
        ]
        try:
            fitted, rating = map_on_threads(lambda job: job(), jobs, threads)
        finally:
            abandoned.set()
    fitted = replace(fitted, rating=rating)
    return replace(fitted, influence=estimate_influence(fitted, log.shown, log.beliefs, random))


@dataclass(frozen=True)
class _Fit:
    """The two halves of a fit, which need nothing of each other and so run side by side."""

    log: Log
    everyone: People
    rehearsal: Rehearsal
    content: Content
    threads: int
    advance: Callable[[float], None]

    def rating(self, scale: Scale, random: np.random.Generator) -> RatingModel:
        def run(taken: Events, sweeps: int, share: float, start: Factors | None) -> tuple[RatingModel, Factors]:
            return fit_rating(
                taken, self.content, scale, sweeps, random, self.threads, start, lambda done: self.advance(share * done)
            )

        taken, rehearsal = self.everyone.taken, self.rehearsal
        sweeps, later = sweeps_for(taken.valued()), rehearsal.hidden.valued()
        if not (len(later) and len(rehearsal.known.valued())):
            return run(taken, sweeps, 0.7, None)[0]
        trial, chain = run(rehearsal.known, sweeps // 2, 0.25, None)
        calibration = calibrate(trial, rehearsal.people, later, self.content)
        return replace(run(taken, sweeps, 0.45, chain)[0], calibration=calibration)

    def conduct(self, scale: Scale | None, random: np.random.Generator) -> Fitted:
        """What she believes, and what she then chooses."""
        log, everyone, rehearsal, trust = self.log, self.everyone, self.rehearsal, Influence().trust
        earlier = awareness_of(rehearsal.known, self.content, random, self.threads)
        trial = trial_of(earlier, rehearsal.people.taken, rehearsal.hidden, random)
        self.advance(0.1)
        belief, rehearsed = self._belief(trial, random) if scale else (None, None)
        choices = with_statements(log.choices, log.beliefs, everyone)
        found = estimate_risk_aversion(belief, everyone, choices, random)
        risk_aversion, unidentified = (None, found) if isinstance(found, str) else (found, "")
        weight_on_risk = risk_aversion.value if risk_aversion else 0.0
        if rehearsed:
            worth = worth_of(rehearsed.beliefs(rehearsal.people, trial.pairs, trust), weight_on_risk)
            coefficients = trial.coefficients(worth, rehearsed.public.spread)
        else:
            coefficients = trial.coefficients(None)
        self.advance(0.1)
        awareness = awareness_of(everyone.taken, self.content, random, self.threads)
        sets = fit_sets(everyone, choices, Option(awareness, belief, trust, weight_on_risk), random)
        self.advance(0.1)
        return Fitted(
            log.items["item"].to_list(), log.items["title"].to_list(), everyone, scale, None, belief,
            ChoiceModel(awareness, coefficients), sets, risk_aversion, unidentified, Influence(), list(log.account),
        )  # fmt: skip

    def _belief(self, trial: Trial, random: np.random.Generator) -> tuple[BeliefModel, BeliefModel]:
        """The belief model, and the same with the public averages as they stood in the rehearsal."""
        taken, rehearsal, places = self.everyone.taken, self.rehearsal, self.content.places
        units = centre_and_spread(taken.valued().values)
        earlier, public = (public_knowledge(events, self.content, *units) for events in (rehearsal.known, taken))
        belief = calibrate_on_ratings(rational_believer(earlier), rehearsal.people, rehearsal.hidden.valued(), places)
        stated = with_times(self.log.beliefs, float(taken.times.max()) + 1)
        belief = calibrate_on_statements(replace(belief, public=public), self.everyone, stated, places, random)
        if not belief.calibrated:
            belief = calibrate_on_choices(replace(belief, public=earlier), rehearsal.people, trial)
        return replace(belief, public=public), replace(belief, public=earlier)
