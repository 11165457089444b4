"""A glance at a candidate, 16 pixels high: whether it may be an object, and how far it is off."""

import numpy as np

from fasthough.data.arrays import Bytes, Candidates, Floats, Ints
from fasthough.kernels.filters import paired
from fasthough.kernels.jit import inner, kernel, routine
from fasthough.kernels.machine import machine_room, opinion
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Box, Canvas, Octave, Scouting, Sizes
from fasthough.kernels.patches import OUTPUTS, SCORE, fill_frame, steer
from fasthough.kernels.ranking import cutoff
from fasthough.kernels.resample import octave_for, onto_octave
from fasthough.kernels.simd import (
    FLOATS,
    cast,
    load,
    maximum,
    minimum,
    ramp,
    spread,
    sqrt,
    store,
    total,
    where,
)
from fasthough.kernels.warp import ACROSS, DOWN, ORIGIN, interpolate_roughly, keep, kept, locate

ROWS = FLOATS // 2  # of cells, which are 2x2 pixels
# A cell's channels: four orientations, lightness against the window's, and colour on the scales of
# `verify.channels`.
EDGES, SHADE, LIGHTNESS, CHANNELS = 4, 4, 5, 8
FLOOR, SHARE, TRUST = range(3)  # the columns of a scout's looks
_INSIDE = 3  # in a column of pixels, this follows the three colours
_LONGEST_STEP = 1.9  # pixels

Room = tuple[Floats, Ints, Ints, Floats]  # for a frame, its places, its pixels, and the cells


@inner
def _sample(octaves: Ints, frames: Floats, n: int, located: Ints, pixels: Ints) -> None:
    """Each column's lightness, two hues, and -1 where there is a gradient to measure."""
    across_x, across_y = frames[n, ACROSS], frames[n, ACROSS + 1]
    down_x, down_y = frames[n, DOWN], frames[n, DOWN + 1]
    step = np.sqrt(max(across_x**2 + across_y**2, down_x**2 + down_y**2))
    octave, shrink = octave_for(octaves, step, _LONGEST_STEP)
    image = unpack(octaves, octave, Octave).pixels
    x = (ramp() + 0.5) * (down_x * shrink) + ((frames[n, ORIGIN] + across_x / 2) * shrink - 0.5)
    y = (ramp() + 0.5) * (down_y * shrink) + ((frames[n, ORIGIN + 1] + across_y / 2) * shrink - 0.5)
    width, height = image.shape[1] / 2, len(image) / 2
    # The last row has none below it to differ from.
    reach = where(ramp() > FLOATS - 1.5, spread(0, np.float32, FLOATS), width)
    for column in range(len(pixels)):
        keep(located, column, locate(image, x, y))
        depth = minimum(reach - abs(x - (width - 0.5)), height - abs(y - (height - 0.5)))
        store(pixels, (column, _INSIDE, 0), where(depth > 0, spread(-1, np.int16, FLOATS), 0))
        x, y = x + across_x * shrink, y + across_y * shrink
    for column in range(len(pixels)):
        red, green, blue = interpolate_roughly(image, kept(located, column))
        store(pixels, (column, 0, 0), red + green + green + blue)
        store(pixels, (column, 1, 0), red - green)
        store(pixels, (column, 2, 0), blue + blue - red - green)


@inner
def _pool(pixels: Ints, contrast_floor: float, cells: Floats, n: int) -> None:
    energy = light = unevenness = spread(0, np.float32, ROWS)
    for x in range(cells.shape[1]):
        across = down = rising = falling = spread(0, np.int16, FLOATS)
        for left in range(2 * x, 2 * x + 2):
            inside = load(pixels, (left, _INSIDE, 0), FLOATS)
            one = load(pixels, (left + 1, 0, 1), FLOATS) - load(pixels, (left, 0, 0), FLOATS)
            other = load(pixels, (left + 1, 0, 0), FLOATS) - load(pixels, (left, 0, 1), FLOATS)
            straight = (abs(one + other) - abs(one - other)) & inside
            slanted = (abs(one) - abs(other)) & inside
            across, down = across + maximum(straight, 0), down - minimum(straight, 0)
            falling, rising = falling + maximum(slanted, 0), rising - minimum(slanted, 0)
        edges = paired(across), paired(down), paired(falling) * 2**0.5, paired(rising) * 2**0.5
        for channel in range(EDGES):
            store(cells, (n, x, channel, 0), edges[channel])
            energy += edges[channel]
        for colour, (full, zero) in enumerate(((1020, 0.0), (510, 0.5), (1020, 0.5))):
            sides = load(pixels, (2 * x, colour, 0), FLOATS)
            sides += load(pixels, (2 * x + 2, colour, 0), FLOATS)
            sums = paired(sides + load(pixels, (2 * x + 1, colour, 0), FLOATS) * 2)
            store(cells, (n, x, LIGHTNESS + colour, 0), sums * (1 / (8 * full)) + zero)
        light += load(cells, (n, x, LIGHTNESS, 0), ROWS)
    count = cells.shape[1] * ROWS
    gain, mean = 1 / (total(energy) / (count * EDGES) + contrast_floor), total(light) / count
    for x in range(cells.shape[1]):
        unevenness += abs(load(cells, (n, x, LIGHTNESS, 0), ROWS) - mean)
    shade_gain = 1 / (total(unevenness) / count + contrast_floor / 1020)
    for x in range(cells.shape[1]):
        store(cells, (n, x, 0, 0), sqrt(load(cells, (n, x, 0, 0), 32) * gain))
        store(
            cells, (n, x, SHADE, 0), (load(cells, (n, x, LIGHTNESS, 0), ROWS) - mean) * shade_gain
        )


