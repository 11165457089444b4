"""The turned rectangle that stands for a shape."""

import cmath
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from fasthough.io.annotations.shapes import Kind, Shape

_ROUNDING = 0.03  # of the diagonal: how far written corners may be from a true rectangle's
_THINNEST = 1e-6  # of the length: anything thinner is a line


class CrossedCorners(ValueError):
    """The object is somewhere between the corners, but they give it no direction."""


def rectangle_of(shape: Shape) -> Sequence[complex]:
    """Four corners, clockwise on the screen. Where four were given, the first side keeps its way.

    Raises:
        ValueError: saying why the shape has none, in words that can follow "which".
    """
    points = shape.outline
    x1, y1, x2, y2 = shape.bounds
    if shape.kind is Kind.UPRIGHT:
        if x1 == x2 or y1 == y2:
            raise ValueError("has no area")
        return points
    hull = _hull(points)
    if _area(hull) <= _THINNEST * max(x2 - x1, y2 - y1) ** 2:
        raise ValueError("has no area")
    if shape.kind is Kind.CORNERS and _cross_each_other(points):
        raise CrossedCorners("has corners that cross each other")
    if shape.kind is Kind.CORNERS and is_rectangle(points):
        return points if _area(points) > 0 else points[::-1]
    return _smallest_rectangle(hull, points[1] - points[0] if len(points) == 4 else 1)


def is_parallelogram(points: Sequence[complex]) -> bool:
    """As a rectangle is, in fractions of an image that is not square."""
    if len(points) != 4:
        return False
    a, b, c, d = points
    return abs((a + c) - (b + d)) / 2 < _ROUNDING * abs(c - a)


def is_rectangle(points: Sequence[complex]) -> bool:
    if not is_parallelogram(points):
        return False
    a, b, c, d = points
    return math.isclose(abs(c - a), abs(d - b), rel_tol=_ROUNDING)


def is_turned_rectangle(points: Sequence[complex]) -> bool:
    if not is_rectangle(points):
        return False
    side = points[1] - points[0]
    return min(abs(side.real), abs(side.imag)) > 1e-3 * abs(side)


def _bend(a: complex, b: complex, c: complex) -> float:
    """Positive where the way from a through b to c bends clockwise."""
    return ((b - a).conjugate() * (c - a)).imag


def _area(points: Sequence[complex]) -> float:
    """Positive for a clockwise outline."""
    return sum(_bend(points[0], b, c) for b, c in pairwise(points[1:])) / 2


def _cross_each_other(corners: Sequence[complex]) -> bool:
    """A bow tie bends twice each way."""
    bends = [_bend(corners[at - 2], corners[at - 1], corners[at]) for at in range(4)]
    return sum(bend > 0 for bend in bends) == sum(bend < 0 for bend in bends) == 2


def _hull(points: Iterable[complex]) -> list[complex]:
    """The convex hull, clockwise from the leftmost point."""

    def half(ordered: Iterable[complex]) -> list[complex]:
        chain: list[complex] = []
        for point in ordered:
            while len(chain) > 1 and _bend(chain[-2], chain[-1], point) <= 0:
                chain.pop()
            chain.append(point)
        return chain[:-1]

    by_x = sorted(set(points), key=lambda point: (point.real, point.imag))
    return half(by_x) + half(reversed(by_x))


def _smallest_rectangle(hull: list[complex], heading: complex) -> list[complex]:
    """By rotating calipers, starting with the side that points most nearly along `heading`."""
    vertices = np.array(hull)
    # One side lies along an edge of the hull. Each other side touches the vertex at which the
    # edges' angle, which only grows, passes that side's own.
    angles = np.unwrap(np.angle(np.roll(vertices, -1) - vertices))
    side_angles = angles + np.arange(4)[:, None] * math.pi / 2
    touching = np.searchsorted(np.append(angles, angles + math.tau), side_angles) % len(hull)
    top, right, bottom, left = vertices[touching] * np.exp(-1j * angles)
    best = np.argmin((right - left).real * (bottom - top).imag)

    x1, y1, x2, y2 = left[best].real, top[best].imag, right[best].real, bottom[best].imag
    level = Shape(Kind.UPRIGHT, (complex(x1, y1), complex(x2, y2)))
    corners = [corner * cmath.rect(1, angles[best]) for corner in level.outline]
    first = round((cmath.phase(heading) - angles[best]) / (math.pi / 2)) % 4
    return corners[first:] + corners[:first]
