"""LabelMe: a JSON file of shapes for each image."""

import math
from pathlib import Path
from typing import Any

from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.records import (
    Box,
    Contents,
    Record,
    class_name,
    flag,
    from_centre_and_sides,
    from_corners,
    from_outline,
    stored_size,
    text,
)

_WITHOUT_EXTENT = ("point", "points", "line", "linestrip")
_IGNORE_FLAGS = ("difficult", "ignore", "iscrowd")


def recognises(data: bytes) -> bool:
    return b'"shapes"' in data and (b'"imagePath"' in data or b'"points"' in data)


def read(files: list[Path]) -> Contents:
    notes: list[str] = []
    return Contents([_record(file, notes) for file in files], notes)


def _record(path: Path, notes: list[str]) -> Record:
    def box(shape: Any) -> Box | None:
        label, kind = class_name(shape.get("label")), text(shape.get("shape_type"))
        if kind in _WITHOUT_EXTENT:
            notes.append(f"{path}: dropped the {label} {kind}, which outlines no object")
            return None
        values = [value for x, y in shape["points"] for value in (x, y)]
        if kind == "circle":
            x, y, rim_x, rim_y = from_corners(values)
            diameter = 2 * math.hypot(rim_x - x, rim_y - y)
            corners = from_centre_and_sides([x, y, diameter, diameter])
        else:
            corners = from_outline(values)
        if label == "__ignore__":
            return Box("", corners, ignored=True)
        marks = shape | (shape.get("flags") or {})
        return Box(label, corners, any(flag(marks.get(name)) for name in _IGNORE_FLAGS))

    with naming(path):
        document = read_json(path)
        boxes = read_each(document["shapes"], "shape", box)
        size = stored_size(document.get("imageWidth"), document.get("imageHeight"))
        return Record(path, text(document.get("imagePath")), boxes, size=size, namesake=True)
