"""Pool windows of an integral histogram into pyramid HOG, and score them: near a proposal or all.

Boxes here are `x1, y1, x2, y2` in the pixels of a rendered patch, where every object is upright.
"""

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.intersection import table_score
from fasthough.kernels.jit import inner, kernel, routine
from fasthough.kernels.memory import empty
from fasthough.kernels.parts import Box, Grid, Sizes, Table
from fasthough.kernels.patches import move
from fasthough.kernels.simd import at, load, store

Room = tuple[Floats, Floats, Floats]


@inner
def _window(box: Box, context: float) -> Box:
    """The box with its context, in blocks."""
    margin_x, margin_y = (box[2] - box[0]) * context, (box[3] - box[1]) * context
    x1, x2 = (box[0] - margin_x) / BLOCK, (box[2] + margin_x) / BLOCK
    return x1, (box[1] - margin_y) / BLOCK, x2, (box[3] + margin_y) / BLOCK


@inner
def fits(integrals: Floats, box: Box, grid: Grid) -> bool:
    """Whether the box's window lies within the patch."""
    left, top, right, bottom = _window(box, grid[1])
    return min(left, top, integrals.shape[1] - 2 - right, integrals.shape[2] - 2 - bottom) >= 0


@routine
def window_room(integrals: Floats, grid: Grid) -> Room:
    """For one window's features, a column of the histogram, and the corners of the finest grid."""
    cells = grid[0]
    return (
        empty((1, len(cells), CHANNELS), np.float32),
        empty((integrals.shape[2], CHANNELS), np.float32),
        empty((cells[-1, 2] + 1, cells[-1, 3] + 1, CHANNELS), np.float32),
    )


@inner
def _pool(
    integrals: Floats, n: int, box: Box, grid: Grid, room: Room, features: Floats, row: int
) -> None:
    """The mean of each cell, with the histogram interpolated at the cells' corners."""
    (_, column, corners), cells, window = room, grid[0], _window(box, grid[1])
    step_x = (window[2] - window[0]) / (corners.shape[0] - 1)
    step_y = (window[3] - window[1]) / (corners.shape[1] - 1)
    last_x, last_y = integrals.shape[1] - 2.0, integrals.shape[2] - 2.0
    top, bottom = max(0.0, min(window[1], last_y)), max(0.0, min(window[3], last_y))
    # An integral histogram is linear within a block, so two interpolations give any corner.
    for i in range(corners.shape[0]):
        x = max(0.0, min(window[0] + i * step_x, last_x))
        share = np.float32(x - int(x))
        for y in range(int(top), int(bottom) + 2):
            left = load(integrals, (n, int(x), y, 0), CHANNELS)
            right = load(integrals, (n, int(x) + 1, y, 0), CHANNELS)
            store(column, (y, 0), left + (right - left) * share)
        for j in range(corners.shape[1]):
            level = max(top, min(window[1] + j * step_y, bottom))
            upper = load(column, (int(level), 0), CHANNELS)
            lower = load(column, (int(level) + 1, 0), CHANNELS)
            store(corners, (i, j, 0), upper + (lower - upper) * (level - int(level)))
    per_area = np.float32(1 / (step_x * step_y))
    for cell in range(len(cells)):
        x1, y1 = at(cells, (cell, 0)), at(cells, (cell, 1))
        x2, y2 = at(cells, (cell, 2)), at(cells, (cell, 3))
        inside = load(corners, (x2, y2, 0), CHANNELS) - load(corners, (x1, y2, 0), CHANNELS)
        inside -= load(corners, (x2, y1, 0), CHANNELS) - load(corners, (x1, y1, 0), CHANNELS)
        store(features, (row, cell, 0), inside * (per_area / np.float32((x2 - x1) * (y2 - y1))))


@inner
def window_score(
    integrals: Floats, n: int, box: Box, grid: Grid, table: Table, room: Room
) -> float:
    """The verifier's score of a box in histogram n. Its features are left in `room[0]`."""
    _pool(integrals, n, box, grid, room, room[0], 0)
    return table_score(room[0], 0, table[0], table[1]) + table[2]


@kernel
def window_features(integrals: Floats, boxes: Floats, grid: Grid) -> Floats:
    """(n, cells, CHANNELS) features of box n in histogram n."""
    features, room = (
        empty((len(boxes), len(grid[0]), CHANNELS), np.float32),
        window_room(integrals, grid),
    )
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        _pool(integrals, n, box, grid, room, features, n)
    return features


@inner
def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@inner
def _shifted(box: Box, moves: Floats, which: int, sign: int) -> Box:
    width, height = sign * (box[2] - box[0]), sign * (box[3] - box[1])
    x1, x2 = box[0] + width * moves[which, 0], box[2] + width * moves[which, 2]
    return x1, box[1] + height * moves[which, 1], x2, box[3] + height * moves[which, 3]


@kernel
def local_search(
    integrals: Floats,
    rows: Candidates,
    start: Box,
    grid: Grid,
    table: Table,
    moves: Floats,
    sizes: Sizes,
) -> tuple[Floats, int]:
    """Move and score candidate n in histogram n: try each move, or else its opposite, for a gain.

    Args:
        start: where every candidate lies in its patch.
        moves: (m, 5) shifts of x1, y1, x2, y2 as shares of the sides, and the score that a box
            needs to go on to this move.
        sizes: no move takes a candidate further out of this range.

    Returns:
        (n, 4) the best boxes in the patches, and the number of windows scored.
    """
    found, scored, room = empty((len(rows), 4), np.float64), 0, window_room(integrals, grid)
    width, height = start[2] - start[0], start[3] - start[1]
    for n in range(len(rows)):
        area = rows[n]["width"] * rows[n]["height"]
        least = min(sizes[0] ** 2 / area, 1.0) * 0.999 * _area(start)
        most = max(sizes[1] ** 2 / area, 1.0) * 1.001 * _area(start)
        # Trial 2m makes move m, and trial 2m + 1 its opposite. Trial -1 scores the box as it came.
        best, best_score, trial = start, -np.inf, -1
        while trial < 2 * len(moves):
            if trial >= 0 and best_score < moves[trial // 2, 4]:
                break
            box = best if trial < 0 else _shifted(best, moves, trial // 2, 1 - trial % 2 * 2)
            trial += 1
            if trial and not (fits(integrals, box, grid) and least <= _area(box) <= most):
                continue
            score, scored = window_score(integrals, n, box, grid, table, room), scored + 1
            if score > best_score:  # and after a move that gains, its opposite is skipped
                best, best_score, trial = box, score, trial + trial % 2
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = best
        across = (best[0] + best[2] - start[0] - start[2]) / 2 / width
        down = (best[1] + best[3] - start[1] - start[3]) / 2 / height
        move(rows, n, across, down, (best[2] - best[0]) / width, (best[3] - best[1]) / height, 0.0)
        rows[n]["verifier"] = best_score
    return found, scored


@kernel
def scan(integrals: Floats, boxes: Floats, grid: Grid, table: Table) -> Floats:
    """(n,) scores of many boxes in one histogram."""
    scores, room = empty((len(boxes),), np.float64), window_room(integrals, grid)
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        scores[n] = window_score(integrals, 0, box, grid, table, room)
    return scores
