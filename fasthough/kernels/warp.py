"""Render a turned or mirrored region of an 8-bit image."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.simd import FLOATS, cast, gather, maximum, minimum, ramp, store

# The columns of a frame: where an output's corner lies in the image, then the step in the image
# from one output pixel to the next across, and to the next down. Each is an x and a y.
ORIGIN, ACROSS, DOWN = 0, 2, 4
_BITS = 7  # of a weight
_PAIR = 0x00FF00FF  # two bytes of a word, each with room to be multiplied by a weight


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
def _grey_pair(image: Bytes, at: Ints) -> Ints:
    """Words whose low bytes are the pixel at each offset and the next, read within the image."""
    start = minimum(at, image.size - 4)
    return gather(image, start) >> (at - start) * 8


@inner
def _surroundings(image: Bytes, x: Floats, y: Floats) -> tuple[Ints, int, Ints, Ints]:
    """The offset of the pixel above and left of each place, the offset from there to the one
    below, and the shares of the right and the lower ones."""
    rows, columns, colours = image.shape
    (column, right), (row, lower) = _neighbours(x, columns), _neighbours(y, rows)
    return (row * columns + column) * colours, columns * colours if rows > 1 else 0, right, lower


@inner
def _grey(image: Bytes, at: Ints, below: int, right: Ints, lower: Ints) -> Ints:
    both = _grey_pair(image, at) & 0xFFFF | _grey_pair(image, at + below) * 0x10000
    both = _mix(both, both >> 8, right)
    return _mix(both, both >> 16, lower)


@inner
def interpolate(image: Bytes, x: Floats, y: Floats) -> tuple[Ints, Ints, Ints]:
    """Red, green and blue (or grey three times), each in the low byte of its lanes, between the
    pixels of an (h, w, c) image. Pixel centres lie at whole x and y, and borders repeat."""
    at, below, right, lower = _surroundings(image, x, y)
    if image.shape[2] == 1:
        grey = _grey(image, at, below, right, lower)
        return grey, grey, grey
    # The right pixel is read from a byte early, so that no read passes the image's end.
    a, b = gather(image, at), gather(image, at + 2) >> 8
    c, d = gather(image, at + below), gather(image, at + (below + 2)) >> 8
    red_blue = _mix(_mix(a, b, right), _mix(c, d, right), lower)
    green = _mix(_mix(a >> 8, b >> 8, right), _mix(c >> 8, d >> 8, right), lower)
    return red_blue, green, red_blue >> 16


@inner
def interpolate_roughly(image: Bytes, x: Floats, y: Floats) -> tuple[Ints, Ints, Ints]:
    """As `interpolate` in half the reads, but red is the right pixels' and blue the left ones'."""
    at, below, right, lower = _surroundings(image, x, y)
    if image.shape[2] == 1:
        grey = _grey(image, at, below, right, lower) & 255
        return grey, grey, grey
    upper, under = gather(image, at + 1), gather(image, at + (below + 1))
    green_red, blue_green = _mix(upper, under, lower), _mix(upper >> 8, under >> 8, lower)
    return green_red >> 16, _mix(green_red, blue_green >> 16, right) & 255, blue_green & 255


@kernel
def warp(image: Bytes, frame: Floats, shrink: float, planes: Bytes, height: int) -> None:
    """Fill (c, width, padded height) planes by bilinear interpolation.

    Args:
        image: (h, w, c), smaller by `shrink` than the one that `frame` refers to.
        frame: (6,).
    """
    down_x, down_y = frame[DOWN] * shrink, frame[DOWN + 1] * shrink
    for x in range(planes.shape[1]):
        top_x = (frame[ORIGIN] + (x + 0.5) * frame[ACROSS]) * shrink - 0.5
        top_y = (frame[ORIGIN + 1] + (x + 0.5) * frame[ACROSS + 1]) * shrink - 0.5
        for y in range(0, height, FLOATS):
            steps = ramp() + (y + 0.5)
            red, green, blue = interpolate(image, steps * down_x + top_x, steps * down_y + top_y)
            store(planes, (0, x, y), red)
            if len(planes) == 3:
                store(planes, (1, x, y), green)
                store(planes, (2, x, y), blue)
