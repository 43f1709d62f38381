"""A world: an item space, and the law that its users' values follow."""

import hashlib
import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from exante.support.arrays import Floats
from exante.support.errors import InputError
from exante.support.lanes import padded_copy
from exante.world.covariance import Uncertainty
from exante.world.draws import Block, Draws, Mix, Population
from exante.world.past import Past
from exante.world.ring import Ring
from exante.world.settings import Experiment, Tastes
from exante.world.spaces import Space


class World:
    """User i values item n at `own_weight * own[i, n] + common_weight * common[n]`.

    `common` is Gaussian with covariance `variance * rho ** distance`. `own[i]` is her prior, which she knows, plus
    a field with covariance `own_variance * own_rho ** distance`. The settings are `rho`, `variance`, `own_rho`,
    `own_variance`, `prior_variance`, and either `beta` or the two weights. Spaces other than the ring each say what
    takes the place of `rho ** distance`.
    """

    fixed: dict[str, int] = {}  # noqa: RUF012
    """The numbers of `users` and `populations`, where the world itself sets them."""
    attention = 1.0
    """The chance that a user notices a shown item, unless the experiment says otherwise."""
    distrust = 0.5
    """The noise that she reads into a prediction, over her prior deviation, unless the experiment says otherwise."""
    risk_aversion = 0.0
    """What her choices have shown of it, to which that of the experiment is added."""

    def __init__(self, space: Space | None = None, **tastes: float | None) -> None:
        if space is not None and not isinstance(space, Space):
            raise InputError(f"space must be an item space such as Ring(1000), not {space!r}")
        self.space = space or Ring()
        self.tastes = Tastes.checked(tastes)
        unset = {} if "variance" in tastes else {"variance": self.space.variance}
        self.settings = self.tastes.model_copy(update=unset).in_full()
        if not self.space.has_rho:
            self._refuse_rho(rho=tastes.get("rho"), own_rho=tastes.get("own_rho"))
            self.settings |= {"rho": None, "own_rho": None}

    def __repr__(self) -> str:
        given = "".join(f", {name}={value}" for name, value in self.tastes.model_dump(exclude_unset=True).items())
        return f"World({self.space!r}{given})"

    @staticmethod
    def from_arrays(
        *, common: ArrayLike, own: ArrayLike, prior: ArrayLike, space: Space | None = None, **tastes: float | None
    ) -> "World":
        """A world with the given values: `common` by item, `own` and `prior` users x items.

        A leading axis on all three holds several populations. `rho` and the variances are what users assume.
        """
        return GivenWorld(_checked_arrays(common, own, prior), space, **tastes)

    def varied(self, **tastes: float | None) -> "World":
        """This world with some settings changed."""
        kept = self.tastes.model_dump(exclude_unset=True)
        for rival in ("own_weight", "common_weight") if "beta" in tastes else ("beta",) * ("own_weight" in tastes):
            kept.pop(rival, None)
        world = object.__new__(type(self))
        vars(world).update(vars(self))
        World.__init__(world, self.space, **kept | tastes)
        return world

    @property
    def fingerprint(self) -> Hashable:
        """Plain data that tells apart all but the settings."""
        return self.space.fingerprint

    @property
    def effort(self) -> float:
        """Roughly, nanoseconds for one user to weigh one item in one period. On a ring she weighs only a few."""
        return 0.0 if isinstance(self.space, Ring) else 3.0

    @property
    def draws_key(self) -> Hashable:
        """Equal for worlds whose `draw` gives the same result."""
        return self.fingerprint, self.settings["rho"], self.settings["own_rho"]

    @property
    def scales(self) -> Mix:
        """What turns each part of the draws into its share of a value."""
        at = self.settings
        return Mix(
            at["own_weight"] * math.sqrt(at["prior_variance"]),
            at["own_weight"] * math.sqrt(at["own_variance"]),
            at["common_weight"] * math.sqrt(at["variance"]),
        )

    def uncertainty(self, rho: float | None = None, variance: float | None = None) -> Uncertainty:
        """The covariance of values around a user's prior: the true one, or one that assumes `rho` or `variance`."""
        at = self.settings
        return Uncertainty(
            self.space.covariance(at["rho"] if rho is None else rho),
            at["common_weight"] ** 2 * (at["variance"] if variance is None else variance),
            self.space.covariance(at["own_rho"] if rho is None else rho),
            at["own_weight"] ** 2 * (at["own_variance"] if variance is None else variance),
        )

    def assumed(self, experiment: Experiment) -> Uncertainty:
        """The covariance that users take to hold."""
        return self.uncertainty(experiment.believed_rho, experiment.believed_variance)

    def check(self, experiment: Experiment) -> None:
        """Refuse an experiment that this world cannot hold."""
        self._refuse_rho(believed_rho=experiment.believed_rho)
        users = self.fixed.get("users", experiment.users)
        if experiment.users != users:
            raise InputError(f"users must be {users:,}, as in this world's data, not {experiment.users:,}")

    def common(self, population: Population) -> Floats:
        """The `common` part of the population's draws."""
        covariance = self.space.covariance(self.settings["rho"])
        return population.once(covariance, lambda: covariance.fields(population.common_normals(covariance.normals))[0])

    def draw(self, block: Block, periods: int) -> Draws:
        covariance = self.space.covariance(self.settings["own_rho"])
        prior, taste, luck, caution = block.randomness(self.space.size, covariance.normals, periods)
        return Draws(prior, covariance.fields(taste), self.common(block.population), luck, caution)

    def realised(self, values: Floats) -> Floats:
        """Values as users meet them, from the sum of the draws' parts."""
        return values

    def past(self, blocks: Sequence[Block], periods: int) -> Past | None:
        """The histories and habits of the users in these consecutive blocks, if they have any."""
        return None

    def _refuse_rho(self, **given: float | None) -> None:
        for name, value in given.items():
            if value is not None and not self.space.has_rho:
                raise InputError(f"{name} has no part in {self.space!r}, which fixes every correlation; leave it out")


