"""Pool windows of an integral histogram into pyramid HOG, and score them: near a proposal or all.

A layout is `(cells, context)`. `cells` is (cells, 4) int32, each a rectangle of the window's
finest grid, and the last is the whole window. `context` is the share of a box's side that its
window adds on each side. Boxes are in image pixels, and `frames` place the histograms there.
"""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.intersection import table_score
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.simd import at, empty, load, store

Box = tuple[float, float, float, float]
Layout = tuple[Ints, float]
Table = tuple[Floats, Floats, float]  # knots, slopes and bias


@inner
def _window(box: Box, frames: Floats, n: int, context: float) -> Box:
    """The box with its context, in blocks of histogram `n`."""
    margin_x, margin_y = (box[2] - box[0]) * context, (box[3] - box[1]) * context
    left, top = frames[n, 0] + frames[n, 2], frames[n, 1] + frames[n, 3]
    per_x, per_y = 1 / (frames[n, 2] * BLOCK), 1 / (frames[n, 3] * BLOCK)
    x1, x2 = (box[0] - margin_x - left) * per_x, (box[2] + margin_x - left) * per_x
    return x1, (box[1] - margin_y - top) * per_y, x2, (box[3] + margin_y - top) * per_y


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
def window_features(integrals: Floats, frames: Floats, boxes: Floats, layout: Layout) -> Floats:
    """(n, cells, CHANNELS) features of box n in histogram n."""
    cells, context = layout
    features = empty((len(boxes), len(cells), CHANNELS), np.float32)
    scratch = _scratch(integrals, cells)
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        _pool(integrals, n, _window(box, frames, n, context), cells, scratch, features, n)
    return features


@kernel
def local_search(
    integrals: Floats,
    frames: Floats,
    boxes: Floats,
    layout: Layout,
    table: Table,
    moves: Floats,
    sizes: tuple[float, float],
) -> tuple[Floats, int]:
    """Climb from box n in histogram n: try each move, or else its opposite, and keep any gain.

    Args:
        moves: (m, 5) shifts of x1, y1, x2, y2 as shares of the sides, and the score that a box
            needs to go on to this move.
        sizes: no move takes a box further out of this range.

    Returns:
        (n, 5) boxes and scores, and the number of windows scored.
    """
    (cells, context), (knots, slopes, bias) = layout, table
    found, scored = empty((len(boxes), 5), np.float64), 0
    features, scratch = empty((1, len(cells), CHANNELS), np.float32), _scratch(integrals, cells)
    for n in range(len(boxes)):
        best = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        area = (best[2] - best[0]) * (best[3] - best[1])
        least, most = min(sizes[0] ** 2, area) * 0.999, max(sizes[1] ** 2, area) * 1.001
        best_score, trial = -np.inf, -1  # trial -1 scores the box as it came
        while trial < 2 * len(moves):
            move, sign = max(trial, 0) // 2, 0 if trial < 0 else 1 - trial % 2 * 2
            if trial >= 0 and best_score < moves[move, 4]:
                break
            trial += 1
            width, height = sign * (best[2] - best[0]), sign * (best[3] - best[1])
            x1, x2 = best[0] + width * moves[move, 0], best[2] + width * moves[move, 2]
            box = x1, best[1] + height * moves[move, 1], x2, best[3] + height * moves[move, 3]
            window = _window(box, frames, n, context)
            spare = min(integrals.shape[1] - 2 - window[2], integrals.shape[2] - 2 - window[3])
            fits = min(window[0], window[1], spare) >= 0
            if sign and not (fits and least <= (x2 - x1) * (box[3] - box[1]) <= most):
                continue
            _pool(integrals, n, window, cells, scratch, features, 0)
            score = table_score(features, 0, knots, slopes) + bias
            scored += 1
            if score > best_score:
                best, best_score, trial = box, score, trial + trial % 2
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = best
        found[n, 4] = best_score
    return found, scored


@kernel
def scan(integrals: Floats, frames: Floats, boxes: Floats, layout: Layout, table: Table) -> Floats:
    """(n,) scores of many boxes in one histogram."""
    (cells, context), (knots, slopes, bias) = layout, table
    scores = empty((len(boxes),), np.float64)
    features, scratch = empty((1, len(cells), CHANNELS), np.float32), _scratch(integrals, cells)
    for n in range(len(boxes)):
        box = (boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
        _pool(integrals, 0, _window(box, frames, 0, context), cells, scratch, features, 0)
        scores[n] = table_score(features, 0, knots, slopes) + bias
    return scores
