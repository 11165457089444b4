"""COCO: one JSON file of images, annotations and categories."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.records import (
    Box,
    Contents,
    Corners,
    Record,
    class_name,
    flag,
    from_corner_and_sides,
    from_outline,
    stored_size,
    text,
)
from fasthough.io.annotations.splits import split_named_by


def recognises(data: bytes) -> bool:
    has_boxes = b'"categories"' in data or b'"bbox"' in data  # unlike a file of captions
    return b'"images"' in data and b'"annotations"' in data and has_boxes


def read(path: Path) -> Contents:
    split = split_named_by(path.stem)
    records: dict[str, Record] = {}
    names: dict[str, str] = {}
    uses: Counter[str] = Counter()
    strays: Counter[str] = Counter()

    def add_category(category: Any) -> None:
        key, name = _key(category["id"]), class_name(category["name"])
        if names.setdefault(key, name) != name:
            raise ValueError(f"the id {key} is used twice")

    def add_image(image: Any) -> None:
        name = text(image.get("file_name") or image.get("coco_url") or image["file_name"])
        size = stored_size(image.get("width"), image.get("height"))
        key = _key(image["id"])
        image_id = image["id"] if isinstance(image["id"], str) else _integer(key)
        record = Record(path, name, size=size, image_id=image_id, split=split)
        if records.setdefault(key, record).image != name:
            raise ValueError(f"the id {key} is used twice")

    def add_annotation(annotation: Any) -> None:
        image, category = _key(annotation["image_id"]), _key(annotation.get("category_id"))
        if names and category and category not in names:
            raise ValueError(f"no category has the id {category}")
        if image not in records:
            strays[image] += 1
            return
        uses[category] += 1
        ignored = flag(annotation.get("iscrowd")) or flag(annotation.get("ignore"))
        records[image].boxes.append(Box(names.get(category, category), _box(annotation), ignored))

    with naming(path):
        document = read_json(path)
        read_each(document.get("categories") or [], "category", add_category)
        read_each(document["images"], "image", add_image)
        read_each(document["annotations"], "annotation", add_annotation)
    notes = [
        f"{path}: dropped {count} box(es) of the image id {image}, which is not in its images"
        for image, count in strays.items()
    ]
    # Roboflow lists a name twice, once as an unused parent: the id in use must win.
    by_use = sorted(names, key=uses.__getitem__)
    ids = {names[key]: number for key in by_use if (number := _integer(key)) is not None}
    return Contents(list(records.values()), notes, list(names.values()), ids)


def _key(identifier: object) -> str:
    """The same for 7, 7.0 and "7", which converters mix."""
    return text(identifier).removesuffix(".0")


def _integer(key: str) -> int | None:
    return int(key) if key.removeprefix("-").isdecimal() else None


def _box(annotation: Any) -> Corners:
    if bbox := annotation.get("bbox"):
        if not isinstance(bbox, list):
            raise ValueError(f"bbox must be a list of 4 numbers, not {bbox!r:.40}")
        return from_corner_and_sides(bbox)
    polygons = annotation.get("segmentation")
    return from_outline(chain.from_iterable(polygons if isinstance(polygons, list) else []))
