"""Read from a coarse window how far it is off its object, and whether there is one at all.

Each cell of the window is one block of its integral histogram, so nothing is interpolated.
"""

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.patches import SHIFT_X, SHIFT_Y, STRETCH_X, STRETCH_Y, TURN, move
from fasthough.kernels.simd import empty, load, maximum, spread, sqrt, store, total


@inner
def _roots(integrals: Floats, n: int, roots: Floats, row: int) -> None:
    down = integrals.shape[2] - 2
    for x in range(integrals.shape[1] - 2):
        for y in range(down):
            block = load(integrals, (n, x + 1, y + 1, 0), CHANNELS)
            block -= load(integrals, (n, x, y + 1, 0), CHANNELS)
            block -= load(integrals, (n, x + 1, y, 0), CHANNELS)
            block += load(integrals, (n, x, y, 0), CHANNELS)
            store(roots, (row, x * down + y, 0), sqrt(maximum(block, 0)))


@inner
def _cells(integrals: Floats) -> int:
    return (integrals.shape[1] - 2) * (integrals.shape[2] - 2)


@kernel
def block_roots(integrals: Floats) -> Floats:
    """(n, blocks, CHANNELS) the square root of each block's channels."""
    roots = empty((len(integrals), _cells(integrals), CHANNELS), np.float32)
    for n in range(len(integrals)):
        _roots(integrals, n, roots, n)
    return roots


@inner
def _output(roots: Floats, linear: tuple[Floats, Floats], k: int) -> float:
    weights, offsets = linear
    sums = spread(0, np.float32, CHANNELS)
    for cell in range(weights.shape[1]):
        sums += load(roots, (0, cell, 0), CHANNELS) * load(weights, (k, cell, 0), CHANNELS)
    return total(sums) + offsets[k]


@kernel
def steer(
    integrals: Floats,
    rows: Candidates,
    linear: tuple[Floats, Floats],
    limits: Floats,
    sizes: tuple[float, float],
    floor: float,
) -> None:
    """Score candidate n from histogram n, and correct it; or give it minus infinity, below `floor`.

    Args:
        linear: (6, blocks, CHANNELS) weights of `block_roots`, and (6,) offsets. They give a
            correction, as in `kernels.patches`, and then the score.
        limits: (5,) the most that each part of a correction can be, either way.
        sizes: no correction takes a candidate further out of this range.
    """
    roots, off = empty((1, _cells(integrals), CHANNELS), np.float32), empty((TURN + 1,), np.float64)
    for n in range(len(rows)):
        _roots(integrals, n, roots, 0)
        score = _output(roots, linear, TURN + 1)
        rows[n]["scout"] = score if score >= floor else -np.inf
        if score >= floor:
            for k in range(TURN + 1):
                off[k] = min(max(_output(roots, linear, k), -limits[k]), limits[k])
            wider, taller = np.exp(off[STRETCH_X]), np.exp(off[STRETCH_Y])
            size = np.sqrt(rows[n]["width"] * rows[n]["height"])
            grown = size * np.sqrt(wider * taller)
            held = min(max(grown, min(sizes[0], size)), max(sizes[1], size)) / grown
            move(rows, n, off[SHIFT_X], off[SHIFT_Y], wider * held, taller * held, off[TURN])
