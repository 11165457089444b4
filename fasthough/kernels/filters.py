"""The gradient and the blur that both stages are built on."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import zeros
from fasthough.kernels.simd import FLOATS, SHORTS, cast, load, spread, store, where


@inner
def pixels(planes: Bytes, n: int, colour: int, x: int, y: int) -> Ints:
    return cast(load(planes, (n, colour, x, y), SHORTS), np.int16)


@inner
def gradient(planes: Bytes, n: int, x: int, y: int) -> tuple[Ints, Ints]:
    """Central differences of the strongest colour, down column `x + 1` from row `y + 1`."""
    gx = gy = strongest = spread(0, np.int16, SHORTS)
    for colour in range(planes.shape[1]):
        dx = pixels(planes, n, colour, x + 2, y + 1) - pixels(planes, n, colour, x, y + 1)
        dy = pixels(planes, n, colour, x + 1, y + 2) - pixels(planes, n, colour, x + 1, y)
        strength = abs(dx) + abs(dy)
        stronger = strength > strongest
        gx, gy = where(stronger, dx, gx), where(stronger, dy, gy)
        strongest = where(stronger, strength, strongest)
    return gx, gy


@kernel
def smooth(
    maps: Floats, source: int, target: int, count: int | np.int64, height: int, step: int
) -> None:
    """Blur `count` maps from `maps[source]` on into those from `maps[target]` on.

    The filter is [1 2 1] / 4 along both axes, with its taps `step` apart (16 at most). Borders
    repeat. `maps` is (m, width, padded height), and the two ranges must not overlap. Kernels that
    call this pass no constants, for each of which Numba would compile it again.
    """
    width = maps.shape[1]
    # Several columns at a time: a load that straddles fresh stores has to wait for them.
    columns = zeros((8, maps.shape[2] + 2 * FLOATS), np.float32)
    for m in range(count):
        for first in range(0, width, 8):
            for x in range(first, min(first + 8, width)):
                left, right = max(x - step, 0), min(x + step, width - 1)
                for y in range(0, height, FLOATS):
                    sides = load(maps, (source + m, left, y), FLOATS)
                    sides += load(maps, (source + m, right, y), FLOATS)
                    middle = load(maps, (source + m, x, y), FLOATS)
                    store(columns, (x - first, FLOATS + y), middle * 2 + sides)
                top, bottom = columns[x - first, FLOATS], columns[x - first, FLOATS + height - 1]
                store(columns, (x - first, 0), spread(top, np.float32, FLOATS))
                store(columns, (x - first, FLOATS + height), spread(bottom, np.float32, FLOATS))
            for x in range(first, min(first + 8, width)):
                for y in range(0, height, FLOATS):
                    sides = load(columns, (x - first, FLOATS + y - step), FLOATS)
                    sides += load(columns, (x - first, FLOATS + y + step), FLOATS)
                    middle = load(columns, (x - first, FLOATS + y), FLOATS)
                    store(maps, (target + m, x, y), (middle * 2 + sides) * (1 / 16))
