"""How well the items that users went on to take are predicted, beside baselines."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from exante.data.log import Log
from exante.models.advice.outlook import beliefs_of, next_logits
from exante.models.advice.ranking import top
from exante.models.choice.model import SITTING, log_totals
from exante.models.fitted import Fitted
from exante.models.history.cells import user_blocks
from exante.models.history.people import people_of
from exante.studies.evaluation.figures import Figure, mean_of
from exante.support.arrays import Bools, Floats, Ints
from exante.support.threads import map_with_progress

MAX_USERS = 20_000


@dataclass(frozen=True)
class Future:
    """What the tested `users` took after the split, and had not taken before it. `rows` are places in `users`."""

    users: Ints
    rows: Ints
    items: Ints
    ratings: Floats
    in_later_sitting: Bools

    def find(self, lists: Ints) -> Ints:
        """For each item of users' lists, the event in which she took it, or -1."""
        keys, wanted = self.rows << 32 | self.items, np.arange(len(lists))[:, None] << 32 | lists
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, places, -1)


def future_of(train: Log, test: Log, random: np.random.Generator) -> Future:
    """Of at most `MAX_USERS` users, because each costs a pass over the catalogue."""
    before, after = train.taken, test.taken
    after = after.join(before, ["user", "item"], "anti", maintain_order="left").unique(["user", "item"], keep="first")
    users = np.sort(random.permutation(after["user"].unique().sort().to_numpy())[:MAX_USERS])
    last = before.group_by("user").agg(last=pl.col("time").max())
    after = after.filter(pl.col("user").is_in(users)).join(last, "user", "left").sort("user", "item")
    later = (after["time"] > after["last"] + SITTING).fill_null(False)
    rows = np.searchsorted(users, after["user"].to_numpy())
    return Future(users, rows, after["item"].to_numpy(), after["rating"].to_numpy(), later.to_numpy())


def choice_figures(fitted: Fitted, future: Future, n: int, threads: int | None, progress: bool) -> list[Figure]:
    """Over the items that anyone took in training, less her own."""
    counts = fitted.item_counts
    closed = np.where(counts > 0, 0, -np.inf).astype(np.float32)
    popularity = np.log(np.maximum(counts, 1), dtype=np.float32) + closed
    lists = {method: np.empty((len(future.users), n), np.int64) for method in ("exante", "most popular")}
    later_lists = lists | {"exante": np.zeros_like(lists["exante"])}
    log_chances = {method: np.empty(len(future.rows)) for method in (*lists, "uniform")}

    def score(block: slice) -> None:
        events = slice(*np.searchsorted(future.rows, [block.start, block.stop]))
        people = fitted.people_at(future.users[block])
        beliefs, taken = beliefs_of(fitted, people), people.taken
        if future.in_later_sitting[events].any():
            on_return = next_logits(fitted, people, taken.last_times(0) + SITTING + 1, beliefs)
            later_lists["exante"][block] = top(on_return + closed, n).items
        model, popular = next_logits(fitted, people, None, beliefs) + closed, np.tile(popularity, (len(people), 1))
        popular[taken.rows, taken.items] = -np.inf
        lists["exante"][block], lists["most popular"][block] = top(model, n).items, top(popular, n).items
        rows, items = future.rows[events] - block.start, future.items[events]
        with np.errstate(divide="ignore", invalid="ignore"):  # an item that is new has no chance under any method
            log_chances["exante"][events] = model[rows, items] - log_totals(model)[rows]
            for method, weights in (("most popular", counts), ("uniform", counts > 0)):
                left = weights.sum() - taken.totals(weights[taken.items])
                log_chances[method][events] = np.log(weights[items] / left[rows])

    list(map_with_progress("Scoring choices", score, user_blocks(len(future.users), len(counts)), threads, progress))
    figures = []
    for method, items in lists.items():
        figures += mean_of("choice_ndcg", method, _ndcg(future, items, np.ones(len(future.rows), bool)))
    for method, items in later_lists.items():
        figures += mean_of("choice_ndcg_later_sitting", method, _ndcg(future, items, future.in_later_sitting))
    for method, values in log_chances.items():
        figures += mean_of("choice_log_likelihood", method, np.where(np.isfinite(values), values, np.nan), future.rows)
    return figures


def choice_set_figures(fitted: Fitted, log: Log, test: Log, random: np.random.Generator) -> list[Figure]:
    """Within the logged choice sets, each given the events before it."""
    size = test.choices.select(pl.len().over("occasion")).to_series().to_numpy()
    chosen = test.choices["chosen"].to_numpy() & (size > 1)
    if fitted.sets is None or not chosen.any():
        return []
    model = fitted.option_log_probabilities(test.choices, log.beliefs, people_of(log, random))
    users = test.choices["user"].to_numpy()[chosen]
    return [
        *mean_of("choice_set_log_likelihood", "exante", model[chosen], users),
        *mean_of("choice_set_log_likelihood", "uniform", -np.log(size[chosen]), users),
    ]


def _ndcg(future: Future, lists: Ints, relevant: Bools) -> Floats:
    """For each user; NaN for one with no relevant event."""
    events, discounts = future.find(lists), 1 / np.log2(np.arange(lists.shape[1]) + 2)
    ideal = np.append(np.nan, discounts.cumsum())
    counts = np.bincount(future.rows[relevant], minlength=len(lists))
    return ((events >= 0) & relevant[events]) @ discounts / ideal[counts.clip(max=len(discounts))]
