"""Oriented edge maps, and points along the edges."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.filters import gradient, paired, smooth
from fasthough.kernels.jit import kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.simd import FLOATS, SHORTS, at, load, maximum, minimum, spread, store, where

CELL = 2  # pixels a side
ORIENTATIONS = 4
# The maps of one level: the orientations unblurred and at two blurs, then three single maps.
BLURS = 2
STRENGTH = ORIENTATIONS * (1 + BLURS)
SPARE = STRENGTH + 1
CONTRAST = STRENGTH + 2


@kernel
def orient(planes: Bytes, width: int, height: int) -> Floats:
    """Split each gradient between its two nearest of four orientations, and sum over cells.

    Args:
        planes: (1, c, 2 * width + 3, at least 2 * height + 2), with a margin of one pixel.
        width, height: in cells.

    Returns:
        (maps, width, padded height), with the orientations and their sum, `STRENGTH`, filled.
    """
    maps = empty((CONTRAST + 1, width, (height + FLOATS - 1) // FLOATS * FLOATS), np.float32)
    for x in range(width):
        for y in range(0, height, FLOATS):
            across = rising = down = falling = spread(0, np.int16, SHORTS)
            for column in range(CELL * x, CELL * x + CELL):
                gx, gy = gradient(planes, 0, column, CELL * y)
                excess, diagonal = abs(gx) - abs(gy), minimum(abs(gx), abs(gy))
                same_sign = (gx ^ gy) > -1
                across += maximum(excess, 0)
                down -= minimum(excess, 0)
                falling += where(same_sign, diagonal, 0)
                rising += diagonal - where(same_sign, diagonal, 0)
            first, third = paired(across), paired(down)
            second, fourth = paired(falling) * 2**0.5, paired(rising) * 2**0.5
            store(maps, (0, x, y), first)
            store(maps, (1, x, y), second)
            store(maps, (2, x, y), third)
            store(maps, (3, x, y), fourth)
            store(maps, (STRENGTH, x, y), first + second + third + fourth)
    return maps


@kernel
def normalise(maps: Floats, floor: float) -> None:
    """Divide the orientations and `STRENGTH` by `CONTRAST` + `floor`."""
    for x in range(maps.shape[1]):
        for y in range(0, maps.shape[2], FLOATS):
            gain = 1 / (load(maps, (CONTRAST, x, y), FLOATS) + floor)
            store(maps, (STRENGTH, x, y), load(maps, (STRENGTH, x, y), FLOATS) * gain)
            for orientation in range(ORIENTATIONS):
                store(maps, (orientation, x, y), load(maps, (orientation, x, y), FLOATS) * gain)


@kernel
def edge_points(maps: Floats, height: int, spacing: int, threshold: float) -> Ints:
    """The strongest cell of each block of `spacing` cells a side, if above `threshold`.

    Returns:
        (n, 4): the cell's x and y, then the block's, in order of block x.
    """
    across, down = maps.shape[1] // spacing, height // spacing
    points = empty((across * down + 1, 4), np.int32)
    # Vectors treat every row as the top of a block, which spares the comparisons any branch.
    strengths, cells = empty((maps.shape[2],), np.float32), empty((maps.shape[2],), np.int32)
    count = np.uint64(0)
    for block_x in range(across):
        for top in range(0, height, FLOATS):
            strongest, cell = spread(-1, np.float32, FLOATS), spread(0, np.int32, FLOATS)
            for dx in range(spacing):
                for dy in range(spacing):
                    values = load(maps, (STRENGTH, block_x * spacing + dx, top + dy), FLOATS)
                    cell = where(values > strongest, spread(dx << 8 | dy, np.int32, FLOATS), cell)
                    strongest = maximum(values, strongest)
            store(strengths, (top,), strongest)
            store(cells, (top,), cell)
        for block_y in range(down):
            offsets = at(cells, (block_y * spacing,))
            points[count, 0] = block_x * spacing + (offsets >> 8)
            points[count, 1] = block_y * spacing + (offsets & 255)
            points[count, 2], points[count, 3] = block_x, block_y
            count += np.uint64(at(strengths, (block_y * spacing,)) > threshold)
    return points[:count]


@kernel
def oriented_edges(
    planes: Bytes, cells: tuple[int, int], sampling: tuple[int, int, float, float]
) -> tuple[Floats, Ints]:
    """All the maps of `orient`, normalised and blurred, and the edge points.

    Args:
        cells: across and down.
        sampling: the spacing of the points, the step of each blur, the least strength, and
            the floor of the contrast.
    """
    (width, height), (spacing, step, least, floor) = cells, sampling
    maps = orient(planes, width, height)
    for source, spacing_factor in ((STRENGTH, 1), (SPARE, 2)):  # into SPARE, then into CONTRAST
        smooth(maps, source, source + 1, 1, height, spacing_factor * step)
    normalise(maps, floor)
    for source in range(0, BLURS * ORIENTATIONS, ORIENTATIONS):
        smooth(maps, source, source + ORIENTATIONS, ORIENTATIONS, height, step)
    return maps, edge_points(maps, height, spacing, least)
