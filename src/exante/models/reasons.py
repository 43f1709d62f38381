"""One line on why an item is listed. The wording suits both the user herself and whoever studies her."""

import numpy as np

from exante.models.cells import Pairs
from exante.models.gain import Outlook
from exante.support.arrays import Floats, Ints
from exante.support.jit import summing_kernel

SIMILAR = 0.45
NOTABLE = 0.15
"""A gap between prediction and belief, in standard deviations of ratings."""
LIKELY, UNLIKELY = 0.5, 0.15


def reasons(outlook: Outlook, pairs: Pairs, columns: dict[str, Floats], kind: str) -> list[str]:
    """`kind` is a ranking or "warnings"; `columns` hold the pairs' rating, belief and anyway."""
    fitted = outlook.fitted
    spread = fitted.rating.spread if fitted.rating else 1.0
    digits = int(np.clip(1 - np.floor(np.log10(spread) + 0.4), 0, 12))
    lines = []
    for rating, belief, anyway, anchor in zip(
        *(columns[name].tolist() for name in ("rating", "belief", "anyway")),
        _anchors(outlook, pairs, kind).tolist(),
        strict=True,
    ):
        chance = f"{anyway:.0%}" if anyway >= 0.01 else "under 1%"
        if kind == "warnings":
            line = f"May disappoint: predicted {rating:.{digits}f}, below the expected {belief:.{digits}f}"
            line += f"; {chance} chance of being picked"
        elif kind == "choice":
            line = f"{'A likely' if anyway >= UNLIKELY else 'A possible'} pick with no recommendation ({chance})"
        else:
            line = f"Predicted {rating:.{digits}f}"
            if rating - belief >= NOTABLE * spread:
                line += f", better than the expected {belief:.{digits}f}"
            habit = (
                "a likely pick anyway" if anyway >= LIKELY else "easy to miss" if anyway < UNLIKELY else "may be missed"
            )
            line += f"; {habit} ({chance} chance of being found)"
        if anchor >= 0:
            line += f"; similar to {' '.join((fitted.titles[anchor] or f'item {fitted.items[anchor]}').split())}"
        lines.append(line)
    return lines


def _anchors(outlook: Outlook, pairs: Pairs, kind: str) -> Ints:
    """The most similar item that she took, or that she liked where the list is about liking; -1 if none is similar."""
    taken = outlook.people.taken
    if kind in ("gain", "rating") and outlook.ratings:
        taken = taken.where(taken.values >= outlook.ratings.prospect.unaided_rating[taken.rows, 0])
    anchors = np.full(len(pairs), -1)
    _nearest(pairs.rows, pairs.items, taken.starts, taken.items, outlook.fitted.item_vectors, anchors)
    return anchors


@summing_kernel
def _nearest(rows: Ints, items: Ints, starts: Ints, taken: Ints, vectors: Floats, anchors: Ints) -> None:
    for pair in range(len(items)):
        item, best, end = items[pair], np.float32(SIMILAR), starts[rows[pair] + 1]
        for at in range(max(starts[rows[pair]], end - 150), end):
            other, likeness = taken[at], np.float32(0)
            for axis in range(vectors.shape[1]):
                likeness += vectors[item, axis] * vectors[other, axis]
            if likeness > best:
                anchors[pair], best = other, likeness
