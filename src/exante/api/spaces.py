"""Item spaces from the user's own numbers: an array, a pandas, Polars or Arrow table, or a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from exante.data.item_tables import read_item_table
from exante.support.arrays import Floats
from exante.support.errors import InputError, unknown
from exante.world.catalogue import checked_table
from exante.world.dense import ByCovariance, ByDistance, check_size
from exante.world.low_rank import Directions
from exante.world.ring import Ring
from exante.world.world import World


def _read(source: Any, kind: str, encoding: str | None, square: bool = False) -> tuple[Floats, list[str] | None]:
    numbers, ids = read_item_table(source, kind, square, encoding)
    if kind != "embeddings" and getattr(numbers, "shape", None):
        check_size(kind, len(numbers))
    return checked_table(kind, numbers), ids


class Embeddings(Directions):
    """A vector for each item, of which only the direction counts. Suits a catalogue of any size.

    Distance is one less the cosine. Two items' values correlate as `rho` times their cosine.
    """

    def __init__(self, vectors: Any, *, encoding: str | None = None) -> None:
        super().__init__(*_read(vectors, "embeddings", encoding))
        self._scale_to_unit_length()


class Distances(ByDistance):
    """A square matrix of the distances between items.

    Values correlate as `rho ** (distance / unit)`, the unit being the median distance from an item to its nearest.
    """

    def __init__(self, matrix: Any, *, encoding: str | None = None) -> None:
        super().__init__(*_read(matrix, "distances", encoding, square=True))


class Features(ByDistance):
    """Numbers that describe each item, which lie as far apart as `Distances` between their rows in a straight line.

    Each column is scaled to variance 1, unless `standardise` is False.
    """

    def __init__(self, table: Any, *, standardise: bool = True, encoding: str | None = None) -> None:
        from scipy.spatial.distance import cdist  # slow to import

        features, ids = _read(table, "features", encoding)
        if standardise:
            features = (features - features.mean(axis=0)) / np.where(np.ptp(features, axis=0), features.std(axis=0), 1)
        super().__init__(cdist(features, features), ids)
        self.positions = features


class Covariances(ByCovariance):
    """A square matrix of the covariances of items' values. Distance is one less the correlation.

    It takes the place of `rho`. A world's `variance`, if given, scales it to that mean variance.
    """

    def __init__(self, matrix: Any, *, encoding: str | None = None) -> None:
        super().__init__(*_read(matrix, "covariances", encoding, square=True))


_FROM_FILES = {"embeddings": Embeddings, "features": Features, "distances": Distances, "covariances": Covariances}
_KINDS = ("ring", *_FROM_FILES, "model")


def world_from(table: Mapping[str, Any], folder: Path) -> World:
    """The world that a study file names, as in `{embeddings = "items.csv"}`. Paths start from the file's `folder`."""
    options = dict(table)
    for key in options:
        if key not in (*_KINDS, "encoding", "standardise"):
            raise unknown("key of a world", key, (*_KINDS, "encoding", "standardise"))
    kinds = [kind for kind in _KINDS if kind in options]
    if len(kinds) != 1:
        raise InputError(f"a world must name exactly one of: {', '.join(_KINDS)}")
    kind, source = kinds[0], options.pop(kinds[0])
    for option in options.keys() - ({"encoding"} if kind in _FROM_FILES else set()):
        if (kind, option) != ("features", "standardise"):
            raise InputError(f"{option} does not apply to a world from {kind}; leave it out")
    if kind == "ring":
        return World(Ring(source))
    if not isinstance(source, str):
        raise InputError(f"{kind} must be the path of a file, not {source!r}")
    if kind == "model":
        from exante.models.store import load_fitted  # no other world needs the models
        from exante.models.world.world import FittedWorld

        return FittedWorld(load_fitted(folder / source))
    return World(_FROM_FILES[kind](folder / source, **options))
