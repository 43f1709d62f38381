"""How to rank: the options of `recommend`, checked and completed from the fitted model."""

import numbers
from dataclasses import dataclass, fields

from exante.models.fitted import Fitted
from exante.support.errors import InputError, unknown

RANKINGS = ("gain", "rating", "choice")


@dataclass(frozen=True)
class Policy:
    """How to rank. None stands for the fitted model's own value."""

    by: str | None = None
    horizon: float | None = None
    crowding: float = 0.0
    narrowness: float = 0.0
    trust: float | None = None
    attention: float | None = None

    def __post_init__(self) -> None:
        if self.by is not None and self.by not in RANKINGS:
            raise unknown("ranking", self.by, RANKINGS)
        limits = {"horizon": (1, 1e6), "trust": (0, 1), "attention": (0.001, 1)}
        for field in fields(self)[1:]:
            value, (low, high) = getattr(self, field.name), limits.get(field.name, (0, 1e6))
            if value is None and field.name in limits:
                continue
            if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
                raise InputError(f"{field.name} must be a number from {low:g} to {high:,.0f}, not {value!r}")

    def settled(self, fitted: Fitted) -> "Settled":
        by = self.by or ("gain" if fitted.rating else "choice")
        if by != "choice" and fitted.rating is None:
            raise InputError(f"cannot rank by {by}, because the log has no ratings; rank by choice")
        if by != "gain" and (self.crowding or self.narrowness):
            raise InputError(f"the prices on crowding and narrowness apply to the ranking by gain, not by {by}")
        trust = fitted.influence.trust if self.trust is None else self.trust
        attention = self.attention or fitted.influence.attention
        return Settled(by, self.horizon, self.crowding, self.narrowness, float(trust), float(attention))


@dataclass(frozen=True)
class Settled:
    by: str
    horizon: float | None
    crowding: float
    narrowness: float
    trust: float
    attention: float
