"""What the models recover from simulator logs, and what their rankings do when put back into that world.

python benchmarks/models_simulated.py [SEED]
"""

import sys
import tempfile
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from models_common import top_items

import exante as ea
from exante.data.reading import read_log
from exante.metrics.intervals import mean_intervals
from exante.models.advice.forecast import forecast
from exante.models.advice.policy import Policy
from exante.models.fitting import fit_models
from exante.models.history.moments import moments_of

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 100
ITEMS, LOGGED, LIVE, DAY = 300, 25, 15, 86400.0
USERS = {"users": 200, "choice_noise": 0.1, "populations": 1, "progress": False}
WORLDS = 24


def simulated_log(world, seed, stated=None, **settings):
    run = ea.simulate(world, ["none"], periods=LOGGED, seed=seed, **USERS | settings)
    with tempfile.TemporaryDirectory() as folder:
        run.export_logs(folder, stated=stated)
        return read_log(folder)


def risk_aversion():
    print("Risk aversion from 500 users' beliefs about each choice set")
    for rho in (0.5, 0.9):
        for truth in (0, 1):
            log = simulated_log(ea.World(ea.Ring(ITEMS), rho=rho, beta=0.5), SEED, risk_aversion=truth, users=500)
            means_alone = replace(
                log, beliefs=log.beliefs.with_columns(pl.lit(None, float).alias(name) for name in ("sd", "certainty"))
            )
            with_sd, without = (fit_models(each, progress=False).risk_aversion for each in (log, means_alone))
            print(f"  rho {rho}, truth {truth}: {with_sd}; with no stated sd: {without}")


def beliefs():
    print("RMSE on held-out beliefs, with 5 stated by each user and 5 held out")
    for rho in (0.5, 0.9):
        log = simulated_log(ea.World(ea.Ring(ITEMS), rho=rho, beta=0.5), SEED, stated=10)
        held_out = np.random.default_rng(SEED).random(len(log.beliefs)) < 0.5
        known = log.beliefs.filter(~held_out)
        fitted = fit_models(replace(log, beliefs=known), progress=False)
        said = moments_of(fitted.everyone, log.beliefs.filter(held_out))
        predicted = forecast(fitted, said.people, said.pairs.rows, said.pairs.items)
        averages = said.table.join(
            known.group_by("item").agg(average=pl.mean("belief")), "item", "left", maintain_order="left"
        )
        rivals = {
            "belief model": predicted.belief,
            "item's average belief": averages["average"].fill_null(known["belief"].mean()).to_numpy(),
            "rating model": predicted.rating,
        }
        errors = (
            f"{name} {np.sqrt(np.mean((guess - said.table['belief'].to_numpy()) ** 2)):.3f}"
            for name, guess in rivals.items()
        )
        print(f"  rho {rho}: {', '.join(errors)}; risk aversion: {fitted.risk_aversion or 'not identified'}")


class PutBack:
    """A fitted ranking that is silent during the logged periods, and then folds in what happens.

    With `fresh` it is helped: it never shows an item twice, and its horizon is the number of periods left.
    """

    predicts = True

    def __init__(self, fitted, by, fresh):
        self._fitted, self.by, self.fresh = fitted, by, fresh
        self.name, self.people = f"{by}, helped" if fresh else by, fitted.everyone

    def recommend(self, view):
        everyone, now = np.arange(view.users), np.full(view.users, self._fitted.latest + (view.period - LOGGED) * DAY)
        if view.period < LOGGED:
            return np.full((view.users, 1), -1), np.zeros((view.users, 1))
        for period in range(max(LOGGED, view.period - view.every), view.period):
            time = now - (view.period - 1 - period) * DAY
            self.people = self.people.after_taking(everyone, view.choices[:, period], view.ratings[:, period], time)
        policy = Policy(self.by, horizon=LOGGED + LIVE - view.period if self.fresh else None)
        listing = top_items(self._fitted, self.people, LIVE, policy, threads=1)
        place = np.argmin(view.stale[everyone[:, None], listing.items] & self.fresh, axis=1)
        items, predictions = listing.items[everyone, place], listing.rating[everyone, place]
        self.people = self.people.after_seeing(everyone, items, predictions, now + DAY)
        return items[:, None], predictions[:, None]


def put_back():
    print(f"Welfare in the {LIVE} periods after the log, over {WORLDS} worlds with 5 stated beliefs a user")
    contrasts = ("rating", "none"), ("gain", "rating"), ("gain, helped", "rating, helped")
    rows = []
    for seed in range(SEED, SEED + WORLDS):
        world = ea.World(ea.Ring(ITEMS), rho=(0.5, 0.9)[seed % 2], beta=0.5)
        fitted = fit_models(simulated_log(world, seed, stated=5), progress=False)
        rankings = ["none", *(PutBack(fitted, by, fresh) for by in ("gain", "rating") for fresh in (False, True))]
        for every, disclosure in product((1, 5), ("prediction", "common")):
            settings = {"every": every, "disclosure": disclosure}
            run = ea.simulate(world, rankings, periods=LOGGED + LIVE, seed=seed, **USERS, **settings)
            welfare = dict(run.summary().filter(metric="welfare").select("recommender", "mean").rows())
            for one, other in contrasts:
                # The logged periods are the same under every ranking, so all of the difference arises after them.
                value = (welfare[one] - welfare[other]) * (LOGGED + LIVE) / LIVE
                rows.append(settings | {"contrast": f"{one} less {other}", "value": value})
    table = mean_intervals(pl.DataFrame(rows), ["every", "disclosure", "contrast"])
    for every, disclosure, contrast, mean, low, high in table.rows():
        print(f"  every {every}, {disclosure}, {contrast}: {mean:+.4f} ({low:+.4f} to {high:+.4f})")


if __name__ == "__main__":
    risk_aversion()
    beliefs()
    put_back()
