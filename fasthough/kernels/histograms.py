"""Integral histograms of gradient orientation and colour."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats
from fasthough.kernels.filters import gradient, paired, pixels, smooth
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.shuffles import pair_sums
from fasthough.kernels.simd import (
    FLOATS,
    SHORTS,
    at,
    cast,
    load,
    maximum,
    minimum,
    ramp,
    spread,
    sqrt,
    store,
    total,
    view,
    where,
)
from fasthough.kernels.warp import ACROSS, DOWN, ORIGIN

CHANNELS = 16
BLOCK = 4  # pixels a side of one step of an integral histogram

# The rows of a channel bank. With p = g . (COS, SIN), or |p| where UNSIGNED, a gradient g adds
# GAIN * max(p - |g|, 0) / contrast to a channel. A pixel adds (r, g, b, 1) . (RED, ..., OFFSET).
COS, SIN, UNSIGNED, GAIN, RED, GREEN, BLUE, OFFSET = range(8)
# Maps of 2x2 cells; the first three hold the colours.
_ENERGY, _BLURRED, _GAIN = 3, 4, 5
_CONTRAST_BLURS = ((_ENERGY, _BLURRED, 1), (_BLURRED, _GAIN, 2), (_GAIN, _BLURRED, 4))


@inner
def _measure(planes: Bytes, n: int, gradients: Floats, cells: Floats) -> None:
    """Each pixel's gradient and its length; each cell's sums of length and colour."""
    for x in range(len(gradients)):
        for run in range(gradients.shape[1]):
            y, energy = run * SHORTS, spread(0, np.float32, SHORTS)
            for column in range(2):
                dx, dy = gradient(planes, n, 2 * x + column, y)
                gx, gy = cast(dx, np.float32), cast(dy, np.float32)
                length = sqrt(gx * gx + gy * gy)
                store(gradients, (x, run, column, 0, 0), gx)
                store(gradients, (x, run, column, 1, 0), gy)
                store(gradients, (x, run, column, 2, 0), length)
                energy += length
            store(cells, (_ENERGY, x, y // 2), pair_sums(energy, 1))
            for colour in range(3):
                plane = min(colour, planes.shape[1] - 1)
                both = pixels(planes, n, plane, 2 * x + 1, y + 1)
                both += pixels(planes, n, plane, 2 * x + 2, y + 1)
                store(cells, (colour, x, y // 2), paired(both))


@inner
def _orientations(gradients: Floats, cells: Floats, x: int, bank: Floats, edges: Floats) -> None:
    """Add the sum of max(p - |g|, 0) / contrast over each 2x2 cell of a column to its edges."""
    cos, sin = load(bank, (COS, 0), CHANNELS), load(bank, (SIN, 0), CHANNELS)
    # Anding with these bits clears the sign in the unsigned channels, and changes no other.
    bits = cast(load(bank, (UNSIGNED, 0), CHANNELS) * -1, np.int32) & -(2**31) ^ -1
    for run in range(gradients.shape[1]):
        for top in range(0, min(SHORTS, 2 * len(edges) - run * SHORTS), 2):
            y = (run * SHORTS + top) >> 1
            # max(p - |g|, 0) is max(p, |g|) - |g|, and the four lengths are summed already.
            excess = spread(-at(cells, (_ENERGY, x, y)), np.float32, CHANNELS)
            for pixel in range(4):
                column, row = pixel >> 1, top + (pixel & 1)
                along = cos * at(gradients, (x, run, column, 0, row))
                along += sin * at(gradients, (x, run, column, 1, row))
                length = spread(at(gradients, (x, run, column, 2, row)), np.float32, CHANNELS)
                # Positive floats rank as their bits do, which leaves the multipliers free.
                larger = maximum(view(along, np.int32) & bits, view(length, np.int32))
                excess += view(larger, np.float32)
            store(edges, (y, 0), load(edges, (y, 0), CHANNELS) + excess * at(cells, (_GAIN, x, y)))


@inner
def _block(edges: Floats, cells: Floats, x: int, y: int, bank: Floats) -> Floats:
    """The channels of the four cells from x, y on. Their edges are cleared for the next."""
    both = load(edges, (y, 0), CHANNELS) + load(edges, (y + 1, 0), CHANNELS)
    store(edges, (y, 0), spread(0, np.float32, 32))
    channels = both * load(bank, (GAIN, 0), CHANNELS) + load(bank, (OFFSET, 0), CHANNELS) * BLOCK**2
    for colour in range(3):
        amount = total(load(cells, (colour, x, y), 2) + load(cells, (colour, x + 1, y), 2))
        channels += load(bank, (RED + colour, 0), CHANNELS) * amount
    return channels


@inner
def _depth(frames: Floats, n: int, axis: int, x: int, y: int, length: int) -> Floats:
    """How far inside the image, along one axis, the cells from x, y down lie."""
    top = frames[n, ORIGIN + axis] + (2 * x + 2) * frames[n, ACROSS + axis]
    position = (ramp() * 2 + (2 * y + 2)) * frames[n, DOWN + axis] + top
    return minimum(position, length - position)


@kernel
def integral_histograms(
    planes: Bytes,
    frames: Floats,
    blocks: tuple[int, int],
    image: tuple[int, int],
    bank: Floats,
    floor: float,
) -> Floats:
    """Sum every channel over all blocks above and to the left, for each rendered region.

    Args:
        planes: (n, c, BLOCK * across + 3, at least BLOCK * down + 2), with a margin of one pixel.
        frames: (n, 6) where each was rendered from.
        blocks: across and down.
        image: its width and height. Gradients outside it count for nothing.
        bank: (8, CHANNELS).
        floor: is added to the local gradient sum of a 2x2 cell before dividing by it.

    Returns:
        (n, across + 2, down + 2, CHANNELS); the last row and column only pad.
    """
    across, down = blocks
    padded = (down * BLOCK + SHORTS - 1) // SHORTS * SHORTS
    integrals = zeros((len(frames), across + 2, down + 2, CHANNELS), np.float32)
    # In runs of a fixed shape, so that a cell's twelve values lie at constant offsets.
    gradients = empty((across * 2, padded // SHORTS, 2, 3, SHORTS), np.float32)
    cells = empty((_GAIN + 1, across * 2, padded // 2), np.float32)
    edges = zeros((down * 2, CHANNELS), np.float32)
    for n in range(len(frames)):
        _measure(planes, n, gradients, cells)
        for source, target, step in _CONTRAST_BLURS:
            smooth(cells, source, target, 1, down * 2, step)
        for x in range(across * 2):
            for y in range(0, padded // 2, FLOATS):
                gain = 1 / (load(cells, (_BLURRED, x, y), FLOATS) + floor)
                depth = _depth(frames, n, 0, x, y, image[0])
                depth = minimum(depth, _depth(frames, n, 1, x, y, image[1]))
                store(cells, (_GAIN, x, y), where(depth > -1e-4, gain, 0))
        for x in range(across):
            for half in range(2):
                _orientations(gradients, cells, 2 * x + half, bank, edges)
            column = spread(0, np.float32, CHANNELS)
            for y in range(down):
                column += _block(edges, cells, 2 * x, 2 * y, bank)
                before = load(integrals, (n, x, y + 1, 0), CHANNELS)
                store(integrals, (n, x + 1, y + 1, 0), before + column)
    return integrals
