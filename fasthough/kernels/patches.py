"""A candidate's own frame: render a patch in it, and move the candidate within it."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.kernels.jit import brief_kernel, inner
from fasthough.kernels.simd import empty
from fasthough.kernels.warp import ACROSS, DOWN, ORIGIN

# The columns of a correction: shifts as shares of the sides, log factors of the sides, and degrees.
SHIFT_X, SHIFT_Y, STRETCH_X, STRETCH_Y, TURN = range(5)


@inner
def _axes(rows: Candidates, n: int) -> tuple[float, float, float, float]:
    """The object's own width and height, as vectors in the image."""
    row = rows[n]
    cos, sin = np.cos(np.radians(row["angle"])), np.sin(np.radians(row["angle"]))
    width = -row["width"] if row["mirrored"] else row["width"]
    return width * cos, width * sin, -row["height"] * sin, row["height"] * cos


@brief_kernel
def patch_frames(rows: Candidates, box: tuple[float, float, float, float]) -> Floats:
    """(n, 6) frames that show each candidate upright in `box`, after a margin of one pixel."""
    frames = empty((len(rows), 6), np.float64)
    middle_x, middle_y = (box[0] + box[2]) / 2 + 1, (box[1] + box[3]) / 2 + 1
    for n in range(len(rows)):
        axes, centre = _axes(rows, n), (rows[n]["x"], rows[n]["y"])
        for axis in range(2):
            across, down = axes[axis] / (box[2] - box[0]), axes[2 + axis] / (box[3] - box[1])
            frames[n, ORIGIN + axis] = centre[axis] - middle_x * across - middle_y * down
            frames[n, ACROSS + axis], frames[n, DOWN + axis] = across, down
    return frames


@inner
def move(
    rows: Candidates, n: int, across: float, down: float, wider: float, taller: float, turn: float
) -> None:
    """Shift candidate n by shares of its sides, stretch and turn it, as its patch sees it."""
    row, axes = rows[n], _axes(rows, n)
    row["x"] += across * axes[0] + down * axes[2]
    row["y"] += across * axes[1] + down * axes[3]
    row["width"] *= wider
    row["height"] *= taller
    row["angle"] += -turn if row["mirrored"] else turn


@brief_kernel
def correct(rows: Candidates, corrections: Floats) -> None:
    """Apply (n, 5) corrections."""
    for n in range(len(rows)):
        wider, taller = np.exp(corrections[n, STRETCH_X]), np.exp(corrections[n, STRETCH_Y])
        across, down = corrections[n, SHIFT_X], corrections[n, SHIFT_Y]
        move(rows, n, across, down, wider, taller, corrections[n, TURN])
