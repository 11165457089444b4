"""The outlines of turned rectangles, and how much they overlap."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.kernels.jit import brief_kernel, inner, kernel, routine
from fasthough.kernels.memory import empty, zeros

# The columns of an overlap: the shared area over the union, the first's area, and the second's.
IOU, OF_FIRST, OF_SECOND = range(3)
LEFT, TOP, RIGHT, BOTTOM, AREA, UPRIGHT = range(6)


@brief_kernel
def outlines(rows: Candidates) -> Floats:
    """(n, 4, 2) corners, clockwise from each object's own top left."""
    corners = empty((len(rows), 4, 2), np.float64)
    for n in range(len(rows)):
        row = rows[n]
        cos, sin = np.cos(np.radians(row["angle"])), np.sin(np.radians(row["angle"]))
        for corner in range(4):
            across = row["width"] * (0.5 if 0 < corner < 3 else -0.5)
            down = row["height"] * (0.5 if corner > 1 else -0.5)
            corners[n, corner, 0] = row["x"] + across * cos - down * sin
            corners[n, corner, 1] = row["y"] + across * sin + down * cos
    return corners


@inner
def _area(polygons: Floats, n: int, count: int) -> float:
    """Of the first `count` points of polygon n; positive if they run clockwise on the screen."""
    x, y, twice = polygons[n, 0, 0], polygons[n, 0, 1], 0.0
    for i in range(2, count):
        twice += (polygons[n, i - 1, 0] - x) * (polygons[n, i, 1] - y)
        twice -= (polygons[n, i - 1, 1] - y) * (polygons[n, i, 0] - x)
    return twice / 2


@kernel
def measure(corners: Floats) -> Floats:
    """(n, 6) each outline's bounds, its signed area, and whether it fills those bounds."""
    measures = empty((len(corners), 6), np.float64)
    for n in range(len(corners)):
        for axis in range(2):
            a, b = corners[n, 0, axis], corners[n, 1, axis]
            c, d = corners[n, 2, axis], corners[n, 3, axis]
            measures[n, LEFT + axis], measures[n, RIGHT + axis] = min(a, b, c, d), max(a, b, c, d)
        bounded = (measures[n, RIGHT] - measures[n, LEFT]) * (
            measures[n, BOTTOM] - measures[n, TOP]
        )
        area = _area(corners, n, 4)
        upright = abs(area) >= bounded * (1 - 1e-9)
        measures[n, AREA], measures[n, UPRIGHT] = bounded if upright and area > 0 else area, upright
    return measures


@kernel
def _clipped_area(
    first: Floats, i: int, second: Floats, j: int, hand: float, room: Floats
) -> float:
    """Sutherland and Hodgman: cut outline i by each side of the convex outline j in turn."""
    count = 4
    for corner in range(4):
        room[0, corner, 0], room[0, corner, 1] = first[i, corner, 0], first[i, corner, 1]
    for side in range(4):
        x, y, old, new = second[j, side, 0], second[j, side, 1], side & 1, ~side & 1
        dx, dy = second[j, (side + 1) & 3, 0] - x, second[j, (side + 1) & 3, 1] - y
        last_x, last_y, kept = room[old, count - 1, 0], room[old, count - 1, 1], 0
        last_depth = hand * (dx * (last_y - y) - dy * (last_x - x))
        for point in range(count):
            point_x, point_y = room[old, point, 0], room[old, point, 1]
            depth = hand * (dx * (point_y - y) - dy * (point_x - x))
            if (depth > 0) != (last_depth > 0):
                share = last_depth / (last_depth - depth)
                room[new, kept, 0] = last_x + share * (point_x - last_x)
                room[new, kept, 1] = last_y + share * (point_y - last_y)
                kept += 1
            if depth > 0:
                room[new, kept, 0], room[new, kept, 1] = point_x, point_y
                kept += 1
            last_x, last_y, last_depth = point_x, point_y, depth
        count = kept
        if count < 3:
            return 0.0
    return abs(_area(room, 0, count))


@routine
def clipping_room() -> Floats:
    """Two polygons; each of four cuts can add half as many points again."""
    return empty((2, 20, 2), np.float64)


@inner
def overlap(
    first: Floats, ours: Floats, i: int, second: Floats, theirs: Floats, j: int, room: Floats
) -> tuple[float, float, float]:
    """`IOU`, `OF_FIRST` and `OF_SECOND` of outlines i and j, given their `measure`s."""
    across = min(ours[i, RIGHT], theirs[j, RIGHT]) - max(ours[i, LEFT], theirs[j, LEFT])
    down = min(ours[i, BOTTOM], theirs[j, BOTTOM]) - max(ours[i, TOP], theirs[j, TOP])
    if across <= 0 or down <= 0:
        return 0.0, 0.0, 0.0
    shared = across * down
    if not (ours[i, UPRIGHT] and theirs[j, UPRIGHT]):
        shared = _clipped_area(first, i, second, j, np.sign(theirs[j, AREA]), room)
    own, other = max(abs(ours[i, AREA]), 1e-12), max(abs(theirs[j, AREA]), 1e-12)
    return shared / max(own + other - shared, 1e-12), shared / own, shared / other


@kernel
def paired_overlaps(first: Floats, second: Floats, pairs: Ints) -> Floats:
    """(k, 3) the overlaps of (k, 2) pairs of positions in two sets of outlines."""
    ours, theirs, room = measure(first), measure(second), clipping_room()
    shares = empty((len(pairs), 3), np.float64)
    for k in range(len(pairs)):
        found = overlap(first, ours, pairs[k, 0], second, theirs, pairs[k, 1], room)
        shares[k, IOU], shares[k, OF_FIRST], shares[k, OF_SECOND] = found
    return shares


@kernel
def greatest_overlaps(first: Floats, second: Floats) -> Floats:
    """(n, 3) the most that each of `first` overlaps any of `second`, by each measure."""
    ours, theirs, room = measure(first), measure(second), clipping_room()
    shares = zeros((len(first), 3), np.float64)
    for i in range(len(first)):
        for j in range(len(second)):
            found = overlap(first, ours, i, second, theirs, j, room)
            for column in range(3):
                shares[i, column] = max(shares[i, column], found[column])
    return shares
