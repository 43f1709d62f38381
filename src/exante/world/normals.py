"""Standard normal draws: NumPy's ziggurat over its SFC64 generator, in one compiled loop.

Draws are most of the cost of a single world, and NumPy's own loop takes three times as long for the same numbers.
"""

import numpy as np

from exante.support.arrays import Floats, Ints
from exante.support.jit import lean_kernel, step

_TAIL = 3.6541528853610088
_LAYER_AREA = 0.004928673233974655
_MANTISSA = 2.0**52


def _ziggurat() -> tuple[Floats, Floats, Floats]:
    """Per layer: its width for each unit of a 52-bit integer, the integer that surely lies inside, its height."""
    edges = np.zeros(256)
    edges[255] = _TAIL
    for layer in range(254, 0, -1):
        wider = edges[layer + 1]
        edges[layer] = np.sqrt(-2 * np.log(_LAYER_AREA / wider + np.exp(-(wider**2) / 2)))
    heights, narrower = np.exp(-(edges**2) / 2), np.roll(edges, 1)
    edges[0] = _LAYER_AREA / heights[255]
    return edges / _MANTISSA, (narrower / edges * _MANTISSA).astype(np.int64), heights


_WIDTHS, _INSIDE, _HEIGHTS = _ziggurat()

State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@step
def _next_word(state: State) -> tuple[np.uint64, State]:
    a, b, c, count = state
    word = a + b + count
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return word, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), turned + word, count + np.uint64(1))


@step
def _next_uniform(state: State) -> tuple[float, State]:
    word, state = _next_word(state)
    return float(word >> np.uint64(11)) * 2.0**-53, state


@step
def _next_normal(state: State) -> tuple[float, State]:
    while True:
        word, state = _next_word(state)
        layer, size = word & np.uint64(255), np.int64((word >> np.uint64(9)) & np.uint64(2**52 - 1))
        sign = 1 - 2 * np.int64((word >> np.uint64(8)) & np.uint64(1))
        draw = sign * size * _WIDTHS[layer]
        if size < _INSIDE[layer]:
            return draw, state
        while layer == 0:
            first, state = _next_uniform(state)
            second, state = _next_uniform(state)
            beyond = -np.log1p(-first) / _TAIL
            if -2 * np.log1p(-second) > beyond**2:
                return (-1 if size & 256 else 1) * (_TAIL + beyond), state
        height, state = _next_uniform(state)
        if _HEIGHTS[layer] + height * (_HEIGHTS[np.int64(layer) - 1] - _HEIGHTS[layer]) < np.exp(-(draw**2) / 2):
            return draw, state


@lean_kernel
def fill_normals(out: Floats, columns: int, words: Ints) -> None:
    """Fill the first `columns` of each row, from the generator whose state is the four unsigned `words`."""
    state = (words[0], words[1], words[2], words[3])
    for row in out:
        for column in range(columns):
            row[column], state = _next_normal(state)
