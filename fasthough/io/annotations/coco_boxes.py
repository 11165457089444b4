"""What the `bbox` of a COCO annotation means, for converters do not all follow the standard."""

import math
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeAlias

from fasthough.io.annotations.rectangles import is_turned_rectangle
from fasthough.io.annotations.shapes import (
    Kind,
    Shape,
    from_centre_and_sides,
    from_corner_and_sides,
    from_polygon,
    from_two_corners,
)
from fasthough.io.annotations.values import LARGEST_FRACTION, Size, number, numbers, text

Reading: TypeAlias = Callable[[Iterable[object]], Shape]

_MANY = 10  # So many boxes do not all look like corners by chance.


def _from_centre_sides_and_angle(values: Iterable[object]) -> Shape:
    *box, anticlockwise = numbers(values)
    return from_centre_and_sides(box).turned(-anticlockwise)


# Detectron2's `bbox_mode`, by number and by name.
_MODES: dict[str, Reading] = {
    **dict.fromkeys(["0", "XYXY_ABS", "2", "XYXY_REL"], from_two_corners),
    **dict.fromkeys(["1", "XYWH_ABS", "3", "XYWH_REL"], from_corner_and_sides),
    **dict.fromkeys(["4", "XYWHA_ABS"], _from_centre_sides_and_angle),
}


def shape_of(annotation: Any, usual: Reading) -> Shape:
    polygons = _polygons(annotation)
    if not (bbox := annotation.get("bbox")):
        return from_polygon(chain.from_iterable(polygons))
    if not isinstance(bbox, list):
        raise ValueError(f"bbox must be a list of 4 numbers, not {bbox!r:.40}")

    mode = text(annotation.get("bbox_mode")).removeprefix("BoxMode.")
    if mode and mode not in _MODES:
        raise ValueError(f"unknown bbox_mode {mode!r:.40}")
    box = _MODES.get(mode, usual)(bbox)
    if len(polygons) == 1 and len(polygons[0]) in (8, 10):
        corners = tuple(dict.fromkeys(from_polygon(polygons[0]).points))  # It may be closed.
        if is_turned_rectangle(corners):
            return Shape(Kind.CORNERS, corners)
    attributes = annotation.get("attributes")
    degrees = (attributes if isinstance(attributes, dict) else annotation).get("rotation")
    return box.turned(number(degrees)) if degrees else box


def usual_reading(annotations: Iterable[tuple[Any, Size | None]]) -> Reading:
    """How a file's boxes are meant, judged by all that do not say, and their images' sizes.

    Raises:
        ValueError: they are unlikely to be standard, and nothing says what they are.
    """
    boxes = [
        (bbox, annotation, size or (math.inf, math.inf))
        for annotation, size in annotations
        if "bbox_mode" not in annotation and _is_four_numbers(bbox := annotation.get("bbox"))
    ]
    if all(max(bbox) <= LARGEST_FRACTION for bbox, _, _ in boxes):
        boxes = [(bbox, annotation, (1, 1)) for bbox, annotation, _ in boxes]
        if _all_inside(boxes, from_centre_and_sides) and not _all_inside(boxes):
            raise ValueError(
                "the boxes look like YOLO's centres and sides, but a bbox is x, y, width, height "
                "from the top left corner"
            )
    if not all(x1 <= x2 and y1 <= y2 for (x1, y1, x2, y2), _, _ in boxes):
        return from_corner_and_sides
    tells = [_fits_corners_only(bbox, annotation) for bbox, annotation, _ in boxes]
    if tells.count(True) > len(boxes) / 2 and False not in tells:
        return from_two_corners
    least = min(
        (_share_inside(from_corner_and_sides(box), size) for box, _, size in boxes), default=1
    )
    if least < (0.9 if len(boxes) >= _MANY else 0.5) and _all_inside(boxes, from_two_corners):
        raise ValueError(
            "the boxes leave their images as x, y, width, height, and look like x1, y1, x2, y2; "
            'give each annotation "bbox_mode": 0 if they are corners, or 1 if not'
        )
    return from_corner_and_sides


def _is_four_numbers(bbox: Any) -> bool:
    return (
        isinstance(bbox, list)
        and len(bbox) == 4
        and all(isinstance(value, int | float) and abs(value) < 1e9 for value in bbox)
    )


def _polygons(annotation: Any) -> list[Any]:
    polygons = annotation.get("segmentation")
    if not polygons or not isinstance(polygons, list):  # Masks come with a bbox.
        return []
    return polygons if isinstance(polygons[0], list) else [polygons]


def _fits_corners_only(bbox: list[float], annotation: Any) -> bool | None:
    """True or False where the outline, or else the area, agrees with only one reading."""
    x, y, right, bottom = bbox
    area = annotation.get("area")
    if values := list(chain.from_iterable(_polygons(annotation))):
        far = complex(*from_polygon(values).bounds[2:])
        ends = complex(right, bottom), complex(x + right, y + bottom)
        agrees = [abs(far - end) <= 0.02 * abs(ends[0]) for end in ends]
    elif isinstance(area, int | float) and not annotation.get("segmentation"):
        areas = (right - x) * (bottom - y), right * bottom
        agrees = [math.isclose(area, implied, rel_tol=0.01) for implied in areas]
    else:
        return None
    return agrees[0] if agrees[0] != agrees[1] else None


def _all_inside(boxes: list[tuple[Any, Any, Size]], read: Reading = from_corner_and_sides) -> bool:
    return all(_share_inside(read(bbox), size) > 0.9 for bbox, _, size in boxes)


def _share_inside(box: Shape, size: Size) -> float:
    x1, y1, x2, y2 = box.bounds
    if not (area := (x2 - x1) * (y2 - y1)):
        return 1
    return max(min(x2, size[0]) - max(x1, 0), 0) * max(min(y2, size[1]) - max(y1, 0), 0) / area
