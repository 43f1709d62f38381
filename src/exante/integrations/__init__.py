"""Other libraries' models as recommenders, and the simulator as a Gymnasium environment. Each needs its extra."""

import importlib
from typing import TYPE_CHECKING, Any

from exante.support.errors import require_extra

if TYPE_CHECKING:
    from exante.integrations.environment import RecommendationEnv as RecommendationEnv
    from exante.integrations.environment import RecommendationVectorEnv as RecommendationVectorEnv

from exante.integrations.implicit import Implicit
from exante.integrations.lenskit import LensKit

__all__ = ["Implicit", "LensKit", "RecommendationEnv", "RecommendationVectorEnv"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'exante.integrations' has no attribute {name!r}")
    require_extra("gym", "gymnasium")  # the environments inherit from it, so they load only when asked for
    return getattr(importlib.import_module("exante.integrations.environment"), name)
