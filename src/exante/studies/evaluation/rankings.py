"""What the rankings by gain, rating and choice put before users."""

from collections.abc import Sequence

import numpy as np

from exante.beliefs.choice import NOTHING
from exante.metrics.lists import crowd_of_lists, ranges
from exante.models.advice.outlook import Outlook, over_blocks
from exante.models.advice.policy import Policy
from exante.models.advice.ranking import scores_by, top
from exante.models.advice.tables import Listing, listing
from exante.models.fitted import Fitted
from exante.models.world.world import FittedItems
from exante.studies.evaluation.choices import Future
from exante.studies.evaluation.figures import MODEL_BASED, OBSERVED, OF_LISTS, Figure, mean_of
from exante.support.arrays import Ints

GROUPS = 20


def ranking_figures(
    fitted: Fitted, future: Future, n: int, random: np.random.Generator, threads: int | None, progress: bool
) -> list[Figure]:
    people, rankings = fitted.people_at(future.users), ("gain", "rating", "choice") if fitted.rating else ("choice",)
    # Overlap belongs to pairs, so its independent units are disjoint groups of users.
    groups = np.array_split(random.permutation(len(people)), min(GROUPS, max(len(people) // 2, 1)))

    def rank(outlook: Outlook) -> list[Listing]:
        return [listing(outlook, top(scores_by(outlook, by), n).items) for by in rankings]

    blocks = over_blocks(rank, fitted, people, Policy(), None, threads, progress)
    figures: list[Figure] = []
    for by, parts in zip(rankings, zip(*blocks, strict=True), strict=True):
        whole = Listing(*map(np.concatenate, zip(*parts, strict=True)))
        figures += _figures(f"by {by}", whole, fitted, future, groups)
    metrics = list(dict.fromkeys(figure.metric for figure in figures))
    return sorted(figures, key=lambda figure: metrics.index(figure.metric))


def _figures(method: str, ranked: Listing, fitted: Fitted, future: Future, groups: Sequence[Ints]) -> list[Figure]:
    lists, catalogue = ranked.items, len(fitted.items)
    listed, events = lists != NOTHING, future.find(lists)
    per_item = (
        ("list_predicted_rating", ranked.rating, MODEL_BASED),
        ("list_predicted_gain", ranked.gain, MODEL_BASED),
        ("list_predicted_anyway", ranked.anyway, MODEL_BASED),
        ("list_taken_anyway", events >= 0, OBSERVED),
        ("list_rating_if_taken", np.where(events >= 0, future.ratings[events], np.nan), OBSERVED),
    )
    users = np.nonzero(listed)[0]
    overlaps = np.array([crowd_of_lists(lists[group], catalogue)["homogeneity"] for group in groups])
    return [
        *(figure for name, values, basis in per_item for figure in mean_of(name, method, values[listed], users, basis)),
        *mean_of("list_diversity", method, ranges(FittedItems(fitted), lists)[1], basis=MODEL_BASED),
        *mean_of("list_overlap", method, overlaps, basis=OF_LISTS),
        Figure("list_coverage", method, crowd_of_lists(lists, catalogue)["coverage"], None, None, OF_LISTS),
    ]
