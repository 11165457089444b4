"""What the numbers on a YOLO line mean, which no file says: all the lines are judged together.

After the class comes a box, four corners or a polygon. Key points may follow a box, and a
confidence and a track id may follow anything.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fasthough.io.annotations.documents import naming, read_rows
from fasthough.io.annotations.rectangles import is_parallelogram
from fasthough.io.annotations.shapes import (
    Shape,
    from_centre_and_sides,
    from_four_corners,
    from_polygon,
)
from fasthough.io.annotations.values import numbers

Values: TypeAlias = list[float]
Layout: TypeAlias = Callable[[Values], Values]  # picks the shape's numbers out of a row's

_ROW = re.compile(r"(?m)^\W{0,8}\d[\d.]{0,24}(?:[ \t,;]++[-\d.eE+]++){4}")
_MARGIN = 0.02  # of the image, by which boxes cross its border and key points their box's
_MOST = 0.9
_ENOUGH_KEY_POINTS = 3  # Fewer may be a polygon's corners that lie in the box by chance.


def has_rows(start: str) -> bool:
    return _ROW.search(start) is not None


def read(path: Path) -> list[Values]:
    """The numbers on each line, the class first."""

    def row(fields: list[str]) -> Values:
        if len(fields) < 5:
            fields = re.split(";" if ";" in fields[0] else ",", "".join(fields))
        values = numbers(field.rstrip(",;").replace(",", ".") for field in fields)
        if len(values) < 5:
            raise ValueError(f"a box needs 4 numbers, found {len(values) - 1}")
        if sum(value > 2 for value in values[1:5]) > 1:
            raise ValueError("the numbers must be fractions of the image, not pixels")
        return values

    with naming(path):
        return read_rows(path, row)


def shape_of(values: Values) -> Shape:
    return {4: from_centre_and_sides, 8: from_four_corners}.get(len(values), from_polygon)(values)


def layout_of(rows: list[Values], task: str) -> Layout:
    """From the rows without their class, and the task that `data.yaml` gives, if any.

    Raises:
        ValueError: the rows can be read in two ways.
    """
    longer = [row for row in rows if len(row) > 4]
    if not longer or task == "pose" or (task not in ("segment", "obb") and _are_poses(longer)):
        return lambda row: row[:4]
    if all(len(row) == 5 for row in longer):
        starts_whole, ends_whole = (all(row[at].is_integer() for row in rows) for at in (0, -1))
        if starts_whole and not ends_whole:
            return lambda row: row[-4:]  # Tracking sets put the id first.
        if any(not (0 <= row[4] <= 1 or row[4].is_integer()) for row in longer):
            raise ValueError(
                "the number after a box is no confidence or track id; if it is an angle, "
                "write the box as four corners: class x1 y1 x2 y2 x3 y3 x4 y4"
            )
    return partial(_without_extras, tracked=task != "segment" and _are_tracked(longer))


def _without_extras(row: Values, tracked: bool) -> Values:
    has_id = len(row) > 4 and (_ends_with_id(row) or (tracked and row[-1].is_integer()))
    return row[: (len(row) - has_id) // 2 * 2]  # An odd one out is a confidence.


def _ends_with_id(row: Values) -> bool:
    return row[-1] > 1 and row[-1].is_integer()


def _are_tracked(rows: list[Values]) -> bool:
    """Whether a last 0 or 1 is a track's id, and not a point on the image's border."""
    if any(map(_ends_with_id, rows)):
        return True
    even = [row for row in rows if len(row) % 2 == 0]
    return all(
        row[-1].is_integer() and (len(row) == 6 or (len(row) == 10 and _starts_with_corners(row)))
        for row in even
    )


def _starts_with_corners(row: Values) -> bool:
    return len(row) >= 8 and is_parallelogram(from_polygon(row[:8]).points)


def _are_poses(rows: list[Values]) -> bool:
    lengths = set(map(len, rows))
    if min(lengths) < 6 or max(lengths) - min(lengths) > 1:  # Polygons differ in length.
        return False
    visibilities = {value for row in rows for value in row[6::3]}
    if 2 in visibilities and visibilities <= {0, 1, 2}:
        return True
    rows = [row[:-1] if _ends_with_id(row) else row for row in rows]
    if max(lengths) <= 10 and all(map(_starts_with_corners, rows)):
        return False
    for step in 3, 2:  # with and without a visibility
        poses = [_Pose.of(row, step) for row in rows]
        if sum(pose.is_plausible for pose in poses) < _MOST * len(poses):
            continue
        if step == 3 and visibilities <= {0, 1}:
            return True
        # A polygon's first two corners make a box too, but one that holds the second of them.
        if any(not pose.holds(pose.sides) for pose in poses):
            if sum(len(pose.points) for pose in poses) >= _ENOUGH_KEY_POINTS:
                return True
            raise ValueError(
                "the rows could be polygons, or boxes with key points; "
                "say which in a data.yaml, with 'task: segment' or 'task: pose'"
            )
    return False


class _Pose(NamedTuple):
    """A row read as a box and its key points."""

    centre: complex
    sides: complex
    points: list[complex]

    @classmethod
    def of(cls, row: Values, step: int) -> "_Pose":
        points = [complex(row[at], row[at + 1]) for at in range(0, 4, 2)]
        points += (complex(row[at], row[at + 1]) for at in range(4, len(row) - step + 1, step))
        return cls(points[0], points[1], points[2:])

    @property
    def is_plausible(self) -> bool:
        """Whether the box is in the image, and the points in the box. Unseen ones are at 0, 0."""
        image = _Pose(0.5 + 0.5j, 1 + 1j, [])
        in_image = all(image.holds(self.centre + way * self.sides) for way in (-0.5, 0.5))
        seen = [point for point in self.points if point]
        return in_image and bool(self.points) and all(map(self.holds, seen))

    def holds(self, point: complex) -> bool:
        offset, half = point - self.centre, self.sides / 2
        return abs(offset.real) <= half.real + _MARGIN and abs(offset.imag) <= half.imag + _MARGIN
