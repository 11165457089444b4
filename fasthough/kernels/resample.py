"""Shrink, enlarge and crop 8-bit images."""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Canvas, Octave
from fasthough.kernels.shuffles import pair_sums, transpose
from fasthough.kernels.simd import SHORTS, cast, load, store
from fasthough.kernels.warp import ACROSS, DOWN, ORIGIN, warp

MIN_WIDTH = SHORTS  # of each octave, in pixels, so that a vector fits in a row
_BITS = 7  # of a filter weight: 255 << 7 fits an int16
_CHUNK = 96  # output columns filtered at a time, to stay in the first-level cache
_LONGEST_WARP_STEP = 1.7  # pixels; interpolation is then about as sharp as area averaging


@inner
def _row_sums(image: Bytes, y: int, x: int) -> Ints:
    upper = cast(load(image, (2 * y, 2 * x, 0), 96), np.int16)
    return upper + cast(load(image, (2 * y + 1, 2 * x, 0), 96), np.int16)


@kernel
def halve(image: Bytes, half: Bytes) -> None:
    """Fill (h, w, 1 or 3) with the rounded means of the image's 2x2 blocks."""
    height, width, colours = half.shape
    run = 48 // colours
    for y in range(height):
        if width < run:
            for x in range(width):
                for c in range(colours):
                    upper = image[2 * y, 2 * x, c] + image[2 * y, 2 * x + 1, c]
                    lower = image[2 * y + 1, 2 * x, c] + image[2 * y + 1, 2 * x + 1, c]
                    half[y, x, c] = (upper + lower + 2) // 4
            continue
        for start in range(0, width, run):
            x = min(start, width - run)
            if colours == 3:
                store(half, (y, x, 0), (pair_sums(_row_sums(image, y, x), 3) + 2) >> 2)
            else:
                store(half, (y, x, 0), (pair_sums(_row_sums(image, y, x), 1) + 2) >> 2)


@inner
def _fill_taps(origin: float, step: float, length: int, taps: Ints, weights: Ints) -> None:
    """The three source pixels under each output pixel, and the share of it that each covers."""
    span = min(max(step, 1.0), 2.0)
    share = (1 << _BITS) / span
    for i in range(taps.shape[1]):
        low = origin + (i + 0.5) * step - span / 2
        first = np.floor(low)
        near = int((first + 1 - low) * share + 0.5)
        far = int(max(low + span - first - 2, 0.0) * share + 0.5)
        weights[0, i], weights[1, i], weights[2, i] = near, (1 << _BITS) - near - far, far
        for tap in range(3):
            taps[tap, i] = min(max(first + tap, 0.0), length - 1.0)


@inner
def octave_for(octaves: Ints, step: float, longest: float) -> tuple[int, float]:
    """The finest octave in which `step` is at most `longest` pixels, and its scale."""
    octave, shrink = 0, 1.0
    while step * shrink > longest and octave < len(octaves) - 1:
        octave, shrink = octave + 1, shrink / 2
    return octave, shrink


@inner
def onto_octave(frames: Floats, placing: tuple[float, float, float], moved: Floats) -> None:
    """Frames on an image, as frames on a first octave with this corner and size of pixel."""
    for n in range(len(frames)):
        for column in range(6):
            corner = placing[column] if column < ACROSS else 0.0
            moved[n, column] = (frames[n, column] - corner) / placing[2]


@kernel
def resample(canvas: Canvas, in_image: Floats, width: int, height: int) -> Bytes:
    """Render regions of an image: by area averaging if upright. Beyond it, its border repeats.

    Args:
        in_image: (n, 6) frames; see `kernels.warp`.

    Returns:
        (n, c, width, padded height) planes. Rows from `height` on hold no meaning.
    """
    octaves, frames = canvas[0], empty(in_image.shape, np.float64)
    onto_octave(in_image, canvas[1], frames)
    colours = unpack(octaves, 0, Octave).pixels.shape[2]
    padded = (height + SHORTS - 1) // SHORTS * SHORTS
    planes = empty((len(frames), colours, width, padded), np.uint8)
    columns, x_weights = empty((3, width), np.int32), empty((3, width), np.int16)
    rows, y_weights = empty((3, height), np.int32), empty((3, height), np.int16)
    for n in range(len(frames)):
        step_x, step_y = frames[n, ACROSS], frames[n, DOWN + 1]
        slant_x, slant_y = frames[n, ACROSS + 1], frames[n, DOWN]
        if slant_x or slant_y or min(step_x, step_y) <= 0:
            step = np.sqrt(max(step_x**2 + slant_x**2, step_y**2 + slant_y**2))
            octave, shrink = octave_for(octaves, step, _LONGEST_WARP_STEP)
            image = unpack(octaves, octave, Octave).pixels
            warp(image, frames[n], shrink, planes[n], height)
            continue
        octave, shrink = octave_for(octaves, max(step_x, step_y), 1.999)
        image = unpack(octaves, octave, Octave).pixels
        corner_x, corner_y = frames[n, ORIGIN] * shrink, frames[n, ORIGIN + 1] * shrink
        _fill_taps(corner_x, step_x * shrink, image.shape[1], columns, x_weights)
        _fill_taps(corner_y, step_y * shrink, image.shape[0], rows, y_weights)

        last_start = image.shape[1] * colours - SHORTS
        most = (int(_CHUNK * step_x * shrink) + 4) * colours // SHORTS + 2
        blocks = empty((min(most, last_start // SHORTS + 2), SHORTS, SHORTS), np.int16)
        turned = empty((len(blocks) * SHORTS, SHORTS), np.int16)
        for top in range(0, height, SHORTS):
            for left in range(0, width, _CHUNK):
                right = min(left + _CHUNK, width)
                start = min(columns[0, left] * colours, last_start)
                count = ((columns[2, right - 1] + 1) * colours - start + SHORTS - 1) // SHORTS

                # Filter down the rows, then transpose, so that the second pass is vertical too.
                for y in range(top, min(top + SHORTS, height)):
                    a, b, c = rows[0, y], rows[1, y], rows[2, y]
                    wa, wb, wc = y_weights[0, y], y_weights[1, y], y_weights[2, y]
                    for block in range(count):
                        at = min(start + block * SHORTS, last_start)
                        mixed = cast(load(image, (a, 0, at), SHORTS), np.int16) * wa + 64
                        mixed += cast(load(image, (b, 0, at), SHORTS), np.int16) * wb
                        mixed += cast(load(image, (c, 0, at), SHORTS), np.int16) * wc
                        store(blocks, (block, y - top, 0), mixed >> _BITS)
                for block in range(count):
                    at = min(block * SHORTS, last_start - start)
                    transpose(blocks, (block, 0, 0), turned, (at, 0))
                for x in range(left, right):
                    a, b, c = columns[0, x], columns[1, x], columns[2, x]
                    wa, wb, wc = x_weights[0, x], x_weights[1, x], x_weights[2, x]
                    for colour in range(colours):
                        at = colour - start
                        mixed = load(turned, (a * colours + at, 0), SHORTS) * wa + 64
                        mixed += load(turned, (b * colours + at, 0), SHORTS) * wb
                        mixed += load(turned, (c * colours + at, 0), SHORTS) * wc
                        store(planes, (n, colour, x, top), mixed >> _BITS)
    return planes
