"""The ways that tools write where an object is.

A point is the complex number `x + yj`. As y points down, positive angles turn clockwise.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from fasthough.io.annotations.values import numbers

_FARTHEST = 1e12  # Beyond any image, and still safe to multiply.
_ELLIPSE_POINTS = 120


class Kind(Enum):
    UPRIGHT = auto()  # two opposite corners
    CORNERS = auto()  # four corners, whose first side gives the object's direction
    POLYGON = auto()


class Shape(NamedTuple):
    kind: Kind
    points: tuple[complex, ...]

    @property
    def is_finite(self) -> bool:
        for point in self.points:  # Each box is asked several times, and `all` takes twice as long.
            if not abs(point.real) + abs(point.imag) < _FARTHEST:
                return False
        return bool(self.points)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        if len(self.points) == 2:  # as nearly all labels have, and several times as quick
            a, b = self.points
            x1, x2 = (a.real, b.real) if a.real < b.real else (b.real, a.real)
            y1, y2 = (a.imag, b.imag) if a.imag < b.imag else (b.imag, a.imag)
            return x1, y1, x2, y2
        xs, ys = [point.real for point in self.points], [point.imag for point in self.points]
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def centre(self) -> complex:
        x1, y1, x2, y2 = self.bounds
        return complex(x1 + x2, y1 + y2) / 2

    @property
    def outline(self) -> tuple[complex, ...]:
        """The points or, for an upright box, all four corners, clockwise from the top left."""
        if self.kind is not Kind.UPRIGHT or not self.is_finite:
            return self.points
        x1, y1, x2, y2 = self.bounds
        return complex(x1, y1), complex(x2, y1), complex(x2, y2), complex(x1, y2)

    def scaled(self, x: float, y: float) -> "Shape":
        return Shape(self.kind, tuple(complex(at.real * x, at.imag * y) for at in self.points))

    def turned(self, degrees: float, pivot: complex | None = None) -> "Shape":
        """Turned clockwise about a point, by default the centre. No turn leaves a box upright."""
        if not (self.is_finite and math.isfinite(degrees)):
            return NOWHERE
        if degrees % 360 == 0:
            return self
        pivot = self.centre if pivot is None else pivot
        turn = cmath.rect(1, math.radians(degrees))
        kind = Kind.CORNERS if self.kind is Kind.UPRIGHT else self.kind
        return Shape(kind, tuple(pivot + (point - pivot) * turn for point in self.outline))


NOWHERE = Shape(Kind.UPRIGHT, ())


def from_two_corners(values: Iterable[object]) -> Shape:
    return Shape(Kind.UPRIGHT, _points(values, 4))


def from_corner_and_sides(values: Iterable[object]) -> Shape:
    corner, sides = _points(values, 4)
    return Shape(Kind.UPRIGHT, (corner, corner + sides))


def from_centre_and_sides(values: Iterable[object]) -> Shape:
    centre, sides = _points(values, 4)
    return Shape(Kind.UPRIGHT, (centre - sides / 2, centre + sides / 2))


def from_four_corners(values: Iterable[object]) -> Shape:
    return Shape(Kind.CORNERS, _points(values, 8))


def from_polygon(values: Iterable[object]) -> Shape:
    """From `x, y, x, y, ...`. Two points are the corners of a box."""
    points = _points(values)
    return Shape(Kind.POLYGON if len(points) > 2 else Kind.UPRIGHT, points)


def from_ellipse(centre_and_radii: Iterable[object], degrees: float = 0) -> Shape:
    centre, radii = _points(centre_and_radii, 4)
    if degrees % 360 == 0 or radii.real == radii.imag:
        return Shape(Kind.UPRIGHT, (centre - radii, centre + radii))
    circle = (cmath.rect(1, math.tau * step / _ELLIPSE_POINTS) for step in range(_ELLIPSE_POINTS))
    rim = Shape(Kind.POLYGON, tuple(circle)).scaled(radii.real, radii.imag)
    return Shape(Kind.POLYGON, tuple(centre + point for point in rim.points)).turned(degrees)


def upright(shape: Shape) -> Shape:
    """The upright box around a shape."""
    return from_two_corners(shape.bounds) if shape.is_finite else shape


def union(pieces: Sequence[Shape]) -> Shape:
    if len(pieces) == 1:
        return pieces[0]
    whole = Shape(Kind.POLYGON, tuple(point for piece in pieces for point in piece.outline))
    return upright(whole) if all(piece.kind is Kind.UPRIGHT for piece in pieces) else whole


def _points(values: Iterable[object], count: int | None = None) -> tuple[complex, ...]:
    found = numbers(values)
    if count and len(found) != count:
        raise ValueError(f"a box needs {count} numbers, found {len(found)}")
    if len(found) % 2:
        raise ValueError(f"an outline needs pairs of numbers, found {len(found)} numbers")
    return tuple(map(complex, found[::2], found[1::2]))
