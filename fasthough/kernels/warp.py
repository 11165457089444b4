"""Render a turned or mirrored region of an 8-bit image."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty, gather
from fasthough.kernels.simd import FLOATS, cast, load, maximum, minimum, ramp, store

# The columns of a frame: where an output's corner lies in the image, then the step in the image
# from one output pixel to the next across, and to the next down. Each is an x and a y.
ORIGIN, ACROSS, DOWN = 0, 2, 4
_BITS = 7  # of a weight
_PAIR = 0x00FF00FF  # two bytes of a word, each with room to be multiplied by a weight

# The offset of the pixel above and left of each place, and the shares of the right and lower ones.
Places = tuple[Ints, Ints, Ints]


@inner
def _mix(first: Ints, second: Ints, share: Ints) -> Ints:
    """Interpolate two bytes of each word at once."""
    first, second = first & _PAIR, second & _PAIR
    return (first * (1 << _BITS) + (second - first) * share + 0x00400040) >> _BITS & _PAIR


@inner
def _neighbours(position: Floats, length: int) -> tuple[Ints, Ints]:
    """The pixel before each position, and the share of the one after. Borders repeat."""
    fixed = cast(minimum(maximum(position, 0), length - 1) * (1 << _BITS) + 0.5, np.int32)
    before = minimum(fixed >> _BITS, max(length - 2, 0))
    return before, fixed - before * (1 << _BITS)


@inner
def locate(image: Bytes, x: Floats, y: Floats) -> Places:
    """Where to read an (h, w, c) image. Pixel centres lie at whole x and y, and borders repeat."""
    rows, columns, colours = image.shape
    (column, right), (row, lower) = _neighbours(x, columns), _neighbours(y, rows)
    return (row * columns + column) * colours, right, lower


@inner
def _below(image: Bytes) -> int:
    return image.shape[1] * image.shape[2] if len(image) > 1 else 0


@inner
def keep(located: Ints, n: int, places: Places) -> None:
    """In (n, 3, lanes). Locating and reading in loops of their own is quicker: the chain of
    dependent steps is otherwise too long for the processor to overlap."""
    for row in range(3):
        store(located, (n, row, 0), places[row])


@inner
def kept(located: Ints, n: int) -> Places:
    return (
        load(located, (n, 0, 0), FLOATS),
        load(located, (n, 1, 0), FLOATS),
        load(located, (n, 2, 0), FLOATS),
    )


@inner
def _grey(image: Bytes, at: Ints, below: int, right: Ints, lower: Ints) -> Ints:
    upper, under = gather(image, at, (0, below), np.uint16)
    both = cast(upper, np.int32) | cast(under, np.int32) * 0x10000
    both = _mix(both, both >> 8, right)
    return _mix(both, both >> 16, lower)


@inner
def interpolate(image: Bytes, places: Places) -> tuple[Ints, Ints, Ints]:
    """Red, green and blue (or grey three times), each in the low byte of its lanes."""
    (at, right, lower), below = places, _below(image)
    if image.shape[2] == 1:
        grey = _grey(image, at, below, right, lower)
        return grey, grey, grey
    # The right pixel is read from a byte early, so that no read passes the image's end.
    a, b, c, d = gather(image, at, (0, 2, below, below + 2), np.int32)
    b, d = b >> 8, d >> 8
    red_blue = _mix(_mix(a, b, right), _mix(c, d, right), lower)
    green = _mix(_mix(a >> 8, b >> 8, right), _mix(c >> 8, d >> 8, right), lower)
    return red_blue, green, red_blue >> 16


@inner
def interpolate_roughly(image: Bytes, places: Places) -> tuple[Ints, Ints, Ints]:
    """As `interpolate` in half the reads, but red is the right pixels' and blue the left ones'."""
    (at, right, lower), below = places, _below(image)
    if image.shape[2] == 1:
        grey = _grey(image, at, below, right, lower) & 255
        return grey, grey, grey
    upper, under = gather(image, at, (1, below + 1), np.int32)
    green_red, blue_green = _mix(upper, under, lower), _mix(upper >> 8, under >> 8, lower)
    return green_red >> 16, _mix(green_red, blue_green >> 16, right) & 255, blue_green & 255


@kernel
def warp(image: Bytes, frame: Floats, shrink: float, planes: Bytes, height: int) -> None:
    """Fill (c, width, padded height) planes by bilinear interpolation.

    Args:
        image: (h, w, c), smaller by `shrink` than the one that `frame` refers to.
        frame: (6,).
    """
    down_x, down_y = np.float32(frame[DOWN] * shrink), np.float32(frame[DOWN + 1] * shrink)
    runs = (height + FLOATS - 1) // FLOATS
    located = empty((planes.shape[1] * runs, 3, FLOATS), np.int32)
    for x in range(planes.shape[1]):
        top_x = np.float32((frame[ORIGIN] + (x + 0.5) * frame[ACROSS]) * shrink - 0.5)
        top_y = np.float32((frame[ORIGIN + 1] + (x + 0.5) * frame[ACROSS + 1]) * shrink - 0.5)
        steps = ramp() + 0.5
        for run in range(runs):
            keep(
                located,
                x * runs + run,
                locate(image, steps * down_x + top_x, steps * down_y + top_y),
            )
            steps += FLOATS
    for x in range(planes.shape[1]):
        for run in range(runs):
            red, green, blue = interpolate(image, kept(located, x * runs + run))
            store(planes, (0, x, run * FLOATS), red)
            if len(planes) == 3:
                store(planes, (1, x, run * FLOATS), green)
                store(planes, (2, x, run * FLOATS), blue)
