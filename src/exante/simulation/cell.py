"""One point of a grid, and what its users believe at the start under each regime."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exante.beliefs.choice import TIE
from exante.recommenders.view import Laws
from exante.world.covariance import Uncertainty
from exante.world.draws import Mix
from exante.world.settings import Experiment
from exante.world.world import World


@dataclass(frozen=True, eq=False)
class Cell:
    world: World
    experiment: Experiment

    def __post_init__(self) -> None:
        self.experiment.check_fits(self.world.space.size)
        self.world.check(self.experiment)

    @property
    def settings(self) -> dict[str, Any]:
        implied = {"local_distance": self.local_distance, "attention": self.attention}
        return {"items": self.world.space.size, **self.world.settings, **vars(self.experiment), **implied}

    @property
    def local_distance(self) -> float:
        given = self.experiment.local_distance
        return float(self.world.space.local_distance if given is None else given)

    @cached_property
    def attention(self) -> float:
        given = self.experiment.attention
        return float(self.world.attention if given is None else given)

    @property
    def risk_aversion(self) -> float:
        return self.world.risk_aversion + self.experiment.risk_aversion

    @cached_property
    def assumed(self) -> Uncertainty:
        return self.world.assumed(self.experiment)

    @cached_property
    def tolerance(self) -> float:
        return TIE * self.assumed.deviation

    def start(self, regime: str) -> tuple[Mix, Uncertainty]:
        """Her expectations and uncertainty before the first period. Any recommender finds her as `none` does."""
        value, assumed = self.world.scales, self.assumed
        if regime == "omniscient":
            return value, Uncertainty(assumed.common, 0.0, assumed.own, 0.0)
        bias = -self.experiment.prior_bias * value.taste
        if regime == "partial":
            return Mix(value.prior, bias, value.common), Uncertainty(assumed.common, 0.0, *assumed[2:])
        return Mix(value.prior, bias, 0.0), assumed

    @cached_property
    def disclosure_deviation(self) -> float:
        """Of the noise in what a shown item tells her, on the scale of values."""
        given = self.experiment.disclosure_noise
        if self.experiment.disclosure == "prediction":
            return self.assumed.deviation * self.world.distrust if given is None else given
        weight = self.world.settings["common_weight"]
        return weight * given if given and weight else 0.0

    @property
    def laws(self) -> Laws:
        at, experiment = self.world.settings, self.experiment
        known = at["own_weight"] ** 2 * at["prior_variance"]
        users = known, experiment.prior_bias, self.risk_aversion, self.disclosure_deviation**2
        return Laws(self.world.uncertainty(), self.assumed, *users)
