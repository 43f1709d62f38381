"""Item spaces: where items lie, and so which are alike."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.world.covariance import Covariance


class Space(ABC):
    size: int
    ids: list[str] | None = None
    """What the user's files call the items, where they do."""
    variance: float = 1.0
    """Of values, unless the world says otherwise."""
    has_rho: bool = True
    """Whether `rho` shapes the covariance."""

    @property
    @abstractmethod
    def fingerprint(self) -> Hashable:
        """Plain data that is equal exactly when two spaces are."""

    @property
    @abstractmethod
    def positions(self) -> Floats:
        """Items x coordinates, for recommenders that use content."""

    @property
    @abstractmethod
    def span(self) -> float:
        """What `diversity` divides distances by."""

    @property
    @abstractmethod
    def local_distance(self) -> float:
        """A step shorter than this is local, unless the experiment says otherwise."""

    @abstractmethod
    def covariance(self, rho: float) -> Covariance: ...

    @abstractmethod
    def distance(self, a: Ints, b: Ints) -> Floats:
        """Between items, element by element with broadcasting."""

    @abstractmethod
    def nearest(self, items: Ints, count: int) -> Ints:
        """Along a new last axis, the `count` items nearest to each of `items`, itself first."""

    def path_distances(self, paths: Ints) -> tuple[Floats, Floats]:
        """For paths x periods: each item's summed distance to all earlier ones, and its distance to the last one.

        Both come as periods x paths, and rows may be padded.
        """
        to_past, steps = np.zeros((2, *paths.T.shape))
        for period in range(1, paths.shape[1]):
            distances = self.distance(paths[:, period, None], paths[:, :period])
            to_past[period], steps[period] = distances.sum(axis=1), distances[:, -1]
        return to_past, steps
