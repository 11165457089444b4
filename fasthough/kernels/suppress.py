"""Non-maximum suppression."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.data.candidates import CANDIDATE
from fasthough.kernels.jit import inner, kernel, routine
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.overlap import (
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    clipping_room,
    measure,
    outlines,
    overlap,
)
from fasthough.kernels.ranking import ranking

ANY_TURN = 180.0


@inner
def _cut_upright(rows: Candidates, corners: Floats, image: tuple[float, float]) -> None:
    for n in range(len(rows)):
        for corner in range(4 if rows[n]["angle"] == 0 else 0):
            for axis in range(2):
                corners[n, corner, axis] = min(max(corners[n, corner, axis], 0.0), image[axis])


@routine
def _grid(measures: Floats) -> tuple[Ints, Ints, int]:
    """Cells about the size of a box: an empty grid, each box's span of cells, and their sum."""
    left = top = np.inf
    right = bottom = -np.inf
    area, count = 0.0, len(measures)
    for i in range(count):
        left, top = min(left, measures[i, LEFT]), min(top, measures[i, TOP])
        right, bottom = max(right, measures[i, RIGHT]), max(bottom, measures[i, BOTTOM])
        area += (measures[i, RIGHT] - measures[i, LEFT]) * (measures[i, BOTTOM] - measures[i, TOP])
    cell = np.sqrt(max(area, (right - left) * (bottom - top), 1.0) / count)
    spans, entries = empty((count, 4), np.int64), 0
    for i in range(count):
        spans[i, LEFT], spans[i, TOP] = (
            (measures[i, LEFT] - left) / cell,
            (measures[i, TOP] - top) / cell,
        )
        spans[i, RIGHT] = (measures[i, RIGHT] - left) / cell + 1
        spans[i, BOTTOM] = (measures[i, BOTTOM] - top) / cell + 1
        entries += (spans[i, RIGHT] - spans[i, LEFT]) * (spans[i, BOTTOM] - spans[i, TOP])
    shape = (int((right - left) / cell) + 2, int((bottom - top) / cell) + 2)
    return zeros(shape, np.int64), spans, entries


@inner
def _far_apart(rows: Candidates, i: int, j: int, max_iou: float) -> bool:
    """Whether two are too unlike in area or place to share so much, which spares clipping them.

    Only a rectangle that holds another's centre can cover more than half of it.
    """
    first, second = rows[i], rows[j]
    ratio = first["width"] * first["height"] / (second["width"] * second["height"])
    distance = (first["x"] - second["x"]) ** 2 + (first["y"] - second["y"]) ** 2
    diagonal = min(
        first["width"] ** 2 + first["height"] ** 2, second["width"] ** 2 + second["height"] ** 2
    )
    return min(ratio, 1 / ratio) <= max_iou or (max_iou >= 0.5 and 4 * distance > diagonal)


@kernel
def suppressors(
    rows: Candidates, limits: tuple[float, float, float], image: tuple[float, float]
) -> Ints:
    """For each candidate, best first: the earlier survivor that suppresses it, or else -1.

    Survivors are filed in a grid, so the work is linear.

    Args:
        limits: the most that two may share of their union, and of the smaller; and the most
            degrees between two that compete. Under 180, mirror images do not compete either.
        image: its width and height, to which upright boxes are cut first; or zeros.
    """
    (max_iou, max_inside, max_turn), count = limits, len(rows)
    winners = empty((count,), np.int64)
    if count == 0:
        return winners
    corners, room = outlines(rows), clipping_room()
    if image[0]:
        _cut_upright(rows, corners, image)
    measures, by_iou_alone = measure(corners), max_inside >= 1 and not image[0]
    # Each cell heads a linked list of (box, next entry); entry 0 ends a list.
    heads, spans, entries = _grid(measures)
    links, used = empty((entries + 1, 2), np.int64), 1
    last_met = zeros((count,), np.int64)  # two boxes can share many cells, but are compared once
    for i in range(count):
        winner = count
        for x in range(spans[i, LEFT], spans[i, RIGHT]):
            for y in range(spans[i, TOP], spans[i, BOTTOM]):
                entry = heads[x, y]
                while entry:
                    j, entry = links[entry, 0], links[entry, 1]
                    if last_met[j] == i or j > winner:
                        continue
                    last_met[j] = i
                    if by_iou_alone and _far_apart(rows, i, j, max_iou):
                        continue
                    turn = abs(rows[i]["angle"] - rows[j]["angle"])
                    if rows[i]["mirrored"] != rows[j]["mirrored"]:
                        turn = ANY_TURN
                    if min(turn, abs(360 - turn)) > max_turn:
                        continue
                    iou, own, other = overlap(corners, measures, i, corners, measures, j, room)
                    if iou > max_iou or min(max(own, other), 1.0) > max_inside:
                        winner = j
        winners[i] = winner if winner < count else -1
        if winner == count:
            for x in range(spans[i, LEFT], spans[i, RIGHT]):
                for y in range(spans[i, TOP], spans[i, BOTTOM]):
                    links[used, 0], links[used, 1] = i, heads[x, y]
                    heads[x, y] = used
                    used += 1
    return winners


@kernel
def contest(
    rows: Candidates, scores: Floats, groups: Ints, limits: Floats, image: tuple[float, float]
) -> tuple[Candidates, Ints]:
    """The rows by group and best first, and for each the one of its group that beats it, or -1.

    Args:
        limits: (groups, 3), or one row for all; see `suppressors`.
    """
    order, ranked = ranking(scores, groups), np.empty(len(rows), CANDIDATE)
    winners, start = empty((len(rows),), np.int64), 0
    for end in range(1, len(rows) + 1):
        ranked[end - 1] = rows[order[end - 1]]
        if end == len(rows) or groups[order[end]] != groups[order[start]]:
            own = limits[min(groups[order[start]], len(limits) - 1)]
            found = suppressors(ranked[start:end], (own[0], own[1], own[2]), image)
            for n in range(len(found)):
                winners[start + n] = start + found[n] if found[n] >= 0 else -1
            start = end
    return ranked, winners
