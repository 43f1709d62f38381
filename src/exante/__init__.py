"""Recommender systems for users who are unsure what they will like.

Only the names here are public. They load on first use, so importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from exante.support.errors import ExanteError as ExanteError
from exante.support.version import __version__ as __version__

if TYPE_CHECKING:
    from exante.api.audit import Audit as Audit
    from exante.api.audit import audit as audit
    from exante.api.conformance import check as check
    from exante.api.evaluation import evaluate as evaluate
    from exante.api.model import Model as Model
    from exante.api.model import fit as fit
    from exante.api.model import load as load
    from exante.api.run import Run as Run
    from exante.api.spaces import Covariances as Covariances
    from exante.api.spaces import Distances as Distances
    from exante.api.spaces import Embeddings as Embeddings
    from exante.api.spaces import Features as Features
    from exante.api.studies import load_run as load_run
    from exante.api.studies import paper as paper
    from exante.api.studies import run as run
    from exante.api.studies import simulate as simulate
    from exante.recommenders.view import View as View
    from exante.world.ring import Ring as Ring
    from exante.world.world import World as World

_HOMES = {
    "Audit": "api.audit",
    "Covariances": "api.spaces",
    "Distances": "api.spaces",
    "Embeddings": "api.spaces",
    "Features": "api.spaces",
    "Ring": "world.ring",
    "Run": "api.run",
    "View": "recommenders.view",
    "World": "world.world",
    "Model": "api.model",
    "audit": "api.audit",
    "check": "api.conformance",
    "evaluate": "api.evaluation",
    "fit": "api.model",
    "load": "api.model",
    "load_run": "api.studies",
    "paper": "api.studies",
    "run": "api.studies",
    "simulate": "api.studies",
}

__all__ = ["ExanteError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'exante' has no attribute {name!r}")
    return getattr(importlib.import_module(f"exante.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
