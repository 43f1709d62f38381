"""One line on why an item is listed. The wording suits both the user herself and whoever studies her."""

import math

import numpy as np

from exante.models.advice.outlook import Outlook
from exante.models.history.cells import Pairs
from exante.support.arrays import Floats, Ints
from exante.support.jit import summing_kernel

SIMILAR = 0.45
REMEMBERED = 100
"""An item is likened to one of this many of her latest."""
NOTABLE = 0.15
"""A gap between prediction and belief, in standard deviations of ratings."""
LIKELY, UNLIKELY = 0.5, 0.15


def reasons(outlook: Outlook, pairs: Pairs, figures: dict[str, Floats], kinds: list[str]) -> list[str]:
    """`kinds` name the list that each pair is on, and `figures` hold its rating, belief and anyway."""
    fitted = outlook.fitted
    spread = fitted.rating.spread if fitted.rating else 1.0
    number = f".{max(1 - math.floor(math.log10(spread) + 0.4), 0)}f"
    columns = (figures[name].tolist() for name in ("rating", "belief", "anyway"))
    lines = []
    for kind, anchor, rating, belief, anyway in zip(kinds, _anchors(outlook, pairs, kinds), *columns, strict=True):
        if kind == "questions":
            line = ""
        elif kind == "warnings":
            line = f"May disappoint: predicted {rating:{number}}, below the expected {belief:{number}}"
        elif kind == "choice":
            line = "Likely to be found unaided" if anyway >= LIKELY else "May be found unaided"
        else:
            line = f"Predicted {rating:{number}}"
            if rating - belief >= NOTABLE * spread:
                line += f", better than the expected {belief:{number}}"
            if anyway < UNLIKELY:
                line += "; easy to miss"
            else:
                line += "; likely to be found unaided" if anyway >= LIKELY else "; may be missed"
        if anchor >= 0:
            line += f"; similar to {' '.join((fitted.titles[anchor] or f'item {fitted.items[anchor]}').split())}"
        lines.append(line)
    return lines


def _anchors(outlook: Outlook, pairs: Pairs, kinds: list[str]) -> list[int]:
    """The most similar item that she took, or that she liked where the list is about liking; -1 if none is similar."""
    taken, anchors = outlook.people.taken, np.full(len(pairs), -1)
    usual = outlook.ratings.prospect.unaided_rating[pairs.rows, 0] if outlook.ratings else 0.0
    least = usual + np.array(
        [{"gain": 0, "rating": 0, "questions": np.inf}.get(kind, -np.inf) for kind in kinds], float
    )
    vectors = outlook.fitted.item_vectors
    _nearest(pairs.rows, pairs.items, least, taken.starts, taken.items, taken.values, vectors, anchors)
    return anchors.tolist()


@summing_kernel
def _nearest(
    rows: Ints, items: Ints, least: Floats, starts: Ints, taken: Ints, ratings: Floats, vectors: Floats, anchors: Ints
) -> None:
    for pair in range(len(items)):
        item, best, end = items[pair], np.float32(SIMILAR), starts[rows[pair] + 1]
        for at in range(max(starts[rows[pair]], end - REMEMBERED), end):
            if ratings[at] < least[pair]:
                continue
            other, likeness = taken[at], np.float32(0)
            for axis in range(vectors.shape[1]):
                likeness += vectors[item, axis] * vectors[other, axis]
            if likeness > best:
                anchors[pair], best = other, likeness
