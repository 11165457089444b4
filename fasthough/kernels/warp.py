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

# The offset of the pixel above and left of each place, and the shares of the right and lower ones.
Places = tuple[Ints, Ints, Ints]


@inner
def _mix(first: Ints, second: Ints, share: Ints) -> Ints:
    return first + (((second - first) * share + (1 << _BITS) // 2) >> _BITS)


@inner
def _bytes(words: Ints, skipped: int) -> tuple[Ints, Ints]:
    """Two bytes of each word, after so many, as int16."""
    both = cast(words >> 8 * skipped, np.int16)
    return both & 255, both >> 8 & 255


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
def _grey(image: Bytes, at: Ints, right: Ints, lower: Ints) -> Ints:
    upper, under = gather(image, at, (0, _below(image)), np.int16)
    (a, b), (c, d) = _bytes(upper, 0), _bytes(under, 0)
    return _mix(_mix(a, b, right), _mix(c, d, right), lower)


@inner
def _row(first: Ints, second: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """Between two pixels, from the first four and the last four of their six bytes."""
    (red, green), (blue, next_red) = _bytes(first, 0), _bytes(first, 2)
    next_green, next_blue = _bytes(second, 2)
    return _mix(red, next_red, right), _mix(green, next_green, right), _mix(blue, next_blue, right)


@inner
def interpolate(image: Bytes, places: Places) -> tuple[Ints, Ints, Ints]:
    """Red, green and blue (or grey three times), as int16."""
    at, right, lower = places[0], cast(places[1], np.int16), cast(places[2], np.int16)
    if image.shape[2] == 1:
        grey = _grey(image, at, right, lower)
        return grey, grey, grey
    a, b, c, d = gather(image, at, (0, 2, _below(image), _below(image) + 2), np.int32)
    upper, under = _row(a, b, right), _row(c, d, right)
    return (
        _mix(upper[0], under[0], lower),
        _mix(upper[1], under[1], lower),
        _mix(upper[2], under[2], lower),
    )


@inner
def interpolate_roughly(image: Bytes, places: Places) -> tuple[Ints, Ints, Ints]:
    """As `interpolate` in half the reads, but red is the right pixels' and blue the left ones'."""
    at, right, lower = places[0], cast(places[1], np.int16), cast(places[2], np.int16)
    if image.shape[2] == 1:
        grey = _grey(image, at, right, lower)
        return grey, grey, grey
    upper, under = gather(image, at, (1, _below(image) + 1), np.int32)
    a, b, c, d = _bytes(upper, 0), _bytes(upper, 2), _bytes(under, 0), _bytes(under, 2)
    green = _mix(_mix(a[0], c[0], lower), _mix(b[1], d[1], lower), right)
    return _mix(b[0], d[0], lower), green, _mix(a[1], c[1], lower)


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
            # Grey is stored three times over: a branch here would make LLVM spill the pixels.
            store(planes, (0, x, run * FLOATS), red)
            store(planes, (len(planes) // 2, x, run * FLOATS), green)
            store(planes, (len(planes) - 1, x, run * FLOATS), blue)
