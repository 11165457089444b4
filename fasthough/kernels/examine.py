"""A second opinion on a window, and how far it is off its object, by a kernel machine.

Local search stops wherever no move happens to gain. These steps are smooth functions of the
window, so a box comes to rest at one place from wherever it started.
"""

import numpy as np

from fasthough.data.arrays import Bytes, Candidates, Floats, Mask
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.machine import machine_room, opinion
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
from fasthough.kernels.simd import cast, load, minimum, sqrt, store
from fasthough.kernels.windows import fits, window_room, window_score

ROOT_UNITS = 128  # to a square root of 1, in the machine's bytes
# The entries of `probing`: the share of a side by which the verifier is asked either way; what is
# added to the curvature of its scores; and the weights of the regression and of its own step.
DISTANCE, DAMPING, PER_REGRESSION, PER_ASCENT = range(4)
# The corrections that are probed: x, y, size and aspect.
_PROBES = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.4, 1.4), (0.0, 0.0, 1.4, -1.4))
_DEGREES_PER_SIDE = 60.0  # a turn moves a corner about as far as this share of a side does


@inner
def _encode(features: Floats, cells: int, inputs: Bytes) -> None:
    """The square roots of the first of (1, cells, CHANNELS) features."""
    for cell in range(cells):
        units = sqrt(abs(load(features, (0, cell, 0), CHANNELS))) * ROOT_UNITS + 0.5
        store(inputs, (cell * CHANNELS,), cast(minimum(units, 255), np.int32))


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
    asking, finest = machine_room(examiner.machine), grid[0][-1, 2] * grid[0][-1, 3]
    outputs, way = empty((OUTPUTS,), np.float64), empty((OUTPUTS,), np.float64)
    for n in range(len(rows)):
        box = start
        for step in range(examiner.steps):
            score, scored = window_score(integrals, n, box, grid, table, room), scored + 1
            _encode(room[0], finest, asking[0])
            opinion(examiner.machine, asking, outputs)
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
