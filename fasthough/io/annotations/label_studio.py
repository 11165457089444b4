"""Label Studio: one JSON file of tasks, in full or as JSON-MIN, in per cent of the image."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.finding import is_picture
from fasthough.io.annotations.records import Box, Contents, Record, Units, no_outline
from fasthough.io.annotations.shapes import Shape, from_corner_and_sides, from_ellipse, from_polygon
from fasthough.io.annotations.splits import split_named_by
from fasthough.io.annotations.values import class_name, flat, number, numbers, stored_size


def recognises(data: bytes) -> bool:
    if re.search(rb'"(rectangle|polygon|ellipse)labels"', data):
        return True
    has_tasks = b'"data"' in data and re.search(rb'"(annotations|completions)"', data)
    return bool(has_tasks and b'"result"' in data) or (
        b'"original_width"' in data and b'"x"' in data
    )


def read(path: Path) -> Contents:
    notes: list[str] = []

    def box(region: Any) -> Box | None:
        names = (names for key, names in region.items() if key.endswith("labels") and names)
        label = class_name(next(names, [""])[0])
        if shape := _shape(region):
            return Box(label, shape)
        if "x" in region or "rle" in region:  # Anything else is about the image as a whole.
            notes.append(no_outline(path, label, "brush stroke" if "rle" in region else "point"))
        return None

    def record(task: Any) -> Record | None:
        image = _image(task.get("data", task))
        if "data" not in task:
            lists = (value for value in task.values() if isinstance(value, list))
            regions = [entry for found in lists for entry in found if isinstance(entry, dict)]
            if not regions and not task.get("annotation_id"):
                return None
        elif done := _finished(task):
            regions = _regions(done[-1]["result"])
            if len(done) > 1:
                notes.append(f"{path}: {image}: took one of its {len(done)} annotations")
        else:  # Nobody has looked at it, so it is no background.
            notes.append(f"{path}: {image}: left out, as its task is skipped or not done")
            return None
        boxes = read_each(regions, "region", box)
        return Record(path, image, boxes, Units.FRACTIONS, subset=split_named_by(path.stem))

    with naming(path):
        tasks = read_json(path)
        tasks = [tasks] if isinstance(tasks, dict) else tasks
        return Contents(read_each(tasks, "task", record), notes)


def _image(data: Any) -> str:
    """The path in the address that the task's image was served from."""
    addresses = (value for value in [data.get("image"), *data.values()] if isinstance(value, str))
    paths = [unquote(address.split("?d=")[-1].partition("?")[0]) for address in addresses]
    if image := next(filter(is_picture, paths), paths[0] if data.get("image") and paths else None):
        return image
    raise ValueError("no image is named")


def _finished(task: Any) -> list[Any]:
    """The task's annotations, ending with the ground truth or else the latest."""
    annotations = task.get("annotations") or task.get("completions") or []
    return sorted(
        (done for done in annotations if not done.get("was_cancelled")),
        key=lambda done: (bool(done.get("ground_truth")), str(done.get("updated_at") or "")),
    )


def _regions(results: Any) -> list[Any]:
    """In the form of JSON-MIN. A region's shape, label and attributes may be results of one id."""
    regions: dict[object, Any] = {}
    for position, result in enumerate(results):
        region = regions.setdefault(result.get("id") or position, {})
        region.update(result, **result.get("value", {}))
    return list(regions.values())


def _shape(region: Any) -> Shape | None:
    """In fractions of the image. Regions turn about their x and y, in pixels."""
    degrees = number(region.get("rotation") or 0)
    size = stored_size(region.get("original_width"), region.get("original_height"))
    if degrees and not size:
        raise ValueError("a turned region needs its original_width and original_height")
    width, height = size or (1, 1)

    def pixels(*names: str) -> list[float]:
        values = numbers(region[name] for name in names)
        return [value * side for value, side in zip(values, [width, height] * 2, strict=True)]

    if "points" in region:
        return from_polygon(flat(region["points"])).scaled(0.01, 0.01)
    if "radiusX" in region:
        shape = from_ellipse(pixels("x", "y", "radiusX", "radiusY"), degrees)
    elif "height" in region:
        shape = from_corner_and_sides(pixels("x", "y", "width", "height"))
        shape = shape.turned(degrees, pivot=shape.points[0])
    else:
        return None
    return shape.scaled(0.01 / width, 0.01 / height)