@routine
def _room(across: int, count: int) -> Room:
    pixels = zeros((2 * across + 1, _INSIDE + 1, FLOATS), np.int16)
    located = empty((len(pixels), 3, FLOATS), np.int32)
    return (
        empty((1, 6), np.float64),
        located,
        pixels,
        empty((count, across, CHANNELS, ROWS), np.float32),
    )


@inner
def _glance(
    canvas: Canvas, rows: Candidates, n: int, window: tuple[Box, float], room: Room, row: int
) -> None:
    (box, contrast_floor), (frame, located, pixels, cells) = window, room
    fill_frame(rows, n, box, frame, 0)
    onto_octave(frame, canvas[1], frame)
    _sample(canvas[0], frame, 0, located, pixels)
    _pool(pixels, contrast_floor, cells, row)


@kernel
def glance_cells(
    canvas: Canvas, rows: Candidates, across: int, window: tuple[Box, float]
) -> Floats:
    """(n, across, CHANNELS, ROWS) of a patch of 2 * across + 1 by 16 pixels around each candidate.

    Args:
        window: where a candidate lies in its patch, as for `patch_frames`; and the contrast floor.
    """
    room = _room(across, len(rows))
    for n in range(len(rows)):
        _glance(canvas, rows, n, window, room, n)
    return room[-1]


@inner
def _output(cells: Floats, scout: Scouting, k: int) -> float:
    sums = spread(0, np.float32, 64)
    for x in range(cells.shape[1]):
        sums += load(cells, (0, x, 0, 0), 64) * load(scout.weights, (k, x, 0, 0), 64)
    return total(sums) + scout.offsets[k]


@inner
def _encode(cells: Floats, coding: Floats, inputs: Bytes) -> None:
    for x in range(cells.shape[1]):
        values = load(cells, (0, x, 0, 0), 64) * load(coding, (0, 0, 0), 64)
        values += load(coding, (1, 0, 0), 64)
        store(inputs, (64 * x,), cast(minimum(maximum(values + 0.5, 0), 255), np.int32))


@routine
def sift(
    canvas: Canvas, rows: Candidates, scout: Scouting, sizes: Sizes, quota: float
) -> tuple[int, int, int]:
    """Score and correct the candidates, look by look, and move those that pass to the front.

    Returns:
        How many pass, how many were likely objects at first sight, and the glances taken.
    """
    room, count, likely, glances = _room(scout.weights.shape[1], 1), len(rows), 0, 0
    cells, scores, off = room[-1], empty((count,), np.float64), empty((OUTPUTS,), np.float64)
    asking = machine_room(scout.machine)
    for look in range(len(scout.looks)):
        floor, trust = scout.looks[look, FLOOR], scout.looks[look, TRUST]
        for n in range(count):
            _glance(canvas, rows, n, (scout.box, scout.contrast_floor), room, 0)
            own = _output(cells, scout, SCORE)
            if trust:
                _encode(cells, scout.coding, asking[0])
                opinion(scout.machine, asking, off)
                own += trust * (off[SCORE] - own)
            scores[n] = own + scout.per_vote * rows[n]["votes"]
            likely += look == 0 and scores[n] > scout.likely
            if scores[n] > floor:
                for k in range(0 if trust else SCORE):
                    off[k] = _output(cells, scout, k)
                steer(rows, n, off, scout.limits, sizes)
        needed = cutoff(scores, count, quota * scout.looks[look, SHARE], floor)
        needed, glances, passed = min(needed, max(scout.likely, floor)), glances + count, 0
        for n in range(count):
            if scores[n] > needed:
                rows[n]["scout"] = scores[n]
                rows[passed] = rows[n]
                passed += 1
        count = passed
    return count, likely, glances
