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


def rows_over(rng, count, size):
    """The same, all over an image of this width and height and a little beyond."""
    rows = random_rows(rng, count)
    rows["x"], rows["y"] = rng.uniform(-5, np.add(size, 5), (count, 2)).T
    return rows


def assert_same_rows(found, expected, tolerance=1e-6):
    assert len(found) == len(expected)
    for name in candidates.CANDIDATE.names:
        np.testing.assert_allclose(found[name], expected[name], 0, tolerance, err_msg=name)


def steered(rows, corrections, limits, sizes):
    """Each correction is cut to the limits, and takes no row further out of the range of sizes."""
    x, y, wider, taller, turn = corrections.clip(-limits, limits).T
    size, aspect = candidates.sizes(rows), rows["width"] / rows["height"] * np.exp(wider - taller)
    grown = size * np.exp((wider + taller) / 2)
    grown = grown.clip(np.minimum(sizes[0], size), np.maximum(sizes[1], size))
    moved = rows.copy()
    moved["x"], moved["y"] = as_xy(in_image(rows, x + 1j * y)).T
    moved["width"], moved["height"] = grown * np.sqrt([aspect, 1 / aspect])
    moved["angle"] += np.where(rows["mirrored"], -turn, turn)
    return moved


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