class GivenWorld(World):
    """A world whose values and priors are the caller's arrays."""

    def __init__(self, arrays: tuple[Floats, Floats, Floats], space: Space | None, **tastes: float | None) -> None:
        self._common, self._own, self._prior = arrays
        populations, users, items = self._own.shape
        super().__init__(space or Ring(items), **tastes)
        if self.space.size != items:
            raise InputError(f"the arrays have {items:,} items, but the space has {self.space.size:,}")
        self.fixed = {"users": users, "populations": populations}
        self._digest = hashlib.sha256(b"".join(hashlib.sha256(array.data).digest() for array in arrays)).hexdigest()

    @property
    def fingerprint(self) -> Hashable:
        return self.space.fingerprint, self._digest

    @property
    def scales(self) -> Mix:
        return Mix(self.settings["own_weight"], self.settings["own_weight"], self.settings["common_weight"])

    def common(self, population: Population) -> Floats:
        return padded_copy(self._common[population.number])

    def draw(self, block: Block, periods: int) -> Draws:
        if block.warmup:
            raise InputError("warmup must be 0 in a world made from arrays, which has no earlier users")
        rows = block.population.number, slice(block.users.start, block.users.stop)
        *_, luck, caution = block.randomness(1, 1, periods)
        prior = self._prior[rows]
        return Draws(
            padded_copy(prior), padded_copy(self._own[rows] - prior), self.common(block.population), luck, caution
        )


def _checked_arrays(common: ArrayLike, own: ArrayLike, prior: ArrayLike) -> tuple[Floats, Floats, Floats]:
    common, own, prior = _finite("common", common, 2), _finite("own", own, 3), _finite("prior", prior, 3)
    if own.ndim != 3 or not own.size or prior.shape != own.shape or common.shape != own.shape[::2]:
        raise InputError(
            "own and prior must be users x items and common one value per item, each with or without a leading axis "
            f"of populations; with that axis they are {own.shape}, {prior.shape} and {common.shape}"
        )
    return common, own, prior


def _finite(name: str, values: Any, dimensions: int) -> Floats:
    try:
        array = np.array(values, dtype=float, ndmin=dimensions, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds NaN or infinity")
    return array


def checked_world(world: object) -> World:
    if not isinstance(world, World):
        raise InputError(f"world must be a World, such as World(Ring(1000), rho=0.5), not {world!r}")
    return world
