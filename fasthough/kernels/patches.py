"""A candidate's own frame: render a patch in it, and move the candidate within it."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Mask
from fasthough.kernels.jit import brief_kernel, inner
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.parts import Box, Sizes
from fasthough.kernels.warp import ACROSS, DOWN, ORIGIN

# The columns of a correction: shifts as shares of the sides, log factors of the sides, and degrees.
# Whatever estimates one gives a score too.
SHIFT_X, SHIFT_Y, STRETCH_X, STRETCH_Y, TURN, SCORE, OUTPUTS = range(7)


@inner
def _axes(rows: Candidates, n: int) -> tuple[float, float, float, float]:
    """The object's own width and height, as vectors in the image."""
    row = rows[n]
    cos, sin = np.cos(np.radians(row["angle"])), np.sin(np.radians(row["angle"]))
    width = -row["width"] if row["mirrored"] else row["width"]
    return width * cos, width * sin, -row["height"] * sin, row["height"] * cos


@inner
def fill_frame(rows: Candidates, n: int, box: Box, frames: Floats, row: int) -> None:
    middle_x, middle_y = (box[0] + box[2]) / 2 + 1, (box[1] + box[3]) / 2 + 1
    axes, centre = _axes(rows, n), (rows[n]["x"], rows[n]["y"])
    for axis in range(2):
        across, down = axes[axis] / (box[2] - box[0]), axes[2 + axis] / (box[3] - box[1])
        frames[row, ORIGIN + axis] = centre[axis] - middle_x * across - middle_y * down
        frames[row, ACROSS + axis], frames[row, DOWN + axis] = across, down


@brief_kernel
def tile_frame(x: float, y: float, pixel: float) -> Floats:
    """(1, 6) the upright frame from this corner on, after a margin of one pixel."""
    frame = zeros((1, 6), np.float64)
    frame[0, ORIGIN], frame[0, ORIGIN + 1] = x - pixel, y - pixel
    frame[0, ACROSS] = frame[0, DOWN + 1] = pixel
    return frame


@brief_kernel
def patch_frames(rows: Candidates, box: Box) -> Floats:
    """(n, 6) frames that show each candidate upright in `box`, after a margin of one pixel."""
    frames = empty((len(rows), 6), np.float64)
    for n in range(len(rows)):
        fill_frame(rows, n, box, frames, n)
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


@inner
def steer(rows: Candidates, n: int, off: Floats, limits: Floats, sizes: Sizes) -> None:
    """Apply a correction, cut to (5,) `limits`. It takes no candidate further out of `sizes`."""
    for k in range(SCORE):
        off[k] = min(max(off[k], -limits[k]), limits[k])
    wider, taller = np.exp(off[STRETCH_X]), np.exp(off[STRETCH_Y])
    size = np.sqrt(rows[n]["width"] * rows[n]["height"])
    grown = size * np.sqrt(wider * taller)
    held = min(max(grown, min(sizes[0], size)), max(sizes[1], size)) / grown
    move(rows, n, off[SHIFT_X], off[SHIFT_Y], wider * held, taller * held, off[TURN])


@brief_kernel
def straighten(rows: Candidates, stands: Mask, widening: float, most: float) -> None:
    """Where a part stands upright, replace each leaning rectangle by the box around it.

    Args:
        widening: how much a lean widens it: 1 for an ellipse, about 2 for a rectangle.
        most: each degree beyond this costs one in log odds.
    """
    for row in rows:
        if stands[row["part"]]:
            lean = np.radians(row["angle"])
            along, against = np.cos(lean), widening * np.sin(lean)
            width, height = row["width"], row["height"]
            row["width"] = np.sqrt((width * along) ** 2 + (height * against) ** 2)
            row["height"] = np.sqrt((height * along) ** 2 + (width * against) ** 2)
            row["log_odds"] -= max(abs(row["angle"]) - most, 0.0)
            row["angle"] = 0.0
