"""A second opinion on a window, and how far it is off its object, by a kernel machine.

Local search stops wherever no move happens to gain. These steps are smooth functions of the
window, so a box comes to rest at one place from wherever it started.
"""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints, Mask
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.parts import Box, Examining, Grid, Sizes, Table
from fasthough.kernels.patches import (
    OUTPUTS,
    SCORE,
    SHIFT_X,
    SHIFT_Y,
    STRETCH_X,
    STRETCH_Y,
    TURN,
    steer,
)
from fasthough.kernels.simd import (
    at,
    cast,
    load,
    maximum,
    minimum,
    pair_sums,
    spread,
    sqrt,
    store,
    total,
    view,
)
from fasthough.kernels.windows import fits, window_room, window_score

AXES = 64  # that a window is projected on; also the landmarks in a group
_PAIRED = 2 * AXES
# The projection is in whole numbers: so many to a square root of 1, and at most so many.
ROOT_UNITS, MOST_UNITS = 400, 1023
# The entries of `probing`: the share of a side by which the verifier is asked either way; what is
# added to the curvature of its scores; and the weights of the regression and of its own step.
DISTANCE, DAMPING, PER_REGRESSION, PER_ASCENT = range(4)
# The corrections that are probed: x, y, size and aspect.
_PROBES = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.4, 1.4), (0.0, 0.0, 1.4, -1.4))
_DEGREES_PER_SIDE = 60.0  # a turn moves a corner about as far as this share of a side does


@inner
def opinion(
    features: Floats, examiner: Examining, room: tuple[Ints, Floats], outputs: Floats
) -> None:
    """Fill `outputs` from (1, cells, CHANNELS) features: sums over the landmarks of a weight times
    (1 + squared distance)^-8, in a projection of the finest cells' square roots."""
    (roots, point), sums = room, spread(0, np.int32, AXES)
    for cell in range(len(examiner.projection)):
        units = sqrt(maximum(load(features, (0, cell, 0), CHANNELS), 0)) * ROOT_UNITS + 0.5
        store(roots, (cell, 0), view(cast(minimum(units, MOST_UNITS), np.int16), np.int32))
    for cell in range(len(examiner.projection)):
        for pair in range(CHANNELS // 2):  # processors multiply and add pairs in one step
            both = view(spread(at(roots, (cell, pair)), np.int32, AXES), np.int16)
            weights = load(examiner.projection, (cell, pair, 0, 0), _PAIRED)
            sums += pair_sums(cast(weights, np.int32) * cast(both, np.int32), 1)
    store(point, (0,), cast(sums, np.float32) * examiner.unit + load(examiner.origin, (0,), AXES))
    for k in range(OUTPUTS):
        outputs[k] = examiner.offsets[k]
    for group in range(len(examiner.landmarks)):
        distance = spread(1, np.float32, AXES)
        for axis in range(AXES):
            apart = load(examiner.landmarks, (group, axis, 0), AXES) - at(point, (axis,))
            distance += apart * apart
        nearness = 1 / (distance * distance)
        nearness = nearness * nearness * (nearness * nearness)
        for k in range(OUTPUTS):
            outputs[k] += total(nearness * load(examiner.weights, (group, k, 0), AXES))


@inner
def _corrected(box: Box, off: tuple[float, float, float, float], share: float) -> Box:
    width, height = box[2] - box[0], box[3] - box[1]
    x = (box[0] + box[2]) / 2 + share * off[SHIFT_X] * width
    y = (box[1] + box[3]) / 2 + share * off[SHIFT_Y] * height
    across, down = (
        width * np.exp(share * off[STRETCH_X]) / 2,
        height * np.exp(share * off[STRETCH_Y]) / 2,
    )
    return x - across, y - down, x + across, y + down


@kernel
def examine(
    integrals: Floats,
    rows: Candidates,
    window: tuple[Box, Grid, Table],
    examiner: Examining,
    sizes: Sizes,
    probes: bool,
) -> tuple[Floats, Mask, int]:
    """Score candidate n in histogram n, and correct it.

    Args:
        window: where every candidate lies in its patch, and the verifier's grid and table.
        probes: whether the last step also climbs the verifier's score.

    Returns:
        (n, 4) the boxes in the patches that were scored, which candidates have not yet come to
        rest, and the number of windows scored.
    """
    (start, grid, table), probing, scored = window, examiner.probing, 0
    found, moving = empty((len(rows), 4), np.float64), zeros((len(rows),), np.bool_)
    room = window_room(integrals, grid)
    spare = empty((len(examiner.projection), CHANNELS // 2), np.int32), empty((AXES,), np.float32)
    outputs, way = empty((OUTPUTS,), np.float64), empty((OUTPUTS,), np.float64)
    for n in range(len(rows)):
        box = start
        for step in range(examiner.steps):
            score, scored = window_score(integrals, n, box, grid, table, room), scored + 1
            opinion(room[0], examiner, spare, outputs)
            rows[n]["verifier"] = score + examiner.share * (outputs[SCORE] - score)
            is_hopeful = rows[n]["verifier"] > examiner.floor
            ahead = _corrected(box, (outputs[0], outputs[1], outputs[2], outputs[3]), 1.0)
            if not is_hopeful or step + 1 == examiner.steps or not fits(integrals, ahead, grid):
                break
            box = ahead
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = box
        if not is_hopeful:
            continue
        for k in range(SCORE):
            way[k] = outputs[k] * (probing[PER_REGRESSION] if probes and k != TURN else 1.0)
        for probe in range(len(_PROBES) if probes else 0):
            off, before, after = _PROBES[probe], 0.0, 0.0
            for sign in range(-1, 2, 2):
                tried = _corrected(box, off, sign * probing[DISTANCE])
                before, after = after, window_score(integrals, n, tried, grid, table, room)
            vertex = (after - before) / 2 / (max(2 * score - before - after, 0) + probing[DAMPING])
            for k in range(TURN):
                way[k] += min(max(vertex, -1), 1) * off[k] * probing[DISTANCE] * probing[PER_ASCENT]
            scored += 2
        for axis in range(2):  # the steps that were taken within the patch
            side, was = box[2 + axis] - box[axis], start[2 + axis] - start[axis]
            gone = (box[axis] + box[2 + axis] - start[axis] - start[2 + axis]) / 2
            way[SHIFT_X + axis] = (gone + way[SHIFT_X + axis] * side) / was
            way[STRETCH_X + axis] += np.log(side / was)
        longest = max(
            abs(way[SHIFT_X]), abs(way[SHIFT_Y]), abs(way[STRETCH_X]) / 2, abs(way[STRETCH_Y]) / 2
        )
        moving[n] = max(longest, abs(way[TURN]) / _DEGREES_PER_SIDE) > examiner.settled
        steer(rows, n, way, examiner.limits, sizes)
    return found, moving, scored
