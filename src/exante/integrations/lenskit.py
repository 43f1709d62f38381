"""A LensKit scorer as a recommender."""

import copy
from typing import Any

import numpy as np
import polars as pl

from exante.integrations.retraining import Retrained
from exante.recommenders.view import Events, View
from exante.support.arrays import Floats, Ints
from exante.support.errors import InputError, require_extra


class LensKit(Retrained):
    """A LensKit scorer, retrained on a schedule.

    `scorer` is a scoring component, such as `ItemKNNScorer()`. Without it, `options` go to `BiasedMFScorer`.
    `predicts` says whether its scores are ratings, which users may then be shown. Each training starts afresh.
    """

    def __init__(
        self,
        scorer: Any = None,
        retrain_every: int = 5,
        name: str | None = None,
        predicts: bool | None = None,
        **options: Any,
    ) -> None:
        require_extra("lenskit", "lenskit")
        from lenskit.als import BiasedMFScorer

        super().__init__(name or ("lenskit" if scorer is None else type(scorer).__name__), retrain_every)
        if scorer is not None and options:
            raise InputError(f"give {', '.join(options)} to the scorer itself, or leave the scorer out to get BiasedMF")
        if scorer is not None and (isinstance(scorer, type) or not callable(scorer)):
            raise InputError(f"scorer must be a LensKit scoring component, such as ItemKNNScorer(), not {scorer!r}")
        self.scorer = BiasedMFScorer(**options) if scorer is None else scorer
        self.predicts = scorer is None if predicts is None else predicts

    def _train(self, log: Events, previous: Any) -> Any:
        from lenskit import topn_pipeline
        from lenskit.data import from_interactions_df
        from lenskit.training import TrainingOptions

        ratings = pl.DataFrame({"user_id": log.user, "item_id": log.item, "rating": log.value}).to_pandas()
        pipeline = topn_pipeline(copy.deepcopy(self.scorer))
        pipeline.train(from_interactions_df(ratings), TrainingOptions(rng=0))
        return pipeline

    def _score(self, log: Events, users: Ints, view: View, scores: Floats) -> None:
        from lenskit import score
        from lenskit.data import ItemList, RecQuery

        everything = ItemList(np.arange(view.items, dtype=np.int32))
        for row, user in enumerate(users.tolist()):
            own = log.user == user
            query = RecQuery(
                user_id=user, history_items=ItemList(log.item[own], rating=log.value[own].astype(np.float32))
            )
            scored: Any = score(self._model, query, everything)
            scores[row, scored.ids()] = np.nan_to_num(scored.scores(), nan=-np.inf)  # it scores unknown items NaN
