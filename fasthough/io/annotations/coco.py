"""COCO: one JSON file of images, annotations and categories."""

import codecs
from collections import Counter
from pathlib import Path
from typing import Any

from fasthough.io.annotations.coco_boxes import shape_of, usual_reading
from fasthough.io.annotations.documents import naming, read_each, read_json
from fasthough.io.annotations.records import Box, Contents, Record
from fasthough.io.annotations.splits import split_named_by, split_of_subset
from fasthough.io.annotations.values import Size, class_name, flag, stored_size, text


def recognises(data: bytes) -> bool:
    has_boxes = b'"categories"' in data or b'"bbox"' in data  # unlike a file of captions
    is_list = data[:256].lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"[")
    return b'"images"' in data and b'"annotations"' in data and has_boxes and not is_list


def has_image_folder(path: Path) -> bool:
    """Whether the file is one subset of a CVAT export."""
    return (path.parent.parent / "images" / _subset(path)).is_dir()


def split_of(path: Path) -> str | None:
    return split_of_subset(_subset(path))


def read(path: Path) -> Contents:
    subset = _subset(path) if has_image_folder(path) else split_named_by(path.stem)
    records: dict[str, Record] = {}
    names: dict[str, str] = {}
    ids: dict[str, int | str] = {}
    uses: Counter[str] = Counter()
    strays: Counter[str] = Counter()

    def add_category(category: Any) -> None:
        key, name = _key(category["id"]), class_name(category["name"])
        ids[key] = _as_written(category["id"])
        if names.setdefault(key, name) != name:
            raise ValueError(f"the id {key} is used twice")

    def add_image(image: Any) -> None:
        name = text(image.get("file_name") or image.get("coco_url") or image["file_name"])
        size = stored_size(image.get("width"), image.get("height"))
        key = _key(image["id"])
        record = Record(path, name, size=size, image_id=_as_written(image["id"]), subset=subset)
        record.shown_upright = from_browser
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
        records[image].boxes.append(
            Box(names.get(category, category), shape_of(annotation, reading), ignored)
        )

    def with_size(annotation: Any) -> tuple[Any, Size | None]:
        record = records.get(_key(annotation["image_id"]))
        return annotation, record.size if record else None

    with naming(path):
        document = read_json(path)
        from_browser = "Label Studio" in str(document.get("info"))
        read_each(document.get("categories") or [], "category", add_category)
        read_each(document["images"], "image", add_image)
        reading = usual_reading(read_each(document["annotations"], "annotation", with_size))
        read_each(document["annotations"], "annotation", add_annotation)
    notes = [
        f"{path}: dropped {count} box(es) of the image id {image}, which is not in its images"
        for image, count in strays.items()
    ]
    # Roboflow lists a name twice, once as an unused parent: the id in use must win.
    by_use = sorted(names, key=uses.__getitem__)
    by_name = {names[key]: ids[key] for key in by_use}
    return Contents(list(records.values()), notes, list(names.values()), by_name)


def _subset(path: Path) -> str:
    return path.stem.removeprefix("instances_")


def _key(identifier: object) -> str:
    """The same for 7, 7.0 and "7", which converters mix."""
    return text(identifier).removesuffix(".0")


def _as_written(identifier: object) -> int | str:
    """Results are matched to their truth by id, for which "7" is not 7."""
    if isinstance(identifier, str):
        return identifier
    key = _key(identifier)
    return int(key) if key.removeprefix("-").isdecimal() else key
