"""Oracles for turned rectangles. Points are complex numbers here: times 1j turns clockwise."""

import numpy as np

from fasthough.data import candidates

UNIT_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def as_complex(xy):
    return xy @ [1, 1j]


def as_xy(points):
    return np.stack([points.real, points.imag], axis=-1)


def random_rows(rng, count, spread=30):
    """Candidates of any shape, angle and hand."""
    centres, sides = rng.normal(0, spread, (count, 2)), np.exp(rng.uniform(1, 5, (count, 2)))
    return candidates.place(centres, sides, rng.uniform(-180, 180, count), rng.random(count) < 0.5)


def in_image(row, own):
    """Where points lie that a candidate's patch shows at these shares of its sides."""
    across = np.where(row["mirrored"], -row["width"], row["width"])
    offsets = own.real * across + 1j * own.imag * row["height"]
    return row["x"] + 1j * row["y"] + offsets * np.exp(1j * np.radians(row["angle"]))


def outlines(rows):
    unmirrored = rows.copy()
    unmirrored["mirrored"] = False
    return np.reshape([as_xy(in_image(row, UNIT_SQUARE)) for row in unmirrored], (-1, 4, 2))


def overlaps(first, second):
    """The area that two (4, 2) convex outlines share, over their union's and over each one's."""
    a, b = as_complex(first - first[0]), as_complex(second - first[0])
    along_a, along_b = (np.roll(a, -1) - a)[:, None], np.roll(b, -1) - b
    slants = _cross(along_a, along_b)
    steps = _cross(b - a[:, None], along_b) / np.where(abs(slants) > 1e-9, slants, np.nan)
    points = np.r_[a, b, (a[:, None] + steps * along_a).ravel()]
    points = points[_is_within(points, a) & _is_within(points, b)]
    shared = 0.0
    if len(points) > 2:
        shared = abs(_area(points[np.argsort(np.angle(points - points.mean()))]))
    own, other = abs(_area(a)), abs(_area(b))
    return shared / (own + other - shared), shared / own, shared / other


def suppressors(rows, corners, max_iou, max_inside, max_turn):
    low, high, winners = corners.min(axis=1), corners.max(axis=1), []

    def clashes(i, j):
        turn = abs(np.angle(np.exp(1j * np.radians(rows["angle"][i] - rows["angle"][j])), deg=True))
        if (turn if rows["mirrored"][i] == rows["mirrored"][j] else 180) > max_turn:
            return False
        iou, own, other = overlaps(corners[i], corners[j])
        return iou > max_iou or max(own, other) > max_inside + 1e-9

    for i in range(len(rows)):
        near = np.flatnonzero(((low[:i] < high[i]) & (high[:i] > low[i])).all(axis=1))
        winners.append(next((j for j in near if winners[j] < 0 and clashes(i, j)), -1))
    return winners


def _cross(first, second):
    return (first.conj() * second).imag


def _area(polygon):
    return _cross(polygon, np.roll(polygon, -1)).sum() / 2


def _is_within(points, polygon):
    depths = _cross(np.roll(polygon, -1) - polygon, points[:, None] - polygon)
    return (depths * np.sign(_area(polygon)) >= -1e-7).all(axis=1)
