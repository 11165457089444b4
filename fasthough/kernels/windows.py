"""Pool windows of an integral histogram into pyramid HOG, and score them: near a proposal or all.

Boxes here are `x1, y1, x2, y2` in the pixels of a rendered patch, where every object is upright.
"""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.intersection import table_score
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.patches import move
from fasthough.kernels.simd import at, empty, load, store

Box = tuple[float, float, float, float]
Table = tuple[Floats, Floats, float]  # knots, slopes and bias
# (cells, 4) int32 rectangles of a window's finest grid, of which the last is the whole window;
# and the context, the share of a box's side that its window adds on each side.
Grid = tuple[Ints, float]


@inner
def _window(box: Box, context: float) -> Box:
    """The box with its context, in blocks."""
    margin_x, margin_y = (box[2] - box[0]) * context, (box[3] - box[1]) * context
    x1, x2 = (box[0] - margin_x) / BLOCK, (box[2] + margin_x) / BLOCK
    return x1, (box[1] - margin_y) / BLOCK, x2, (box[3] + margin_y) / BLOCK


@inner
def _scratch(integrals: Floats, cells: Ints) -> tuple[Floats, Floats]:
    """Room for one column of the histogram, and for the corners of the finest grid."""
    column = empty((integrals.shape[2], CHANNELS), np.float32)
    return column, empty((cells[-1, 2] + 1, cells[-1, 3] + 1, CHANNELS), np.float32)


@inner
def _pool(
    integrals: Floats,
    n: int,
    window: Box,
    cells: Ints,
    scratch: tuple[Floats, Floats],
    features: Floats,
    row: int,
) -> None:
    """The mean of each cell, with the histogram interpolated at the cells' corners."""
    column, corners = scratch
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


@kernel
def window_features(integrals: Floats, boxes: Floats, grid: Grid) -> Floats:
    """(n, cells, CHANNELS) features of box n in histogram n."""
    cells, context = grid
    features = empty((len(boxes), len(cells), CHANNELS), np.float32)
    scratch = _scratch(integrals, cells)
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        _pool(integrals, n, _window(box, context), cells, scratch, features, n)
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
    sizes: tuple[float, float],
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
    (cells, context), (knots, slopes, bias) = grid, table
    found, scored = empty((len(rows), 4), np.float64), 0
    features, scratch = empty((1, len(cells), CHANNELS), np.float32), _scratch(integrals, cells)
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
            window = _window(box, context)
            spare = min(integrals.shape[1] - 2 - window[2], integrals.shape[2] - 2 - window[3])
            if trial and not (
                min(window[0], window[1], spare) >= 0 and least <= _area(box) <= most
            ):
                continue
            _pool(integrals, n, window, cells, scratch, features, 0)
            score = table_score(features, 0, knots, slopes) + bias
            scored += 1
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
    (cells, context), (knots, slopes, bias) = grid, table
    scores = empty((len(boxes),), np.float64)
    features, scratch = empty((1, len(cells), CHANNELS), np.float32), _scratch(integrals, cells)
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        _pool(integrals, 0, _window(box, context), cells, scratch, features, 0)
        scores[n] = table_score(features, 0, knots, slopes) + bias
    return scores
