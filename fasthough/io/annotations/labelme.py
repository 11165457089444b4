"""LabelMe: a JSON file of shapes for each image."""

import base64
import hashlib
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.finding import is_picture, steps_of
from fasthough.io.annotations.records import Box, Contents, Record, no_outline, whole_objects
from fasthough.io.annotations.rectangles import is_turned_rectangle
from fasthough.io.annotations.shapes import (
    Shape,
    from_ellipse,
    from_four_corners,
    from_polygon,
    from_two_corners,
    upright,
)
from fasthough.io.annotations.values import IGNORE_FLAGS, class_name, flag, flat, stored_size, text

_WITHOUT_EXTENT = ("point", "points", "line", "linestrip")


def recognises(data: bytes) -> bool:
    return b'"shapes"' in data and (b'"imagePath"' in data or b'"points"' in data)


def read(files: list[Path]) -> Contents:
    notes: list[str] = []
    return Contents([_record(file, notes) for file in files], notes)


def _record(path: Path, notes: list[str]) -> Record:
    def box(entry: Any) -> Box | None:
        label, kind = class_name(entry.get("label")), text(entry.get("shape_type"))
        if kind in _WITHOUT_EXTENT:
            notes.append(no_outline(path, label, kind))
            return None
        shape = _shape(kind, flat(entry["points"]))
        if label == "__ignore__":
            return Box("", shape, ignored=True)
        marks = entry | (entry.get("flags") or {})
        ignored = any(flag(marks.get(name)) for name in IGNORE_FLAGS)
        return Box(label, shape, ignored, text(entry.get("group_id")))

    with naming(path):
        document = read_json(path)
        boxes = whole_objects(read_each(document["shapes"], "shape", box))
        size = stored_size(document.get("imageWidth"), document.get("imageHeight"))
        image = text(document.get("imagePath"))
        unpack = partial(_unpack, path, image) if document.get("imageData") else None
        return Record(path, image, boxes, size=size, namesake=True, unpack=unpack)


def _shape(kind: str, values: list[object]) -> Shape:
    if kind == "circle":
        centre, rim = from_two_corners(values).points
        return from_ellipse([centre.real, centre.imag, abs(rim - centre), abs(rim - centre)])
    if kind in ("oriented_rectangle", "rotation"):  # The second is X-AnyLabeling's name.
        return from_four_corners(values)
    polygon = from_polygon(values)
    if kind != "rectangle":
        return polygon
    return from_four_corners(values) if is_turned_rectangle(polygon.points) else upright(polygon)


def _unpack(path: Path, stored: str) -> Path:
    """Write out the image that a file holds, for as long as this process runs."""
    with naming(path):
        data = base64.b64decode(read_json(path)["imageData"])
        folder = Path(_scratch().name, hashlib.sha256(bytes(path) + data).hexdigest()[:32])
        folder.mkdir(parents=True, exist_ok=True)
        suffix = Path(steps_of(stored)[-1]).suffix if is_picture(stored) else ".png"
        if not (image := folder / (path.stem + suffix)).exists():
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(data)
            Path(draft.name).replace(image)
        return image


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="fasthough-")
