"""Work out what picture each image's boxes were drawn on, which may since have changed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fasthough.io.annotations.records import Record, Units
from fasthough.io.annotations.shapes import Kind, Shape
from fasthough.io.annotations.values import Size
from fasthough.io.images import Header

_OVERHANG = 1.02  # A box that was dragged to the border may end a little past it.
_SLIPS = 0.2  # More boxes than this share outside a picture were not drawn on it.


class Frame(NamedTuple):
    """How written coordinates become pixels of the upright image.

    Attributes:
        size: of the upright image.
        orientation: the EXIF quarter turn that the boxes have yet to follow, or 1.
        remark: what the user should know of this.
        usable: whether the boxes can be placed at all.
    """

    size: Size = (math.inf, math.inf)
    scale: Size = (1, 1)
    orientation: int = 1
    remark: str = ""
    usable: bool = True

    def place(self, shape: Shape) -> Shape:
        shape = shape if self.scale == (1, 1) else shape.scaled(*self.scale)
        if self.orientation == 1:
            return shape
        return Shape(shape.kind, tuple(map(self._turned, shape.points)))

    def _turned(self, point: complex) -> complex:
        width, height = self.size
        x = width - point.imag if self.orientation in (6, 7) else point.imag
        y = height - point.real if self.orientation in (7, 8) else point.real
        return complex(x, y)


def frames_of(labelled: list[tuple[Record, Header]]) -> list[Frame]:
    """Each record's frame. One image's boxes may fit either way, so its like are heard too."""
    sideways = [record for record, header in labelled if _is_sideways(record, header)]
    verdicts = set(map(_drawn_before_turning, sideways)) - {None}

    alike: dict[tuple[Size, Size, int], dict[int, Record]] = {}
    frames = {}
    for position, (record, header) in enumerate(labelled):
        size: Size = header[:2]
        stored, orientation = record.size, 1
        if record.units is Units.FRACTIONS:
            frames[position] = Frame(size, scale=size)
            continue
        if stored and _is_sideways(record, header):
            before = _drawn_before_turning(record)
            if before is None:
                before = verdicts != {False} and not record.shown_upright
            stored, orientation = (stored, header.orientation) if before else (_swapped(stored), 1)
        alike.setdefault((stored or size, size, orientation), {})[position] = record
    for (stored, size, orientation), records in alike.items():
        frames |= dict.fromkeys(records, _frame(list(records.values()), stored, size, orientation))
    return [frames[position] for position in range(len(labelled))]


def _frame(records: list[Record], stored: Size, size: Size, orientation: int) -> Frame:
    """For images of one size, whose labels give them one size."""
    real = size if orientation == 1 else _swapped(size)
    turning = "" if orientation == 1 else "turned the boxes to follow the image's EXIF orientation"
    if stored == real:
        return Frame(size, orientation=orientation, remark=turning)

    sizes = "labelled at {:g} x {:g}, but the image is {} x {}".format(*stored, *real)
    centres = [shape.centre for record in records for shape in _shapes(record)]
    outside = sum(at.real > stored[0] or at.imag > stored[1] for at in centres)
    size_is_wrong = outside > _SLIPS * len(centres)
    if _is_scaled_copy(stored, real) and not size_is_wrong:
        scale = real[0] / stored[0], real[1] / stored[1]
        return Frame(size, scale, orientation, f"{sizes}; scaled the boxes. {turning}".rstrip(". "))
    if size_is_wrong or sum(not _fits(record, real) for record in records) <= _SLIPS * len(records):
        return Frame(size, (1, 1), orientation, f"{sizes}; the boxes stay as written")
    return Frame(remark=f"left out: {sizes}, so it was cropped, stretched or turned", usable=False)


def _is_sideways(record: Record, header: Header) -> bool:
    """Whether the stored size is that of the pixels before their EXIF quarter turn."""
    if not record.size or header.orientation < 5 or record.units is Units.FRACTIONS:
        return False
    size = header[:2]
    return _is_scaled_copy(record.size, _swapped(size)) and not _is_scaled_copy(record.size, size)


def _drawn_before_turning(record: Record) -> bool | None:
    """Some tools store that size and yet show the image upright. None if the boxes fit both."""
    assert record.size
    before, after = _fits(record, record.size), _fits(record, _swapped(record.size))
    return None if before == after else before


def _is_scaled_copy(first: Size, second: Size) -> bool:
    """To within a pixel of the smaller."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(*first, *second)


def _fits(record: Record, size: Size) -> bool:
    return all(
        point.real <= size[0] * _OVERHANG and point.imag <= size[1] * _OVERHANG
        for shape in _shapes(record)
        for point in ([shape.centre] if shape.kind is Kind.CORNERS else shape.points)
    )


def _shapes(record: Record) -> Iterator[Shape]:
    return (box.shape for box in record.boxes if box.shape.is_finite)


def _swapped(size: Size) -> Size:
    return size[1], size[0]
