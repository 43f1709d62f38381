"""Every setting of a simulation, with its range and meaning. The command's options are made from these."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from exante.support.errors import InputError, unknown


def _range(low: float, high: float) -> Any:
    return Field(ge=low, le=high, strict=True)


Share = Annotated[float, _range(0, 1)]
Amount = Annotated[float, _range(0, 1_000_000)]
Count = Annotated[int, _range(0, 100_000_000)]
Size = Annotated[int, _range(1, 100_000_000)]


def _about(default: Any, description: str) -> Any:
    return Field(default, description=description)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """The settings, or a one-line error that names the first bad one and what it allows."""
        plain = {name: value.item() if hasattr(value, "item") else value for name, value in given.items()}
        try:
            return cls(**plain)
        except ValidationError as error:
            problem = error.errors()[0]
        if not problem["loc"]:
            raise problem["ctx"]["error"]
        name = str(problem["loc"][0])
        if name not in cls.model_fields:
            raise unknown("setting", name, cls.model_fields)
        raise InputError(f"{name} must be {cls._allowed(name)}, not {plain[name]!r}")

    @classmethod
    def _allowed(cls, name: str) -> str:
        schema = cls.model_json_schema()["properties"][name]
        schema = schema.get("anyOf", [schema])[0]
        if "enum" in schema:
            return " or ".join(map(repr, schema["enum"]))
        kind = "a whole number" if schema["type"] == "integer" else "a number"
        return f"{kind} from {schema['minimum']:,.0f} to {schema.get('maximum', math.inf):,.0f}"


class RingSize(Settings):
    items: Size = _about(1000, "Items in the catalogue.")


class Tastes(Settings):
    """How values are spread over items and users."""

    rho: Share = _about(0.5, "Correlation of the values of neighbouring items.")
    variance: Amount = _about(1.0, "Variance of an item's common value.")
    own_rho: Share | None = _about(None, "Rho of own tastes; that of common values if not given.")
    own_variance: Amount | None = _about(None, "Variance of own tastes; that of common values if not given.")
    prior_variance: Amount = _about(0.1, "Variance of what a user knows of her own taste beforehand.")
    beta: Share | None = _about(None, "Weight of own taste, the common value getting 1 - beta; 0.5 if not given.")
    own_weight: Amount | None = _about(None, "Weight of own taste, with common_weight in place of beta.")
    common_weight: Amount | None = _about(None, "Weight of the common value, with own_weight in place of beta.")

    @model_validator(mode="after")
    def _weights_are_given_one_way(self) -> Self:
        if (self.own_weight is None) != (self.common_weight is None):
            raise InputError("own_weight and common_weight go together: give both, or beta alone")
        if self.beta is not None and self.own_weight is not None:
            raise InputError("beta sets both weights: give beta, or own_weight and common_weight")
        return self

    def in_full(self) -> dict[str, Any]:
        """Every setting, with those not given worked out from the rest."""
        implied: dict[str, Any] = {"own_rho": self.rho, "own_variance": self.variance}
        if self.own_weight is None:
            beta = 0.5 if self.beta is None else self.beta
            implied |= {"beta": beta, "own_weight": beta, "common_weight": 1 - beta}
        return {name: implied.get(name) if value is None else value for name, value in vars(self).items()}


class Experiment(Settings):
    """Who the users are, what the platform may do, and how outcomes are measured."""

    users: Size = _about(50, "Users in each population.")
    periods: Annotated[int, _range(1, 50_000)] = _about(25, "Items that each user takes, one a period.")

    risk_aversion: Amount = _about(0.0, "She ranks items by mean - risk_aversion * variance / 2.")
    risk_aversion_spread: Amount = _about(0.0, "Users' risk aversion is uniform within this much of the mean.")
    choice_noise: Amount = _about(0.0, "Scale of logit noise in her choices; 0 for none.")
    prior_bias: Amount = _about(0.0, "Her prior leans against her unknown own taste by this multiple of it.")
    believed_rho: Share | None = _about(None, "The rho that users assume; the true ones if not given.")
    believed_variance: Amount | None = _about(None, "The variance that users assume; the true ones if not given.")
    private_signals: Count = _about(0, "Random items about which she has a signal that the platform cannot see.")
    private_noise: Amount = _about(1.0, "Standard deviation of the noise in a private signal.")

    slate: Size = _about(1, "The most items that a recommender shows at once.")
    every: Size = _about(1, "Periods from one slate to the next; the first comes in period 1.")
    disclosure: Literal["common", "prediction"] = _about(
        "common", "What a shown item tells her: its common value, or the recommender's prediction."
    )
    disclosure_noise: Annotated[float, _range(0, math.inf)] | None = _about(
        None,
        "Standard deviation of the noise in it. If not given: 0 for common, half her prior one for prediction.",
    )
    choice: Literal["free", "slate"] = _about("free", "Whether she may take any item, or only one on her slate.")
    attention: Share | None = _about(
        None, "Chance that she notices a shown item; 1, or a fitted model's, if not given."
    )
    questions: Count = _about(0, "Beliefs that a recommender may ask each user to state.")
    warmup: Count = _about(0, "Earlier, unaided users whose ratings recommenders start with.")

    local_distance: Amount | None = _about(None, "A step shorter than this is local; 10 on a ring if not given.")
    crowd_every: Size = _about(1, "Periods between readings of the metrics that compare users; the last is read.")

    @model_validator(mode="after")
    def _no_one_seeks_risk(self) -> Self:
        if self.risk_aversion_spread > self.risk_aversion:
            raise InputError(
                f"risk_aversion_spread must be from 0 to risk_aversion ({self.risk_aversion:g}), "
                f"not {self.risk_aversion_spread:g}"
            )
        return self

    def check_fits(self, items: int) -> None:
        for name in ("periods", "slate", "private_signals", "questions"):
            if getattr(self, name) > items:
                raise InputError(f"{name} must be at most the number of items ({items:,}), not {getattr(self, name):,}")


class Replication(Settings):
    populations: Size = _about(50, "Independent populations; every interval is over these.")
    seed: Annotated[int, _range(0, 2**63 - 1)] = _about(0, "Fixes every draw.")


def checked_seed(seed: int) -> int:
    return Replication.checked({"seed": seed}).seed
