"""The gradient and the blur that both stages are built on."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import zeros
from fasthough.kernels.simd import FLOATS, SHORTS, at, cast, load, spread, store, view, where

_COLUMNS = 8


@inner
def pixels(planes: Bytes, n: int, colour: int, x: int, y: int) -> Ints:
    return cast(load(planes, (n, colour, x, y), SHORTS), np.int16)


@inner
def paired(shorts: Ints) -> Floats:
    """The sum of each two lanes, which must fit 16 bits itself."""
    return cast(view(shorts, np.int32) * 0x10001 >> 16, np.float32)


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


@inner
def _blend(values: Floats, before: int, middle: int, after: int) -> Floats:
    sides = load(values, (before,), FLOATS) + load(values, (after,), FLOATS)
    return load(values, (middle,), FLOATS) * 2 + sides


@kernel
def smooth(maps: Floats, source: int, target: int, count: int, height: int, step: int) -> None:
    """Blur `count` maps from `maps[source]` on into those from `maps[target]` on.

    The filter is [1 2 1] / 4 along both axes, with its taps `step` apart (16 at most). Borders
    repeat. `maps` is (m, width, padded height), and the two ranges must not overlap.
    """
    (_, width, padded), flat = maps.shape, maps.reshape(maps.size)
    # Several columns at a time: a load that straddles fresh stores has to wait for them.
    pitch = padded + 2 * FLOATS
    columns = zeros((_COLUMNS * pitch,), np.float32)
    for m in range(count):
        for first in range(0, width, _COLUMNS):
            for x in range(first, min(first + _COLUMNS, width)):
                here, kept = ((source + m) * width + x) * padded, (x - first) * pitch + FLOATS
                left, right = here - min(step, x) * padded, here + min(step, width - 1 - x) * padded
                for y in range(0, height, FLOATS):
                    store(columns, (kept + y,), _blend(flat, left + y, here + y, right + y))
                top, bottom = at(columns, (kept,)), at(columns, (kept + height - 1,))
                store(columns, (kept - FLOATS,), spread(top, np.float32, FLOATS))
                store(columns, (kept + height,), spread(bottom, np.float32, FLOATS))
            for x in range(first, min(first + _COLUMNS, width)):
                here, kept = ((target + m) * width + x) * padded, (x - first) * pitch + FLOATS
                for y in range(0, height, FLOATS):
                    blurred = _blend(columns, kept + y - step, kept + y, kept + y + step)
                    store(flat, (here + y,), blurred * (1 / 16))
